"""Writes that a crash or a full disk cannot leave half done."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PARTIAL_SUFFIX = ".partial"
UNFINISHED: set[Path] = set()  # being written now; whoever ends the process by force removes them


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Name `path` in any error of the system's, which a failed write leaves without a name."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A file to write, which takes the place of `path` only if the block ends well."""
    target = Path(os.path.realpath(path))  # a symbolic link is written through
    partial = target.with_name(f".{target.name}.{os.getpid()}{PARTIAL_SUFFIX}")
    UNFINISHED.add(partial)
    try:
        with blaming(path):
            yield partial
            with partial.open("rb+") as file:
                os.fsync(file.fileno())
            partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
        UNFINISHED.discard(partial)


def write_atomically(path: Path, content: bytes) -> None:
    """Give `path` the new content, or leave it exactly as it was."""
    with replacing(path) as partial:
        partial.write_bytes(content)
