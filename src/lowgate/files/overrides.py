"""Changing settings by dotted key, and laying one set of settings over another."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from lowgate.errors import InputError, unknown_name
from lowgate.files import yaml
from lowgate.files.settings import FrozenDict, Settings

Overrides = Mapping[str, Any]


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """Read `KEY=VALUE` strings, whose values are YAML."""
    overrides = {}
    for assignment in assignments:
        key, _, value = assignment.partition("=")
        if not key.strip() or not value.strip():
            raise InputError(f"--set {assignment[:80]}: write KEY=VALUE, as in steps=5e6")
        overrides[key.strip()] = yaml.parse(os.fsencode(value), f"--set {key}", key.strip())
    return overrides


def split_overrides(
    overrides: Overrides, owners: Sequence[type[Settings]], source: str = "--set"
) -> list[dict[str, Any]]:
    """Sort overrides by the settings class that has their first key."""
    owner_of = {name: owner for owner in owners for name in owner.model_fields}
    shares: dict[type[Settings], dict[str, Any]] = {owner: {} for owner in owners}
    for key, value in yaml.lower_keys(dict(overrides)).items():
        first = key.partition(".")[0]
        if first not in owner_of:
            raise InputError(f"{source}: {unknown_name('key', first, owner_of)}")
        shares[owner_of[first]][key] = value
    return list(shares.values())


def apply_overrides[SettingsT: Settings](
    settings: SettingsT, overrides: Overrides, source: str = "--set"
) -> SettingsT:
    """A validated copy of the settings, changed as by `overridden`."""
    return settings.from_data(overridden(settings.to_data(), overrides, source), source)


def overridden(data: Any, overrides: Overrides, source: str) -> Any:
    """Plain data with each value merged in under its dotted key. `{}` empties a section."""
    for key, value in overrides.items():
        if key.count(".") >= yaml.MAX_DEPTH:
            raise InputError(
                f"{source}: {key[:80]}: deeper than the limit of {yaml.MAX_DEPTH} keys"
            )
        data = _replace(data, key.split("."), value, f"{source}: {key}")
    return data


def value_at_key(settings: Settings, key: str, source: str = "") -> Any:
    """The value under a dotted key, or None if a section on the way is absent."""
    value: Any = settings
    for step in key.split("."):
        if value is None:
            break
        parts = _parts(value)
        if step not in parts:
            raise InputError(f"{source}: {key:.80}: {unknown_name('key', step, parts)}")
        value = parts[step]
    return value


def replaced(settings: Any, key: str, value: Any) -> Any:
    """A copy with another value under a dotted key. It is not validated, so it may be an array."""
    step, _, rest = key.partition(".")
    parts = _parts(settings)
    parts[step] = replaced(parts[step], rest, value) if rest else value
    if isinstance(settings, tuple):
        return tuple(parts.values())
    if isinstance(settings, FrozenDict):
        return FrozenDict(parts)
    return settings.model_copy(update={step: parts[step]})


def _parts(value: Any) -> dict[str, Any]:
    if isinstance(value, tuple):
        return {str(number): part for number, part in enumerate(value)}
    return dict(value) if isinstance(value, Settings | FrozenDict) else {}


def merge(base: Any, changes: Any) -> Any:
    """Lay `changes` over `base`: sections merge key by key, and anything else is replaced."""
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    return base | {key: merge(base.get(key), value) for key, value in changes.items()}


def dotted_values(data: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """Each value of nested sections, under its dotted key."""
    for name, value in data.items():
        if isinstance(value, dict) and value:
            yield from ((f"{name}.{key}", inner) for key, inner in dotted_values(value))
        else:
            yield name, value


def first_difference(left: Any, right: Any, key: str = "") -> tuple[str, Any, Any] | None:
    """The first dotted key at which two sets of plain data differ, with both values."""
    if not (isinstance(left, dict) and isinstance(right, dict)):
        return None if left == right else (key, left, right)
    for name in left | right:
        if found := first_difference(left.get(name), right.get(name), f"{key}.{name}".lstrip(".")):
            return found
    return None


def _replace(data: Any, path: list[str], value: Any, place: str) -> Any:
    if not path:
        return merge(data, value) if isinstance(value, dict) and value else value
    step, *rest = path
    if isinstance(data, list):
        if step not in map(str, range(len(data))):
            raise InputError(f"{place}: '{step}' is no position in a list of {len(data)}")
        index = int(step)
        return [*data[:index], _replace(data[index], rest, value, place), *data[index + 1 :]]
    if not isinstance(data, dict | None):
        raise InputError(f"{place}: '{step}' follows a key that holds a single value")
    section = data or {}
    return section | {step: _replace(section.get(step), rest, value, place)}
