"""The commands that fly a pilot."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

import lowgate
from lowgate.cli import bars, display, verdicts
from lowgate.cli.options import (
    Address,
    AsJson,
    Assignments,
    Episodes,
    Pilot,
    Rare,
    Seed,
    Subject,
    WithBound,
    parse_overrides,
)


def evaluate(
    subject: Subject,
    pilot: Pilot = None,
    episodes: Episodes = None,
    seed: Seed = 0,
    sampled: Annotated[bool, Option("--sampled", help="Sample actions, as in training.")] = False,
    records: Annotated[
        Path | None, Option(metavar="FILE.csv", help="Write a row for each flight.")
    ] = None,
    rare: Rare = False,
    address: Address = None,
    assignments: Assignments = None,
    as_json: AsJson = False,
) -> None:
    """Score a pilot by Monte Carlo."""
    if rare:
        if sampled or records or address:
            raise lowgate.InputError(
                "--rare flies the deterministic pilot on biased flights; leave out --sampled, "
                "--records and --address"
            )
        _evaluate_rare(subject, pilot, episodes, seed, parse_overrides(assignments), as_json)
        return
    with bars.working(), redirect_stdout(sys.stderr):  # a user's environment or model may print
        evaluation = lowgate.evaluate(
            subject,
            pilot,
            episodes=episodes,
            seed=seed,
            sampled=sampled,
            overrides=parse_overrides(assignments),
            records=records,
            address=address,
        )
    print(display.format_result_json(evaluation) if as_json else display.describe(evaluation))


def _evaluate_rare(
    subject: str,
    pilot: str | None,
    episodes: int | None,
    seed: int,
    overrides: dict[str, Any],
    as_json: bool,
) -> None:
    with bars.share_bar("flights") as on_progress, redirect_stdout(sys.stderr):
        found = lowgate.evaluate_rare(
            subject,
            pilot,
            episodes=episodes,
            seed=seed,
            overrides=overrides,
            on_progress=on_progress,
        )
    print(
        display.format_result_json(found)
        if as_json
        else verdicts.describe_rare(found, subject, pilot, overrides)
    )


def verify(
    subject: Subject,
    pilot: Pilot = None,
    episodes: Annotated[
        int | None, Option(metavar="N", help="By default, as many as the requirements need.")
    ] = None,
    seed: Seed = 0,
    address: Address = None,
    assignments: Assignments = None,
    as_json: AsJson = False,
) -> None:
    """Show the scenario's requirements. The exit status is 1 if any is not shown."""
    overrides = parse_overrides(assignments)
    with bars.share_bar("flights") as on_progress, redirect_stdout(sys.stderr):
        verdict = lowgate.verify(
            subject,
            pilot,
            episodes=episodes,
            seed=seed,
            overrides=overrides,
            address=address,
            on_progress=on_progress,
        )
    print(display.format_result_json(verdict) if as_json else verdicts.describe_verdict(verdict))
    if not verdict.met:
        raise Exit(1)


def analyze(
    subject: Subject,
    pilot: Pilot = None,
    episodes: Episodes = None,
    seed: Seed = 0,
    with_bound: WithBound = False,
    assignments: Assignments = None,
    as_json: AsJson = False,
) -> None:
    """Measure a pilot's failures, resilience and worst cases."""
    overrides = parse_overrides(assignments)
    with bars.working(), redirect_stdout(sys.stderr):
        analysis = lowgate.analyze(
            subject, pilot, episodes=episodes, seed=seed, overrides=overrides, with_bound=with_bound
        )
    print(display.format_result_json(analysis) if as_json else display.describe_analysis(analysis))


def report(
    subject: Subject,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE.html", help="Where to write.")],
    pilots: Annotated[
        list[str] | None, Option("--pilot", metavar="NAME|RUN", help="Repeat it to compare pilots.")
    ] = None,
    episodes: Episodes = None,
    seed: Seed = 0,
    with_bound: WithBound = False,
    rare: Rare = False,
    assignments: Assignments = None,
) -> None:
    """Write a design review of one or more pilots, as one HTML file."""
    overrides = parse_overrides(assignments)
    with bars.working():
        path = lowgate.report(
            subject,
            output,
            pilots or (),
            episodes=episodes,
            seed=seed,
            overrides=overrides,
            with_bound=with_bound,
            rare=rare,
        )
    print(f"Open {path}")


def bound(
    subject: Subject,
    episodes: Annotated[int, Option(metavar="N", help="How many starts.")] = 100,
    seed: Seed = 0,
    assignments: Assignments = None,
    as_json: AsJson = False,
) -> None:
    """Compute the least fuel that a landing needs."""
    with bars.working():
        found = lowgate.bound(
            subject, episodes=episodes, seed=seed, overrides=parse_overrides(assignments)
        )
    print(display.format_result_json(found) if as_json else display.describe_bound(found))


def replay(
    subject: Subject,
    output: Annotated[
        Path, Option("--output", "-o", metavar="FILE", help="A .gif, an .mp4, or .csv telemetry.")
    ],
    pilot: Pilot = None,
    seed: Seed = 0,
    flight: Annotated[int, Option(metavar="N", help="Its number in the seed's campaign.")] = 0,
    case: Annotated[
        str | None, Option(metavar="WORD", help="Or a failure that --rare or a search found.")
    ] = None,
    assignments: Assignments = None,
) -> None:
    """Film one flight, or write its telemetry."""
    overrides = parse_overrides(assignments)
    with bars.working():
        path = lowgate.replay(
            subject, output, pilot, seed=seed, flight=flight, case=case, overrides=overrides
        )
    print(f"Wrote {path}")


def fly(
    subject: Subject, pilot: Pilot = None, seed: Seed = 0, assignments: Assignments = None
) -> None:
    """Fly by keyboard. P hands over to the trained pilot."""
    overrides = parse_overrides(assignments)
    lowgate.fly(subject, pilot, seed=seed, overrides=overrides, on_flight=display.show_flight)
