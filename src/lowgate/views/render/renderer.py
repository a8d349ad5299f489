"""Frames of a flight."""

import math
from collections.abc import Iterator

import numpy as np
import pygame

from lowgate.evaluation.telemetry import Telemetry
from lowgate.hazards.survey import Scan
from lowgate.physics.actuators import TICK
from lowgate.scenarios.schema import Scenario
from lowgate.views.render.camera import Camera
from lowgate.views.render.instruments import Instruments
from lowgate.views.render.lander import Lander
from lowgate.views.render.scene import Scene
from lowgate.views.wording import OUTCOMES

SIZE = (800, 448)  # pixels; video codecs want multiples of 16
SWEEP_SECONDS = 2.0  # over which a film uncovers the lidar's map
CLOSING_SECONDS = 1.5  # for which a video rests on the outcome


class Renderer:
    """It draws one flight of a scenario, frame by frame."""

    def __init__(
        self, scenario: Scenario, size: tuple[int, int] = SIZE, scan: Scan | None = None
    ) -> None:
        self._scenario, self._frame = scenario, np.zeros((size[1], size[0], 4), np.uint8)
        self.surface = pygame.image.frombuffer(self._frame.data, size, "RGBX")
        self._scene, self._instruments = Scene(scenario, scan), Instruments(scenario, size[1])
        self._lander, self._ticks = Lander(scenario), 0
        self._scan, self._scanned_at = scan, math.inf

    def draw(
        self, state: np.ndarray, command: np.ndarray | None, ticks: int, caption: str = ""
    ) -> None:
        """`state` holds the rows of one `State`, and `command` is None once the engines are cut.

        Going back in time begins a new flight.
        """
        if ticks < self._ticks:
            self._instruments.clear()
            self._scanned_at = math.inf
        self._ticks, state = ticks, state.astype(float)
        if self._scan and self._scenario.lidar and state[1] <= self._scenario.lidar.height:
            self._scanned_at = min(self._scanned_at, ticks * TICK)
        swept = (ticks * TICK - self._scanned_at) / SWEEP_SECONDS
        if self._scan and 0 <= swept < 3 and not caption:
            shift = math.hypot(*self._scan.site[::2])
            caption = "lidar scan: hazards in red" if swept < 1.5 else f"divert by {shift:.0f} m"
        camera = Camera.following(self._scenario, state[:3], self.surface.get_size())
        self._scene.draw(self.surface, camera, state[:3], swept)
        self._lander.draw(self.surface, camera, state, command, ticks * TICK)
        self._instruments.draw(self.surface, state, ticks * TICK, caption)

    def pixels(self) -> np.ndarray:
        """The last frame as [height, width, RGB]."""
        return self._frame[..., :3].copy()

    def film(self, flight: Telemetry, ticks_per_frame: int) -> Iterator[np.ndarray]:
        """Frames with a fourth, unused channel, which would take long to drop."""
        last = flight.states.shape[1] - 1
        for tick in range(0, last, ticks_per_frame):
            command = flight.commands[:, tick] if tick < flight.flown_ticks else None
            self.draw(flight.states[:, tick], command, tick)
            yield self._frame.copy()
        caption = OUTCOMES[flight.outcome.label]
        self.draw(flight.states[:, last], None, last, caption)
        yield from [self._frame] * round(CLOSING_SECONDS / (TICK * ticks_per_frame))
