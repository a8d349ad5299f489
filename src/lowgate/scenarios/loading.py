"""Finding a scenario by name or by path."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lowgate.errors import InputError, unknown_name
from lowgate.files.extends import read_chain
from lowgate.files.rasters import list_raster_files
from lowgate.scenarios.changes import with_file
from lowgate.scenarios.schema import Scenario

CATALOG = Path(__file__).parent / "catalog"
STARTER = Path(__file__).parent / "starter.yaml"


def scenario_names() -> list[str]:
    return sorted(path.stem for path in CATALOG.glob("*.yaml"))


def built_in_name(source: str | Path) -> str | None:
    """The built-in scenario that `source` names, if any. A `Path` is always a file."""
    name = source.lower() if isinstance(source, str) else None
    return name if name in scenario_names() else None


def load_scenario(source: str | Path, stored: Scenario | None = None) -> Scenario:
    """Load a built-in scenario by name, or a scenario file.

    `stored` takes the place of the built-in part, and of whatever the user's files leave out.
    """
    scenario = stored
    for path, data in read_chain(_locate(source, Path()), _locate):
        if not (stored and path.parent == CATALOG):
            scenario = with_file(scenario, data, path)
    assert scenario
    return scenario


def list_scenario_files(source: str | Path) -> Iterator[Path]:
    """Yield each file that loading `source` reads, with those that a later layer replaces."""
    scenario = None
    for path, data in read_chain(_locate(source, Path()), _locate):
        scenario = with_file(scenario, data, path)
        yield from (path, *list_data_files(scenario))


def list_data_files(scenario: Scenario) -> Iterator[Path]:
    """Yield the file of starts and the elevation files of `scenario`."""
    if scenario.start.file:
        yield Path(scenario.start.file.path)
    if scenario.ground and scenario.ground.elevation:
        yield from list_raster_files(Path(scenario.ground.elevation.path))


def json_schema() -> dict[str, Any]:
    """No key is required in it, since a file may take any from the one that it extends."""
    # pydantic leaves a bound that follows a validator under its own name.
    names = {"gt": "exclusiveMinimum", "ge": "minimum", "lt": "exclusiveMaximum", "le": "maximum"}

    def tidy(section: dict[str, Any]) -> dict[str, Any]:
        kept = {key: value for key, value in section.items() if key not in ("required", *names)}
        return kept | {names[key]: section[key] for key in names if key in section}

    schema = json.loads(json.dumps(Scenario.model_json_schema()), object_hook=tidy)
    extends = {"description": "A built-in scenario, or a file", "examples": scenario_names()}
    schema["properties"]["extends"] = extends | {"type": "string"}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema"} | schema


def _locate(source: str | Path, folder: Path) -> Path:
    name = built_in_name(source)
    path = CATALOG / f"{name}.yaml" if name else folder / source
    if not path.exists() and not path.suffix:
        raise InputError(unknown_name("scenario", source, scenario_names()))
    return path
