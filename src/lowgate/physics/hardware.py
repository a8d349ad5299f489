"""The settings of each piece of hardware in one tick: the output of exported flight software."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

from lowgate.arrays import Array
from lowgate.physics.actuators import Demand, each_valve, slewed
from lowgate.physics.allocation import Allocation
from lowgate.physics.rotations import DEGREE
from lowgate.physics.vehicle import Vehicle

HARDWARE_KINDS = ("throttle", "gimbal", "jet", "couple", "side_engine")


class Hardware(NamedTuple):
    """One tick's settings. The engines' lag and ignition delay are theirs, and come after this."""

    throttles: list[Array]  # of each mount, as a share of its full thrust
    gimbal: list[Array]  # rad about body X and Z, by which the thrust is turned; or none
    jets: list[Array]  # each nozzle's valve, 0 or 1
    pairs: list[Array]  # or each couple's or side engine's: -1, 0 or 1

    @classmethod
    def from_rows(cls, counts: dict[str, int], rows: Sequence[Array]) -> Self:
        """Split `rows`, which are in the order of `counts`, a result of `count_hardware`."""
        remaining = iter(rows)
        parts = {name: [next(remaining) for _ in range(count)] for name, count in counts.items()}
        pairs = parts["couple"] + parts["side_engine"]
        return cls(parts["throttle"], parts["gimbal"], parts["jet"], pairs)

    def to_demand(self, vehicle: Vehicle) -> Demand:
        """Return the actuators' input. They keep their own limits, lags and faults."""
        engine, gimbal = vehicle.engine, None
        if engine.gimbal:
            limit = engine.gimbal.limit_deg * DEGREE
            gimbal = -self.gimbal[0] / limit, -self.gimbal[1] / limit
        throttles = self.throttles if engine.steers else self.throttles[:1]
        return Demand(throttles, gimbal, self.jets + self.pairs, per_nozzle=bool(self.jets))

    def list_conditions(self, vehicle: Vehicle) -> list[Array]:
        """Return masks that are all true where the hardware of `vehicle` has these settings."""
        shared = [] if vehicle.engine.steers else self.throttles[1:]
        return [
            *((throttle >= 0) & (throttle <= 1) for throttle in self.throttles),
            *(throttle == self.throttles[0] for throttle in shared),
            *(abs(angle) <= math.pi for angle in self.gimbal),
            *((valve == 0) | (valve == 1) for valve in self.jets),
            *((valve == 0) | (abs(valve) == 1) for valve in self.pairs),
        ]


def count_hardware(vehicle: Vehicle) -> dict[str, int]:
    """Return how many settings of each kind `vehicle` takes, in the order of `Hardware`."""
    counts = (
        len(vehicle.mounts),
        2 * bool(vehicle.engine.gimbal),
        len(vehicle.jets.nozzles) if vehicle.jets else 0,
        3 * bool(vehicle.rcs and not vehicle.jets),
        2 * (not vehicle.turns),
    )
    return dict(zip(HARDWARE_KINDS, counts, strict=True))


def kept_size(vehicle: Vehicle) -> int:
    """What `drive` keeps: the count of ticks, the gimbal's angles and a pulse's commands."""
    return 1 + 2 * bool(vehicle.engine.gimbal) + len(Allocation(vehicle).at_rest(0.0) or ())


def drive(
    vehicle: Vehicle, command: Sequence[Array], kept: Sequence[Array]
) -> tuple[Hardware, list[Array]]:
    """The settings for a command's rows, and the next `kept`, which is zero at the start."""
    (ticks, *rest), engine = kept, vehicle.engine
    angles, latched = (rest[:2], rest[2:]) if engine.gimbal else ([], rest)
    pulse, demand = Allocation(vehicle).demand(tuple(latched) or None, command, ticks)
    if engine.gimbal and demand.gimbal:
        angles = slewed(engine.gimbal, angles, demand.gimbal)
    throttles = [engine.nearest_setting(each) for each in demand.throttles]
    valves = each_valve(vehicle, demand.valves)
    jets, pairs = (valves, []) if vehicle.jets else ([], valves)
    hardware = Hardware(
        throttles * (1 if engine.steers else len(vehicle.mounts)), angles, jets, pairs
    )
    return hardware, [ticks + 1, *angles, *(pulse or ())]
