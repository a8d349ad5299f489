"""Control allocation: from a command to what each actuator is told in one tick.

This is flight software. It knows the nominal vehicle's table of jets, and no fault.
"""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from lowgate.arrays import Array, namespace
from lowgate.physics.actuators import TICK, Demand
from lowgate.physics.vehicle import Vehicle
from lowgate.physics.zero import ZERO

GOLDEN_TURN = np.uint32(2654435769)  # 2³² over the golden ratio

Latched = tuple[Array, ...] | None  # the jets' commands that the present pulse began with


class Allocation(NamedTuple):
    """How a vehicle's command channels drive its actuators."""

    vehicle: Vehicle

    def at_rest(self, zeros: Array) -> Latched:
        rcs, rows = self.vehicle.rcs, 3 + self.vehicle.jets_lift
        return None if rcs is None or rcs.shortest_pulse is None else (zeros,) * rows

    def demand(
        self, latched: Latched, command: Sequence[Array], ticks: Array
    ) -> tuple[Latched, Demand]:
        """For a command laid out as `vehicle.channels`, after `ticks` ticks of flight.

        Time is cut into slots of one pulse, and a slot fires if its duty cycle tops a threshold.
        The thresholds step by the golden ratio, which spreads any duty cycle's pulses evenly.
        """
        vehicle, slot, xp = self.vehicle, ticks, namespace(ticks)
        throttles, lift, steering = vehicle.split(command)
        gimbal = (steering[0], steering[2]) if vehicle.engine.gimbal else None
        if not vehicle.has_valves:
            return latched, Demand(list(throttles), gimbal, [])
        steering = [*steering, *lift]
        if latched is not None:
            pulse: Array = vehicle.rcs and vehicle.rcs.shortest_pulse
            length = namespace(pulse).maximum(namespace(pulse).ceil(pulse / TICK - 1e-3), 1)
            slot = xp.floor((ticks + 0.5) / length)
            pairs = zip(steering, latched, strict=True)
            steering = [xp.where(slot * length == ticks, new, old) for new, old in pairs]
            latched = tuple(steering)
        valves = self.duty_cycles(steering)
        if vehicle.proportional or vehicle.mixer:  # else every duty cycle is 0 or ±1 already
            turn = (xp.astype(xp.astype(slot, xp.int32) + 1, xp.uint32) * GOLDEN_TURN) >> 8
            threshold = xp.astype(turn, xp.int32) / 2**24
            # The sign is taken by a division, for the reason given in `lowgate.compilation`.
            valves = [
                xp.where(abs(duty) > threshold, duty, 0) / xp.maximum(abs(duty), 1e-9)
                for duty in valves
            ]
        return latched, Demand(list(throttles), gimbal, valves)

    def duty_cycles(self, steering: Sequence[Array]) -> list[Array]:
        """For each group of jets, from 0 to 1; or for each couple or side engine, from -1 to 1.

        If the jets also lift, that command follows the three torques.
        """
        if not (mixer := self.vehicle.mixer):
            return list(steering)
        xp = namespace(steering[0])
        channels = [xp.clip(sign * command, 0, 1) for sign in (1, -1) for command in steering[:3]]
        if mixer.lift:
            channels.append(self._lift_beside(channels, steering[3]))
        return [
            sum((duty * channel for duty, channel in zip(row, channels, strict=True) if duty), ZERO)
            for row in mixer.duties
        ]

    def _lift_beside(self, torques: list[Array], wanted: Array) -> Array:
        """Less the push that the torques give already, and never so much as to crowd them out."""
        mixer, xp = self.vehicle.mixer, namespace(wanted)

        def weighted(weights: Sequence[float]) -> Array:
            return sum((w * torque for w, torque in zip(weights, torques, strict=True) if w), ZERO)

        rooms = [(1 - weighted(row[:6])) / row[6] for row in mixer.duties if row[6]]
        return xp.maximum(reduce(xp.minimum, rooms, wanted - weighted(mixer.stray_lift)), 0)
