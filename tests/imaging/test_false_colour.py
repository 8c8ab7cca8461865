"""False colour, and through it the reading that it shares with the underdrawing."""

import cv2
import numpy as np
import pytest
import tifffile
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from intonaco import Client
from intonaco.cli.imaging import image
from intonaco.errors import InputError
from intonaco_imaging.infrared.sources import open_source
from tests.imaging.drawn_panel import WAVELENGTHS_NM, deep, panel, read, write_envi, write_pair

false_colour = Client("").image.false_colour
CUBE = panel()[0][:40, :56]
COUNTS = deep(CUBE)


def test_sixteen_bit_pictures_are_moved_over_by_one_channel(tmp_path):
    rng = np.random.default_rng(0)
    rgb, grey = (rng.integers(1, 65536, (3, 1100, *it), np.uint16) for it in ((3,), ()))
    grey[:, :5] = 0
    tifffile.imwrite(photograph := tmp_path / "photograph.tif", rgb, photometric="rgb")
    tifffile.imwrite(reflectogram := tmp_path / "reflectogram.tif", grey)
    arguments = photograph, "--infrared", reflectogram, "--out", tmp_path / "out"
    assert CliRunner().invoke(image, ["false-colour", *map(str, arguments)]).exit_code == 0
    result = tifffile.imread(tmp_path / "out/false-colour.tif")
    assert (result[:, 5:] == np.dstack([grey, rgb[..., :2]])[:, 5:]).all()
    assert not result[:, :5].any()


def test_a_cubes_reflectance_gets_the_tones_of_srgb(tmp_path):
    cube = np.tile([0.18, 0.18, 0.18, 0.5, 1, 0.18], (4, 4, 1))
    cube[0, 0, 1] = np.nan
    scan = write_envi(tmp_path / "scan.hdr", cube)
    assert false_colour(scan, tmp_path / "usual").infrared_bands == [4]
    result = read(tmp_path / "usual/false-colour.png") / 257
    assert result[1, 1] == pytest.approx([187.5, 117.6, 117.6], abs=0.1)
    assert not result[0, 0].any()
    assert false_colour(scan, tmp_path / "chosen", infrared_nm=1250).infrared_bands == [5]
    assert read(tmp_path / "chosen/false-colour.png")[1, 1, 0] == 65535


def _pages(path):
    with tifffile.TiffWriter(path := path.with_suffix(".tif")) as tiff:
        for nm, band in zip(WAVELENGTHS_NM, COUNTS.transpose(2, 0, 1), strict=True):
            tiff.write(band, description=f"{nm} nm", compression="zlib", metadata=None)
    return path


def _folder(path):
    path.mkdir()
    for name, nm, band in zip("fedcba", WAVELENGTHS_NM, COUNTS.transpose(2, 0, 1), strict=True):
        cv2.imwrite(path / f"{name}_{nm}nm.png", band)
    return path


def _archive(path):
    np.savez_compressed(path, scan=COUNTS.transpose(2, 0, 1), wavelengths_um=WAVELENGTHS_NM / 1e3)
    return path.with_suffix(".npz")


@pytest.mark.parametrize("save", [_pages, _folder, _archive])
def test_every_form_of_a_cube_gives_the_same_picture(save, tmp_path):
    false_colour(write_envi(tmp_path / "envi.hdr", COUNTS), tmp_path / "envi")
    response = false_colour(save(tmp_path / "scan"), tmp_path / "out")
    result = read(tmp_path / "out" / response.false_colour_file).astype(int)
    assert np.abs(result - read(tmp_path / "envi/false-colour.png")).max() <= 1
    assert "states no white" in response.notes[-1]


@pytest.mark.parametrize("axes", [(0, 1, 2), (2, 0, 1)])
def test_an_array_saved_as_tiff_keeps_its_axes(axes, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", COUNTS.transpose(axes))
    scan = open_source(tmp_path / "a.tif", "a.tif", None, tmp_path)
    assert (scan.read(0, 0, scan.width, scan.height) == COUNTS).all()


def test_a_photograph_goes_with_an_infrared_cube(tmp_path):
    photograph, _ = write_pair(tmp_path, CUBE)
    np.save(infrared := tmp_path / "swir.npy", CUBE[..., 3:])
    false_colour(photograph, tmp_path / "out", infrared=infrared, infrared_band=3)
    result = read(tmp_path / "out/false-colour.png")
    assert (result[..., 1:] == 257 * read(photograph)[..., :2].astype(int)).all()
    assert result[..., 0] / 65535 == pytest.approx(CUBE[..., 5] ** (1 / 2.2), abs=0.01)


@settings(max_examples=15, derandomize=True, deadline=None)
@given(
    dtype=st.sampled_from(["u1", ">i2", "<f2", ">f8"]),
    order=st.sampled_from("CF"),
    axes=st.sampled_from([(0, 1, 2), (2, 0, 1)]),
    left=st.integers(0, 50),
)
def test_numpy_arrays_are_read_in_any_layout(tmp_path_factory, dtype, order, axes, left):
    folder, cube = tmp_path_factory.mktemp("array"), (255 * CUBE).astype(dtype)
    np.save(folder / "a.npy", np.array(cube.transpose(axes), order=order))
    scan = open_source(folder / "a.npy", "a.npy", None, folder)
    assert (scan.read(left, 3, 6, 9) == cube[3:12, left : left + 6].astype(np.float32)).all()


@pytest.mark.parametrize(
    ("painting", "options", "message"),
    [
        ("plain.npy", {}, r"plain\.npy: gives no wavelengths.*--visible-bands"),
        ("plain.npy", {"visible_bands": 6}, "has no infrared band"),
        ("plain.npy", {"visible_bands": 7}, "has 6 bands"),
        ("plain.npy", {"visible_bands": 3, "infrared_nm": 900}, "choose with --infrared-band"),
        ("plain.npy", {"visible_bands": 3, "infrared_band": 2}, "band 2 is not among"),
        ("scan.hdr", {"infrared_nm": 2400}, "no infrared band within 100 nm of 2400"),
        ("swir.hdr", {}, "has no visible band"),
        ("pickled.npy", {}, r"pickled\.npy: not a readable NumPy file"),
        ("cut.npy", {}, "damaged or cut short"),
        ("two.npz", {}, "holds 2 cubes"),
        ("photograph.png", {}, "give its reflectogram as --infrared"),
        ("photograph.png", {"infrared": "small.png"}, "is 9 x 9 .*intonaco image register"),
    ],
)
def test_bad_input_is_explained(painting, options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_pair(tmp_path, CUBE)
    write_envi(tmp_path / "scan.hdr", CUBE)
    write_envi(tmp_path / "swir.hdr", CUBE, WAVELENGTHS_NM + 500)
    np.save("plain.npy", CUBE)
    np.save("pickled.npy", CUBE[:2, :2].astype(object))
    np.savez("two.npz", one=CUBE, other=CUBE)
    (tmp_path / "cut.npy").write_bytes((tmp_path / "plain.npy").read_bytes()[:999])
    cv2.imwrite("small.png", COUNTS[:9, :9, 0])
    with pytest.raises(InputError, match=message):
        false_colour(painting, "out", **options)
