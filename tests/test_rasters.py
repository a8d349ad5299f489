"""Elevation files in each format against a plane of known slope, and the files that they name."""

import numpy as np
import pytest
import rasterio
import rasterio.shutil
from rasterio import Affine

from lowgate import InputError
from lowgate.files.raster_reader import read_raster
from lowgate.files.rasters import list_raster_files, read_window
from lowgate.physics.elevation import Elevation

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

RADIUS = 1_737_400
MOON = f"+proj=eqc +R={RADIUS}"
RAMP = np.tile(np.arange(33), (33, 1))  # one count for each cell, toward the east
DEFAULTS = Elevation(path="-").model_dump(exclude={"path", "sha256"})
GEOTIFF_CORE = {"DATA_LOCATION": "GEOTIFF", "GEOTIFF_AS_REGULAR_EXTERNAL": "NO"}
VRT = """<VRTDataset rasterXSize="33" rasterYSize="33">
<Metadata><MDI key="INTERNAL_MASK_FLAGS_1">2</MDI></Metadata>
<VRTRasterBand dataType="Byte" band="1"><SimpleSource><SourceFilename>{}</SourceFilename>
</SimpleSource></VRTRasterBand></VRTDataset>"""


def write_raster(
    path, counts=RAMP, dtype="int16", crs=MOON, origin=(-165, 165), options=(), **band
):
    """Write cells of 10 units of `crs`, in the format of the suffix."""
    drivers = {".tif": "GTiff", ".xml": "PDS4", ".lbl": "ISIS3", ".asc": "AAIGrid", ".png": "PNG"}
    transform = Affine(10, 0, origin[0], 0, -10, origin[1])
    with rasterio.open("", "w+", "MEM", *counts.shape[::-1], 1, crs, transform, dtype) as dataset:
        dataset.write(counts.astype(dtype), 1)
        for name, value in band.items():
            setattr(dataset, name, value)
        rasterio.shutil.copy(dataset, path, driver=drivers[path.suffix], **dict(options))
    return path


def write_pds3(directory, counts, keywords="", sample_type="LSB_INTEGER", scale="10 <M/PIXEL>"):
    counts.tofile(directory / "a.img")
    (directory / "a.lbl").write_text(
        f"""PDS_VERSION_ID = PDS3\nRECORD_BYTES = {33 * counts.itemsize}\n^IMAGE = "a.img"
        OBJECT = IMAGE\nLINES = 33\nLINE_SAMPLES = 33\nSAMPLE_TYPE = {sample_type}
        SAMPLE_BITS = {8 * counts.itemsize}\n{keywords}\nEND_OBJECT = IMAGE
        OBJECT = IMAGE_MAP_PROJECTION\nMAP_PROJECTION_TYPE = EQUIRECTANGULAR
        A_AXIS_RADIUS = 1737.4 <KM>\nC_AXIS_RADIUS = 1737.4 <KM>\nMAP_SCALE = {scale}
        LINE_PROJECTION_OFFSET = 16\nSAMPLE_PROJECTION_OFFSET = 16
        END_OBJECT = IMAGE_MAP_PROJECTION\nEND\n"""
    )
    return directory / "a.lbl"


def read_heights(path, **keys):
    """Read in this process, which is faster than `read_window` but keeps all drivers."""
    return read_raster(path, DEFAULTS | keys)[0]


def measure_step(path, **keys):
    """Return the m of height between adjacent cells, after asserting that none was a void."""
    heights = read_heights(path, **keys)
    assert len(heights) >= 29
    return np.diff(heights).mean()


@pytest.mark.parametrize(
    ("name", "file", "keys", "expected"),
    [
        ("a.tif", {"dtype": "uint8", "scales": [0.25], "offsets": [9]}, {}, 0.25),
        ("a.tif", {"dtype": "uint8", "units": ["cm"]}, {}, 0.01),
        ("a.tif", {"units": ["fathom"], "scales": [0.5]}, {"height_scale": 1.8}, 0.9),
        ("a.tif", {"crs": "EPSG:2229+6360", "origin": (65e5, 19e5)}, {}, 0.3048),
        ("a.asc", {"crs": "EPSG:2229+6360", "origin": (65e5, 19e5)}, {}, 0.3048),
        ("a.asc", {"crs": "EPSG:2229", "origin": (65e5, 19e5)}, {"height_scale": 0.3}, 0.3),
        ("a.png", {"dtype": "uint16", "scales": [0.25]}, {}, 0.25),
        ("a.png", {"dtype": "uint8", "crs": None}, {"cell": 2, "height_scale": 3}, 3),
        ("a.xml", {"units": ["km"], "scales": [0.002]}, {}, 2),
        ("a.lbl", {"scales": [0.5], "offsets": [RADIUS]}, {}, 0.5),
        ("a.lbl", {"scales": [0.5], "options": GEOTIFF_CORE}, {}, 0.5),
        ("a ?#!é.tif", {"origin": (np.radians(337) * RADIUS, 165)}, {}, 1),
        (
            "a.tif",
            {"origin": (np.pi * RADIUS - 165, 165)},
            {"latitude_deg": 0, "longitude_deg": -180},
            1,
        ),
    ],
)
def test_unit_scale_and_longitude_of_each_format(tmp_path, name, file, keys, expected):
    path = write_raster(tmp_path / name, **file)
    assert measure_step(path, **keys) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(
    ("counts", "keywords", "sample_type", "expected"),
    [
        (RAMP.astype("<f4") / 100, "UNIT = KILOMETER\nOFFSET = 1737.4", "PC_REAL", 10),
        (RAMP.astype("<i2"), "SCALING_FACTOR = 0.002 <KM>", "LSB_INTEGER", 2),
        ((RAMP - 10_010).astype("<i2"), "SCALING_FACTOR = 0.5", "LSB_INTEGER", 0.5),
        ((RAMP - 16).astype(">i4"), 'UNIT = "MILLIMETERS"', "MSB_INTEGER", 0.001),
        (np.maximum(RAMP - 1, 0).astype("u1"), "UNIT = METER", "MSB_UNSIGNED_INTEGER", 1),
    ],
)
def test_pds3_unit_and_sample_type(tmp_path, counts, keywords, sample_type, expected):
    path = write_pds3(tmp_path, counts, keywords, sample_type)
    assert measure_step(path) == pytest.approx(expected, rel=1e-3)


def test_usgs_dem_in_feet_with_a_vertical_resolution(tmp_path):
    def format_reals(*values, width=24):
        return "".join(f"{value:{width}.{width - 9}E}" for value in values)

    def format_integers(*values):
        return "".join(f"{value:6d}" for value in values)

    west, south, east, north = 500_000, 4_000_000, 500_320, 4_000_320
    corners = format_reals(west, south, west, north, east, north, east, south, 0, 16, 0)
    header = " " * 144 + format_integers(1, 1, 1, 10) + format_reals(*[0] * 15)
    header += format_integers(2, 1, 4) + corners + format_integers(0)  # x and y in m, z in feet
    records = [header + format_reals(10, 10, 0.5, width=12) + format_integers(1, 33)]
    for column in range(33):
        origin = format_reals(west + 10 * column, south, 0, 0, 16)
        records.append(
            format_integers(1, column + 1, 33, 1) + origin + format_integers(*[column] * 33)
        )
    (tmp_path / "a.dem").write_text("".join(record.ljust(1024) for record in records))
    assert measure_step(tmp_path / "a.dem") == pytest.approx(0.5 * 0.3048, rel=1e-3)


def test_ascii_grid_with_arcinfo_projection_in_feet(tmp_path):
    path = write_raster(tmp_path / "a.asc", origin=(5e5, 4e6))
    (tmp_path / "a.prj").write_text(
        "Projection UTM\nZone 10\nDatum WGS84\nZunits FEET\nUnits METERS\nParameters\n"
    )
    assert measure_step(path) == pytest.approx(0.3048, rel=1e-3)


def test_truncated_image_is_refused(tmp_path):
    with pytest.raises(InputError, match="cut off"):
        read_heights(write_pds3(tmp_path, RAMP.astype("<i2")[:25]))


def test_ambiguous_units_are_refused(tmp_path):
    with pytest.raises(InputError, match="height_scale: the file's cells are in US survey foot"):
        read_heights(write_raster(tmp_path / "a.asc", crs="EPSG:2229", origin=(65e5, 19e5)))
    with pytest.raises(InputError, match="MAP_SCALE is in <FT/PIXEL>"):
        read_heights(write_pds3(tmp_path, RAMP.astype("<i2"), scale="30 <FT/PIXEL>"))


def test_voids_of_each_kind_shrink_the_square(tmp_path):
    def insert_void(value):
        counts = RAMP.astype("<i2")
        counts[16, 22] = value
        return counts

    masked = write_raster(tmp_path / "masked.tif")
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=False), rasterio.open(masked, "r+") as dataset:
        dataset.write_mask(insert_void(-1) >= 0)
    paths = [
        masked,
        write_raster(tmp_path / "undeclared.tif", insert_void(-9999)),
        write_raster(tmp_path / "grid.asc", insert_void(77), nodata=77),
        write_raster(tmp_path / "pds4.xml", insert_void(77), nodata=77),
        write_raster(tmp_path / "saturated.lbl", insert_void(-32764)),
        write_pds3(tmp_path, insert_void(77), "CORE_NULL = 77"),
    ]
    assert [len(read_heights(path)) for path in paths] == [11] * len(paths)
    assert list_raster_files(masked) == [masked, tmp_path / "masked.tif.msk"]


@pytest.mark.parametrize("heading", [10, 45, 90, 200])
def test_pit_keeps_its_depth_at_any_heading(tmp_path, heading):
    counts = np.zeros((33, 33))
    counts[16, 16] = -10
    heights = read_heights(write_raster(tmp_path / "a.tif", counts), heading_deg=heading)
    assert np.ptp(heights) == pytest.approx(10, abs=0.01)


def test_file_list_has_label_image_and_sidecars(tmp_path):
    for path, expected in [
        (write_pds3(tmp_path, RAMP.astype("<i2")), {"a.lbl", "a.img"}),
        (write_raster(tmp_path / "b.asc", scales=[2]), {"b.asc", "b.prj", "b.asc.aux.xml"}),
    ]:
        assert {file.name for file in read_raster(path, None)} == expected


def test_linked_files_open_only_with_listed_drivers_in_the_same_directory(tmp_path):
    other = write_raster(tmp_path / "other.tif", dtype="uint8")
    (directory := tmp_path / "site").mkdir()
    label = write_raster(directory / "isis.lbl", dtype="uint8", options=GEOTIFF_CORE)
    (directory / "isis.tif").write_text(VRT.format(other))
    with rasterio.open(label) as dataset:  # with all drivers, GDAL follows the VRT
        np.testing.assert_array_equal(dataset.read(1), RAMP)
    with pytest.raises(InputError, match=r"isis\.lbl: .* a file that it names is no GeoTIFF"):
        read_window(
            str(label),
            **DEFAULTS,
        )

    path = write_raster(directory / "b.tif")
    (directory / "b.tif.ovr").write_text(VRT.format(other))
    assert read_raster(path, None) == [path]
    (directory / "b.tif.msk").write_text(VRT.format(other))
    with pytest.raises(InputError, match=r"b\.tif\.msk: is no GeoTIFF mask"):
        read_window(str(path), **DEFAULTS)
    (directory / "b.tif.aux.xml").write_text(
        f'<PAMDataset><Metadata domain="OVERVIEWS"><MDI key="OVERVIEW_FILE">{other}</MDI>'
        "</Metadata></PAMDataset>"
    )
    with pytest.raises(InputError, match="OVERVIEW_FILE"):
        read_heights(path)

    label = write_pds3(tmp_path, RAMP.astype("<i2"))
    for pointer in ("../a.img", tmp_path / "a.img", f"../../..{tmp_path}/a.img"):
        (directory / "c.lbl").write_text(label.read_text().replace("a.img", str(pointer)))
        with pytest.raises(InputError, match="in its directory"):
            read_heights(directory / "c.lbl")
