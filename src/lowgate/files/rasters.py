"""A square of an elevation file, in metres about a chosen point.

GDAL opens the files that a label names, and a mask file, with every registered driver, and drivers
such as VRT can name any path or URL. Drivers can be excluded only for a whole process, by
`GDAL_SKIP`. So each file is read in a subprocess, by `raster_reader`.
"""

import os
import pickle
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors
import safetensors.numpy

from lowgate.errors import InputError
from lowgate.files.atomic import write_atomically

# The last holds the arrays that are resampled, and opens no file.
DRIVERS = ("GTiff", "PDS", "PDS4", "ISIS3", "USGSDEM", "AAIGrid", "PNG", "MEM")


class Window(NamedTuple):
    """Heights [z, x] in m over the middle one, with an odd number of cells along each side."""

    heights: np.ndarray
    cell: float  # m

    @property
    def side(self) -> float:
        """In m."""
        return (len(self.heights) - 1) * self.cell

    def save(self, path: Path) -> None:
        arrays = {"heights": self.heights, "cell": np.array([self.cell])}
        write_atomically(path, safetensors.numpy.save(arrays))


def read_window(path: str, **request: Any) -> Window:
    """`request` holds the other keys of `ground.elevation`. A saved window ignores them."""
    if not _is_saved_window(Path(path)):
        return Window(*_run_reader(Path(path), request))
    try:
        arrays = safetensors.numpy.load_file(path)
        return Window(arrays["heights"], float(arrays["cell"][0]))
    except (safetensors.SafetensorError, KeyError):
        raise InputError(f"{path}: cut off, damaged or not a run's ground; restore it") from None


def list_raster_files(path: Path) -> list[Path]:
    """Return the absolute path of each file that reading `path` opens, with `path` first."""
    return [path.absolute()] if _is_saved_window(path) else _run_reader(path, None)


def _is_saved_window(path: Path) -> bool:
    return path.suffix.lower() == ".safetensors" and path.is_file()


def _run_reader(path: Path, request: dict[str, Any] | None) -> Any:
    """Return `raster_reader.read_raster(path, request)`, from a process with `DRIVERS` alone."""
    if not path.is_file():
        raise InputError(f"{path}: is missing; check ground.elevation.path")
    try:
        import rasterio
    except ImportError:
        raise InputError(
            f'{path}: reading it needs rasterio; run `uv pip install ".[terrain]"` in the checkout'
        ) from None
    with rasterio.Env() as gdal:
        excluded = [name for name in gdal.drivers() if name not in DRIVERS]
    # Drivers that the user has excluded are not registered here, and so are not in that list.
    inherited = os.environ.get("GDAL_SKIP", "")
    excluded += inherited.split("," if "," in inherited else None)
    variables = {"GDAL_SKIP": ",".join(excluded), "PYTHONPATH": os.pathsep.join(sys.path)}
    process = subprocess.run(
        [sys.executable, "-P", "-m", "lowgate.files.raster_reader"],
        input=pickle.dumps((path.absolute(), request)),
        capture_output=True,
        env=os.environ | variables,
        check=False,
    )
    if process.returncode:
        cause = process.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise InputError(
            f"{path}: its reader exited with status {process.returncode} ({cause:.200}); "
            "check the file with gdalinfo, or convert it to GeoTIFF"
        )
    if isinstance(result := pickle.loads(process.stdout), InputError):
        raise result
    return result
