"""The one rule by which a scenario is changed, for every command.

Changes come in layers: the file that is extended, the file that extends it, `--set`, then stress.

1. Sections merge key by key. A list replaces the one before, except `dispersions`, which merges by
   `key`; an empty list clears it.
2. A value pins its key: an earlier layer's `range` or `one_of` for that key no longer applies. A
   `spread` or a `sigma` stays, about the new value.
3. A layer that gives both a value and a range for one key must keep the value within the range.
4. A start's `sigma`, `covariance` or `file` takes the place of the earlier layers' spread.
5. Stress adds to all that the layers before it have made, and takes nothing away.
"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from lowgate.errors import InputError
from lowgate.files.overrides import (
    Overrides,
    dotted_values,
    merge,
    overridden,
    replaced,
    value_at_key,
)
from lowgate.files.settings import Settings
from lowgate.physics.elevation import Elevation
from lowgate.scenarios.dispersions import SCALED
from lowgate.scenarios.schema import MAX_DISPERSIONS, Dispersion, Disturbances, Scenario
from lowgate.scenarios.start_layers import list_column_keys, settle_start

WIDEST_SPREAD = 0.95
# Each of these directions means nothing while the angle beside it is zero.
BEARINGS = {
    "ground.bearing_deg": "ground.slope_deg",
    "vehicle.main_engine.misalignment_bearing_deg": "vehicle.main_engine.misalignment_deg",
}


class _Listed(Settings):
    dispersions: Annotated[tuple[Dispersion, ...], Field(max_length=MAX_DISPERSIONS)] = ()


def with_file(base: Scenario | None, changes: dict[str, Any], path: Path) -> Scenario:
    """Lay a file's content over the scenario that it extends, if any."""
    data = merge(base.to_data() if base else {}, _with_all_dispersions(base, changes, str(path)))
    return _settled(base, _with_files(data, changes, path.parent, str(path)), changes, str(path))


def with_overrides(base: Scenario, overrides: Overrides, source: str = "--set") -> Scenario:
    """Lay dotted keys over a scenario. The result is another design, with its own table of jets."""
    if not overrides:
        return base
    data = overridden(base.to_data(), _with_all_dispersions(base, overrides, source), source)
    data = _with_files(data, overrides, Path(), source)
    scenario, stated = _settled(base, data, overrides, source), dict(dotted_values(overrides))
    for bearing, angle in BEARINGS.items():
        if bearing in stated and angle not in stated and not any(extent(scenario, angle)):
            raise InputError(f"{source}: {bearing}: has no effect while {angle} is 0; set that too")
    return scenario


def as_flown(nominal: Scenario, overrides: Overrides) -> Scenario:
    """The same, for a change unknown to the flight software, which keeps its table of jets.

    The navigation filter keeps its design too, unless it gets other sensors to read.
    """
    if "recipes" in overrides:
        raise InputError("--set recipes: chooses how to train, and changes no flight; leave it out")
    flown, nozzles = with_overrides(nominal, overrides), "vehicle.rcs.jets.nozzles"
    before, after = (
        (len(value_at_key(each, nozzles) or ()), each.vehicle.jets_lift)
        for each in (nominal, flown)
    )
    if before == after:
        flown = replaced(flown, "vehicle.mixer", nominal.vehicle.mixer)
    old, new = nominal.navigator(), flown.navigator()
    if overrides and old and new and (old.uses, old.channels) == (new.uses, new.channels):
        settings = replaced(new.settings, "initial_error", old.settings.initial_error)
        flown = replaced(flown, "navigation.navigator", replace(old, settings=settings))
    return flown


def stressed(scenario: Scenario, added: Disturbances) -> Scenario:
    """With more of each disturbance that `added` has."""
    for name, amount in added:
        if amount is not None:
            key = f"disturbances.{name}"
            scenario = _mapped(scenario, key, 1, amount)
            if name in SCALED:
                scenario = replaced(scenario, key, min(value_at_key(scenario, key), WIDEST_SPREAD))
    return scenario


def scaled(scenario: Scenario, key: str, factor: float) -> Scenario:
    """With a number multiplied in every flight, whether or not it is drawn."""
    return _mapped(scenario, key, factor, 0)


def extent(scenario: Scenario, key: str) -> tuple[float, float]:
    """The least and the most that `dispersions` can make of a key. An absent one counts as 0."""
    value = value_at_key(scenario, key) or 0.0
    for each in scenario.dispersions:
        if each.key == key:
            factor = 1 if each.spread is None else value
            low, high = sorted(factor * end for end in each.ends(value))
            return low, high
    return value, value


def _mapped(scenario: Scenario, key: str, factor: float, offset: float) -> Scenario:
    def change(value: float | None) -> float:
        return (value or 0.0) * factor + offset

    def moved(each: Dispersion) -> Dispersion:
        if each.key != key or each.sigma is not None or not (each.values or offset):
            return each
        if each.one_of:
            return each.model_copy(update={"one_of": tuple(map(change, each.one_of))})
        ends = tuple(map(change, extent(scenario, key)))
        return Dispersion.model_construct(key=key, spread=None, range=ends)

    changed = replaced(scenario, key, change(value_at_key(scenario, key)))
    return replaced(changed, "dispersions", tuple(map(moved, scenario.dispersions)))


def _with_files(data: Any, changes: Overrides, folder: Path, source: str) -> Any:
    """Merged data, with what follows from the files that this layer names from its `folder`."""
    data, key = settle_start(data, changes, folder, source), "ground.elevation"
    stated = any(f"{each}.".startswith(f"{key}.") for each, _ in dotted_values(changes))
    if stated and isinstance(ground := data["ground"], dict) and ground.get("elevation"):
        elevation = Elevation.from_data(ground["elevation"], f"{source}: {key}").read_from(folder)
        return data | {"ground": ground | {"elevation": elevation.to_data()}}
    return data


def _own_dispersions(changes: Overrides, source: str) -> tuple[Dispersion, ...]:
    return _Listed.from_data({"dispersions": changes.get("dispersions", ())}, source).dispersions


def _with_all_dispersions(base: Scenario | None, changes: Overrides, source: str) -> dict[str, Any]:
    """`changes`, with the inherited dispersions in its list. Each keeps its place."""
    own = list(_own_dispersions(changes, source))
    if not (base and own):
        return dict(changes)

    def successor(inherited: Dispersion) -> Dispersion:
        keys = [each.key for each in own]
        return own.pop(keys.index(inherited.key)) if inherited.key in keys else inherited

    merged = [*map(successor, base.dispersions), *own]
    return {**changes, "dispersions": [each.to_data() for each in merged]}


def _settled(base: Scenario | None, data: Any, changes: Overrides, source: str) -> Scenario:
    """Apply rules 2 and 3 to merged data, and validate it."""
    steady, kept = Scenario.from_data(data | {"dispersions": []}, source), []
    stated = [key for key, _ in dotted_values(changes)]
    if steady.body and any(key.partition(".")[0] in ("body", "gravity") for key in stated):
        steady.body.validate_density(steady.gravity, source)
    own, columns = _own_dispersions(changes, source), list_column_keys(steady.start, changes)
    for number, each in enumerate(_own_dispersions(data, source)):
        place = f"{source}: dispersions.{number}"
        if each.key not in columns and any(f"{each.key}.".startswith(f"{key}.") for key in stated):
            value = value_at_key(steady, each.key, place)
            if base and each in base.dispersions and each not in own:
                if value is None:
                    continue
                if each.values:
                    each = each.model_copy(update={"range": (value, value), "one_of": None})
            elif each.values and isinstance(value, float) and not _within(value, each.ends(value)):
                raise InputError(
                    f"{place}: {each.key} is {value:g}, which its range {list(each.values)} would "
                    "never fly; give a value within the range, or remove the dispersion"
                )
        kept.append(each.to_data())
    return Scenario.from_data(data | {"dispersions": kept}, source) if kept else steady


def _within(value: float, ends: tuple[float, float]) -> bool:
    return ends[0] <= value <= ends[1]
