"""The landing rate as the flown lander departs further from the one that the pilot knows."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import jax
import numpy as np

from lowgate.devices import in_threads
from lowgate.evaluation.campaign import Campaign
from lowgate.evaluation.records import fly_records
from lowgate.evaluation.scoring import Evaluation, score, summarize
from lowgate.evaluation.verification import Criterion, Verdict, criteria_of, judge_records
from lowgate.files.overrides import replaced
from lowgate.physics.actuators import TICK
from lowgate.scenarios.changes import extent, scaled, stressed
from lowgate.scenarios.defects import defects, safe_height
from lowgate.scenarios.dispersions import scaled_keys
from lowgate.scenarios.schema import MAX_DELAY, Disturbances, Scenario
from lowgate.scenarios.start import Ranges

TOGETHER = Disturbances(dry_mass=0.1, thrust=0.05, sensor_noise=0.05)  # "under stress"
STEEP = 0.25  # a change of the landing rate between two points that calls for one between them
REFINEMENTS = 3
DEFAULT_CRITERION = Criterion(0.01, 0.95)  # 99% of landings, where a scenario has no requirements


@dataclass(frozen=True)
class CurvePoint:
    """The score at one value of a stress."""

    value: float
    episodes: int
    success_rate: float
    success_interval: tuple[float, float]
    # By the tests of `verify`: True if every requirement is shown, False if one is refuted, and
    # None if the flights show neither. At the neutral value, the main campaign decides.
    meets: bool | None


@dataclass(frozen=True)
class Loss:
    """Where a stress stops showing the requirements. Between the two values, neither is shown."""

    kept: float | None  # the last value that shows them; None if even the neutral one does not
    lost: float | None  # the first that refutes one; None if no value does


@dataclass(frozen=True)
class Tolerance:
    """How far one stress can go from its neutral value. None where its whole curve meets them."""

    below: Loss | None
    above: Loss | None


class Stress(NamedTuple):
    """One axis of the resilience curves."""

    title: str
    unit: str
    values: tuple[float, ...]
    apply: Callable[[Scenario, float], Scenario | None]  # None where it cannot be flown
    step: float = 0.005  # the finest

    @property
    def neutral(self) -> float:
        return 0 if 0 in self.values else 1


def _scaling(name: str) -> Callable[[Scenario, float], Scenario | None]:
    def apply(scenario: Scenario, factor: float) -> Scenario | None:
        key = scaled_keys(scenario).get(name)
        return scaled(scenario, key, factor) if key else None

    return apply


def _adding(name: str, scenario: Scenario, amount: float) -> Scenario:
    return stressed(scenario, Disturbances(**{name: amount}))


def _load(scenario: Scenario, factor: float) -> Scenario | None:
    loaded, tanks = scaled(scenario, "vehicle.fuel", factor), scenario.vehicle.tanks
    each_share = extent(loaded, "vehicle.fuel")[1] / (sum(tank.share for tank in tanks) or 1)
    fits = all(each_share * tank.share <= 1.001 * (tank.capacity or math.inf) for tank in tanks)
    return loaded if scenario.vehicle.fuel and fits else None


def _gauge(scenario: Scenario, share: float) -> Scenario | None:
    return _adding("fuel_gauge", scenario, share) if scenario.vehicle.fuel else None


def _delay(scenario: Scenario, seconds: float) -> Scenario | None:
    late = _adding("command_delay", scenario, seconds)
    return late if extent(late, "disturbances.command_delay")[1] <= MAX_DELAY else None


def widen_starts(scenario: Scenario, factor: float) -> Scenario:
    """Stretch each start range or Gaussian about its middle, as far as no flight starts failed."""
    box, start = scenario.limits.box, scenario.start

    def stretched(ranges: Ranges, by: float, **walls: tuple[float, float]) -> Ranges:
        axes = {}
        for axis, (low, high) in ranges:
            extra, (least, most) = (by - 1) * (high - low) / 2, walls.get(axis, (-1e9, 1e9))
            axes[axis] = min(max(low - extra, least), low), max(min(high + extra, most), high)
        return Ranges(**axes)

    walls = {"x": box.x, "z": box.z} if box else {}
    walls["y"] = safe_height(scenario), box.ceiling if box else 1e9
    known = defects(scenario).keys()
    for by in np.linspace(factor, 1, 21).tolist() if start.gaussian.any() else ():
        sigma = jax.tree.map(lambda value, by=by: value * by, start.sigma)
        covariance = jax.tree.map(lambda value, by=by: value * by**2, start.covariance)
        wider = replaced(replaced(scenario, "start.sigma", sigma), "start.covariance", covariance)
        if defects(wider).keys() <= known:
            scenario = wider
            break
    for name in ("velocity", "angular_velocity_deg", "attitude_deg", "position"):
        for by in np.linspace(factor, 1, 21).tolist():
            ranges = stretched(getattr(start, name), by, **walls if name == "position" else {})
            wider = replaced(scenario, f"start.{name}", ranges)
            if defects(wider).keys() <= known:
                scenario = wider
                break
    return scenario


_FACTORS = (0.7, 0.8, 0.9, 1, 1.1, 1.2, 1.3)
STRESSES = {
    "dry_mass": Stress("Dry mass", "× nominal", _FACTORS, _scaling("dry_mass")),
    "thrust": Stress("Main thrust", "× nominal", _FACTORS, _scaling("thrust")),
    "steering": Stress(
        "RCS or side force", "× nominal", (0.5, 0.7, 0.85, 1, 1.25, 1.5), _scaling("steering")
    ),
    "fuel": Stress("Propellant load", "× nominal", (0.7, 0.85, 1, 1.15, 1.35), _load),
    "fuel_gauge": Stress(
        "Fuel gauge error", "share of the load", (-0.2, -0.1, 0, 0.1, 0.2), _gauge
    ),
    "sensor_noise": Stress(
        "Added sensor noise",
        "σ / value",
        (0, 0.025, 0.05, 0.1, 0.15, 0.2, 0.3),
        lambda scenario, share: _adding("sensor_noise", scenario, share),
    ),
    "command_delay": Stress(
        "Added command delay", "s", (0, 0.06, 0.1, 0.2, 0.3, 0.5, 1), _delay, TICK
    ),
    "start_ranges": Stress("Start ranges", "× nominal width", (1, 1.25, 1.5, 2, 3), widen_starts),
}


def _with_every_disturbance(scenario: Scenario) -> Scenario:
    """With each one present, if only as zero, all stresses share one compiled program."""
    present = {name: value or 0.0 for name, value in scenario.disturbances}
    return replaced(scenario, "disturbances", Disturbances(**present))


def score_under_stress(campaign: Campaign, episodes: int) -> Evaluation:
    """With `TOGETHER` on top of the scenario's own disturbances."""
    scenario = stressed(_with_every_disturbance(campaign.scenario), TOGETHER)
    return score(replace(campaign, scenario=scenario), episodes)


def get_resilience_criteria(scenario: Scenario) -> list[Criterion]:
    return criteria_of(scenario) or [DEFAULT_CRITERION]


def classify_verdict(verdict: Verdict) -> bool | None:
    """The value of `CurvePoint.meets`."""
    if verdict.met:
        return True
    return False if any(result.refuted for result in verdict.requirements) else None


def apply_nominal_verdict(
    curves: dict[str, list[CurvePoint]], verdict: Verdict
) -> dict[str, list[CurvePoint]]:
    """Judge each curve's neutral point by `verdict`, so that the two cannot disagree."""
    meets = classify_verdict(verdict)
    return {
        name: [
            replace(point, meets=meets) if point.value == STRESSES[name].neutral else point
            for point in curve
        ]
        for name, curve in curves.items()
    }


def resilience_curves(campaign: Campaign, episodes: int) -> dict[str, list[CurvePoint]]:
    """Every point flies the campaign's first flights, so a curve shows the change and not luck."""
    base = _with_every_disturbance(campaign.scenario)
    known, scores = defects(base).keys(), dict[Scenario, Any]()
    curves: dict[str, dict[float, Scenario]] = {name: {} for name in STRESSES}

    criteria = get_resilience_criteria(campaign.scenario)

    def fly(scenario: Scenario) -> tuple[Any, ...]:
        records = fly_records(changed := replace(campaign, scenario=scenario), episodes)
        found = summarize(changed, [records])
        meets = classify_verdict(judge_records(changed, criteria, [records], episodes))
        return episodes, found.success_rate, found.success_interval, meets

    def points(name: str) -> list[CurvePoint]:
        return [CurvePoint(value, *scores[curves[name][value]]) for value in sorted(curves[name])]

    def is_coarse(name: str, a: CurvePoint, b: CurvePoint) -> bool:
        found = tolerance(name, points(name))
        edges = {
            end for loss in (found.below, found.above) if loss for end in (loss.kept, loss.lost)
        }
        is_edge = a.meets != b.meets and not edges.isdisjoint((a.value, b.value))
        return is_edge or abs(a.success_rate - b.success_rate) > STEEP

    wanted = [(name, value) for name, stress in STRESSES.items() for value in stress.values]
    for _ in range(1 + REFINEMENTS):
        for name, value in wanted:
            scenario = STRESSES[name].apply(base, value)
            if scenario and defects(scenario).keys() <= known:
                curves[name][value] = scenario
        every = (scenario for curve in curves.values() for scenario in curve.values())
        new = [scenario for scenario in dict.fromkeys(every) if scenario not in scores]
        scores |= zip(new, in_threads(fly, new, campaign.threads), strict=True)
        wanted = [
            (name, round(stress.step * round((a.value + b.value) / 2 / stress.step), 6))
            for name, stress in STRESSES.items()
            for a, b in itertools.pairwise(points(name))
            if is_coarse(name, a, b)
        ]
    return {name: points(name) for name, curve in curves.items() if curve}


def tolerance(name: str, curve: list[CurvePoint]) -> Tolerance:
    """Where a curve first leaves the requirements, on each side of its neutral value."""
    neutral = STRESSES[name].neutral

    def first_loss(outward: list[CurvePoint]) -> Loss | None:
        shown = list(itertools.takewhile(lambda point: point.meets, outward))
        if len(shown) == len(outward) or (len(outward) == 1 and len(curve) > 1):
            return None
        lost = next((point.value for point in outward if point.meets is False), None)
        return Loss(shown[-1].value if shown else None, lost)

    return Tolerance(
        first_loss([point for point in reversed(curve) if point.value <= neutral]),
        first_loss([point for point in curve if point.value >= neutral]),
    )
