"""What the commands print."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from lowgate.cli.verdicts import describe_shares, describe_verdict

if TYPE_CHECKING:
    from lowgate import (
        Analysis,
        Bound,
        Evaluation,
        GymEvaluation,
        SweepResult,
        TuningResult,
    )
    from lowgate.views.cockpit import FlightSummary


def format_result_json(result: Any) -> str:
    """The `--json` output of a result that has `to_data`."""
    from lowgate.files.json_text import format_json

    return format_json(result.to_data())


def describe(evaluation: Evaluation) -> str:
    from lowgate import GymEvaluation
    from lowgate.evaluation.scoring import rounded
    from lowgate.views.wording import OUTCOMES, describe_coverage

    method = f"{'sampled' if evaluation.sampled else 'deterministic'} pilot, seed {evaluation.seed}"
    counts = [f"  {name:<18}{count:>10,}" for name, count in evaluation.outcomes.items() if count]
    if isinstance(evaluation, GymEvaluation):
        return "\n".join(_describe_on_gym(evaluation, method, counts))
    kinds = [OUTCOMES[name] for name, count in evaluation.outcomes.items() if count]
    counts = [f"{count}  {kind}" for count, kind in zip(counts, kinds, strict=True)]
    lines = [f"Landed {_share(evaluation.to_data(), 'flights', f'; {method}')}", *counts]
    lines += describe_coverage(evaluation)
    if evaluation.flight_time_mean is not None:
        used = evaluation.fuel_used_mean
        fuel = f" and {rounded(used)} kg of fuel" if used else ""
        lines.append(f"A landing takes {evaluation.flight_time_mean:.1f} s{fuel} on average")
    if evaluation.dry_landings:
        lines.append(f"{evaluation.dry_landings:,} of the landings arrived on a dry tank")
    return "\n".join(lines)


def _describe_on_gym(evaluation: GymEvaluation, method: str, counts: list[str]) -> Iterator[str]:
    interval = evaluation.return_interval
    bounds = "95% interval of the mean {:.1f} to {:.1f}; ".format(*interval) if interval else ""
    yield (
        f"Return {evaluation.return_mean:.1f} ± {evaluation.return_std:.1f} "
        f"over {evaluation.episodes:,} episodes ({bounds}{method})"
    )
    if evaluation.success_means:
        yield f"Success ({evaluation.success_means}) in {_share(evaluation.to_data(), 'episodes')}"
    yield from counts
    if evaluation.by_initial_speed:
        yield "By initial horizontal speed"
    for band in evaluation.by_initial_speed or []:
        low, high = band["speed"]
        speeds = f"{low} to {high} m/s" if high else f"over {low} m/s"
        yield f"  {speeds:<12}{_share(band, 'episodes')}"


def _share(score: dict[str, Any], things: str, remark: str = "") -> str:
    from lowgate.evaluation.scoring import percent

    rates = (score["success_rate"], *score["success_interval"])
    rate, low, high = (percent(each, score["episodes"]) for each in rates)
    precision = "no sampling error" if score.get("exhaustive") else f"95% interval {low} to {high}"
    return f"{rate} of {score['episodes']:,} {things} ({precision}{remark})"


def describe_analysis(analysis: Analysis) -> str:
    from lowgate.views.wording import (
        consistency_text,
        fault_title,
        record_label,
        stress_text,
        tolerance_text,
    )

    failures, search = analysis.failures, analysis.worst_cases
    lines = [describe_verdict(analysis.verdict)] if analysis.verdict else []
    lines.append(describe(analysis.evaluation))
    if impact := analysis.landings.get("impact_speed"):
        lines.append(
            f"After engine cut it hits at {impact.mean:.2f} m/s, at most {impact.most:.2f}"
        )
    lines += [
        f"The {record_label(f'margin.{key}')} is {spread.least:.3g} at the least, "
        f"and {spread.median:.3g} in the median flight"
        for key, spread in analysis.margins.items()
    ]
    if analysis.capped_by_tank:
        capped = ", ".join(analysis.capped_by_tank).replace("percentile_99", "99th percentile")
        lines.append(f"Flights run dry, so the tank caps these figures of the fuel used: {capped}")
    if failures.count:
        lines.append(
            f"Failures: {failures.catastrophic:,} catastrophic, {failures.survivable:,} survivable"
        )
    lines += [
        f"  {count:,} survivable ones broke {name}"
        for name, count in failures.broken_limits.items()
    ]
    lines += [
        f"  {count:,} left the envelope by {key}" for key, count in failures.left_envelope.items()
    ]
    lines += [
        f"  {each.name} predicts failure: "
        + ", ".join(f"{rate:.2%}" for rate in each.failure_rates)
        + " fail, from its lowest values to its highest"
        for each in failures.leading_predictors
    ]
    if (fields := analysis.fields) and fields.examined:
        lines.append(
            f"  {fields.without_safe_site:,} of {fields.examined:,} had no safe site in reach"
        )
    if analysis.faults:
        lines.append("Landings by fault, and by its onset in s")
    for each in analysis.faults:
        score = _share(asdict(each.overall), "flights") if each.overall.episodes else "no flight"
        missed = f"; {each.ended_before:,} more never met it" if each.ended_before else ""
        lines.append(f"  {fault_title(each)}: {score}{missed}")
        parts = [f"{p.at[0]:g} to {p.at[1]:g}: {p.success_rate:.2%}" for p in each.by_onset]
        lines += ["    " + "   ".join(parts)] * bool(parts)
    if test := analysis.navigation:
        lines.append(
            f"The filter is {consistency_text(test)}: its last NEES averages {test.nees:.2f} over "
            f"{test.episodes:,} flights (99% band {test.band[0]:.2f} to {test.band[1]:.2f})"
        )
    drivers = analysis.sensitivity
    lines += describe_shares("the failures", drivers.failures)
    lines += describe_shares("the variance of fuel", drivers.fuel_used)
    lines += describe_shares("the variance of the miss", drivers.distance)
    if analysis.fuel_ratio:
        lines.append(
            f"A landing burns {analysis.fuel_ratio.mean:.3f} times the least possible fuel"
        )
    lines.append(
        f"Under stress ({stress_text()}) it lands {_share(analysis.stressed.to_data(), 'flights')}"
    )
    if analysis.resilience:
        lines.append("Landings as one stress grows (each pair is its value, and the rate)")
    for name, points in analysis.resilience.items():
        lines.append(
            f"  {name:<15}" + "  ".join(f"{p.value:g}: {p.success_rate:.1%}" for p in points)
        )
    if analysis.tolerances:
        lines.append(
            f"Where {'the requirements are' if analysis.verdict else 'a 99% landing rate is'} lost"
        )
    lines += [
        f"  {name:<15}{tolerance_text(name, each)}" for name, each in analysis.tolerances.items()
    ]
    if search:
        lines.append(
            f"A biased search found {search.failures:,} failing starts; that is not a failure rate"
        )
    return "\n".join(lines)


def describe_bound(bound: Bound) -> str:
    from lowgate.evaluation.scoring import rounded

    counts = [f"  {name:<18}{count:>10,}" for name, count in bound.statuses.items() if count]
    if bound.fuel_used_mean is None:
        return "\n".join([f"No descent was found from any of {bound.episodes:,} starts", *counts])
    headline = (
        f"A point mass needs {rounded(bound.fuel_used_mean)} kg and {bound.flight_time_mean:.1f} s "
        f"on average (seed {bound.seed}; "
        f"discretisation error under {bound.discretization_error:.1%})"
    )
    return "\n".join([headline, *counts])


def describe_tuning(result: TuningResult) -> str:
    lines = ["With neutral gains:", describe(result.neutral), "Tuned:", describe(result.evaluation)]
    if (result.evaluation.success_rate or 0) < 0.99:
        lines.append("No gains that were scored landed 99%; these landed most often")
    return "\n".join([*lines, f"Wrote {result.file}; fly it with --pilot {result.file}"])


def show_flight(summary: FlightSummary) -> None:
    from lowgate.evaluation.scoring import rounded

    print(
        f"Flight {summary.flight}: {summary.outcome} after {summary.seconds:.1f} s "
        f"({summary.piloted_seconds:.1f} s by the pilot), "
        f"on {rounded(summary.fuel_used)} kg of fuel",
        flush=True,
    )


def _trial_score(row: dict[str, Any]) -> str:
    return f"{row['return_mean']:.1f}" if "return_mean" in row else f"{row['success_rate']:.1%}"


def show_trial(row: dict[str, Any], ended: int, total: int) -> None:
    result = f"failed: {row['error']}" if "error" in row else f"scores {_trial_score(row)}"
    print(f"[{ended}/{total}] {row['setting']}, seed {row['seed']}: {result}", file=sys.stderr)


def describe_sweep(result: SweepResult) -> str:
    rates: dict[str, list[str]] = {}
    for row in result.trials:
        rate = "failed" if "error" in row else _trial_score(row)
        rates.setdefault(row["setting"], []).append(f"{rate:>7}")
    width = max(map(len, rates))
    lines = [f"{setting:<{width}} {' '.join(seeds)}" for setting, seeds in rates.items()]
    score = "Mean return" if any("return_mean" in row for row in result.trials) else "Landings"
    return "\n".join([f"{score}, seed by seed", *lines, f"Tables and plots are in {result.folder}"])
