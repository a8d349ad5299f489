"""What all plots share."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from lowgate.files.atomic import write_atomically

STYLE: Any = {
    "text.parse_math": False,  # labels hold users' text
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlelocation": "left",
    "grid.alpha": 0.3,
    "legend.frameon": False,
    "legend.fontsize": 8,
}


@contextmanager
def figure(path: Path, title: str, size: tuple[float, float]) -> Iterator[Figure]:
    """A figure of `size` inches, saved as a PNG when the block ends."""
    with mpl.rc_context(STYLE):
        drawing, image = Figure(size, layout="constrained"), io.BytesIO()
        drawing.suptitle(title, x=0.01, ha="left", fontweight="bold")
        yield drawing
        drawing.savefig(image, format="png", dpi=100)
    write_atomically(path, image.getvalue())


def over_training(axes: Axes, title: str, unit: str) -> None:
    axes.set(title=title, xlabel="decisions", ylabel=unit)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
