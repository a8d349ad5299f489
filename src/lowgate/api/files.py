"""Files made from a run. Libraries that are slow to import are imported where they are used."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from lowgate.compilation import keeping_programs
from lowgate.errors import InputError
from lowgate.scenarios.loading import list_data_files, list_scenario_files
from lowgate.scenarios.schema import Scenario
from lowgate.subjects import names_policy_file
from lowgate.training.run import Run


def output_path(
    given: str | Path, *suffixes: str, option: str = "-o", inputs: Iterable[object] = ()
) -> Path:
    """Check a name and make its folder, before any work that a mistake would waste.

    It may be no file of a run's own, and none of the command's `inputs`.
    """
    path = Path(given)
    if path.suffix.lower() not in suffixes or path.is_dir():
        raise InputError(f"{option} {path}: name a file that ends in {' or '.join(suffixes)}")
    target = Path(os.path.realpath(path))
    if any(Run(each.parent).owns(each.name) for each in (path, target)):
        raise InputError(f"{option} {path}: is one of a run's own files; choose another name")
    files = (each for each in inputs if isinstance(each, str | Path) and os.path.isfile(each))  # noqa: PTH113
    if path.exists() and any(map(path.samefile, files)):
        raise InputError(f"{option} {path}: is an input of this command; choose another name")
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def list_inputs(subject: str | Path, scenario: object, *pilots: object) -> Iterator[object]:
    """Yield the `inputs` of `output_path`, for a command that flies `subject` as `scenario`."""
    yield from (subject, *pilots)
    if isinstance(scenario, Scenario):
        yield from list_data_files(scenario)
        if Path(subject).is_file() and not names_policy_file(subject):
            yield from list_scenario_files(subject)


@keeping_programs()
def plot(run: str | Path, output: str | Path | None = None) -> list[Path]:
    """Draw a run's training diagnostics as PNG files, by default into its `plots` folder."""
    from lowgate.views.run_plots import draw_run

    return draw_run(Run(Path(run)), Path(output) if output else Path(run) / "plots")
