"""Whether float32 alone can carry a scenario's running sums."""

import numpy as np

from lowgate.physics.actuators import TICK
from lowgate.scenarios.schema import Scenario

TOLERANCE = 1e-3  # the share of one tick's change that rounding may take
SLOW = 1.0  # m/s, the least speed along an axis that must keep that tolerance


def needs_compensation(scenario: Scenario) -> bool:
    """It does where one tick's change of position, velocity or fuel is tiny beside the total."""
    start, vehicle = scenario.start, scenario.vehicle
    engine, sums = vehicle.engine, []
    for places, speeds in zip(start.extent[:3], start.extent[3:6], strict=True):
        slowest = abs(np.clip(0, *speeds))
        sums.append((max(map(abs, places)), max(slowest, SLOW)))
        sums.append((max(map(abs, speeds)), scenario.gravity or 1.0))
    flow = float(engine.flow) * len(vehicle.mounts) * engine.settings[1] / 2  # at half throttle
    flow += sum(float(jet.flow) for jet in scenario.plant().actuators.lifting_jets) / 2
    sums.append((vehicle.fuel, flow))
    return bool(scenario.body) or any(
        rate and np.spacing(np.float32(total)) / 2 > TOLERANCE * rate * TICK for total, rate in sums
    )
