"""Arguments that several commands take."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

Subject = Annotated[str, Argument(metavar="SUBJECT", help="A run folder, or a scenario.")]
ResultsDir = Annotated[Path, Option(metavar="DIR", help="Where runs go.")]
Pilot = Annotated[
    str | None,
    Option(
        metavar="NAME|RUN",
        help="A run, a law, its gains file, an ONNX file, or a C file to compile and run.",
    ),
]
Episodes = Annotated[int | None, Option(metavar="N", help="10,000 by default, or 1000 for gym:.")]
Seed = Annotated[int, Option(metavar="N", help="Chooses the starts.")]
WithBound = Annotated[bool, Option("--bound", help="Compare fuel with the least possible.")]
Rare = Annotated[
    bool, Option("--rare", help="Estimate the rate of rare failures, from 100,000 flights.")
]
Address = Annotated[
    str | None, Option(metavar="HOST:PORT", help="Spread the work over this Ray cluster.")
]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object.")]
Assignments = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change a setting, as in vehicle.dry_mass=7700."),
]


def parse_overrides(assignments: list[str] | None) -> dict[str, Any]:
    from lowgate.files.overrides import parse_assignments

    return parse_assignments(assignments or [])
