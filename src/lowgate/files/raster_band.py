"""The values of an elevation file: their unit, their scale and their voids."""

import json
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from rasterio.enums import ColorInterp, MaskFlags

from lowgate.errors import InputError

US_SURVEY_FOOT = 1200 / 3937  # m
METRES_PER_UNIT = {
    "mm|millimet(er|re)s?": 0.001,
    "cm|centimet(er|re)s?": 0.01,
    "dm|decimet(er|re)s?": 0.1,
    "m|met(er|re)s?": 1.0,
    "km|kilomet(er|re)s?": 1000.0,
    "(international)?(ft|foot|feet)": 0.3048,
    "(ft|foot|feet)us|us(survey)?(ft|foot|feet)": US_SURVEY_FOOT,
}
# Undeclared, each of these is a void unless it is continuous with the heights around it.
SENTINELS = (-999999, -99999, -32768, -32767, -32766, -32765, -32764, -9999, 32767, 65535)
HUGE = 1e30  # a magnitude from which every value is a void
# NULL and saturation values, by data type. GDAL's own mask fails on a small GeoTIFF core.
ISIS_SPECIAL_PIXELS = {
    "uint8": (0, 255),
    "int16": (-32768, -32767, -32766, -32765, -32764),
    "uint16": (0, 1, 2, 65534, 65535),
}
# PDS3 keywords that declare a void. GDAL reads the first two alone, and only one of them.
PDS_VOID_KEYWORD = re.compile(
    r"MISSING|(MISSING|INVALID|NULL|UNKNOWN)_CONSTANT|(CORE_)?(NULL|(LOW|HIGH)_\w+_SATURATION)"
)
# GDAL takes MAP_SCALE in any other unit for km, and the radii always.
PDS_MAP_UNITS = {
    "MAP_SCALE": r"(M|METERS?|CM|KM|KILOMET(ER|RE)S?)\b.*",
    "A_AXIS_RADIUS": r"KM|KILOMET(ER|RE)S?",
}


class HeightBand:
    """The only band of an open dataset. `location` is the prefix of error messages."""

    def __init__(self, dataset: Any, files: list[Path], location: str) -> None:
        self.dataset, self.location, self._files = dataset, location, files
        if dataset.count != 1 or "complex" in dataset.dtypes[0]:
            raise InputError(
                f"{location}.path: has {dataset.count} bands of {dataset.dtypes[0]}; give a file "
                "with one band of heights"
            )
        if dataset.driver == "PNG" and dataset.colorinterp[0] == ColorInterp.palette:
            raise InputError(f"{location}.path: holds palette indices; save it as a greyscale PNG")
        self._pds_image = self._read_pds_image_object() if dataset.driver == "PDS" else {}

    def compute_scale(self, height_scale: float | None) -> float:
        """Return the m for each stored count. An offset drops out of heights over the target."""
        dataset, scale, units = self.dataset, self.dataset.scales[0], self._collect_units()
        factors = [factor for factor in units.values() if factor]
        is_grey = dataset.dtypes[0].endswith("int8") or dataset.driver == "PNG"
        ambiguity = None
        if not (scale and math.isfinite(scale)):
            raise InputError(f"{self.location}.path: its scale is {scale:g}; correct the file")
        if len(factors) < len(units) or (factors and max(factors) > 1.0001 * min(factors)):
            ambiguity = f"the file's unit is {' and '.join(f'{name!r:.40}' for name in units)}"
        elif not units and is_grey and scale == 1:
            ambiguity = "the file holds grey levels"
        elif not units and dataset.crs and dataset.crs.is_projected:
            name, factor = dataset.crs.linear_units_factor
            if math.isclose(factor, US_SURVEY_FOOT, rel_tol=1e-4):
                ambiguity = f"the file's cells are in {name}, and its heights state no unit"
        if ambiguity and not height_scale:
            raise InputError(
                f"{self.location}.height_scale: {ambiguity}; give the m for each unit of height"
            )
        if height_scale and not ambiguity and (units or scale != 1):
            raise InputError(
                f"{self.location}.height_scale: the file states its own; remove this key"
            )
        return float(scale * (height_scale or next(iter(factors), 1)))

    def read_counts(self, window: tuple[tuple[int, int], ...]) -> np.ndarray:
        """Return the unscaled values in `window` (rows, then columns), with NaN for each void."""
        dataset, sentinels = self.dataset, list[float](SENTINELS)
        stored = dataset.read(1, window=window)
        if "INTEGER" in (sample_type := str(self._pds_image.get("SAMPLE_TYPE"))):
            # GDAL takes 8 bits for unsigned and 32 for a float, whatever SAMPLE_TYPE is.
            stored = stored.view(f"{'u' if 'UNSIGNED' in sample_type else 'i'}{stored.itemsize}")
        is_void = np.isin(stored, list(self._list_pds_voids(stored.dtype)))
        if self._pds_image and dataset.mask_flag_enums[0] == [MaskFlags.nodata]:
            sentinels.append(dataset.nodata)  # GDAL's default if none is declared: 0 for 8 bits
        elif dataset.driver == "ISIS3":
            is_void |= np.isin(stored, ISIS_SPECIAL_PIXELS.get(stored.dtype.name, ()))
        else:
            is_void |= dataset.read_masks(1, window=window) == 0
            if dataset.nodata is not None:  # a mask file overrides it in `read_masks`
                is_void |= stored == dataset.nodata
        counts = stored.astype(float)
        counts[is_void | ~(abs(counts) < HUGE)] = np.nan
        _mask_sentinels(counts, sentinels)
        return counts

    def _collect_units(self) -> dict[str, float | None]:
        """Return each vertical unit that the file states, with its m, or None if it is unknown."""
        tags = {key.lower(): value for key, value in self.dataset.tags(1).items()}
        names = [self.dataset.units[0], tags.get("unit"), tags.get("units")]
        names.append(self._pds_image.get("UNIT"))
        if not any(names):
            names = [
                _get_pds_unit(self._pds_image.get(key)) for key in ("SCALING_FACTOR", "OFFSET")
            ]
        for path in (path for path in self._files if path.suffix.lower() == ".prj"):
            # GDAL ignores this line of the ArcInfo format.
            names += re.findall(r"(?im)^Zunits\s+(\S+)", path.read_text("latin-1"))
        units = {
            str(name): _parse_length_unit(str(name))
            for name in names
            if name and str(name).upper() not in ("N/A", "NO", "NONE", "NULL", "UNK", "UNKNOWN")
        }
        for axis in _find_vertical_axes(
            self.dataset.crs and self.dataset.crs.to_dict(projjson=True)
        ):
            unit = axis["unit"]
            name, factor = (
                (unit, 1) if unit == "metre" else (unit["name"], unit["conversion_factor"])
            )
            units[name] = factor
            if axis["direction"] == "down":
                raise InputError(f"{self.location}.path: holds depths; convert them to heights")
        return units

    def _read_pds_image_object(self) -> dict[str, Any]:
        """Return the keywords of the label's IMAGE object. GDAL does not report its UNIT."""
        # rasterio splits the label's JSON at the first colon, and drops it if it is not UTF-8.
        if not (parts := self.dataset.tags(ns="json:PDS")):
            raise InputError(f"{self.location}.path: its label is not ASCII; save it as ASCII")
        label = json.loads(":".join(*parts.items()), strict=False)
        sections = label.get("UNCOMPRESSED_FILE", {}) | label
        for key, pattern in PDS_MAP_UNITS.items():
            unit = _get_pds_unit(sections.get("IMAGE_MAP_PROJECTION", {}).get(key))
            if unit and not re.fullmatch(pattern, unit.strip(), re.IGNORECASE):
                raise InputError(f"{self.location}.path: {key} is in <{unit:.40}>; write it in KM")
        image: dict[str, Any] = sections.get("IMAGE", {})
        if "COMPRESSED_FILE" in label and "UNCOMPRESSED_FILE" in label and len(self._files) > 1:
            scale = image.get("SCALING_FACTOR", 1)
            if isinstance(scale, int | float) and not math.isclose(scale, self.dataset.scales[0]):
                raise InputError(
                    f"{self.location}.path: GDAL ignores the SCALING_FACTOR of a COMPRESSED_FILE; "
                    "give the label of the uncompressed image"
                )
        return image

    def _list_pds_voids(self, dtype: np.dtype) -> Iterator[Any]:
        for key, entry in self._pds_image.items():
            if PDS_VOID_KEYWORD.fullmatch(key):
                value = entry.get("value") if isinstance(entry, dict) else entry
                if bits := re.fullmatch(r"16#([0-9A-Fa-f]+)#", str(value)):
                    yield np.array(int(bits[1], 16)).astype(f"u{dtype.itemsize}").view(dtype)
                elif re.fullmatch(r"[-+]?[\d.]+([eE][-+]?\d+)?", str(value)):
                    yield dtype.type(value) if dtype.kind == "f" else float(str(value))


def _get_pds_unit(entry: Any) -> str | None:
    return entry.get("unit") if isinstance(entry, dict) else None


def _parse_length_unit(name: str) -> float | None:
    letters = re.sub(r"[\W_]", "", name.lower())
    return next((m for key, m in METRES_PER_UNIT.items() if re.fullmatch(key, letters)), None)


def _find_vertical_axes(node: Any) -> Iterator[dict[str, Any]]:
    """Yield the axes that point up or down in a PROJJSON document."""
    if isinstance(node, dict):
        if node.get("direction") in ("up", "down"):
            yield node
        node = [child for key, child in node.items() if key not in ("target_crs", "base_crs")]
    for child in node if isinstance(node, list) else ():
        yield from _find_vertical_axes(child)


def _mask_sentinels(counts: np.ndarray, sentinels: list[float]) -> None:
    """Set a sentinel to NaN unless it borders heights, by steps like those between heights."""
    if not (is_sentinel := np.isin(counts, sentinels)).any():
        return
    heights = np.where(is_sentinel, np.nan, counts)
    largest_step = max(
        np.nanmax(abs(np.diff(heights, axis=axis)), initial=0) for axis in range(heights.ndim)
    )
    for sentinel in np.unique(counts[is_sentinel]):
        mask = counts == sentinel
        neighbours = np.concatenate(
            [
                heights[1:][mask[:-1]],
                heights[:-1][mask[1:]],
                heights[:, 1:][mask[:, :-1]],
                heights[:, :-1][mask[:, 1:]],
            ]
        )
        steps = abs(neighbours[~np.isnan(neighbours)] - sentinel)
        if not steps.size or steps.max() > max(2 * largest_step, 0.001 * abs(sentinel), 1):
            counts[mask] = np.nan
