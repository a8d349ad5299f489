"""The classical pilots by name, and the files that hold their gains."""

import logging
from functools import cache
from pathlib import Path
from typing import Annotated

from pydantic import Field

from lowgate.errors import InputError
from lowgate.files.settings import Settings, one_of
from lowgate.files.yaml import read_mapping
from lowgate.guidance.gains import Gains, find_ineffective_gains, is_complete_gain_set
from lowgate.guidance.gfold import GFold
from lowgate.guidance.laws import Polynomial, ZemZev
from lowgate.guidance.pilot import ClassicalPilot
from lowgate.scenarios.loading import load_scenario, scenario_names
from lowgate.scenarios.schema import Scenario

LAWS: dict[str, type[ClassicalPilot]] = {
    "polynomial": Polynomial,
    "zem-zev": ZemZev,
    "g-fold": GFold,
}
TUNED = Path(__file__).parent / "tuned"


class GainsFile(Settings):
    """What `lowgate tune` writes. An omitted gain has the value that `--pilot LAW` has."""

    law: Annotated[str, one_of("law", lambda: LAWS)]
    gains: Gains = Field(default_factory=Gains)


def classical_pilot(law: str, nominal: Scenario, gains: Gains) -> ClassicalPilot:
    """A law of `LAWS` on a nominal vehicle."""
    return LAWS[law](nominal, gains, law)


def pilot_from_file(path: Path, nominal: Scenario) -> ClassicalPilot:
    """Return the law of a gains file, with the file's gains over those of `shipped_pilot`.

    A gain with no effect is refused. A file that was tuned for another vehicle gets a warning.
    """
    file = _read_gains_file(path)
    names, reasons = file.gains.model_fields_set, find_ineffective_gains(file.law, nominal)
    if ineffective := sorted(names & reasons.keys()):
        keys = ", ".join(f"gains.{name}" for name in ineffective)
        if not is_complete_gain_set(file.law, names):
            causes = " or ".join(dict.fromkeys(reasons[name] for name in ineffective))
            raise InputError(f"{path}: {keys}: {causes}; remove {'each' if ',' in keys else 'it'}")
        logging.getLogger("lowgate").warning("%s: no effect on this vehicle: %s", path, keys)
    defaults = _find_tuned_gains(file.law, nominal) or Gains.neutral(nominal)
    gains = defaults.model_copy(update={name: getattr(file.gains, name) for name in names})
    return classical_pilot(file.law, nominal, gains)


def shipped_pilot(law: str, nominal: Scenario) -> ClassicalPilot:
    """With the gains tuned for a built-in scenario of the same content, or else neutral ones."""
    if not (gains := _find_tuned_gains(law, nominal)):
        logging.getLogger("lowgate").warning(
            "%s flies this scenario with neutral gains; for a fair opponent, fit them with "
            "`lowgate tune SCENARIO --pilot %s -o GAINS.yaml`",
            *(law, law),
        )
    return classical_pilot(law, nominal, gains or Gains.neutral(nominal))


def _read_gains_file(path: Path) -> GainsFile:
    return GainsFile.from_data(read_mapping(path), str(path))


@cache
def _load_built_in_scenario(name: str) -> Scenario:
    return load_scenario(name)


def _find_tuned_gains(law: str, nominal: Scenario) -> Gains | None:
    for name in scenario_names():
        if _load_built_in_scenario(name) == nominal.problem:
            return _read_gains_file(TUNED / f"{name}-{law}.yaml").gains
    return None
