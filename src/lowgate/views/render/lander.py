"""The lander: hull, legs and plumes."""

import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pygame

from lowgate.files.overrides import replaced
from lowgate.physics.actuators import each_valve
from lowgate.physics.allocation import Allocation
from lowgate.physics.body import Point
from lowgate.physics.engines import Nozzle
from lowgate.physics.failures import with_failures
from lowgate.physics.rotations import DEGREE, Quaternion, body_axes, turned
from lowgate.physics.vectors import Vector
from lowgate.physics.world import World
from lowgate.scenarios.schema import Scenario
from lowgate.views.render.camera import Camera

OUTLINE, FOIL, ROOF, STRUT = (6, 8, 16), (226, 176, 66), (228, 230, 236), (200, 200, 206)
FLAME, FLAME_CORE, PUFF = (255, 140, 50), (255, 240, 200), (170, 220, 255)
ALARM = (255, 70, 60)
SUN = np.array([-0.45, 0.7, 0.55])

_NORMALS = np.vstack([np.eye(3), -np.eye(3)])
# The corners of each face of a cube of side 2.
_FACES = np.array(
    [
        [n + a * np.roll(n, 1) + b * np.roll(n, 2) for a, b in ((1, 1), (1, -1), (-1, -1), (-1, 1))]
        for n in _NORMALS
    ]
)
_FLAME_SHAPE = np.array([[0, 0.5], [0.25, 1], [1, 0], [0.25, -1], [0, -0.5]])  # along, across


class Plume(NamedTuple):
    """In halves of the hull's longest edge, in the body frame."""

    root: np.ndarray
    jet: np.ndarray  # its direction and length
    width: float
    colour: tuple[int, int, int]


def as_array(vector: Vector) -> np.ndarray:
    return np.array([*vector.map(float)])


def altitudes(world: World, points: np.ndarray) -> np.ndarray:
    """Of points [..., 3] over the ground, in m."""
    return np.asarray(world.surface_under(Vector(*np.moveaxis(points, -1, 0))).altitude)


class Lander:
    def __init__(self, scenario: Scenario) -> None:
        self._vehicle, self._plant = scenario.vehicle, scenario.plant()
        self._failures = [strike.failure for strike in scenario.strikes()]
        self._half, self._halves = scenario.vehicle.size / 2, as_array(scenario.vehicle.edges) / 2
        legs = scenario.vehicle.legs
        pads = np.array([as_array(pad.vector) for pad in legs.footpads] if legs else []).reshape(
            -1, 3
        )
        hips = np.clip(pads, -self._halves, self._halves) * [1, 0, 1]
        self._struts = np.vstack(
            [np.stack([hips - [0, y, 0], pads], 1) for y in (0, self._halves[1])]
        )

    def draw(
        self,
        surface: pygame.Surface,
        camera: Camera,
        state: np.ndarray,
        command: np.ndarray | None,
        seconds: float,
    ) -> None:
        to_world = np.array([[*axis] for axis in body_axes(Quaternion(*state[6:10]))])
        origin = state[:3] - as_array(self._plant.mass.centre(state[13])) @ to_world
        half, flicker = self._half, 1 + 0.08 * math.sin(97 * seconds)
        parts: list[tuple[Any, Any, Any]] = []  # depth, colour, pixels
        plumes = () if command is None else self._plumes(command, state[13], seconds)
        for root, jet, width, colour in plumes:
            base, along = origin + half * root @ to_world, half * flicker * jet @ to_world
            right, down, _ = camera.axes
            across = (along @ right) * down - (along @ down) * right
            across *= half * width / (np.linalg.norm(across) + 1e-9)
            shape = base + _FLAME_SHAPE @ [along, across]
            shape[:, 1] -= np.minimum(
                altitudes(self._plant.world, shape), 0
            )  # it spreads on the ground
            parts.append((camera.depth(base + along / 4), colour, camera.project(shape).tolist()))
        struts = origin + self._struts @ to_world
        struts[..., 1] -= np.minimum(altitudes(self._plant.world, struts), 0)  # as a leg crushes
        for strut in struts:
            parts.append((camera.depth(strut[1]), STRUT, camera.project(strut).tolist()))

        def paint(in_front: bool) -> None:
            for depth, colour, pixels in parts:
                if (depth < camera.depth(origin)) == in_front:
                    pygame.draw.polygon(surface, colour, pixels, 3 if len(pixels) == 2 else 0)

        paint(in_front=False)
        faces = camera.project(origin + (self._halves * _FACES) @ to_world).tolist()
        for body_normal, outline in zip(_NORMALS, faces, strict=True):
            normal = body_normal @ to_world
            if normal @ (camera.eye - origin) > self._halves @ abs(body_normal):
                light = 0.6 + 0.4 * normal @ SUN
                shade = np.multiply(ROOF if body_normal[1] > 0 else FOIL, min(light, 1))
                pygame.draw.polygon(surface, shade.astype(int).tolist(), outline)
                pygame.draw.aalines(surface, OUTLINE, True, outline)
        paint(in_front=True)
        for nozzle in self._broken(seconds):
            place = camera.project((origin + as_array(nozzle.position.vector) @ to_world)[None])[0]
            pygame.draw.circle(surface, ALARM, place.tolist(), surface.height // 45, 2)

    def _broken(self, seconds: float) -> Iterator[Nozzle]:
        jets = self._vehicle.jets
        parts = {"engine": self._vehicle.mounts, "jet": jets.nozzles if jets else ()}
        for part, nozzles in parts.items():
            settings = with_failures(self._failures, part, [0.5] * len(nozzles), seconds)
            yield from (each for each, kept in zip(nozzles, settings, strict=True) if kept != 0.5)

    def _plumes(self, command: np.ndarray, fuel: float, seconds: float) -> Iterator[Plume]:
        """As commanded, where the tank, the nozzle and any fault allow it."""
        vehicle, unit = self._vehicle, np.eye(3)
        throttles, lift, steering = vehicle.split(command.astype(float))
        dry = self._plant.is_dry(fuel)

        def lit(nozzles: Any, length: float, width: float, colour: Any) -> Iterator[Plume]:
            for nozzle in nozzles:
                if length and not dry and (nozzle.fails_at is None or seconds < nozzle.fails_at):
                    push = as_array(nozzle.direction.vector)
                    jet = push * -length / np.linalg.norm(push)
                    yield Plume(as_array(nozzle.position.vector) / self._half, jet, width, colour)

        engine, mounts = vehicle.engine, vehicle.mounts
        told = [engine.nearest_setting(t) for _, t in zip(mounts, itertools.cycle(throttles))]
        given = with_failures(self._failures, "engine", told, seconds)
        for mount, throttle in zip(mounts, given, strict=True):
            power = math.sqrt(throttle / engine.settings[1])
            if engine.gimbal and not vehicle.rcs:  # else it mostly trims, and hardly shows
                turn = Vector(steering[0], 0, steering[2]) * (-engine.gimbal.limit_deg * DEGREE)
                swung = turned(mount.direction.vector, turn).map(float)
                mount = replaced(mount, "direction", Point.model_construct(**vars(swung)))
            yield from lit([mount], 3.2 * power, 0.5 * len(mounts) ** -0.5, FLAME)
            yield from lit([mount], 1.8 * power, 0.28 * len(mounts) ** -0.5, FLAME_CORE)
        if vehicle.has_valves:
            duties = each_valve(vehicle, Allocation(vehicle).duty_cycles([*steering, *lift]))
            steering = with_failures(self._failures, "jet", duties, seconds)
        if vehicle.side_engines:
            for setting, axis in zip(steering, unit[::2], strict=True):
                if setting and not dry:
                    root = -np.sign(setting) * axis * self._halves / self._half
                    yield Plume(root, -2 * setting * axis, 0.3, FLAME)
        elif jets := vehicle.jets:
            for nozzle, duty in zip(jets.nozzles, steering, strict=True):
                yield from lit([nozzle], math.sqrt(min(duty, 1)) * (1 + len(lift)), 0.1, PUFF)
        elif vehicle.rcs:
            for index in np.flatnonzero(steering).tolist():
                arm, push = unit[(index + 1) % 3], np.sign(steering[index]) * unit[(index + 2) % 3]
                for end in (1, -1):
                    root = end * (arm - push) * self._halves / self._half
                    yield Plume(root, -end * abs(steering[index]) * push, 0.14, PUFF)
