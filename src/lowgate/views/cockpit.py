"""Flying by keyboard, in real time."""

import itertools
from collections.abc import Generator, Iterator
from contextlib import closing
from functools import partial
from typing import Any, NamedTuple

import jax
import numpy as np
import pygame

from lowgate.arrays import Array
from lowgate.control.mixing import effort_count, mix
from lowgate.errors import InputError
from lowgate.evaluation.campaign import Campaign
from lowgate.evaluation.lanes import allocate_hardware, begin, observe
from lowgate.hazards.survey import scan_of, surveyed
from lowgate.physics.actuators import TICK
from lowgate.pilots.pilot import Pilot
from lowgate.scenarios.dispersions import disperse
from lowgate.scenarios.flight import Flight
from lowgate.scenarios.loop import FlightLoop, LoopState
from lowgate.scenarios.outcomes import FLYING, Outcome
from lowgate.scenarios.sensors import Reading
from lowgate.scenarios.settling import settle
from lowgate.views.render.renderer import Renderer
from lowgate.views.render.window import Window
from lowgate.views.wording import OUTCOMES

TICKS_PER_FRAME = 2
SIZE = (960, 540)
# The keys that give +1 and -1. The flight runs toward +X, to the right.
LEFT, RIGHT = (pygame.K_LEFT, pygame.K_a), (pygame.K_RIGHT, pygame.K_d)
AWAY, NEARER = (pygame.K_UP, pygame.K_w), (pygame.K_DOWN, pygame.K_s)
THRUST = ((pygame.K_SPACE,), ())
KEYS = {  # for each effort, by whether the lander turns
    False: (THRUST, (RIGHT, LEFT), (NEARER, AWAY)),
    True: (THRUST, (NEARER, AWAY), ((pygame.K_q,), (pygame.K_e,)), (LEFT, RIGHT)),
}
HELP = "Space: engine    Arrows: steer    Q, E: yaw    P: hand over    R: new flight    Esc: quit"


class FlightSummary(NamedTuple):
    """What `on_flight` is told when a manual flight ends."""

    flight: int
    outcome: str  # or "abandoned"
    seconds: float
    piloted_seconds: float  # of those, with the trained pilot in control
    fuel_used: float


@jax.jit
def _step(loop: FlightLoop, now: LoopState, command: Array, hardware: Array) -> LoopState:
    now = loop.screen(now, command, command[:0], hardware)
    return loop.step(now, command, hardware=hardware)[0]


@jax.jit
def _decide(pilot: Pilot, reading: Reading, memory: Array, noise: None) -> tuple[Array, Array]:
    return pilot.decide(reading, memory, noise)


class Cockpit:
    """One flight. The pilot follows it throughout, so that it can take over at any moment."""

    def __init__(self, campaign: Campaign, number: int) -> None:
        self._pilot = pilot = campaign.pilot
        self._scenario = campaign.scenario
        self._number, starts = number, campaign.starts(range(number, number + 1))
        starts = surveyed(campaign.scenario, starts)
        self.scan, self._draws = scan_of(campaign.scenario, starts), starts.draws
        # The keys are read at every tick, whatever the pilot's own period.
        loop = FlightLoop.of(campaign.scenario, 1, runs_filter=not pilot.navigates)
        self._loop = jax.device_put(jax.tree.map(np.float32, loop))
        self._now, _, self._memory = begin(self._loop, starts, pilot.signature.memory_size)
        self.flown = disperse(campaign.scenario, starts.draws[:, 0].tolist())
        self.command: Any = np.zeros((pilot.signature.command_size, 1), np.float32)
        self.handed_over = False
        self._advice: Any = self.command
        self._decide: Any = partial(_decide, pilot) if pilot.compiles else pilot.decide
        self._piloted_ticks = 0

    @property
    def flight(self) -> Flight:
        return self._now.flight

    @property
    def ticks(self) -> int:
        return self.flight.ticks.item()

    @property
    def flying(self) -> bool:
        return self.flight.outcome.item() == FLYING

    def tick(self, manual: list[int]) -> None:
        if self.ticks % self._pilot.signature.decision_period == 0:
            self._now, reading = observe(self._loop, self._now)
            self._advice, self._memory = self._decide(
                *jax.device_get((reading, self._memory)), None
            )
        given = self._advice if self.handed_over else self._command(manual)
        self.command = np.asarray(given, np.float32).reshape(-1, 1)
        self._memory = np.array(self._memory)
        hardware = allocate_hardware(
            self._loop, self._now, self._pilot, self.command, self._memory, [0]
        )
        before, self._now = self.ticks, _step(self._loop, self._now, self.command, hardware)
        self._loop.raise_mistakes(self.flight.outcome, self.flight.ticks, self._pilot.title)
        self._piloted_ticks += self.handed_over * (self.ticks - before)
        if self._scenario.vehicle.gear and self.ticks > before and not self.flying:
            last = jax.device_get(self.flight)
            rest = settle(self._scenario, self._draws, last.state, last.outcome)
            self._now = self._now._replace(
                flight=last._replace(state=rest.stance.state, outcome=rest.outcome)
            )

    def _command(self, efforts: list[int]) -> list[Any]:
        if not self._scenario.vehicle.proportional:
            return efforts
        return mix(self._scenario, [*np.array(efforts, np.float32)])[0]

    def summary(self) -> FlightSummary:
        flight = self.flight
        return FlightSummary(
            self._number,
            "abandoned" if self.flying else Outcome(flight.outcome.item()).label,
            self.ticks * TICK,
            self._piloted_ticks * TICK,
            self.flown.vehicle.fuel - flight.state.fuel.item(),
        )


def fly_by_keyboard(campaign: Campaign) -> Iterator[FlightSummary]:
    """Fly the campaign's starts one after another, until the user quits."""
    Cockpit(campaign, 0).tick([0] * effort_count(campaign.scenario))  # compiles before take-off
    with closing(Window(SIZE, 1 / (TICK * TICKS_PER_FRAME))) as window:
        if not window.is_visible:
            raise InputError("`fly` needs a display; `lowgate replay` works without one")
        for number in itertools.count():
            cockpit = Cockpit(campaign, number)
            if not (yield from _fly(cockpit, window)):
                return


def _fly(cockpit: Cockpit, window: Window) -> Generator[FlightSummary, None, bool]:
    """Yields the flight's end, and returns whether the user wants another.

    The clock waits for a first key.
    """
    started, renderer = False, Renderer(cockpit.flown, SIZE, cockpit.scan)
    controls = KEYS[cockpit.flown.vehicle.turns]
    while True:
        status = "the pilot is flying" if cockpit.handed_over else "you are flying"
        status = status if cockpit.flying else OUTCOMES[cockpit.summary().outcome]
        caption = f"{status if started else 'press a key to start'}\n{HELP}"
        state, command = np.array(cockpit.flight.state.rows())[:, 0], cockpit.command[:, 0]
        renderer.draw(state, command * cockpit.flying, cockpit.ticks, caption)
        events = window.show(renderer.surface)
        struck = {event.key for event in events if event.type == pygame.KEYDOWN}
        quits = pygame.K_ESCAPE in struck or any(event.type == pygame.QUIT for event in events)
        if quits or pygame.K_r in struck:
            if started and cockpit.flying:
                yield cockpit.summary()
            return not quits
        cockpit.handed_over ^= pygame.K_p in struck
        started |= bool(struck)
        held = pygame.key.get_pressed()
        manual = [
            any(held[key] or key in struck for key in plus)
            - any(held[key] or key in struck for key in minus)
            for plus, minus in controls
        ]
        if started and cockpit.flying:
            for _ in range(TICKS_PER_FRAME):
                cockpit.tick(manual)
            if not cockpit.flying:
                yield cockpit.summary()
