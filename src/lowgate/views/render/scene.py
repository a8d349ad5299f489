"""The ground and the target."""

import math
from itertools import pairwise

import numpy as np
import pygame

from lowgate.hazards.survey import Scan
from lowgate.scenarios.schema import Scenario
from lowgate.views.render.camera import Camera
from lowgate.views.render.lander import altitudes
from lowgate.views.render.relief import Relief

SKY, GROUND, CRATER, GRID = (6, 8, 16), (98, 98, 104), (86, 86, 93), (114, 114, 121)
TARGET, SHADOW = (70, 220, 140), (52, 52, 58)

_ANGLES = np.linspace(0, 2 * math.pi, 24, endpoint=False)
_CIRCLE = np.stack([np.cos(_ANGLES), 0 * _ANGLES, np.sin(_ANGLES)], 1)


class Scene:
    def __init__(self, scenario: Scenario, scan: Scan | None = None) -> None:
        self._scenario, self._scan = scenario, scan
        self._world = scenario.world()
        reach = 1.5 * float(abs(scenario.start.extent[:3]).max())
        spacing = 10 ** round(math.log10(reach / 15))
        marks = spacing * np.arange(-math.ceil(reach / spacing), math.ceil(reach / spacing) + 1)
        # A line bends wherever the ground does, which is mostly near the site.
        near = self._world.site_radius * np.array(
            [-6, -2, -1, 0, 1, 2, 6] if scenario.ground else []
        )
        knots = [marks[0], *near[abs(near) < marks[-1]], marks[-1]]
        along_x = np.array(
            [[[a, 0, mark], [b, 0, mark]] for mark in marks for a, b in pairwise(knots)]
        )
        self._grid = self._on_ground(np.vstack([along_x, along_x[..., ::-1]]))
        # Smaller and closer together near the target, where the lander is low.
        rng = np.random.default_rng(0)
        distance = np.geomspace(2 * scenario.target.radius, reach, 120)[:, None, None]
        bearing = rng.uniform(0, 2 * math.pi, 120)
        centres = np.stack([np.cos(bearing), 0 * bearing, np.sin(bearing)], 1)[:, None] * distance
        craters = centres + _CIRCLE[::2] * distance * rng.uniform(0.02, 0.08, distance.shape)
        self._craters = self._on_ground(craters)
        near = max(
            1.6 * scenario.target.radius, 20 * scenario.vehicle.size, 1.2 * scan.half if scan else 0
        )
        self._relief = self._world.terrain and Relief(
            self._world, near, min(reach, 15 * near), scan
        )

    def draw(
        self, surface: pygame.Surface, camera: Camera, position: np.ndarray, swept: float
    ) -> None:
        """`swept` is the share of any lidar's map that has been uncovered."""
        scan, body = self._scan, self._scenario.body
        if self._relief:
            self._relief.draw(surface, camera, scan.half * (2 * swept - 1) if scan else -math.inf)
        else:
            surface.fill(GROUND)
            for outline in camera.polygons(self._craters):
                pygame.draw.polygon(surface, CRATER, outline)
            for ends in camera.lines(self._grid):
                pygame.draw.line(surface, GRID, *ends)
        horizon = camera.horizon(body.radius if body else math.inf)
        surface.fill(SKY, (0, 0, camera.size[0], max(horizon, 0)))
        radius, below = self._scenario.target.radius, self._on_ground(position)
        shadow = self._on_ground(below + _CIRCLE[None] * 0.6 * self._scenario.vehicle.size)
        for outline in camera.polygons(shadow):
            pygame.draw.polygon(surface, SHADOW, outline)
        aim = np.zeros(3)
        if scan and self._scenario.lidar and swept >= 1.5:
            aim, radius = self._on_ground(scan.site), self._scenario.lidar.accuracy
        ring = radius * np.stack([_CIRCLE, np.roll(_CIRCLE, 1, 0)], 1)
        cross = 0.3 * radius * np.array([[[-1, 0, 0], [1, 0, 0]], [[0, 0, -1], [0, 0, 1]]])
        # A beacon marks the target from far away, and sinks into the ground on arrival.
        beacon = np.array([[[0, 0, 0], [0, 0.1 * np.linalg.norm(below - aim), 0]]])
        for ends in camera.lines(
            np.vstack([self._on_ground(aim + np.vstack([ring, cross])), aim + beacon])
        ):
            pygame.draw.line(surface, TARGET, ends[0], ends[1], 2)
        for ends in camera.lines(np.array([[position, below]])):
            pygame.draw.aaline(surface, SHADOW, *ends)

    def _on_ground(self, points: np.ndarray) -> np.ndarray:
        return points - altitudes(self._world, points)[..., None] * [0, 1, 0]
