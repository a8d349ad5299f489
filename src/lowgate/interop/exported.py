"""A lander's pilot as its user calls it: the one source of its ONNX and its C form."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import jax
import numpy as np

from lowgate.arrays import Array, namespace
from lowgate.navigation.beams import beam_directions
from lowgate.navigation.navigator import Navigator
from lowgate.pilots.conventions import Conventions
from lowgate.pilots.pilot import Pilot
from lowgate.scenarios.schema import Scenario
from lowgate.scenarios.sensors import Reading


class Exported(NamedTuple):
    """A learnt pilot or a closed-form law, with the conventions that it is to be called in."""

    pilot: Pilot
    nominal: Scenario
    conventions: Conventions = Conventions()
    origin: dict[str, str] = {}  # noqa: RUF012  # what it was made from

    def recording(self, asarray: Callable[[np.ndarray], Any]) -> Self:
        """With its weights and gains as the arrays of a library that records."""
        pilot = jax.tree.map(lambda leaf: asarray(np.asarray(leaf, np.float32)), self.pilot)
        return self._replace(pilot=pilot)

    def decide(self, state: Sequence[Array], memory: Array) -> tuple[Array, Array]:
        """The command and the next memory, for the 14 rows of a state."""
        names = self.nominal.vehicle.command_names
        reading = Reading(self.conventions.read_state(state))
        command, after = self.pilot.decide(reading, memory, None)
        rows = self.conventions.write_command(names, [command[row, :] for row in range(len(names))])
        return namespace(command).stack(rows), after

    @property
    def navigator(self) -> Navigator | None:
        return self.nominal.navigator()

    @property
    def beams(self) -> list[list[float]]:
        """Their unit vectors, in the caller's body axes."""
        beams = self.nominal.sensors.beams
        own = beam_directions(beams.count, beams.angle_deg) if beams else []
        return [[round(v, 6) + 0.0 for v in self.conventions.stated([*b.map(float)])] for b in own]

    def navigate(
        self, state: Sequence[Array], sensors: Sequence[Array], memory: Array
    ) -> tuple[list[Array], Array]:
        """The rows of the estimate and the filter's next memory, for a measured state."""
        assert self.navigator
        after, estimate = self.navigator.cycle_flat(
            memory, self.conventions.read_sensed(state, sensors)
        )
        return self.conventions.write_state(estimate), after

    @property
    def command_names(self) -> list[str]:
        return self.conventions.command_names(self.nominal.vehicle.command_names)

    @property
    def command_ranges(self) -> list[list[float]]:
        """The least and the most of each."""
        vehicle = self.nominal.vehicle
        engine = vehicle.engine
        most = 1 if engine.full_throttle else engine.settings[1]
        ranges: list[list[float]] = [[each.least, each.most] for each in vehicle.channels]
        for throttle in vehicle.split(ranges).throttles if self.pilot.proportional else ():
            throttle[:] = 0 if engine.can_stop else engine.settings[0], most
        return ranges
