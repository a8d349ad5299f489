"""A camera that follows the lander and keeps the target in view."""

import math
from typing import NamedTuple, Self

import numpy as np
import pygame

from lowgate.physics.rotations import DEGREE
from lowgate.scenarios.schema import Scenario

FOCAL_LENGTH = 1.0  # picture heights
NEAR = 0.5  # m; what lies closer to the lens is cut off


class Camera(NamedTuple):
    eye: np.ndarray  # m, in the world frame
    axes: np.ndarray  # its rows are right, down and forward
    size: tuple[int, int]  # pixels

    @classmethod
    def following(cls, scenario: Scenario, position: np.ndarray, size: tuple[int, int]) -> Self:
        """From behind while the target is far, then from the side, where tilt shows best."""
        side = scenario.vehicle.size
        range_ = min(max(7 * side, 3 * scenario.target.radius), 14 * side)
        distance, start = math.hypot(position[0], position[2]), scenario.start.position
        approach = math.atan2(-sum(start.z), -sum(start.x))
        heading = approach - (25 + 40 / (1 + distance / range_)) * DEGREE
        pitch = max(0.7 * math.atan2(position[1], distance + range_), 12 * DEGREE)
        if scenario.lidar:  # steeper, so that its map is in view
            pitch = max(0.85 * math.atan2(position[1], distance + 0.3 * range_), 17 * DEGREE)
        level = np.array([math.cos(heading), 0, math.sin(heading)])
        up = np.array([0, 1, 0])
        forward = math.cos(pitch) * level - math.sin(pitch) * up
        down = -math.sin(pitch) * level - math.cos(pitch) * up
        right = np.array([-level[2], 0, level[0]])
        return cls(position - range_ * forward, np.array([right, down, forward]), size)

    def horizon(self, radius: float = math.inf) -> int:
        """Its row of pixels, on a body of this radius."""
        _, down, forward = self.axes[:, 1]
        above = math.atan2(-forward, -down) - math.acos(1 / (1 + max(self.eye[1], 0) / radius))
        return round(self.size[1] * (0.5 - FOCAL_LENGTH * math.tan(above)))

    def depth(self, points: np.ndarray) -> np.ndarray:
        return self._local(points)[2]

    def project(self, points: np.ndarray) -> np.ndarray:
        """World points [..., 3] as pixels [..., 2]."""
        right, down, depth = self._local(points)
        scale, (width, height) = FOCAL_LENGTH * self.size[1] / np.maximum(depth, NEAR), self.size
        return np.stack([right * scale + width / 2, down * scale + height / 2], -1)

    def polygons(self, outlines: np.ndarray) -> list:
        """Those of the outlines [n, corners, 3] that lie before the lens and reach the picture."""
        pixels = self.project(outlines[self.depth(outlines).min(1) > NEAR])
        corners = np.ascontiguousarray(pixels.swapaxes(0, 1))
        return pixels[((corners.max(0) > 0) & (corners.min(0) < self.size)).all(1)].tolist()

    def lines(self, ends: np.ndarray) -> list:
        """Lines [n, 2, 3], cut to the picture. pygame would walk every pixel outside it too."""
        depth = self.depth(ends)
        ends, depth = ends[depth.max(1) > NEAR], depth[depth.max(1) > NEAR]
        behind = np.maximum(NEAR - depth, 0) / (abs(depth - depth[:, ::-1]) + 1e-9)
        pixels = self.project(ends + behind[..., None] * (ends[:, ::-1] - ends)).tolist()
        return list(filter(None, map(pygame.FRect((0, 0), self.size).clipline, pixels)))

    def _local(self, points: np.ndarray) -> np.ndarray:
        """[..., 3] in the world frame as [3, ...] along `axes`."""
        local = self.axes @ points.reshape(-1, 3).T - self.axes @ self.eye[:, None]
        return local.reshape(3, *points.shape[:-1])
