"""Detection of the summary rows (mean, total and so on) that spreadsheets add to a table."""

import re
from typing import Any

import numpy as np

SUMMARY_LABEL = re.compile(
    r"\W*(?:(?:grand|sub|overall)\W?)?"
    r"(?:totals?|sums?|means?|averages?|avg|median|count|var(?:iance)?|sigma|sd|"
    r"std?\W*(?:dev)?|standard deviation|(?P<extremum>min|max)(?:imum)?)"
    r"(?: values?| of .*| ?\(.*\))?\W*",
    re.IGNORECASE,
)
# Maximum difference between a rounded statistic and its exact value, in standard deviations.
ROUNDING_TOLERANCE = 0.01


def find_summary_labels(text_columns: Any) -> dict[int, str]:
    """Return the label, by DataFrame index, of each row whose first cell names a statistic.

    `text_columns` holds the columns that are not read as numbers. Empty cells are skipped.
    """
    labels: dict[int, str] = {}
    is_unlabelled = np.ones(len(text_columns), bool)
    for _, column in text_columns.items():
        if column.dtype.kind == "O":
            cells = column[is_unlabelled].dropna()
            matches = [text for text in cells.unique() if SUMMARY_LABEL.fullmatch(str(text))]
            labels |= cells[cells.isin(matches)].str.strip().to_dict() if matches else {}
        is_unlabelled &= column.isna().to_numpy()
    return labels


def parse_extremum(label: str) -> str | None:
    """Return "min" or "max" for such a label, which may also be the name of a test case."""
    match = SUMMARY_LABEL.fullmatch(label)
    return match["extremum"].lower() if match and match["extremum"] else None


def is_statistic(row: np.ndarray, data: np.ndarray, statistic: str) -> bool:
    """Return whether `row` equals a NumPy reduction, such as "mean", of `data` [columns, rows]."""
    return bool(data.size) and all(
        abs(value - getattr(column, statistic)()) <= ROUNDING_TOLERANCE * column.std() + 1e-9
        for value, column in zip(row, data, strict=True)
    )
