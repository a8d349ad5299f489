"""YAML 1.2 as plain data, within limits that no real file comes near."""

import io
import itertools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError, events, reader
from ruamel.yaml.error import MarkedYAMLError

from lowgate.errors import InputError

MAX_BYTES = 100_000
MAX_DEPTH = 20
MAX_VALUES = 20_000
SECTIONS_OF_NAMES = ("behaviors", "arms")
OPTIONS = "options"


def read_mapping(path: Path) -> dict[str, Any]:
    """Read a file of `key: value` settings. Keys come back in lower case, but for users' names."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot read it ({error.strerror})") from None
    data = parse(content, str(path))
    if not isinstance(data, dict):
        raise InputError(f"{path}: expected `key: value` lines at the top level")
    return data


def parse(content: bytes, source: str, key: str = "") -> Any:
    """Parse one YAML value, which belongs under `key`. `source` names it in errors."""
    if len(content) > MAX_BYTES:
        raise InputError(f"{source}: longer than the limit of {MAX_BYTES:,} bytes")
    try:
        blank_lines = _check_expansion(content)
        data = lower_keys(YAML(typ="safe", pure=True).load(content), key)
    except reader.ReaderError as error:
        if error.encoding == "unicode":
            raise InputError(f"{source}: holds a control character; remove it") from None
        line = content.count(b"\n", 0, error.position) + 1
        raise InputError(f"{source}, line {line}: not UTF-8; save it in that encoding") from None
    # ruamel lets the last three through from malformed tags, keys and version directives.
    except (YAMLError, ValueError, TypeError, KeyError, AssertionError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{source}, line {mark.line + 1}" if mark else source
        cause = getattr(error, "problem", None) or str(error).splitlines()[0]
        invisible = "\N{NO-BREAK SPACE}".encode() in content
        hint = "; replace the non-breaking spaces in this file" if invisible else ""
        raise InputError(f"{place}: not valid YAML: {cause[:200]}{hint}") from None
    # A forgotten value would pass for an option left out. ML-Agents' files may mean just that.
    if blank_lines and not (isinstance(data, dict) and "behaviors" in data):
        raise InputError(f"{source}, line {blank_lines[0]}: a value is missing; give one, or null")
    return data


def dump(data: Mapping[str, Any]) -> bytes:
    yaml = YAML(typ="safe", pure=True)
    yaml.representer.sort_base_mapping_type_on_output = False
    stream = io.BytesIO()
    yaml.dump(data, stream)
    return stream.getvalue()


def _check_expansion(content: bytes) -> list[int]:
    """Measure the document as its aliases would expand it. Returns the lines that lack a value."""
    values, blank_lines = 0, []
    open_nodes: list[list[Any]] = []  # anchor, values before it, deepest level inside it
    anchored: dict[str, tuple[int, int]] = {}  # anchor: values, levels
    for previous, event in itertools.pairwise(YAML(typ="safe", pure=True).parse(content)):
        depth = len(open_nodes)
        if isinstance(event, events.CollectionStartEvent):
            open_nodes.append([event.anchor, values, depth])
            anchored[event.anchor] = (MAX_VALUES, 0)  # an alias inside its anchor never ends
            values, depth = values + 1, depth + 1
        elif isinstance(event, events.CollectionEndEvent):
            anchor, before, depth = open_nodes.pop()
            anchored[anchor] = (values - before, depth - len(open_nodes))
        elif isinstance(event, events.AliasEvent):
            size, levels = anchored.get(event.anchor, (1, 0))
            values, depth = values + size, depth + levels
        elif isinstance(event, events.ScalarEvent):
            values += 1
            if depth and not (event.value or event.style):
                blank_lines.append(previous.end_mark.line + 1)
                if getattr(previous, "value", "").isdecimal():  # as in {radius: 8,5}
                    problem = "a comma splits a number in two; write a decimal point"
                    raise MarkedYAMLError(problem=problem, problem_mark=previous.end_mark)
        if open_nodes:
            open_nodes[-1][2] = max(open_nodes[-1][2], depth)
        if depth > MAX_DEPTH:
            raise ValueError(f"nested deeper than the limit of {MAX_DEPTH} levels")
        if values > MAX_VALUES:
            raise ValueError(f"expands past the limit of {MAX_VALUES:,} values")
    return blank_lines


def lower_keys(data: Any, parent: str = "") -> Any:
    """Keys in lower case, but for users' names and for a Gymnasium environment's `options`."""
    if parent.lower().partition(".")[0] == OPTIONS:
        return data
    if isinstance(data, list):
        return [lower_keys(item) for item in data]
    if not isinstance(data, dict):
        return data
    lowered = {}
    for key, value in data.items():
        first, dot, rest = str(key).partition(".")
        name = OPTIONS + dot + rest if first.lower() == OPTIONS else str(key).lower()
        name = str(key) if parent in SECTIONS_OF_NAMES else name
        if name in lowered:
            raise InputError(f"the key '{name}' is given twice; keep one")
        lowered[name] = lower_keys(value, "" if parent in SECTIONS_OF_NAMES else name)
    return lowered
