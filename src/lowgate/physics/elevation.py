"""A user's elevation file as the ground."""

import hashlib
from pathlib import Path
from typing import Annotated, Any, Self

import jax
import numpy as np
from pydantic import Field, model_validator

from lowgate.arrays import Array, namespace
from lowgate.errors import InputError
from lowgate.files.rasters import Window, read_window
from lowgate.files.settings import AS_TEXT, Number, Positive, Settings, about

MAX_CACHED_WINDOWS = 4


@jax.tree_util.register_static
class Elevation(Settings):
    """A square of a file about the target. Beyond it, the ground has the height of its edge."""

    path: Annotated[str, Field(min_length=1), about("From the scenario file's folder")]
    latitude_deg: Annotated[Number | None, Field(ge=-90, le=90), about("Of the target")] = None
    longitude_deg: Annotated[Number | None, about("East; by default, the file's centre")] = None
    heading_deg: Annotated[Number, about("Of +X, clockwise from north")] = 90
    size: Annotated[
        Positive | None,
        about("m, of the square that is read; 1025 cells, or as far as data are whole"),
    ] = None
    cell: Annotated[Positive | None, about("m, for a file that is not georeferenced")] = None
    height_scale: Annotated[
        Positive | None, about("m for each unit; by default the file's own, or else 1")
    ] = None
    sha256: Annotated[str | None, about("Of the square's heights; lowgate fills it in")] = None

    short_forms = (AS_TEXT,)

    @classmethod
    def expand_shorthand(cls, data: Any) -> Any:
        return {"path": data} if isinstance(data, str) else data

    @model_validator(mode="after")
    def _check_place(self) -> Self:
        if (self.latitude_deg is None) != (self.longitude_deg is None):
            raise ValueError("give both latitude_deg and longitude_deg, or neither")
        return self

    def read_from(self, folder: Path) -> Self:
        """With its path resolved, and the digest of what is there now."""
        found = self.model_copy(
            update={"path": str((folder / self.path).resolve()), "sha256": None}
        )
        window = read_window(**found._request)
        found = found.model_copy(update={"sha256": _digest(window)})
        _cache_window(found, window)
        return found

    @property
    def _request(self) -> dict[str, Any]:
        return self.model_dump(exclude={"sha256"})

    @property
    def window(self) -> Window:
        if (window := _WINDOWS.get(self)) is None:
            if _digest(window := read_window(**self._request)) != self.sha256:
                raise InputError(
                    f"{self.path}: has changed since it was read; restore it from a copy"
                )
            _cache_window(self, window)
        return window

    @property
    def relief(self) -> float:
        return float(abs(self.window.heights).max())

    def height(self, x: Array, z: Array) -> Array:
        """In m over the target, between the four nearest cells."""
        xp, (heights, cell) = namespace(x), self.window
        last, flat = len(heights) - 1, xp.asarray(heights.ravel())
        places = (xp.clip(xp.asarray(each) / cell + last / 2, 0, last - 1e-3) for each in (x, z))
        (column, right), (row, down) = ((xp.floor(p).astype(xp.int32), p % 1) for p in places)
        corner = row * len(heights) + column
        upper, lower = (
            flat[first] * (1 - right) + flat[first + 1] * right
            for first in (corner, corner + len(heights))
        )
        return upper * (1 - down) + lower * down


_WINDOWS: dict[Elevation, Window] = {}


def _cache_window(settings: Elevation, window: Window) -> None:
    _WINDOWS[settings] = window
    for stale_settings in list(_WINDOWS)[:-MAX_CACHED_WINDOWS]:
        _WINDOWS.pop(stale_settings, None)


def _digest(window: Window) -> str:
    return hashlib.sha256(window.heights.tobytes() + np.float64(window.cell).tobytes()).hexdigest()
