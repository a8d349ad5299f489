"""Columns of numbers from a CSV file, as people and spreadsheets save it."""

import csv
import io
import itertools
import logging
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Self

import numpy as np

from lowgate.errors import InputError
from lowgate.files.settings import LARGEST
from lowgate.files.summary_rows import find_summary_labels, is_statistic, parse_extremum

SEPARATORS = ",;\t|"
MAX_TITLE_ROWS = 50
SAMPLE_CHARACTERS, SAMPLE_ROWS = 1_000_000, 1000  # the header must end within the characters
CHUNK_CELLS = 1_000_000
# As 1,234 may be either of two numbers.
GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+")

logger = logging.getLogger("lowgate")


@dataclass(frozen=True)
class NumberTable:
    """A CSV file with a located header. Rows are CSV records, numbered from 1 as in a spreadsheet.

    The data are read from the offset at which the header ends, so no row is skipped by a count.
    """

    path: Path
    headings: list[str]
    heading_row: int
    data_offset: int  # in characters
    separator: str
    sample: list[list[str]]  # the first rows under the header

    @classmethod
    def open(cls, path: Path, is_heading: Callable[[str], bool], example: str) -> Self:
        """Locate the first row with a cell that satisfies `is_heading`, such as `example`."""
        with _open_text(path) as file:
            text = file.read(SAMPLE_CHARACTERS).partition("\0")[0]
        candidates = []
        for separator in SEPARATORS:
            stream = io.StringIO(text)
            records = _parse_records(stream, separator)
            for row, cells in enumerate(itertools.islice(records, MAX_TITLE_ROWS), 1):
                if len(cells) > 1 and any(map(is_heading, cells)):
                    offset, sample = stream.tell(), list(itertools.islice(records, SAMPLE_ROWS))
                    candidates.append(cls(path, cells, row, offset, separator, sample))
                    break
        if not candidates:
            raise InputError(
                f"{path}: has no row of headings such as {example} in its first {MAX_TITLE_ROWS} "
                "rows; add one, close any quotation mark above it, and save it as CSV in UTF-8"
            )
        return min(candidates, key=lambda table: table.data_offset)

    def read(self, indices: Sequence[int], max_rows: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the columns at `indices` as [columns, rows], and the number of each row.

        Blank rows are skipped. Summary rows are skipped with a warning.
        """
        decimal = self._detect_decimal_mark(indices)
        unread_indices = [index for index in range(len(self.headings)) if index not in indices]
        blocks, row_blocks, row_count = [], [], 0
        labels: dict[int, str] = {}
        for chunk in self._read_chunks(decimal):
            labels |= (chunk_labels := find_summary_labels(chunk[unread_indices]))
            rows = chunk.drop(
                [row for row, text in chunk_labels.items() if not parse_extremum(text)]
            )
            blocks.append([self._parse_numbers(rows[index], decimal) for index in indices])
            row_blocks.append(rows.index.to_numpy())
            if (row_count := row_count + len(rows)) > max_rows:
                raise InputError(f"{self.path}: has over the limit of {max_rows:,} rows")
        if not row_count:
            raise InputError(f"{self.path}: has no rows of data under its headings; add some")
        return self._drop_summary_rows(np.hstack(blocks), np.concatenate(row_blocks), labels)

    def list_unread_columns(self, indices: Sequence[int]) -> list[str]:
        """Return the heading of each column outside `indices`, or its number if it has none."""
        return [
            heading or f"number {index + 1}"
            for index, heading in enumerate(self.headings)
            if index not in indices
            and (heading or any(any(cells[index : index + 1]) for cells in self.sample))
        ]

    def _read_chunks(self, decimal: str) -> Iterator[Any]:
        """Yield DataFrames of the non-blank rows under the header, indexed by row number."""
        import pandas as pd  # here, since it is slow to import

        width = len(self.headings)
        try:
            with (
                _open_text(self.path) as file,
                warnings.catch_warnings(action="ignore", category=pd.errors.ParserWarning),
            ):
                file.read(self.data_offset)
                for chunk in pd.read_csv(
                    file,
                    sep=self.separator,
                    decimal=decimal,
                    names=range(width + 1),  # one more, to detect a row that is too long
                    index_col=False,
                    skip_blank_lines=False,
                    skipinitialspace=True,
                    keep_default_na=False,
                    na_values=[""],
                    low_memory=False,
                    chunksize=max(CHUNK_CELLS // width, 1),
                ):
                    chunk.index += self.heading_row + 1
                    for row in chunk.index[chunk[width].notna()][:1]:
                        raise self._create_length_error(row)
                    yield chunk[chunk.notna().any(axis=1)]
        except pd.errors.ParserError as error:
            if line := re.search(r"fields in line (\d+)", str(error)):
                raise self._create_length_error(int(line[1]) + self.heading_row) from None
            raise InputError(f"{self.path}: a quotation mark is never closed; close it") from None

    def _drop_summary_rows(
        self, values: np.ndarray, rows: np.ndarray, labels: dict[int, str]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Drop each min or max row that is the extremum of the others, and log all summary rows."""
        extrema = {row: name for row, text in labels.items() if (name := parse_extremum(text))}
        if extrema:
            data = values[:, ~np.isin(rows, list(extrema))]
            for row, name in extrema.items():
                if not is_statistic(values[:, np.searchsorted(rows, row)], data, name):
                    del labels[row]
            is_data = ~np.isin(rows, list(labels))
            values, rows = values[:, is_data], rows[is_data]
        if labels:
            logger.warning(
                "%s: skipped as summary rows: %.400s; to use such a row as data, change its label",
                self.path,
                ", ".join(f"row {row} ({text!r:.40})" for row, text in labels.items()),
            )
        elif len(rows) > 2 and np.ptp(values, axis=1).any():
            for name in ("mean", "sum"):
                if is_statistic(values[:, -1], values[:, :-1], name):
                    message = (
                        "%s: row %d is the %s of the rows above; if it is a summary, delete it"
                    )
                    logger.warning(message, self.path, rows[-1], name)
        return values, rows

    def _detect_decimal_mark(self, indices: Sequence[int]) -> str:
        """One mark serves the whole file, so a number written with the other is refused."""
        cells = [row[index] for row in self.sample for index in indices if index < len(row)]
        commas = [cell for cell in cells if "," in cell]
        if len(commas) <= sum("." in cell for cell in cells):
            return "."
        if self.separator != ";" and all(map(GROUPED.fullmatch, commas)):
            raise InputError(
                f"{self.path}: in {commas[0]}, the comma may mark decimals or thousands; save the "
                "numbers with a decimal point, and without grouping"
            )
        return ","

    def _parse_numbers(self, column: Any, decimal: str) -> np.ndarray:
        import pandas as pd

        parsed = column
        if column.dtype.kind not in "if":
            text = column.astype(str).str.strip().str.replace("\N{MINUS SIGN}", "-")
            if decimal == ",":
                text = text.str.translate(str.maketrans(",.", ".,"))
            parsed = pd.to_numeric(text, errors="coerce")
        values = parsed.to_numpy(float)
        for row in column.index[~(abs(values) <= LARGEST)][:1]:
            cell = column[row]
            cause = "is empty" if pd.isna(cell) else f"{str(cell)!r:.40} is no usable number"
            raise InputError(
                f"{self.path}, row {row}, column {self.headings[column.name]}: {cause}; "
                f"write one such as -12{decimal}5, or delete the row"
            )
        return values

    def _create_length_error(self, row: int) -> InputError:
        return InputError(
            f"{self.path}, row {row}: has more cells than the {len(self.headings)} headings; "
            "with decimal commas, separate the cells by semicolons"
        )


def _open_text(path: Path) -> IO[str]:
    """Only a title or a remark can hold bytes that are not UTF-8, and neither is read."""
    return path.open(encoding="utf-8-sig", errors="replace")


def _parse_records(stream: IO[str], separator: str) -> Iterator[list[str]]:
    with suppress(csv.Error):  # a cell that is far too long for a heading or a number
        for cells in csv.reader(stream, delimiter=separator, skipinitialspace=True):
            yield [cell.strip() for cell in cells]
