"""Fitting a classical law to a scenario."""

from collections.abc import Callable
from pathlib import Path

from lowgate.api.files import list_inputs, output_path
from lowgate.compilation import keeping_programs
from lowgate.errors import InputError, unknown_name
from lowgate.files.atomic import write_atomically
from lowgate.files.yaml import read_mapping
from lowgate.guidance.catalog import LAWS
from lowgate.optimal.feasibility import refuse_hopeless
from lowgate.seeds import check_seed
from lowgate.subjects import lander_scenario, name_of
from lowgate.tuning import TuningResult, gains_file, tune_gains


@keeping_programs()
def tune(
    subject: str | Path,
    law: str,
    output: str | Path,
    *,
    seed: int = 0,
    check: bool = True,
    on_progress: Callable[[float], None] = lambda _: None,
) -> TuningResult:
    """Fit a law's gains to a scenario, and write them to a file that serves as a `pilot`.

    It keeps the gains that burn the least while landing 99%, or else those that land most often.
    `check` refuses a scenario that no pilot can land. `on_progress` is told the share that is done.
    """
    if (law := law.lower()) not in LAWS:
        raise InputError(f"--pilot: {unknown_name('law', law, LAWS)}")
    check_seed(seed)
    scenario, name = lander_scenario(subject, None, "tune"), name_of(subject)
    path = output_path(output, ".yaml", ".yml", inputs=list_inputs(subject, scenario))
    if path.exists() and path.stat().st_size and "law" not in read_mapping(path):
        raise InputError(f"-o {path}: holds no gains, so it is left alone; choose another name")
    if check:
        refuse_hopeless(scenario, name, "tunes")
    gains, tuned, neutral = tune_gains(scenario, law, seed, on_progress)
    write_atomically(path, gains_file(scenario, law, gains, tuned, name))
    return TuningResult(path, tuned, neutral)
