"""The commands that make runs, and files from them."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import lowgate
from lowgate.cli import bars, display
from lowgate.cli.options import Address, Assignments, ResultsDir, Subject, parse_overrides


def train(
    scenario: Annotated[
        str, Argument(metavar="SCENARIO", help="3dof-v1, 6dof, apollo..., gym:ID or a YAML file.")
    ],
    recipe: Annotated[
        str | None,
        Option(metavar="NAME|FILE", help="default, quick, sac... or a recipe or ML-Agents file."),
    ] = None,
    run_id: Annotated[
        str | None, Option(metavar="ID", help="The run's folder; SCENARIO-RECIPE by default.")
    ] = None,
    results_dir: ResultsDir = Path("results"),
    seed: Annotated[int | None, Option(metavar="N", help="0 by default.")] = None,
    resume: Annotated[bool, Option("--resume", help="Continue the run.")] = False,
    force: Annotated[bool, Option("--force", help="Replace the run.")] = False,
    initialize_from: Annotated[
        Path | None, Option(metavar="RUN", help="Start from this run's networks.")
    ] = None,
    assignments: Assignments = None,
    behavior: Annotated[
        str | None, Option(metavar="NAME", help="Which one of an ML-Agents file.")
    ] = None,
    episodes: Annotated[
        int | None, Option(metavar="N", help="Of the closing score: 10,000, or 100 for gym:.")
    ] = None,
    no_check: Annotated[bool, Option("--no-check", help="Train even if it is hopeless.")] = False,
) -> None:
    """Train a pilot, then score it."""
    try:
        with bars.training_bar() as show:
            result = lowgate.train(
                scenario,
                recipe,
                run_id=run_id,
                results_dir=results_dir,
                seed=seed,
                resume=resume,
                force=force,
                initialize_from=initialize_from,
                overrides=parse_overrides(assignments),
                behavior=behavior,
                episodes=episodes,
                check=not no_check,
                on_progress=show,
            )
    except KeyboardInterrupt:
        print("Stopped. The same command with --resume continues the run.", file=sys.stderr)
        raise
    print(display.describe(result.evaluation))
    if result.diagnosis:
        print(result.diagnosis)
    print(f"The run is in {result.folder}")


def sweep(
    file: Annotated[Path, Argument(metavar="FILE", help="A sweep file.")],
    results_dir: ResultsDir = Path("results"),
    workers: Annotated[
        int | None, Option(metavar="N", min=1, help="Trials at once; one for each core by default.")
    ] = None,
    address: Address = None,
) -> None:
    """Train a grid of settings over several seeds. Run it again to resume."""
    with bars.working():
        result = lowgate.sweep(
            file,
            results_dir=results_dir,
            workers=workers,
            address=address,
            on_trial=display.show_trial,
        )
    print(display.describe_sweep(result))
    if result.failures:
        raise typer.Exit(1)


def plot(
    run: Annotated[Path, Argument(metavar="RUN", help="A run folder.")],
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="DIR", help="RUN/plots by default.")
    ] = None,
) -> None:
    """Draw how a run learnt."""
    with bars.working():
        paths = lowgate.plot(run, output)
    for path in paths:
        print(f"Wrote {path}")


def export(
    subject: Subject,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="A .onnx or a .c file.")],
    pilot: Annotated[
        str | None, Option(metavar="NAME|RUN", help="A run, polynomial, zem-zev or a gains file.")
    ] = None,
    axes: Annotated[str, Option(metavar="y-up|z-up", help="Of the world and the body.")] = "y-up",
    rates: Annotated[str, Option(metavar="world|body", help="The turn rates' frame.")] = "world",
    quaternion: Annotated[str, Option(metavar="wxyz|xyzw", help="Its order.")] = "wxyz",
    prefix: Annotated[
        str | None, Option(metavar="NAME", help="It begins each C name or ONNX tensor.")
    ] = None,
    ml_agents: Annotated[bool, Option("--ml-agents", help="Use Unity ML-Agents' layout.")] = False,
) -> None:
    """Write a pilot as an ONNX file, or as plain C."""
    with bars.working():
        path = lowgate.export(
            subject,
            output,
            pilot,
            ml_agents=ml_agents,
            axes=axes,
            rates=rates,
            quaternion=quaternion,
            prefix=prefix,
        )
    print(f"Wrote {path}" + f" and {path.with_suffix('.h')}" * (path.suffix.lower() == ".c"))


def tune(
    subject: Subject,
    law: Annotated[str, Option("--pilot", metavar="LAW", help="polynomial, zem-zev or g-fold.")],
    output: Annotated[Path, Option("--output", "-o", metavar="GAINS.yaml", help="Where to write.")],
    seed: Annotated[int, Option(metavar="N", help="Of the search.")] = 0,
    check: Annotated[bool, Option(help="Refuse a scenario that no pilot can land.")] = True,
) -> None:
    """Fit a classical law's gains to a scenario."""
    with bars.share_bar("tuning") as on_progress:
        result = lowgate.tune(subject, law, output, seed=seed, check=check, on_progress=on_progress)
    print(display.describe_tuning(result))
