"""The frames and names in which an exported pilot takes its state and gives its command."""

from collections.abc import Sequence
from typing import Annotated, Self

import numpy as np
from pydantic import AfterValidator

from lowgate.arrays import Array
from lowgate.errors import InputError
from lowgate.files.settings import Settings, one_of
from lowgate.navigation.navigator import Sensed
from lowgate.physics.dynamics import State
from lowgate.physics.rotations import Quaternion, body_axes
from lowgate.physics.vectors import Vector
from lowgate.scenarios.sensors import Reading
from lowgate.scenarios.start import Axes, Rates

MAX_PREFIX = 20  # C99 tells external names apart by their first 31 characters


def _check_prefix(prefix: str) -> str:
    if (
        not (prefix.isascii() and prefix.isidentifier() and prefix[0] != "_")
        or len(prefix) > MAX_PREFIX
    ):
        raise ValueError(f"must be a letter, then up to {MAX_PREFIX - 1} letters, digits or _")
    return prefix.rstrip("_")


class Conventions(Settings):
    """With `z-up`, world and body are both turned about X, so that the engine pushes along +Z."""

    axes: Axes = "y-up"
    rates: Rates = "world"
    quaternion: Annotated[str, one_of("order", lambda: ("wxyz", "xyzw"))] = "wxyz"
    prefix: Annotated[str, AfterValidator(_check_prefix)] | None = None

    @classmethod
    def from_metadata(cls, metadata: dict[str, str], source: str) -> Self:
        return cls.from_data(
            {key: metadata[key] for key in cls.model_fields.keys() & metadata}, source
        )

    def named(self, tensor: str) -> str:
        """In an ONNX file."""
        return f"{self.prefix}_{tensor}" if self.prefix else tensor

    def read_state(self, rows: Sequence[Array]) -> State:
        """lowgate's state from the 14 rows of the caller's."""
        parts = dict(zip(self.quaternion, rows[6:10], strict=True))
        position, velocity, axis, rates = (
            self._own(*each) for each in (rows[:3], rows[3:6], map(parts.get, "xyz"), rows[10:13])
        )
        attitude = Quaternion(parts["w"], *axis)
        if self.rates == "body":
            rates = body_axes(attitude).to_world(rates)
        return State(position, velocity, attitude, rates, rows[13])

    def write_state(self, state: State) -> list[Array]:
        """The inverse of `read_state`."""
        (w, *axis), rates = state.attitude, state.angular_velocity
        if self.rates == "body":
            rates = body_axes(state.attitude).to_body(rates)
        parts = dict(zip("wxyz", [w, *self.stated(axis)], strict=True))
        vectors = [*self.stated([*state.position]), *self.stated([*state.velocity])]
        return [*vectors, *map(parts.get, self.quaternion), *self.stated([*rates]), state.fuel]

    def read_sensed(self, state: Sequence[Array], sensors: Sequence[Array]) -> Sensed:
        """What lowgate's filter takes, from the rows of the caller's state and sensors."""
        rows = [sensors[0], *self._own(*sensors[1:4]), *sensors[4:]]
        return Sensed.from_rows(self.read_state(state), rows)

    def write_reading(self, reading: Reading, sensors: int) -> list[np.ndarray]:
        """The caller's tables, with a row for each lander: the state, then so many `sensors`.

        A pilot that takes sensors has its own filter, and gets the state as it was measured.
        """
        if not sensors:
            parts = [self.write_state(reading.estimate)]
        elif (sensed := reading.sensed) and len(rows := sensed.rows()) == sensors:
            parts = [self.write_state(sensed.state), [rows[0], *self.stated(rows[1:4]), *rows[4:]]]
        else:
            raise InputError(
                f"the pilot navigates by {sensors // 2 - 2} beams and an accelerometer; fly it in "
                "a scenario that has `navigation` and those sensors"
            )
        return [np.stack(rows, axis=1, dtype=np.float32) for rows in parts]

    def stated(self, components: Sequence[Array]) -> list[Array]:
        """Our x, y and z, or our level x and z, in the caller's axes."""
        if self.axes == "y-up" or not components:
            return list(components)
        x, *up, z = components
        return [x, -z, *up]

    def _own(self, x: Array, y: Array, z: Array) -> Vector:
        return Vector(x, y, z) if self.axes == "y-up" else Vector(x, z, -y)

    def write_command(self, names: Sequence[str], rows: Sequence[Array]) -> list[Array]:
        """The caller's command from lowgate's, whose rows have these names."""
        first = _first_steering(names)
        return [*rows[:first], *self.stated(rows[first:])]

    def read_command(self, names: Sequence[str], rows: Sequence[Array]) -> list[Array]:
        """The inverse of `write_command`."""
        first = _first_steering(names)
        return [*rows[:first], *self.read_components(rows[first:])]

    def read_components(self, components: Sequence[Array]) -> list[Array]:
        """The inverse of `stated`."""
        if self.axes == "y-up" or not components:
            return list(components)
        x, y, *up = components
        return [x, *up, -y]

    def write_site(self, reading: Reading) -> np.ndarray:
        """Return the chosen site as the caller's table [batch, 3]; zero without a lidar."""
        site = reading.site or [np.zeros_like(reading.estimate.fuel)] * 3
        return np.stack(self.stated([*site]), axis=1, dtype=np.float32)

    def command_names(self, names: Sequence[str]) -> list[str]:
        """Side engines push along the level axes, which have other letters where Z is up."""
        other = {"thrust_z": "thrust_y", "thrust_y": "thrust_z"} if self.axes == "z-up" else {}
        return [other.get(name, name) for name in names]


def _first_steering(names: Sequence[str]) -> int:
    return sum(not name.startswith(("torque_", "thrust_")) for name in names)
