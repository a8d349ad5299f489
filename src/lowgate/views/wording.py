"""Outcomes, records, inputs and requirements in an engineer's words, for pages and terminals."""

import math
import re

from lowgate.evaluation.exposure import FaultExposure
from lowgate.evaluation.faults import FaultResult
from lowgate.evaluation.navigation import Consistency
from lowgate.evaluation.rare.estimate import ENUMERATION
from lowgate.evaluation.rare.flights import RareEstimate
from lowgate.evaluation.resilience import STRESSES, TOGETHER, Loss, Tolerance
from lowgate.evaluation.scoring import Evaluation, rounded
from lowgate.evaluation.verification import Shown, Verdict
from lowgate.scenarios.faults import Strike

OUTCOMES = {
    "touchdown": "landed",
    "out_of_fuel": "crashed with an empty tank",
    "target_hit": "crashed on the target",
    "ground_crash": "crashed off the target",
    "spin_exceeded": "spun out",
    "out_of_bounds": "left the flight box",
    "timeout": "ran out of time",
    "envelope_exceeded": "left the envelope",
    "tipped_over": "tipped over",
    "bottomed_out": "bottomed out a leg",
    "rock_strike": "struck the ground with its hull or nozzle",
    "too_steep": "stood on ground that is too steep",
}
# Each record's name and unit.
RECORDS = {
    "distance": ("miss distance", "m"),
    "horizontal_speed": ("horizontal speed", "m/s"),
    "vertical_speed": ("vertical speed", "m/s"),
    "tilt_deg": ("tilt", "°"),
    "angular_velocity_deg": ("fastest turn rate", "°/s"),
    "impact_speed": ("sink rate at the ground", "m/s"),
    "speed": ("speed", "m/s"),
    "spin_deg": ("spin", "°/s"),
    "peak_spin_deg": ("fastest spin in flight", "°/s"),
    "path_angle_deg": ("path from straight down", "°"),
    "clearance": ("least clearance off the target", "m"),
    "final_clearance": ("clearance at the last tick", "m"),
    "box_margin": ("margin to the flight box", "m"),
    "margin.tilt_deg": ("tilt margin", "°"),
    "margin.spin_deg": ("turn rate margin", "°/s"),
    "margin.glide_slope_deg": ("glide slope margin", "°"),
    "margin.heading_deg": ("heading margin", "°"),
    "margin.fuel_reserve": ("propellant over the reserve", "kg"),
    "seconds": ("flight time", "s"),
    "fuel_used": ("fuel used", "kg"),
    "final.fuel": ("fuel left", "kg"),
    "site_distance": ("miss from the chosen site", "m"),
    "rest.tilt_deg": ("tilt at rest", "°"),
    "rest.stroke": ("longest stroke of a leg", "m"),
    "rest.clearance": ("least clearance under the hull and nozzle", "m"),
    "rest.slide": ("slide after contact", "m"),
    "too_late": ("none: within them only on contact", ""),
}
# The first pattern that ends a scenario's key gives its unit.
_UNITS = {
    r"(angular_velocity|rate)_deg": "°/s",
    r"_deg": "°",
    r"mass|fuel|capacity": "kg",
    r"thrust|force|force\.noise": "N",
    r"torque": "N·m",
    r"inertia\...": "kg·m²",
    r"fuel_rate": "kg/s",
    r"gravity": "m/s²",
    r"velocity": "m/s",
    r"sensors\.rate": "Hz",
    r"lag|delay|fails_at|pulse|impulse": "s",
    r"position|side|hull|radius|height|gyration|footpads\.\d+": "m",
}
_FAULT_DRAWS = {
    "mode": "which mode",
    "unit": "which unit",
    "at": "onset (s)",
    "lasts": "duration (s)",
    "to": "share of thrust left",
}
_SIZES = {"magnitude": "size of the {}", "horizontal": "horizontal {}"}
_SCALED = {"dry_mass": "dry mass", "thrust": "main thrust", "steering": "steering force"}


def record_label(name: str) -> str:
    return _with_unit(*RECORDS.get(name, (name, "")))


def input_label(name: str) -> str:
    """For a column of records that a flight draws, or for the size of one."""
    kind, _, key = name.partition(".")
    stem, _, last = key.rpartition(".")
    key, size = (stem, _SIZES[last]) if last in _SIZES else (key, "{}")
    if kind == "factor":
        return _with_unit(size.format(_SCALED.get(key) or _words(key)), "× nominal")
    if kind == "faults":
        number, _, drawn = key.partition(".")
        return f"fault {number}: {_FAULT_DRAWS[drawn]}"
    if kind == "bias" and key.startswith("initial_"):
        return _with_unit(size.format(f"{_words(key)} error"), "σ")
    if kind == "bias":
        return _with_unit(size.format(f"{_words(key)} bias"), "σ")
    stem = re.sub(r"\.[xyz]$", "", key).replace("centre_of_mass", "position")
    units = (unit for pattern, unit in _UNITS.items() if re.search(f"({pattern})$", stem))
    return _with_unit(size.format("start " * (kind == "start") + _words(key)), next(units, ""))


def _words(key: str) -> str:
    key = re.sub(r"^(vehicle|disturbances|models)\.|_deg", "", key).replace("rcs.", "")
    return re.sub(r"[._]", " ", key)


def _with_unit(text: str, unit: str) -> str:
    return f"{text} ({unit})" if unit else text


def fault_title(result: FaultResult) -> str:
    return "no fault" if result.mode == "none" else result.mode


def strike_text(strike: Strike) -> str:
    """What has broken in one flight."""
    mode, failure = strike
    part = failure.part + (f" {int(failure.unit)}" if failure.unit >= 0 else "")
    left = f" to {failure.gain:.0%}" if mode.to else ""
    return f"{part}: {mode.mode}{left}".replace("_", " ")


def navigation_label(axis: str) -> str:
    name, _, letter = axis.partition(".")
    return f"{name} error, {letter} ({'m' if name == 'position' else 'm/s'})"


def consistency_text(test: Consistency) -> str:
    if test.consistent:
        return "consistent"
    return "overconfident" if test.nees > test.band[1] else "pessimistic"


def requirement_text(shown: Shown) -> str:
    confidence = f"at {100 * shown.confidence:.10g}% confidence"
    if shown.percentile is None:
        return f"at least {100 * shown.limit:.12g}% of flights land, {confidence}"
    name, unit = RECORDS.get(shown.record, (shown.record, ""))
    share = shown.percentile if shown.relation == "at_most" else 100 - shown.percentile
    limit = f"{shown.relation.replace('_', ' ')} {shown.limit:g}{_spaced(unit)}"
    return f"{name} {limit} in {share:.10g}% of flights, {confidence}"


def requirement_figures(shown: Shown) -> tuple[str, str, str]:
    """The estimate, the bound and the margin, each with its unit."""
    unit, scale, digits = _spaced(RECORDS.get(shown.record, ("", ""))[1]), 1, ".4g"
    if shown.percentile is None:
        unit, scale, digits = "%", 100, f".{max(math.ceil(-math.log10(1 - shown.limit)), 1)}f"
    estimate, bound, margin = (
        "none" if value is None else f"{scale * value:{sign}{digits}}{unit}"
        for value, sign in ((shown.estimate, ""), (shown.bound, ""), (shown.margin, "+"))
    )
    return estimate, bound, margin.replace("%", " points")


def breach_text(shown: Shown) -> str:
    what = "failed" if shown.percentile is None else "failed or broke it"
    if shown.allowed_breaches < 0:
        return f"{shown.breaches:,} {what}, and {shown.episodes:,} flights are too few to show it"
    return f"{shown.breaches:,} {what}, where up to {shown.allowed_breaches:,} would pass"


def describe_coverage(result: Evaluation | Verdict) -> list[str]:
    """Which starts and which flight software an interval or a verdict covers, unless it is all."""
    subject = "The verdict" if isinstance(result, Verdict) else "The interval"
    rows, lines = result.start_rows, []
    if rows:
        lines.append(
            f"{subject} covers the {_format_count(rows, 'start')} of start.file alone; "
            f"{_format_count(result.distinct_starts or 0, 'distinct start')} flown"
            + (", as a random sample of them" if result.episodes < rows else "")
        )
    if result.exhaustive:
        lines.append(
            f"Nothing {'else ' * bool(rows)}is random, so repeats are not trials: the result is "
            f"exact for {_format_count(rows or 1, 'flight')}, and says nothing of any other start"
        )
    return [*lines, *describe_simulated_software(result.simulated_software)]


def describe_simulated_software(names: list[str]) -> list[str]:
    """Return a line that lists `names`, or no line if there are none."""
    heading = "Flight software that the simulator supplied, and that is not in the pilot's file"
    return [f"{heading}: {', '.join(names)}"] if names else []


def describe_verdict_scope(verdict: Verdict) -> list[str]:
    """What a verdict covers: its starts, its faults, the flight software and the versions."""
    lines = [*describe_coverage(verdict), *map(_describe_exposure, verdict.faults)]
    if excluded := verdict.episodes - min(result.episodes for result in verdict.requirements):
        lines.append(
            f"{_format_count(excluded, 'landing')} never met the fault drawn, so only "
            f"{verdict.episodes - excluded:,} flights count"
        )
    versions = ", ".join(f"{name} {version}" for name, version in verdict.versions.items())
    return [*lines, f"Versions: {versions}"]


def _describe_exposure(fault: FaultExposure) -> str:
    text = (
        f"{fault.key} ({fault.mode}) was met by {fault.met:,} of the "
        f"{_format_count(fault.drawn, 'flight')} that drew it"
    )
    remedy = (
        ". It never occurred, so nothing is shown; give it an earlier onset or a longer duration"
    )
    return text + remedy * fault.untested


def _format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _spaced(unit: str) -> str:
    return unit if not unit or unit.startswith("°") else f" {unit}"


def stress_text() -> str:
    """What a score "under stress" adds to the scenario."""
    return (
        f"dry mass ±{TOGETHER.dry_mass:.0%}, thrust ±{TOGETHER.thrust:.0%}, "
        f"{TOGETHER.sensor_noise:.0%} sensor noise"
    )


def tolerance_text(name: str, found: Tolerance) -> str:
    """Where the stress `name` loses the requirements."""
    losses = [loss for loss in (found.below, found.above) if loss]
    if any(loss.kept is None for loss in losses):
        values = [f"{loss.lost:g}" for loss in losses if loss.lost is not None]
        if any(loss.lost == STRESSES[name].neutral for loss in losses):
            return "lost already without it"
        return "not shown even without it" + (f"; lost at {' and '.join(values)}" if values else "")
    return (
        "; ".join(map(_describe_loss, losses, ["under"] * bool(found.below) + ["over"]))
        or "kept throughout"
    )


def _describe_loss(loss: Loss, side: str) -> str:
    if loss.lost is None:
        return f"{side} {loss.kept:g}, too few flights to tell"
    return f"kept at {loss.kept:g}, lost at {loss.lost:g}"


def describe_failure_rate(estimate: RareEstimate) -> str:
    rate, (low, high) = estimate.failure_rate, estimate.failure_interval
    is_exact = estimate.method == ENUMERATION
    if is_exact:
        precision = "exact: every distinct flight was flown"
    else:
        precision = f"95% interval {low:.1e} to {high:.1e}"
    if rate:
        text = f"{rate:.1e}, or one flight in {rounded(float(f'{1 / rate:.2g}'))} ({precision})"
    elif is_exact:
        text = f"none ({precision})"
    else:
        text = f"none was found, and their rate is under {high:.1e} (95% interval)"
    if estimate.start_rows:
        text += f", over the {_format_count(estimate.start_rows, 'start')} of start.file alone"
    return text
