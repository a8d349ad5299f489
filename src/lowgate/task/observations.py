"""What a network sees. Features use the nominal scenario, never the one being flown."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Self

import numpy as np
from pydantic import AfterValidator, Field, model_validator

from lowgate.arrays import Array, namespace
from lowgate.control.gains import Scales
from lowgate.control.reference import reference
from lowgate.errors import InputError
from lowgate.files.settings import Count, FrozenDict, Positive, Settings, one_of
from lowgate.physics.dynamics import STATE_SIZE, State
from lowgate.physics.rotations import body_axes, to_euler
from lowgate.physics.vectors import Vector
from lowgate.scenarios.schema import Scenario
from lowgate.scenarios.sensors import Reading
from lowgate.task.guided import approach_frame
from lowgate.task.velocity_field import VelocityField

MAX_STACK = 100
SPEED_BOUND = 25.0  # m/s, as in the thesis


def _compress(value: Array) -> Array:
    """A signed logarithm: fine near zero, where a landing is decided, and coarse far away."""
    xp = namespace(value)
    return xp.sign(value) * xp.log(1 + xp.abs(value))


def _in_body(nominal: Scenario, state: State, world: Vector) -> Vector:
    """In the body frame the task looks the same at every yaw, and torques act along the axes."""
    return body_axes(state.attitude).to_body(world) if nominal.vehicle.turns else world


def _shrink(vector: Vector, scale: float) -> Vector:
    """Compress a vector's length and keep its direction."""
    length = vector.norm() / scale + 1e-3
    return vector * (_compress(length) / (length * scale))


def _target(nominal: Scenario, state: State) -> list[Array]:
    position = state.position
    level = Vector(position.x, position.y * 0, position.z)
    offset = _in_body(nominal, state, _shrink(level, nominal.target.radius))
    height = _compress(position.y - nominal.vehicle.rest_height)
    return [*offset, height, _compress(position.horizontal_norm() / nominal.target.radius)]


def _motion(nominal: Scenario, state: State) -> list[Array]:
    velocity = state.velocity
    in_body = _in_body(nominal, state, _shrink(velocity, 1.0))
    return [*in_body, _compress(velocity.y), _compress(velocity.horizontal_norm())]


def _velocity_error(nominal: Scenario, state: State) -> list[Array]:
    error = state.velocity - VelocityField.for_scenario(nominal).at(state.position)
    return [*_in_body(nominal, state, _shrink(error, 2.0)), _compress(error.y)]


def _up(nominal: Scenario, state: State) -> list[Array]:
    return [*body_axes(state.attitude).world_up] if nominal.vehicle.turns else []


def _body_rates(nominal: Scenario, state: State) -> list[Array]:
    return [*_in_body(nominal, state, state.angular_velocity)] if nominal.vehicle.turns else []


def _fuel(nominal: Scenario, state: State) -> list[Array]:
    """In kg. An overdraft shows down to a second tank."""
    return [namespace(state.fuel).maximum(state.fuel, -nominal.vehicle.fuel)]


def _approach(nominal: Scenario, state: State) -> list[Array]:
    """The whole state in the approach frame, with what the reference law makes of it."""
    xp = namespace(state.fuel)
    frame = approach_frame(state.position)
    scales = Scales.of(nominal, state.fuel)
    wanted, seconds, _ = reference(nominal, scales, state)
    distance = state.position.horizontal_norm()
    height = state.position.y - nominal.vehicle.rest_height
    velocity, above = frame.to_body(state.velocity), xp.maximum(height, 0.0) + 1
    ranges = distance + nominal.target.radius
    rows = [
        *(distance, height, _compress(distance / nominal.target.radius * 4), _compress(height)),
        *(*velocity, *velocity.map(_compress), above / (above + ranges)),
        # The even brakings that would stop it over the target, and at the ground.
        _compress(velocity.x * xp.abs(velocity.x) / (ranges * scales.lateral)),
        _compress(velocity.y * xp.abs(velocity.y) / (above * scales.push)),
        *(*frame.to_body(wanted), _compress(seconds)),
    ]
    if nominal.vehicle.turns:
        up = frame.to_body(body_axes(state.attitude).y)
        rates = frame.to_body(state.angular_velocity)
        rows += [up.x, up.z, rates.x, rates.z]
    return rows


FEATURES: dict[str, Callable[[Scenario, State], list[Array]]] = {
    "approach": _approach,
    "target": _target,
    "motion": _motion,
    "velocity_error": _velocity_error,
    "up": _up,
    "body_rates": _body_rates,
    "fuel_share": lambda nominal, state: [state.fuel / (nominal.vehicle.fuel or 1.0)],
    "position": lambda _, state: [*state.position],
    "velocity": lambda _, state: [
        namespace(speed).clip(speed, -SPEED_BOUND, SPEED_BOUND) for speed in state.velocity
    ],
    "euler_angles": lambda _, state: [*to_euler(state.attitude)],
    "angular_velocity": lambda _, state: [*state.angular_velocity],
    "fuel": _fuel,
}


class ObservationSettings(Settings):
    """The `observations` section of a recipe."""

    features: Annotated[
        tuple[Annotated[str, one_of("feature", FEATURES.keys)], ...],
        Field(min_length=1, max_length=len(FEATURES)),
    ]
    stack: Annotated[Count, Field(le=MAX_STACK)] = 1  # frames, oldest first, zeros before the start
    normalize: bool = True
    # By feature: the unit in which the network is given it, as 1000 for fuel in tonnes.
    units: Annotated[dict[str, Positive], AfterValidator(FrozenDict)] | None = None

    @model_validator(mode="after")
    def _check_units(self) -> Self:
        for name in (self.units or {}).keys() - self.features:
            raise ValueError(f"units: {name:.80} is not among the features; remove it, or add it")
        return self


@dataclass(frozen=True)
class Observer:
    """It turns readings into a network's input."""

    nominal: Scenario
    settings: ObservationSettings

    @cached_property
    def scales(self) -> list[float]:
        """By which each row of a frame is multiplied, to give it its unit."""
        example = State.from_rows([*np.ones((STATE_SIZE, 1), np.float32)])
        units = self.settings.units
        return [
            1 / (units or {}).get(name, 1)
            for name in self.settings.features
            for _ in FEATURES[name](self.nominal, example)
        ]

    @property
    def frame_size(self) -> int:
        if self.scales:
            return len(self.scales)
        raise InputError("observations.features: these tell nothing of a 3-DOF lander; add others")

    @property
    def size(self) -> int:
        return self.frame_size * self.settings.stack

    @property
    def memory_size(self) -> int:
        return self.size - self.frame_size

    def observe(self, reading: Reading, memory: Array) -> tuple[Array, Array]:
        """The observation [size, batch], and the memory [memory_size, batch] for the next one."""
        xp = namespace(reading.estimate.fuel)
        frame = xp.stack(self._frame(reading.estimate))
        if not self.memory_size:
            return frame, memory
        observation = xp.concat([memory, frame], axis=0)
        return observation, observation[self.frame_size :, :]

    def _frame(self, state: State) -> list[Array]:
        rows = (
            row for name in self.settings.features for row in FEATURES[name](self.nominal, state)
        )
        return [row if by == 1 else row * by for row, by in zip(rows, self.scales, strict=True)]
