"""Settings files that build on one another."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from lowgate.errors import InputError
from lowgate.files.yaml import read_mapping

MAX_EXTENDS = 10


def read_chain(
    path: Path, locate: Callable[[str, Path], Path]
) -> list[tuple[Path, dict[str, Any]]]:
    """A file and all that it `extends`, the base first. `locate` finds a name from a folder."""
    chain = [(path, data := read_mapping(path))]
    while "extends" in data:
        if len(chain) > MAX_EXTENDS:
            raise InputError(f"{path}: extends: goes in a circle, or past {MAX_EXTENDS} files")
        try:
            path = locate(str(data.pop("extends")), path.parent)
        except InputError as error:
            raise InputError(f"{path}: extends: {error}") from None
        chain.insert(0, (path, data := read_mapping(path)))
    return chain
