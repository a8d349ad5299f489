"""The commands that help to write a scenario."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import lowgate
from lowgate.cli import bars
from lowgate.cli.options import Assignments, Subject, parse_overrides


def new(file: Annotated[Path, Argument(metavar="FILE.yaml", help="Where to write.")]) -> None:
    """Write a commented scenario file for your own lander."""
    print(f"Wrote {lowgate.new(file)}; edit it, then run `lowgate check` and `lowgate train` on it")


def schema(
    output: Annotated[Path, Option("--output", "-o", metavar="FILE.json", help="Where to write.")],
) -> None:
    """Write the JSON Schema of scenario files, for editors."""
    print(f"Wrote {lowgate.schema(output)}")


def check(subject: Subject, assignments: Assignments = None) -> None:
    """Tell whether a scenario has the thrust, delta-v and control to land."""
    with bars.working():
        findings = lowgate.check(subject, overrides=parse_overrides(assignments))
    for finding in findings:
        if not finding.hopeless:
            print(f"{finding.topic.capitalize()}: {finding.text}")
    if problems := [str(each) for each in findings if each.hopeless]:
        raise lowgate.InputError(f"{subject}: {'. Also '.join(problems)}")
