"""Resampling of an elevation file onto a square in an equidistant projection about the target."""

import math
import re
from typing import Any, NamedTuple

import numpy as np
from rasterio import Affine, warp
from rasterio._err import CPLE_BaseError
from rasterio.crs import CRS

from lowgate.errors import InputError
from lowgate.files.raster_band import HeightBand

DEFAULT_CELLS, MAX_CELLS = 1025, 4097  # along a side
DEFAULT_RADIUS = 1e6  # m, of the sphere for a file that is not georeferenced
CYLINDRICAL_PROJECTIONS = ("eqc", "merc", "cea", "mill")
# At any heading, each source cell has a bilinear weight of at least 0.25 in some output cell.
MAX_VOID_WEIGHT = 0.2


class Grid(NamedTuple):
    """The georeferencing of a raster."""

    crs: CRS
    transform: Affine  # from (column, row) to the coordinates of `crs`


def resample_window(
    band: HeightBand,
    latitude_deg: float | None,
    longitude_deg: float | None,
    heading_deg: float,
    size: float | None,
    cell: float | None,
    height_scale: float | None,
) -> tuple[np.ndarray, float]:
    """Return the heights [z, x] in m over the target's, and the side of their cells in m."""
    scale = band.compute_scale(height_scale)
    source, ellipsoid = _load_grid(band, cell, has_target=latitude_deg is not None)
    shape = np.array([band.dataset.width, band.dataset.height])
    if shape.min() < 3:
        raise InputError(
            f"{band.location}.path: has {shape[0]} × {shape[1]} cells; give 3 × 3 or more"
        )
    geographic, centre = CRS(proj="longlat", **ellipsoid), source.transform * tuple(shape / 2)
    if latitude_deg is None or longitude_deg is None:
        ((longitude, latitude),) = _transform_points(source.crs, geographic, [centre]).tolist()
    else:
        longitude, latitude = longitude_deg, latitude_deg
    local = CRS(proj="aeqd", lat_0=latitude, lon_0=longitude, **ellipsoid)
    try:
        source = _recentre_grid(source, geographic, (longitude, latitude), centre)
        (pixel,) = _locate_pixels(source, local, [(0, 0)], shape / 2)
    except CPLE_BaseError:  # the target is outside the projection's domain
        pixel = np.full(2, np.nan)
    if not ((pixel > 1) & (pixel < shape - 1)).all():
        ((east, north),) = _transform_points(band.dataset.crs, geographic, [centre])
        raise InputError(
            f"{band.location}: latitude_deg={latitude:g}, longitude_deg={longitude:g} is outside "
            f"the file, whose centre is at latitude_deg={north:.6g}, longitude_deg={east:.6g}"
        )

    rotation = Affine.rotation(90 - heading_deg)  # from ahead and to the left, to east and north
    adjacent = [source.transform * tuple(pixel + offset) for offset in np.eye(2)]
    strides = _transform_points(source.crs, local, adjacent).T
    step = float(f"{np.linalg.norm(strides, axis=0).min():.6g}")
    corners = np.linalg.solve(strides, np.transpose([rotation * (1, 1), rotation * (1, -1)]))
    max_distance = ((np.minimum(pixel, shape - pixel) - 1) / abs(corners).max(1)).min()
    default_radius = max(min(int(max_distance / step), DEFAULT_CELLS // 2), 1)
    radius = math.ceil(size / 2 / step) if size else default_radius  # in cells
    if 2 * radius + 1 > MAX_CELLS:
        raise InputError(
            f"{band.location}.size: the limit is {MAX_CELLS} cells of {step:g} m; lower it"
        )
    to_centre = Affine.translation(-radius - 0.5, -radius - 0.5)
    output = Grid(local, rotation * Affine.scale(step, -step) * to_centre)
    counts = _warp_counts(band, source, output, 2 * radius + 1, pixel)

    voids = np.argwhere(np.isnan(counts))
    valid_radius = int(abs(voids - radius).max(1).min(initial=radius + 1)) - 1
    if valid_radius < (radius if size else 1):
        remedy = f", or give a size of at most {2 * valid_radius * step:.4g}" * (valid_radius > 0)
        raise InputError(
            f"{band.location}: the file has no data {(valid_radius + 1) * step:.4g} m from the "
            f"target; move the target{remedy}"
        )
    valid = slice(radius - valid_radius, radius + valid_radius + 1)
    return (scale * (counts[valid, valid] - counts[radius, radius])).astype(np.float32), step


def _load_grid(
    band: HeightBand, cell: float | None, has_target: bool
) -> tuple[Grid, dict[str, float]]:
    """Return the file's grid and its body's semi-axes. Without a CRS, `cell` is a column's m."""
    dataset = band.dataset
    spheroid = re.search(
        r'(?:SPHEROID|ELLIPSOID)\["[^"]*",([^,]+),([^,\]]+)', str(dataset.crs and dataset.crs.wkt)
    )
    if spheroid and not dataset.transform.is_identity:
        if cell:
            raise InputError(
                f"{band.location}.cell: the file states its own cells; remove this key"
            )
        radius, inverse_flattening = map(float, spheroid.groups())
        polar_radius = radius * (1 - 1 / inverse_flattening if inverse_flattening else 1)
        return Grid(dataset.crs, dataset.transform), {"a": radius, "b": polar_radius}
    if has_target or not cell:
        raise InputError(
            f"{band.location}: the file is not georeferenced; give `cell` in m, and no latitude_deg"
        )
    # A transform without a CRS still gives the cells' aspect ratio and the direction of north.
    a, b, _, d, e, _ = (
        Affine.scale(1, -1) if dataset.transform.is_identity else dataset.transform
    )[:6]
    transform = Affine.scale(cell / math.hypot(a, d)) * Affine(a, b, 0, d, e, 0)
    sphere = {"a": DEFAULT_RADIUS, "b": DEFAULT_RADIUS}
    to_centre = Affine.translation(-dataset.width / 2, -dataset.height / 2)
    return Grid(CRS(proj="aeqd", **sphere), transform * to_centre), sphere


def _recentre_grid(
    grid: Grid, geographic: CRS, target: tuple[float, float], centre: tuple[float, float]
) -> Grid:
    """Move a cylindrical projection's central meridian to the `target` (longitude, latitude).

    PROJ wraps x at 180° from that meridian, whereas a file's x may run on to 360°.
    """
    parameters = grid.crs.to_dict()
    if parameters.get("proj") not in CYLINDRICAL_PROJECTIONS:
        return grid
    crs = CRS(parameters | {"lon_0": target[0]})
    points = [target, (target[0] + 90, target[1])]
    new_x, quarter_x = _transform_points(geographic, crs, points)[:, 0]
    old_x = _transform_points(geographic, grid.crs, [target])[0, 0]
    period = 4 * abs(quarter_x - new_x)
    old_x += period * round((centre[0] - old_x) / period)
    return Grid(crs, Affine.translation(new_x - old_x, 0) * grid.transform)


def _locate_pixels(grid: Grid, crs: CRS, points: Any, reference: np.ndarray) -> np.ndarray:
    """Return the (column, row) of `points` in `crs`, with longitudes near the `reference` pixel."""
    coordinates = _transform_points(crs, grid.crs, points)
    if grid.crs.is_geographic:  # longitudes may run from 0 or from -180
        longitude, _ = grid.transform * tuple(reference)
        coordinates[:, 0] += 360 * np.round((longitude - coordinates[:, 0]) / 360)
    return np.array([~grid.transform * tuple(point) for point in coordinates])


def _warp_counts(
    band: HeightBand, source: Grid, output: Grid, side_cells: int, target_pixel: np.ndarray
) -> np.ndarray:
    """Return the band's values on a square of `output`, with NaN at each void."""
    edges = (0, side_cells // 2, side_cells)
    outline = [output.transform * (column, row) for column in edges for row in edges]
    pixels = _locate_pixels(source, output.crs, outline, target_pixel)
    shape = band.dataset.width, band.dataset.height
    first, last = np.clip([pixels.min(0) - 3, pixels.max(0) + 3], 0, shape).astype(int).tolist()
    counts = band.read_counts(((first[1], last[1]), (first[0], last[0])))

    def warp_array(array: np.ndarray) -> np.ndarray:
        result = np.full((side_cells, side_cells), np.nan, array.dtype)
        warp.reproject(
            array,
            result,
            src_transform=source.transform * Affine.translation(*first),
            src_crs=source.crs,
            src_nodata=np.nan,
            dst_transform=output.transform,
            dst_crs=output.crs,
            dst_nodata=np.nan,
            resampling=warp.Resampling.bilinear,
            # Or GDAL takes a rotated square's bounding box for downsampling, and smooths.
            XSCALE=1,
            YSCALE=1,
        )
        return result

    warped = warp_array(counts)
    if (is_void := np.isnan(counts)).any():  # GDAL fills a void that is nearest to no output cell
        warped[warp_array(is_void.astype(np.float32)) > MAX_VOID_WEIGHT] = np.nan
    return warped


def _transform_points(source_crs: CRS, target_crs: CRS, points: Any) -> np.ndarray:
    return np.array(warp.transform(source_crs, target_crs, *np.transpose(points).tolist())).T
