"""Mistakes in a scenario as a whole, for which no pilot is to blame.

They are no validators of `Scenario`, since a stored run must open whatever it was trained on.
"""

import logging
import math
from collections.abc import Callable, Iterator

import numpy as np

from lowgate.errors import InputError
from lowgate.files.overrides import value_at_key
from lowgate.physics.dynamics import State
from lowgate.physics.rotations import DEGREE
from lowgate.physics.world import WIDEST_LATITUDE
from lowgate.scenarios.capabilities import capabilities
from lowgate.scenarios.changes import extent
from lowgate.scenarios.dispersions import disperse, draw_names, draws_at, scaled_keys
from lowgate.scenarios.fault_defects import find_fault_defects
from lowgate.scenarios.outcomes import box_margin, margins
from lowgate.scenarios.phases import high_gate
from lowgate.scenarios.schema import Scenario
from lowgate.scenarios.start import START_VALUES
from lowgate.scenarios.starts import start_state, start_values
from lowgate.scenarios.touchdown import Touchdown

PROBES = 8192  # starts and draws that are tried
TAIL = 0.01  # the share of Gaussian starts, or of a file's, that may begin failed, and so count
START_OF = {"spin_deg": "angular_velocity_deg", "glide_slope_deg": "position"}  # envelope limits


def defects(scenario: Scenario) -> dict[str, str]:
    """For each key at fault, the cause and the remedy."""
    if scenario.start.is_uniform:
        starts = [*_failed_starts(scenario), *_outside_envelope(scenario)]
    else:  # the corners of their ranges may never be flown
        starts = [
            (
                f"start.{key}",
                f"{share:.1%} of the starts break {limit}, so their flights would start failed; "
                "move or narrow the starts, or widen the limit",
            )
            for (key, limit), share in failed_shares(scenario).items()
            if share > TAIL
        ]
    return dict(
        [*_idle_keys(scenario), *find_fault_defects(scenario), *_off_the_chart(scenario), *starts]
    )


def failed_shares(scenario: Scenario) -> dict[tuple[str, str], float]:
    """The share of starts that break each limit, by the start's key and the limit's."""
    flown, state = _probes(scenario, np.random.default_rng(0).random)
    broken = {
        (START_OF.get(key, "attitude_deg"), f"envelope.{key}"): margin < 0
        for key, margin in margins(flown, state).items()
    }
    broken["position", "the ground"] = flown.plant().clearance(state) <= 0
    spin = state.angular_velocity.norm() / DEGREE
    broken["angular_velocity_deg", "limits.spin_deg"] = spin > scenario.limits.spin_deg
    if box := scenario.limits.box:
        broken["position", "limits.box"] = box_margin(box, state) < 0
    return {key: float(where.mean()) for key, where in broken.items() if where.any()}


def refuse_defects(scenario: Scenario, source: str, stored: Scenario | None = None) -> None:
    """Those that a stored run was trained with already only get a warning."""
    excused = defects(stored) if stored else {}
    for key, text in defects(scenario).items():
        if excused.get(key) != text:
            raise InputError(f"{source}: {key}: {text}")
        logging.getLogger("lowgate").warning("%s: %s: %s", source, key, text)


def safe_height(scenario: Scenario) -> float:
    """In m, a start height at which no attitude touches the ground, with a margin for draws."""
    rise = math.tan(math.radians(extent(scenario, "ground.slope_deg")[1]))
    radius = max(scenario.world().site_radius, extent(scenario, "ground.radius")[1])
    reach = 1.1 * scenario.vehicle.reach
    terrain = scenario.world().terrain
    return float(reach + rise * (radius + reach) + (terrain.relief if terrain else 0))


def _idle_keys(scenario: Scenario) -> Iterator[tuple[str, str]]:
    for number, each in enumerate(scenario.dispersions):
        if each.spread and not value_at_key(scenario, each.key):
            yield (
                f"dispersions.{number}",
                f"a spread multiplies {each.key}, which is 0; give a range, or `spread: 0`",
            )
    elevation = scenario.ground and scenario.ground.elevation
    if elevation and elevation.window.side < 2 * scenario.target.radius:
        yield (
            "ground.elevation",
            f"its square of {elevation.window.side:.4g} m does not cover the target; give a larger "
            "size, or a place with more data around it",
        )
    limits = scenario.touchdown
    if limits and scenario.vehicle.legs and limits.height != Touchdown().height:
        yield "touchdown.height", "has no effect, since legs land at first contact; remove it"
    if limits and scenario.vehicle.turns:
        yield from _overruled(limits, "angular_velocity_deg", "spin_deg")
    elif limits and limits.spin_deg:
        yield "touchdown.spin_deg", "has no effect, since this vehicle never turns; remove it"
    if limits:
        yield from _overruled(limits, "horizontal_speed", "speed")
        yield from _overruled(limits, "vertical_speed", "speed")
    if scenario.fuel_reserve and scenario.fuel_reserve >= scenario.vehicle.fuel:
        yield (
            "touchdown.fuel_reserve",
            f"is no less than vehicle.fuel, {scenario.vehicle.fuel:g} kg, so no flight could land; "
            "lower it, or load more",
        )
    if scenario.disturbances.steering and "steering" not in scaled_keys(scenario):
        yield (
            "disturbances.steering",
            "scales an rcs or side engines, and this vehicle has neither; remove it, and disperse "
            "each mount's `scale` or the gimbal's limit instead",
        )
    if capabilities(scenario).thrust < 1e-6 * scenario.vehicle.engine.thrust:
        yield (
            "vehicle.main_engine.mounts",
            "their thrusts cancel; each direction is that of the push on the lander, as [0, 1, 0]",
        )


def _off_the_chart(scenario: Scenario) -> Iterator[tuple[str, str]]:
    """A start from which the round body's frame, or the braking law, does not serve."""
    (_, x), _, z, (vx, _), _, vz = scenario.start.extent[:6]
    if scenario.body and abs(z).max() > (widest := WIDEST_LATITUDE * scenario.body.radius):
        yield "start.position.z", f"must be within {widest:.0f} m on this body; fly along X"
    if high_gate(scenario):
        if x >= 0 or abs(vz).max() > 0.1 * vx or abs(z).max() > -0.1 * x:
            yield (
                "start",
                "a descent from orbit must head along +X toward the target; turn the axes",
            )
        if not scenario.vehicle.turns:
            yield (
                "vehicle.side_engines",
                "braking from orbit needs a lander that turns; give an rcs",
            )


def _overruled(limits: Touchdown, part: str, whole: str) -> Iterator[tuple[str, str]]:
    if (getattr(limits, part) or 0) > (most := getattr(limits, whole) or math.inf):
        text = (
            f"has no effect, since touchdown.{whole} is {most:g}; change that, or set this to null"
        )
        yield f"touchdown.{part}", text


def _outside_envelope(scenario: Scenario) -> Iterator[tuple[str, str]]:
    """The corners of the start ranges break a limit first, but a tilt limit may dip with height."""
    if not scenario.envelope:
        return
    ranges = scenario.start.ranges
    counts = [2, 9, 2, 1, 1, 1, 2, 9, 2, 2, 2, 2]  # of values to try; no limit is on the velocity
    choices = [
        np.linspace(low, high, count) for (low, high), count in zip(ranges, counts, strict=True)
    ]
    values = np.array(np.meshgrid(*choices)).reshape(len(ranges), -1)
    for key, margin in margins(scenario, start_state(scenario, values)).items():
        if margin.min() < 0:
            yield (
                f"envelope.{key}",
                f"start.{START_OF.get(key, 'attitude_deg')} breaks it by up to {-margin.min():.3g}°"
                f"{'/s' * (key == 'spin_deg')}, so flights would start failed; narrow the start's "
                "ranges, or widen the limit",
            )


def _failed_starts(scenario: Scenario) -> Iterator[tuple[str, str]]:
    start, limits = scenario.start, scenario.limits
    if box := limits.box:
        walls = {"x": box.x, "y": (-math.inf, box.ceiling), "z": box.z}
        for axis, (low, high) in start.position:
            if low < walls[axis][0] or high > walls[axis][1]:
                yield (
                    f"start.position.{axis}",
                    f"{low:g} to {high:g} m reaches outside limits.box, so flights would start "
                    "failed; move the start, or widen the box",
                )
    spin = math.hypot(*(max(map(abs, ends)) for ends in start.angular_velocity_deg.axes))
    if spin > limits.spin_deg:
        yield (
            "start.angular_velocity_deg",
            f"its norm reaches {spin:.4g}°/s, so flights would start past limits.spin_deg, "
            f"{limits.spin_deg:g}; narrow the ranges, or raise the limit",
        )
    if (
        start.position.y[0] < 2 * safe_height(scenario)
        and (depth := -_least_clearance(scenario)) >= 0
    ):
        yield (
            "start.position.y",
            f"at its tilt and over its slope, the lander would start up to {depth:.2g} m in the "
            f"ground; keep it above {start.position.y[0] + depth:.4g}",
        )


def _least_clearance(scenario: Scenario) -> float:
    """Over the lowest starts, with every other value at either end of its range or between."""

    def toward_ends(shape: tuple[int, int]) -> np.ndarray:
        fractions = np.clip(np.random.default_rng(0).uniform(-0.5, 1.5, shape), 0, 1)
        fractions[1] = 0
        return fractions

    flown, state = _probes(scenario, toward_ends)
    return float(flown.plant().clearance(state).min())


def _probes(
    scenario: Scenario, uniform: Callable[[tuple[int, int]], np.ndarray]
) -> tuple[Scenario, State]:
    """Landers as they are flown, at their starts."""
    fractions = uniform((START_VALUES + len(draw_names(scenario)), PROBES))
    flown = disperse(scenario, draws_at(scenario, fractions[START_VALUES:]))
    return flown, start_state(flown, start_values(scenario.start, fractions))
