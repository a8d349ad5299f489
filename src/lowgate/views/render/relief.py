"""Rough ground, shaded by a low sun and seen through the camera."""

import math
from typing import NamedTuple, Self

import numpy as np
import pygame
from scipy.ndimage import gaussian_filter

from lowgate.hazards.survey import Scan
from lowgate.physics.world import World
from lowgate.views.render.camera import FOCAL_LENGTH, Camera

SUN_RISE = math.tan(math.radians(17))  # it shines along +Z
DUST, HAZARD = np.array([150, 148, 146]), np.array([235, 70, 50])
AMBIENT = 0.18
CELLS = 1000  # along each side of a picture of the ground
WIDTH = 640  # pixels at most, for which rays are cast


class Tile(NamedTuple):
    """A square of the ground about the target, from above."""

    half: float  # m
    heights: np.ndarray  # [z, x]
    colours: np.ndarray  # [z, x, RGB]

    @classmethod
    def of(cls, world: World, half: float) -> Self:
        places, cell = np.linspace(-half, half, CELLS, dtype=np.float32), 2 * half / CELLS
        heights = np.asarray(world.height(places[None], places[:, None]), np.float32)
        south, east = np.gradient(heights, cell)
        lit = np.maximum(1 + south / SUN_RISE / 1.5, 0) / np.sqrt(1 + south**2 + east**2)
        against_rays = heights + SUN_RISE * places[:, None]
        lit *= against_rays >= np.maximum.accumulate(against_rays) - 0.02 * cell
        light = gaussian_filter(AMBIENT + 0.55 * np.minimum(lit, 2.2), 0.7)
        return cls(half, heights, np.minimum(light[..., None] * DUST, 255).astype(np.uint8))

    def tinted(self, scan: Scan) -> np.ndarray:
        """Its colours, with the hazards on the lidar's map in red."""
        count, places = len(scan.margins), np.linspace(-self.half, self.half, CELLS)
        cells = np.floor((places / scan.half + 1) * count / 2).astype(int)
        unsafe = np.pad(scan.margins < 0, 1)[np.ix_(*[np.clip(cells + 1, 0, count + 1)] * 2)]
        mapped = (abs(places) < scan.half) & (abs(places) < scan.half)[:, None]
        share = 0.4 * gaussian_filter(np.float32(unsafe), 1.5)[..., None]
        brighter = self.colours * np.where(mapped[..., None], [1, 1.12, 1.2], 1)
        return np.minimum(brighter * (1 - share) + HAZARD * share, 255).astype(np.uint8)


class Relief:
    """A fine tile for the site, within a coarse one for the approach."""

    def __init__(self, world: World, near: float, far: float, scan: Scan | None) -> None:
        self._tiles = fine, coarse = Tile.of(world, near), Tile.of(world, max(far, 2 * near))
        beyond = coarse.colours.mean((0, 1), keepdims=True).astype(np.uint8)
        scanned = fine.tinted(scan) if scan else fine.colours
        tables = fine.colours, coarse.colours, scanned, beyond
        self._colours = np.concatenate([each.reshape(-1, 3) for each in tables])
        self._heights = np.concatenate([fine.heights.ravel(), coarse.heights.ravel()])
        self._world = world

    def draw(self, surface: pygame.Surface, camera: Camera, scanned_to: float) -> None:
        """The lidar's map shows up to that x. The sky is left to the caller."""
        width = min(surface.width, WIDTH)
        height, eye = surface.height * width // surface.width, np.array(camera.eye, np.float32)
        right, down = (
            (np.arange(count, dtype=np.float32) + 0.5 - count / 2) / (FOCAL_LENGTH * height)
            for count in (width, height)
        )
        axes = camera.axes.T.astype(np.float32)
        x, y, z = (right * a + (down * b + c)[:, None] for a, b, c in axes)
        steep = 1 / np.maximum(-y, np.float32(1e-3))
        ground = np.float32(self._world.height(eye[:1], eye[2:]))
        for _ in range(2):  # each ray meets the level that the last guess found
            reach = np.maximum(eye[1] - ground, 0.1) * steep
            cell, outside = self._cells(eye[0] + x * reach, eye[2] + z * reach, reach / height)
            ground = self._heights[cell]
        cell += (2 * CELLS**2) * ((cell < CELLS**2) & (eye[0] + x * reach < scanned_to))
        pixels = self._colours.take(np.where(outside, len(self._colours) - 1, cell), axis=0)
        image = pygame.image.frombuffer(pixels.data, (width, height), "RGB")
        surface.blit(pygame.transform.smoothscale(image, surface.get_size()), (0, 0))

    def _cells(
        self, x: np.ndarray, z: np.ndarray, pixel: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each point's place in the tables, and whether it is off both tiles. `pixel` is in m."""
        (fine, coarse), far = self._tiles, np.maximum(abs(x), abs(z))
        is_coarse = (far >= fine.half) | (pixel > 12 * fine.half / CELLS)
        scale = np.where(is_coarse, *(np.float32(CELLS / 2 / tile.half) for tile in (coarse, fine)))
        column, row = (
            np.clip(each * scale + CELLS / 2, 0, CELLS - 1).astype(np.int32) for each in (x, z)
        )
        return row * CELLS + column + CELLS**2 * is_coarse, far >= coarse.half
