"""CSV tables."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from lowgate.files.atomic import replacing, write_atomically

Columns = dict[str, np.ndarray]


def write_table(path: Path, rows: Sequence[Mapping[str, Any]]) -> None:
    """The columns are every key of any row, in order of appearance."""
    text = io.StringIO()
    writer = csv.DictWriter(text, dict.fromkeys(name for row in rows for name in row))
    writer.writeheader()
    writer.writerows({name: _inert(cell) for name, cell in row.items()} for row in rows)
    write_atomically(path, text.getvalue().encode())


def copy_to_table(path: Path, blocks: Iterable[Columns]) -> Iterator[Columns]:
    """Pass blocks of rows on, and write them as they go by. They hold no text of a user's."""
    with replacing(path) as partial, partial.open("w", newline="") as file:
        for number, block in enumerate(blocks):
            if not number:
                print(*block, sep=",", file=file)
            # Nine digits bring a float32 back exactly.
            line = ",".join("%.9g" if c.dtype.kind == "f" else "%s" for c in block.values()) + "\n"
            rows = zip(*(column.tolist() for column in block.values()), strict=True)
            file.writelines(line % row for row in rows)
            yield block


def write_columns(path: Path, columns: Columns) -> None:
    list(copy_to_table(path, [columns]))


def _inert(cell: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell
