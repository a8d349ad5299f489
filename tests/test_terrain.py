"""The ground against its size laws, and elevation files against planes of known slope."""

import jax
import numpy as np
import pytest
import rasterio
from helpers import TINY
from rasterio import Affine
from scipy import ndimage

import lowgate
from lowgate import InputError
from lowgate.physics.terrain import Craters, Rocks, Terrain
from lowgate.subjects import scenario_of

RADIUS = 1_737_400
MOON = f"+proj=eqc +R={RADIUS}"


def features(law, side, cell, seed, threshold):
    """The diameter and the height of each patch that is over a threshold."""
    places = np.arange(0, side, cell, dtype=np.float32)
    heights = Terrain(None, [law], np.float32(seed)).height(places[None], places[:, None])
    patches, count = ndimage.label(threshold(heights))
    areas = np.bincount(patches.ravel())[1:] * cell**2
    return np.sqrt(4 * areas / np.pi), ndimage.maximum(heights, patches, range(1, count + 1))


def test_rocks_are_as_many_and_as_tall_as_surveyor_saw():
    diameters, heights = features(Rocks(), 250, 0.1, 1, lambda heights: heights > 0)
    for least in (0.5, 1):
        expected = 0.00234 * (least**-2.11 - 2**-2.11) * 250**2
        assert (diameters > least).sum() == pytest.approx(expected, abs=3 * expected**0.5)
    assert np.median((heights / diameters)[diameters > 1]) == pytest.approx(0.6, abs=0.02)


def test_craters_follow_their_size_law_and_their_classes_of_depth():
    law, uniform = Craters(), (np.arange(10_000) + 0.5) / 10_000
    for least in (2, 5, 20):
        counts = (
            (law.diameter(low, high, uniform) >= least).mean() / cell**2
            for low, high, cell in law.grids()
        )
        assert sum(counts) == pytest.approx(0.079 * (least**-2 - 60**-2), rel=0.01)
    depths = law.scale(1.0, uniform)
    assert [(depths < most).mean() for most in (0.07, 0.1, 0.15)] == pytest.approx([0.5, 0.8, 0.97])
    assert law.profile(np.array([0, 1, 4.0])) == pytest.approx([-0.8, 0.2, 0])


def test_a_map_shows_the_ground_that_contact_meets_and_each_seed_has_its_own():
    places = np.linspace(-30, 30, 61, dtype=np.float32)

    def heights(seed, x, z):
        return Terrain(None, [Craters(), Rocks()], seed).height(x, z)

    points = heights(np.float32(5), *np.meshgrid(places, places))
    mapped = jax.jit(lambda seed, x: heights(seed, x, places[:, None]))(5.0, places[None])
    np.testing.assert_allclose(mapped, points, atol=2e-3)
    assert abs(heights(np.float32(6), *np.meshgrid(places, places)) - points).mean() > 0.1


def plane_file(path, crs=MOON, cell=(2, -2), unit=None, scale=1, hole=None, **options):
    """101 × 81 cells of 2 m, which rise by 0.1 toward the east and by 0.2 toward the north."""
    east, north = np.arange(-50, 51) * 2.0, np.arange(-40, 41)[:, None] * np.copysign(2, cell[1])
    heights = (0.1 * east + 0.2 * north - 1900) / scale
    if hole:
        heights[40, 70] = hole
    to_map = Affine(cell[0], 0, -50.5 * cell[0], 0, cell[1], -40.5 * cell[1])
    with rasterio.open(path, "w", "GTiff", 101, 81, 1, crs, to_map, "float64", **options) as file:
        file.write(heights, 1)
        file.units = [unit or ""]
    return str(path)


def ground_of(path, **keys):
    return scenario_of("apollo", {"ground.elevation": {"path": path} | keys}).ground.elevation


@pytest.mark.parametrize(
    "saved",
    [
        {},
        {"cell": (2, 2)},  # south is at the top
        {"unit": "km", "scale": 1000},
        {"crs": f"+proj=longlat +R={RADIUS}", "cell": np.degrees([2, -2]) / RADIUS},
        {"crs": f"{MOON} +units=km", "cell": (0.002, -0.002)},
    ],
)
def test_an_elevation_file_gives_the_same_slopes_however_it_is_saved(tmp_path, saved):
    path, ahead, right = plane_file(tmp_path / "a.tif", **saved), *30 * np.eye(2, dtype=np.float32)
    assert ground_of(path).height(ahead, right) == pytest.approx([3, -6], abs=0.01)
    assert ground_of(path, heading_deg=0).height(ahead, right) == pytest.approx([6, 3], abs=0.01)


@pytest.mark.parametrize(("hole", "options"), [(-3.4e38, {}), (77, {"nodata": 77})])
def test_missing_data_is_never_flown_as_ground(tmp_path, hole, options):
    path = plane_file(tmp_path / "a.tif", hole=hole, **options)
    assert 60 < ground_of(path).window.side < 80
    assert ground_of(path).relief < 12
    with pytest.raises(InputError, match=r"has no data .* give a size of at most"):
        ground_of(path, size=120)


def test_a_bad_elevation_file_is_refused_by_name(tmp_path):
    path = plane_file(tmp_path / "a.tif")
    (tmp_path / "cut.tif").write_bytes((tmp_path / "a.tif").read_bytes()[:30_000])
    for file, keys, message in [
        (str(tmp_path / "cut.tif"), {}, "cut off"),
        (str(tmp_path / "none.tif"), {}, "is missing"),
        (path, {"latitude_deg": 10, "longitude_deg": 0}, "outside the file"),
        (path, {"cell": 5}, "states its own cells"),
        (path, {"size": 1e6}, "the limit is 4097 cells"),
        (plane_file(tmp_path / "bare.tif", crs=None), {}, "not georeferenced"),
        (plane_file(tmp_path / "odd.tif", unit="fathom"), {}, "height_scale"),
    ]:
        with pytest.raises(InputError, match=message):
            ground_of(file, **keys)


def test_a_run_keeps_its_ground_and_lands_on_it(tmp_path):
    path = plane_file(tmp_path / "a.tif")
    ground = {"ground.elevation": path, "start.position.x": [20, 30], "start.position.y": 12}
    options = {"results_dir": tmp_path, "overrides": TINY | ground, "episodes": 1, "check": False}
    run = lowgate.train("3dof-v1", **options).folder
    (tmp_path / "a.tif").unlink()
    falls = {"vehicle.main_engine.thrust": 1, "vehicle.side_engines.thrust": 1}
    lowgate.evaluate(run, episodes=20, overrides=falls, records=tmp_path / "flights.csv")
    ends = np.genfromtxt(tmp_path / "flights.csv", delimiter=",", names=True, deletechars="")
    x, y, z = (ends[f"final.position.{axis}"] for axis in "xyz")
    np.testing.assert_allclose(y, 0.1 * x - 0.2 * z + 0.5, atol=0.25)
