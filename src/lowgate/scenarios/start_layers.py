"""How one layer of a scenario changes the kind of its starts. See rule 4 of `changes`."""

from pathlib import Path
from typing import Any

import numpy as np

from lowgate.errors import InputError
from lowgate.files.overrides import Overrides, dotted_values, overridden
from lowgate.files.settings import Settings
from lowgate.scenarios.start import START_KEYS, Covariance, Ranges, Sigmas, Start, StartFile
from lowgate.scenarios.start_file import content_digest, read_starts


class _Kinds(Settings):
    """A start's keys that are not ranges, which are validated before the rest."""

    sigma: Sigmas | None = None
    covariance: Covariance | None = None
    file: StartFile | None = None

    @property
    def gaussian(self) -> np.ndarray:
        return Start.model_construct(**dict(self), position=Ranges()).gaussian


def settle_start(
    data: dict[str, Any], changes: Overrides, folder: Path, source: str
) -> dict[str, Any]:
    """Return merged `data` with the ranges and dispersions that this layer's `changes` imply.

    `folder` is the base directory of the layer's relative paths.
    """
    stated, start = dict(dotted_values(changes)), data.get("start")
    sections = ["dispersions", *(f"start.{name}" for name in _Kinds.model_fields)]
    if not isinstance(start, dict) or not any(_is_stated(key, stated) for key in sections):
        return data
    kinds = _Kinds.from_data(
        {key: start.get(key) for key in _Kinds.model_fields}, f"{source}: start"
    )
    stated_ranges = [key for key in START_KEYS if _is_stated(f"start.{key}", stated)]
    sigma_keys = {
        *np.array(START_KEYS)[kinds.gaussian].tolist(),
        *(key for key in _list_stated_sigmas(kinds, stated) if key not in stated_ranges),
    }
    updates: dict[str, Any] = {}
    for key in sigma_keys.difference(stated_ranges):
        match dict(dotted_values(start)).get(key):
            case [float(low), float(high)]:
                updates[key] = (low + high) / 2
    if file := kinds.file:
        if is_new_file := _is_stated("start.file", stated):
            path = (folder / file.path).resolve()
            file = file.model_copy(update={"path": str(path), "sha256": content_digest(path)})
            updates["file"] = file.to_data()
        # A run's copy of its scenario states the digest, and has the file's ranges already.
        if stated.get("start.file.sha256") != file.sha256:
            updates |= _file_ranges(file, stated_ranges, source) if is_new_file else {}
            data = _add_vehicle_columns(data, file, stated, source)
        _refuse_overlap(file, sigma_keys, source)
    return overridden(data, {f"start.{key}": value for key, value in updates.items()}, source)


def list_column_keys(start: Start, changes: Overrides) -> list[str]:
    """Return the vehicle keys that a `start.file` in this layer's `changes` sets for each flight.

    A value for one of them in the same layer is the nominal one, which need not be flown.
    """
    is_new_file = _is_stated("start.file", dict(dotted_values(changes)))
    return list(read_starts(start.file).vehicle_columns) if start.file and is_new_file else []


def _is_stated(key: str, stated: dict[str, Any]) -> bool:
    """Return whether the dotted keys of a layer include `key` or any key under it."""
    return any(f"{name}.".startswith(f"{key}.") for name in stated)


def _list_stated_sigmas(kinds: _Kinds, stated: dict[str, Any]) -> list[str]:
    """Return the `START_KEYS` for which this layer gives a standard deviation, zero included."""
    has_matrix = _is_stated("start.covariance", stated)
    matrix_size = len(kinds.covariance.matrix) if kinds.covariance and has_matrix else 0
    names = [name for name, value in stated.items() if value not in (None, {})]
    return [
        key
        for index, key in enumerate(START_KEYS)
        if index < matrix_size
        or f"start.sigma.{key}" in names
        or f"start.sigma.{key.partition('.')[0]}" in names
    ]


def _add_vehicle_columns(
    data: dict[str, Any], file: StartFile, stated: dict[str, Any], source: str
) -> dict[str, Any]:
    """Give each vehicle column a dispersion over its range, whose draws `starts` takes by row.

    A new file replaces inherited dispersions of its keys. A later `range` rescales the column.
    """
    is_new_file = _is_stated("start.file", stated)
    dispersions = list(data.get("dispersions", ()))
    for key, column in read_starts(file).vehicle_columns.items():
        matches = _select_dispersions(dispersions, key)
        has_conflict = (
            _select_dispersions(stated.get("dispersions", ()), key)
            if is_new_file
            else any(entry.get("range") is None for entry in matches)
        )
        if has_conflict:
            raise InputError(
                f"{source}: dispersions: {key} is also a column of {file.path}; keep one"
            )
        if is_new_file or not matches:
            dispersions = [entry for entry in dispersions if entry not in matches]
            dispersions.append({"key": key, "range": [float(column.min()), float(column.max())]})
        spread_key = "disturbances.dry_mass"
        has_inherited_spread = (
            dict(dotted_values(data)).get(spread_key) and spread_key not in stated
        )
        if is_new_file and key == "vehicle.dry_mass" and has_inherited_spread:
            data = overridden(data, {spread_key: 0}, source)
    return data | {"dispersions": dispersions}


def _select_dispersions(dispersions: Any, key: str) -> list[dict[str, Any]]:
    return [
        entry
        for entry in dispersions
        if isinstance(entry, dict) and str(entry.get("key")).lower() == key
    ]


def _file_ranges(file: StartFile, stated: list[str], source: str) -> dict[str, Any]:
    table = read_starts(file)
    ranges = {
        START_KEYS[key]: ends for key, ends in zip(table.keys, table.ranges.tolist(), strict=True)
    }
    for key in ranges.keys() & stated:
        raise InputError(f"{source}: start.{key}: start.file has this column too; keep one")
    return ranges


def _refuse_overlap(file: StartFile, sigma_keys: set[str], source: str) -> None:
    for index in read_starts(file).keys if sigma_keys else ():
        if START_KEYS[index] in sigma_keys:
            raise InputError(
                f"{source}: start.{START_KEYS[index]}: has a standard deviation, and is a column "
                "of start.file too; set start.file, start.sigma or start.covariance to null"
            )
