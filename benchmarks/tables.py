"""Writing figures into the manual's tables. A line `<!-- NAME -->` stands above each."""

from itertools import takewhile
from pathlib import Path

PAGES = []  # those that may be rewritten; `run.py --write` fills it


def row(table, *cells, keys=1, met=True):
    """Print a row, and put it in place of the one with the same first `keys` cells.

    A cell of `...` keeps what stands there. Returns `met`.
    """
    shown = " | ".join(str(cell) for cell in cells if cell is not ...)
    print(f"{table}: {shown}{'' if met else '; MISSED'}", flush=True)
    if PAGES:
        marker = f"<!-- {table} -->"
        (page,) = (each for each in map(Path, PAGES) if marker in each.read_text("utf-8"))
        lines = page.read_text("utf-8").splitlines()
        first = lines.index(marker) + 1
        rows = [
            [cell.strip() for cell in line[1:-1].split("|")]
            for line in takewhile(lambda line: line.startswith("|"), lines[first:])
        ]
        same = [n for n, old in enumerate(rows) if old[:keys] == list(map(str, cells[:keys]))]
        old = rows[same[0]] if same else [""] * len(rows[0])
        new = [was if cell is ... else str(cell) for cell, was in zip(cells, old, strict=True)]
        at = first + (same[0] if same else len(rows))
        lines[at : at + bool(same)] = [f"| {' | '.join(new)} |"]
        page.write_text("\n".join(lines) + "\n", "utf-8")
    return met


def percent(share, decimals=3):
    """With no sign and no trailing zeros."""
    return f"{round(100 * share, decimals):g}"


def interval(result):
    """Of a score's landings, in %."""
    return " to ".join(percent(end, _decimals(result)) for end in result["success_interval"])


def rate(result):
    """A score's landings, in %."""
    return percent(result["success_rate"], _decimals(result))


def landings(result):
    return f"{rate(result)} ({interval(result)})"


def span(values, form=".4g"):
    """From the least to the greatest."""
    return " to ".join(dict.fromkeys(format(end, form) for end in (min(values), max(values))))


def each(values, form=".1f"):
    return ", ".join(format(value, f"z{form}") for value in values)


def _decimals(result):
    return 3 if result["episodes"] > 10_000 else 2
