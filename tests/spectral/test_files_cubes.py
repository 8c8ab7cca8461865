import h5py
import numpy as np
import pytest
import pyvips
import tifffile
from PIL import Image

from intonaco_io.errors import InputError
from tests.spectral.saving import NM, read, saved, whole, write_envi

COUNTS = np.random.default_rng(0).integers(1, 200, (18, 35, len(NM))).astype(np.uint16)
TRUTH = COUNTS / 200
STEPS = 400, 900, 25


@pytest.mark.parametrize("interleave", ["bsq", "bil", "bip"])
def test_envi_is_read_in_every_type_and_byte_order(tmp_path, interleave):
    for dtype in "<u1", "<i2", ">i4", "<f4", ">f4", "<f8", ">u2", "<u4", "<i8", ">u8":
        scale = "reflectance scale factor = 200"
        scan = read(write_envi(tmp_path / "c.hdr", COUNTS, NM, interleave, dtype, scale)).scan
        np.testing.assert_allclose(whole(scan), TRUTH, 1e-6)
        np.testing.assert_allclose(scan.window(3, 2, 5, 4), TRUTH[2:6, 3:8], 1e-6)


def test_bands_rise_and_what_the_header_disowns_is_left_out(tmp_path):
    values = TRUTH[..., ::-1].copy()
    values[1, 2, 5], values[3, 4, 5] = -9, np.inf
    more = f"wavelength units = Micrometers\ndata ignore value = -9\nbbl = {{0{', 1' * 20}}}"
    scan = read(write_envi(tmp_path / "c.hdr", values, NM[::-1] / 1000, more=more)).scan
    expected = TRUTH[..., :-1].copy()
    expected[[1, 3], [2, 4], 15] = np.nan
    np.testing.assert_allclose(scan.axis, NM[:-1])
    np.testing.assert_allclose(whole(scan), expected, 1e-6)


def test_a_cube_may_be_of_energies(tmp_path):
    path = write_envi(tmp_path / "c.hdr", COUNTS, NM * 10, more="wavelength units = eV")
    np.testing.assert_allclose(read(path, "xrf").scan.axis, NM / 100)
    with pytest.raises(InputError, match="has no energy calibration"):
        read(write_envi(path, COUNTS, None), "xrf")


@pytest.mark.parametrize("rows", [1, 5, 18], ids=["a line", "lines", "a frame"])
def test_references_take_out_the_lamp_and_the_dark_current(tmp_path, rows):
    lamp = NM * np.linspace(2, 4, 35)[:, np.newaxis] * np.ones((18, 1, 1))
    if rows == 18:
        lamp *= np.linspace(1, 2, 18)[:, np.newaxis, np.newaxis]
    dark = 100 + 0 * lamp + np.arange(35)[:, np.newaxis]
    path = write_envi(tmp_path / "c.hdr", dark + lamp * TRUTH)
    with pytest.raises(InputError, match="give the references as --white and --dark"):
        read(path, "reflectance")
    lamp[:, 7, 3] = 0  # a dead element
    write_envi(tmp_path / "WHITEREF_c.hdr", (dark + 0.9 * lamp)[:rows], interleave="bsq")
    write_envi(tmp_path / "DARKREF_c.hdr", dark[:rows])
    scan = read(path, "reflectance", white_reflectance=0.9).scan
    expected = np.where(lamp > 0, TRUTH, np.nan)
    np.testing.assert_allclose(whole(scan), expected, 1e-4)
    np.testing.assert_allclose(scan.window(6, 3, 4, 2), expected[3:5, 6:10], 1e-4)


def test_a_point_and_a_region_give_their_spectra(tmp_path):
    path = write_envi(tmp_path / "c.hdr", TRUTH)
    np.testing.assert_allclose(read(path, point=(30, 2)).spectra[0].values, TRUTH[2, 30], 1e-6)
    mask = np.zeros((18, 35), bool)
    mask[4:12, 20:30] = True
    Image.fromarray(mask).save(region := tmp_path / "sky.png")
    (sky,) = read(path, region=region).spectra
    assert sky.name == "sky"
    np.testing.assert_allclose(sky.values, TRUTH[mask].mean(axis=0), 1e-6)
    (counted,) = read(write_envi(path, COUNTS, None), region=region, calibration=(0, 1)).spectra
    np.testing.assert_allclose(counted.values, COUNTS[mask].sum(axis=0))
    with pytest.raises(InputError, match="has no pixel 35,2; its last is 34,17"):
        read(path, point=(35, 2))


PAGES = COUNTS.transpose(2, 0, 1)


@pytest.mark.parametrize(
    ("values", "layout"),
    [
        (PAGES, {}),
        (PAGES, {"byteorder": ">"}),
        (PAGES, {"compression": "zlib", "predictor": True, "rowsperstrip": 4, "byteorder": ">"}),
        (PAGES, {"imagej": True, "truncate": True}),
        (PAGES, {"planarconfig": "separate", "tile": (16, 16)}),
        (PAGES.astype("f4"), {"planarconfig": "separate"}),
        (COUNTS, {"planarconfig": "contig"}),
        (COUNTS, {"planarconfig": "contig", "tile": (16, 16), "compression": "zlib"}),
        (COUNTS, {}),  # a page for each row
    ],
)
def test_tiff_stacks_are_read_in_every_layout(tmp_path, values, layout):
    tifffile.imwrite(path := tmp_path / "c.tif", values, photometric="minisblack", **layout)
    scan = read(path, "reflectance", wavelengths=STEPS, full_scale=200).scan
    np.testing.assert_allclose(whole(scan), TRUTH, 1e-6)
    saved(path, path.read_bytes()[:9000])
    with pytest.raises(InputError, match=r"^c\.tif"):
        read(path, wavelengths=STEPS)


def test_lzw_pages_are_read(tmp_path):
    image = pyvips.Image.new_from_array(np.concatenate(PAGES))
    image.tiffsave(str(tmp_path / "c.tif"), compression="lzw", page_height=18)
    np.testing.assert_array_equal(whole(read(tmp_path / "c.tif").scan), COUNTS)


def test_a_folder_of_bands_takes_its_wavelengths_from_their_names(tmp_path):
    for nm, page in zip(NM + 200, PAGES, strict=True):
        Image.fromarray(page).save(tmp_path / f"wall_{nm:g}nm.png")
    Image.new("RGB", (35, 18), "red").save(tmp_path / "preview.png")
    scan = read(tmp_path).scan
    np.testing.assert_array_equal(scan.axis, NM + 200)
    np.testing.assert_array_equal(whole(scan), COUNTS)


def test_hdf5_bands_lie_along_the_side_that_its_wavelengths_fit(tmp_path):
    with h5py.File(path := tmp_path / "c.h5", "w") as file:
        file["scan/data"], file["scan/white"] = PAGES / 200, PAGES / 100
        file["scan/wavelength"] = NM / 1000
        file["scan/wavelength"].attrs["units"] = "um"
    scan = read(path, "reflectance").scan
    np.testing.assert_allclose(scan.axis, NM)
    np.testing.assert_allclose(whole(scan), TRUTH, 1e-6)
    np.testing.assert_allclose(whole(read(path, white=path).scan), 0.5, 1e-6)


def test_detectors_are_added_only_if_their_energies_agree(tmp_path):
    with h5py.File(path := tmp_path / "c.h5", "w") as file:
        for name in "det1", "det2":
            file[f"{name}/counts"], file[f"{name}/calibration"] = COUNTS, [0.1, 0.02, 0]
    np.testing.assert_array_equal(whole(read(path, "xrf").scan), 2 * COUNTS)
    with h5py.File(tmp_path / "d.h5", "w") as file:
        file["det1/counts"] = file["det2/counts"] = COUNTS
        file["det1/calibration"] = [0.1, 0.02, 0]
    with pytest.raises(InputError, match="choose one with --dataset"):
        read(tmp_path / "d.h5")
    with pytest.raises(InputError, match="has no energy calibration"):
        read(tmp_path / "d.h5", "xrf", dataset="det2")


@pytest.mark.parametrize("way", ["link", "storage", "virtual"])
def test_hdf5_never_leads_to_another_file(tmp_path, way):
    with h5py.File(other := tmp_path / "other.h5", "w") as file:
        file["cube"] = COUNTS
    with h5py.File(path := tmp_path / "c.h5", "w") as file:
        if way == "link":
            file["cube"] = h5py.ExternalLink(str(other), "cube")
            file["alias"] = h5py.SoftLink("/cube")
        elif way == "storage":
            file.create_dataset("cube", (4, 4, 4), "u1", external=[(str(other), 0, 64)])
        else:
            layout = h5py.VirtualLayout(COUNTS.shape, "u2")
            layout[:] = h5py.VirtualSource(str(other), "cube", COUNTS.shape)
            file.create_virtual_dataset("cube", layout)
    with pytest.raises(InputError, match="in other files, is not read"):
        read(path, dataset="cube")


def test_an_envi_header_never_leads_to_another_file(tmp_path):
    write_envi(tmp_path / "other.hdr", TRUTH / 2)
    path = write_envi(tmp_path / "c.hdr", TRUTH, more=f"data file = {tmp_path / 'other.img'}")
    np.testing.assert_allclose(whole(read(path).scan), TRUTH, 1e-6)


def test_hdf5_compressed_by_bands_gives_the_same_values(tmp_path, monkeypatch):
    monkeypatch.setattr("intonaco_spectral.files.hdf5._CACHE_BYTES", 4000)
    monkeypatch.setattr("intonaco_spectral.files.hdf5.STRIP_BYTES", 6000)
    with h5py.File(path := tmp_path / "c.h5", "w") as file:
        file.create_dataset("cube", data=COUNTS, chunks=(18, 35, 1), compression="gzip")
    np.testing.assert_array_equal(whole(read(path).scan), COUNTS)
