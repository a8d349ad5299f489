"""Writes keys.md from the scenario schema: `python docs/write_keys.py`."""

import json
import typing
from pathlib import Path

from lowgate.files.settings import Settings
from lowgate.scenarios.schema import Scenario

PAGE = Path(__file__).with_name("keys.md")
OPENING = """\
# Scenario keys

Every key of a [scenario file](scenarios.md). [A script](write_keys.py) writes this page from the
schema, so edit the descriptions there.

Units are SI, except in keys that end in `_deg`. Y is up. A range is `[low, high]` or one number,
and a point is `[x, y, z]`. `--set` takes any key, and counts a list's entries, `N` below, from 0:
`--set vehicle.tanks.0.share=2`.

A file may begin with `extends:` and a built-in scenario, or a file's path from its own folder. It
then holds only [the changes](scenarios.md#changing-a-scenario).
"""


def section_in(annotation, listed=False):
    """The section that a key holds, if any, and whether it holds a list of them."""
    if isinstance(annotation, type) and issubclass(annotation, Settings):
        return annotation, listed
    listed = listed or typing.get_origin(annotation) is tuple
    found = (section_in(inner, listed) for inner in typing.get_args(annotation))
    return next((each for each in found if each[0]), (None, False))


def default_of(field):
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True)
    if isinstance(value, Settings):
        value = [*value.to_data().values()] if is_triple(type(value)) else None
    return "" if value in (None, ()) else f"`{json.dumps(value)}`".replace('"', "")


def is_triple(section):
    return [*section.model_fields] == ["x", "y", "z"]


def tables(section, path, places):
    """A section's table, then those of the sections within. `places` has each one's heading."""
    rows, within = [], []
    for name, field in section.model_fields.items():
        if field.exclude:
            continue
        (inner, listed), meaning = section_in(field.annotation), field.description
        key = f"`{name}`"
        if inner and not is_triple(inner):
            if inner not in places:
                places[inner] = f"{path}{name}{'.N' * listed}"
                within.append(inner)
            key = f"[{key}](#{places[inner].replace('.', '').lower()})"
            meaning = meaning or ("A list" if listed else "A section")
        if not meaning:
            raise ValueError(f"{path}{name}: has no description; give it one with `about`")
        rows.append(f"| {key} | {meaning} | {default_of(field)} |")
    yield "\n".join(["| Key | Meaning | Default |", "|---|---|---|", *rows])
    for inner in within:
        yield f"{'###' if path else '##'} {places[inner]}\n\n{inner.__doc__.splitlines()[0]}"
        yield from tables(inner, f"{places[inner]}.", places)


def page():
    return "\n".join([OPENING, "\n\n".join(tables(Scenario, "", {})), ""])


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
