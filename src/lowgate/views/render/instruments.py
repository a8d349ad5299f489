"""Readouts, and the descent in profile."""

import math
from functools import lru_cache

import numpy as np
import pygame

from lowgate.evaluation.records import measures, touchdown_limits
from lowgate.evaluation.scoring import rounded
from lowgate.physics.dynamics import State
from lowgate.scenarios.schema import Scenario
from lowgate.views.render.lander import ALARM, FOIL
from lowgate.views.render.scene import TARGET
from lowgate.views.wording import strike_text

PANEL, TEXT, FAINT = (16, 20, 32), (236, 238, 244), (150, 156, 172)
READOUTS = {
    "distance": ("to target", "m"),
    "horizontal_speed": ("ground speed", "m/s"),
    "vertical_speed": ("vertical speed", "m/s"),
    "tilt_deg": ("tilt", "°"),
    "angular_velocity_deg": ("turn rate", "°/s"),
}


class Instruments:
    def __init__(self, scenario: Scenario, height: int) -> None:
        pygame.font.init()
        self._scenario = scenario
        self._limits = touchdown_limits(scenario)
        self._line = height // 24
        if scenario.touchdown:  # a limit on a whole vector also bounds its parts
            self._limits = scenario.touchdown.safe._asdict() | self._limits
        self._plant = scenario.plant()
        font = pygame.font.Font(None, round(1.15 * self._line))
        self._text = lru_cache(256)(lambda text, colour: font.render(text, True, colour))
        self._track: list[tuple[float, float]] = []  # distance and height

    def clear(self) -> None:
        self._track.clear()

    def draw(
        self, surface: pygame.Surface, state: np.ndarray, seconds: float, caption: str
    ) -> None:
        """A readout turns green inside its touchdown limit."""
        vehicle, now = self._scenario.vehicle, State.from_rows([*state])
        values = measures(self._scenario, now)
        rows = [
            ("time", f"{seconds:.1f} s", TEXT),
            ("clearance", f"{max(self._plant.clearance(now), 0):.1f} m", TEXT),
        ]
        for name, (label, unit) in READOUTS.items():
            if vehicle.turns or not name.endswith("_deg"):
                shown = state[4] if name == "vertical_speed" else values[name]
                within = values[name] < self._limits.get(name, 0)
                rows.append((label, f"{shown:.1f} {unit}", TARGET if within else TEXT))
        if vehicle.fuel:
            rows.append(("fuel", f"{rounded(state[13])} kg", TEXT))
        line = self._line
        panel = pygame.Rect(line // 2, line // 2, 10 * line, line * (len(rows) + 1))
        pygame.draw.rect(surface, PANEL, panel, border_radius=4)
        for number, (label, value, colour) in enumerate(rows):
            top, number_image = line * (number + 1.1), self._text(value, colour)
            surface.blit(self._text(label, FAINT), (line, top))
            surface.blit(number_image, (10 * line - number_image.width, top))
        self._track.append((float(values["distance"]), state[1]))
        self._draw_profile(surface)
        self._draw_faults(surface, seconds, panel.bottom)
        for number, words in enumerate(reversed(caption.splitlines())):
            image = self._text(words, TEXT)
            place = image.get_rect(
                midbottom=(surface.width / 2, surface.height - line * (1.3 * number + 0.6))
            )
            pygame.draw.rect(surface, PANEL, place.inflate(line, 0.5 * line), border_radius=4)
            surface.blit(image, place)

    def _draw_faults(self, surface: pygame.Surface, seconds: float, top: int) -> None:
        active = (each for each in self._scenario.strikes() if each.failure.is_active(seconds))
        for number, strike in enumerate(active):
            image = self._text(strike_text(strike), ALARM)
            place = image.get_rect(topleft=(self._line, top + self._line * (1.5 * number + 0.6)))
            pygame.draw.rect(
                surface, PANEL, place.inflate(self._line, self._line / 2), border_radius=4
            )
            surface.blit(image, place)

    def _draw_profile(self, surface: pygame.Surface) -> None:
        """Height against distance, with the target at the lower right."""
        line = self._line
        panel = pygame.Rect(surface.width - 11.5 * line, line // 2, 11 * line, 5 * line)
        pygame.draw.rect(surface, PANEL, panel, border_radius=4)
        plot = panel.inflate(-line, -line)
        track = np.array([*self._track[:: math.ceil(len(self._track) / 100)], self._track[-1]])
        pixels = plot.bottomright - track / np.maximum(track.max(0), 1) * plot.size
        pygame.draw.line(surface, FAINT, plot.bottomleft, plot.bottomright)
        pygame.draw.circle(surface, TARGET, plot.bottomright, 3)
        pygame.draw.aalines(surface, TEXT, False, pixels.tolist())
        pygame.draw.circle(surface, FOIL, pixels[-1].tolist(), 4)
        surface.blit(self._text("profile", FAINT), (plot.left, plot.bottom - line))
