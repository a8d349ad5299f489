"""The subprocess of `rasters`: it opens an elevation file, with access to its directory alone."""

import os
import pickle
import sys
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import rasterio
from rasterio._err import CPLE_BaseError
from rasterio.abc import FileContainer
from rasterio.errors import RasterioError, RasterioIOError

from lowgate.errors import InputError
from lowgate.files.raster_band import HeightBand
from lowgate.files.raster_resampling import resample_window
from lowgate.files.rasters import DRIVERS

GDAL_OPTIONS = {
    "GTIFF_REPORT_COMPD_CS": "YES",  # or the vertical CRS of a GeoTIFF 1.0 is dropped
    "AAIGRID_DATATYPE": "Float64",  # float32 rounds a lunar radius to 0.125 m
    "GDAL_ONE_BIG_READ": "NO",  # such a read fills a truncated image with zeros, and no error
}
FORMATS = "GeoTIFF, PDS3, PDS4, ISIS, USGS DEM, ASCII grid or PNG"


class RasterDirectory(FileContainer):
    """The read-only file system that GDAL sees: one directory tree, without overview files."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.opened_files: list[Path] = []

    def open_dataset(self, path: Path) -> Any:
        return rasterio.open(path.relative_to(self.root).as_posix(), opener=self)

    @contextmanager
    def link_opened_files(self) -> Iterator[Path]:
        """Yield a temporary directory with symbolic links to `opened_files`, and no other file.

        Values are read from there, since rasterio's opener inverts the end-of-file test, so that
        through it GDAL finds a .prj or a world file empty.
        """
        with tempfile.TemporaryDirectory() as name:
            for path in self.opened_files:
                link = name / path.relative_to(self.root)
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(path)
            yield Path(name)

    def open(self, path: str, mode: str = "rb", **options: Any) -> IO[bytes]:
        if mode != "rb" or not self.isfile(path):
            raise FileNotFoundError(path)
        file = (resolved := self._resolve_path(path)).open("rb")
        if resolved not in self.opened_files:
            self.opened_files.append(resolved)
        return file

    def isfile(self, path: str) -> bool:
        return self._resolve_path(path).is_file()

    def isdir(self, path: str) -> bool:
        return self._resolve_path(path).is_dir()

    def ls(self, path: str) -> list[str]:
        return [entry.name for entry in self._resolve_path(path).iterdir()]

    def mtime(self, path: str) -> int:
        return int(self._resolve_path(path).stat().st_mtime)

    def size(self, path: str) -> int:
        return self._resolve_path(path).stat().st_size

    def rm(self, path: str) -> None:
        raise FileNotFoundError(path)

    def _resolve_path(self, path: str) -> Path:
        resolved = Path(os.path.normpath(self.root / path))
        if not resolved.is_relative_to(self.root) or resolved.suffix.lower() == ".ovr":
            raise FileNotFoundError(path)
        return resolved


def read_raster(path: Path, request: dict[str, Any] | None) -> Any:
    """Return the heights and the cell size for `request`, or if it is None, the files opened."""
    directory = RasterDirectory(path.parent.resolve())
    try:
        with warnings.catch_warnings(action="ignore"), rasterio.Env(**GDAL_OPTIONS):
            with directory.open_dataset(directory.root / path.name) as dataset:
                _validate_linked_files(dataset, directory)
            if request is None:
                return directory.opened_files
            with directory.link_opened_files() as root, rasterio.open(root / path.name) as dataset:
                band = HeightBand(dataset, directory.opened_files, f"{path}: ground.elevation")
                return resample_window(band, **request)
    except (RasterioError, CPLE_BaseError) as error:
        cause = " ".join(word.rpartition("/")[2] for word in str(error.__cause__ or error).split())
        raise InputError(
            f"{path}: is cut off, or it or a file that it names is no {FORMATS} file in its "
            f"directory ({cause:.200}); restore it, or convert it to GeoTIFF"
        ) from None


def _validate_linked_files(dataset: Any, directory: RasterDirectory) -> None:
    """Load the sidecars of `dataset`, and refuse those that GDAL would follow or silently drop."""
    for path in list(directory.opened_files):
        # The search for a mask opens this metadata item's path or URL, past `directory`.
        with suppress(RasterioIOError), directory.open_dataset(path) as linked:
            if linked.get_tag_item("OVERVIEW_FILE", "OVERVIEWS"):
                raise InputError(
                    f"{path}: it or its .aux.xml names another file as OVERVIEW_FILE; delete that "
                    "metadata item, since only the full resolution is read"
                )
    _ = dataset.mask_flag_enums  # opens any .msk
    for path in [path for path in directory.opened_files if path.suffix.lower() == ".msk"]:
        try:
            directory.open_dataset(path).close()
        except RasterioIOError:
            raise InputError(f"{path}: is no GeoTIFF mask; convert it, or delete it") from None


def serve_request() -> None:
    """Answer one pickled `(path, request)` on standard input with a result or an `InputError`."""
    path, request = pickle.load(sys.stdin.buffer)
    with rasterio.Env() as gdal:
        if unexpected := sorted(gdal.drivers().keys() - set(DRIVERS)):
            sys.exit(f"GDAL_SKIP did not exclude the drivers {', '.join(unexpected)}")
    try:
        result = read_raster(path, request)
    except InputError as error:
        result = error
    pickle.dump(result, sys.stdout.buffer)


if __name__ == "__main__":
    serve_request()
