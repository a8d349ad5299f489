"""The classical pilots' gains."""

from lowgate.arrays import Array, namespace
from lowgate.control.gains import (
    ATTITUDE_GAINS,
    OBSERVERS,
    AutopilotGains,
    Scales,
    find_ineffective_autopilot_gains,
)
from lowgate.files.settings import Positive
from lowgate.scenarios.capabilities import capabilities
from lowgate.scenarios.schema import Scenario

_PLANNING = ("planned_thrust", "planned_tilt", "planned_lift", "haste", "stretch")
FOREIGN_GAINS = {"polynomial": _PLANNING, "zem-zev": (*_PLANNING, "jerk"), "g-fold": ()}
# `tune` omits each of these groups as a whole, or not at all.
_OPTIONAL_GROUPS = (
    (*ATTITUDE_GAINS, "planned_lift"),
    OBSERVERS,
    *((name,) for name in ("tilt_share", "arrival_share", "foresight", "jerk")),
)


class Gains(AutopilotGains):
    """Each is a multiple of the unit in its comment. The defaults are the neutral gains."""

    # The approach, to a gate above the target
    gate_height: Positive = 2  # target radii
    gate_sink: Positive = 3  # touchdown speed limits
    braking: Positive = 1  # on reaching the gate, of what the reference law plans on
    jerk: Positive = 0.3  # lateral over the time scale of the whole descent
    hand_over: Positive = 1.5  # responses before the gate, when the final descent takes over
    lead: Positive = 0.3  # responses by which guidance looks ahead
    # The final descent
    centring: Positive = 0.45  # rad per response
    damping: Positive = 1
    arrest: Positive = 0.5  # of the thrust that is left over from hovering
    sink_gain: Positive = 1.5  # per s
    final_sink: Positive = 0.5  # touchdown speed limits
    settled: Positive = 0.7  # of the touchdown limits; further out, it holds its height...
    hold_height: Positive = 0.2  # ...by this many target radii for each multiple of them
    # What G-FOLD's plan may use. It reads `jerk` as lateral per response.
    planned_thrust: Positive = 0.8  # of the thrust that is left over from hovering
    planned_tilt: Positive = 0.8  # of the tilt allowed, or of the side engines' thrust
    planned_lift: Positive = 0.6  # of gravity, at least
    haste: Positive = 1  # the price of its time, over what the least fuel puts on it
    stretch: Positive = 1  # of the speed at which its length follows that price


def descent_seconds(nominal: Scenario, scales: Scales) -> Array:
    """The time scale of the whole descent."""
    distance = float(capabilities(nominal).position.norm())
    return namespace(scales.push).sqrt(distance / scales.lateral)


def find_ineffective_gains(law: str, nominal: Scenario) -> dict[str, str]:
    """Return the reason for each gain that `law` does not read on `nominal`."""
    reasons = find_ineffective_autopilot_gains(nominal)
    if law == "g-fold" and not nominal.vehicle.turns:
        reasons |= dict.fromkeys(("planned_lift", "jerk"), reasons["tilt"])
    return reasons | dict.fromkeys(FOREIGN_GAINS[law], f"{law} has no such gain")


def used_gains(law: str, nominal: Scenario) -> list[str]:
    """Return the names of the gains that `tune` searches for `law` on `nominal`."""
    excluded = {*find_ineffective_gains(law, nominal)}
    if not nominal.has_actuator_faults:
        excluded |= {*OBSERVERS}
    return [name for name in Gains.model_fields if name not in excluded]


def is_complete_gain_set(law: str, names: set[str]) -> bool:
    """Return whether `names` are all the gains of `law` for some vehicle, as `tune` writes them."""
    expected = Gains.model_fields.keys() - FOREIGN_GAINS[law]
    for group in _OPTIONAL_GROUPS:
        if names.isdisjoint(group):
            expected -= {*group}
    return names == expected
