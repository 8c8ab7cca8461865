"""Real files, against their own headers and other readers."""

import re

import h5py
import numpy as np
import pytest
from PIL import Image
from spectral import envi

from tests.spectral.saving import read, whole


@pytest.mark.parametrize(
    ("place", "count", "points", "first", "last", "unit", "quantity"),
    [
        ("asd-painting-spectra", 15, 2151, 350, 2500, "nm", "reflectance"),
        ("chsos-fors-oil/paints.csv", 27, 3320, 360, 1001, "nm", "reflectance"),
        ("ftir-organics", 29, 1863, 401, 3993, "1/cm", "intensity"),
        ("km-coefficients/okumura.tsv", 54, 40, 360, 750, "nm", "intensity"),
        ("polychromy-mockups/spectra.csv", 1476, 31, 400, 700, "nm", "reflectance"),
        ("retouching-paints", 347, 36, 380, 730, "nm", "reflectance"),
        ("revigo-oil-mixtures", 276, 31, 400, 700, "nm", "reflectance"),
        ("usgs-splib07/pigments", 36, 2151, 350, 2500, "nm", "reflectance"),
        ("vendor-files/vibrational/ftir_ps.0", 1, 2126, 399, 4498, "1/cm", "absorbance"),
        ("vendor-files/vibrational/raman_atacamit.spc", 1, 559, 118, 1050, "1/cm", "absorbance"),
        ("vendor-files/xrf/pdz25_example_dual_phase.pdz", 2, 2048, 0, 41, "keV", "counts"),
    ],
)
def test_a_set_is_as_its_source_describes(
    real_spectra, place, count, points, first, last, unit, quantity
):
    spectra = read(real_spectra / place).spectra
    assert len({it.name for it in spectra}) == count
    found = {(len(it.axis), round(it.axis[0]), round(it.axis[-1])) for it in spectra}
    assert found == {(points, first, last)}
    assert {(it.axis_unit, it.quantity) for it in spectra} == {(unit, quantity)}
    if quantity == "reflectance":
        assert 0.4 < np.nanmax([it.values for it in spectra]) < 1.2


def test_exports_give_their_last_column_in_per_cent(real_spectra):
    for path in (real_spectra / "vendor-files/fors").iterdir():
        rows = [
            re.split(r"[;\s]+", it.strip())
            for it in path.read_text().replace(",", ".").splitlines()
        ]
        table = np.array([it for it in rows if it[0][:1].isdigit()], float)
        (spectrum,) = read(path, "reflectance").spectra
        np.testing.assert_allclose([spectrum.axis, 100 * spectrum.values], table.T[[0, -1]])


def test_jcamp_files_agree_with_their_headers(real_spectra):
    for path in (real_spectra / "vendor-files/vibrational").glob("*.jdx"):
        header = dict(re.findall(r"##(\w+)= *([-.\de]+)", path.read_text("latin-1")))
        (spectrum,) = read(path).spectra
        values = spectrum.values * (100 if float(header["FIRSTY"]) > 2 else 1)
        is_rising = float(header["FIRSTX"]) < float(header["LASTX"])
        assert len(values) == int(header["NPOINTS"])
        assert values[0 if is_rising else -1] == pytest.approx(float(header["FIRSTY"]), 1e-3)
        assert values.max() == pytest.approx(float(header.get("MAXY", values.max())), 1e-3)


def test_brukers_files_put_iron_at_its_energy(real_spectra):
    for spectrum in read(real_spectra / "vendor-files/xrf", "xrf").spectra:
        near = abs(spectrum.axis - 6.4) < 0.3
        assert spectrum.axis[near][spectrum.values[near].argmax()] == pytest.approx(6.40, abs=0.04)
        assert spectrum.facts["tube_kv"] in (15, 40, 45, 50)
        assert 5 < spectrum.facts["live_time_s"] < 80


def test_an_mca_file_is_its_pixel_of_the_scan(real_spectra):
    path = real_spectra / "maxrf-hands/scan1.h5"
    (own,) = read(path.with_name("mca") / "None_3641.mca", "xrf").spectra
    (pixel,) = read(path, "xrf", dataset="10264", point=(3640 % 120, 3640 // 120)).spectra
    np.testing.assert_allclose([own.axis, own.values], [pixel.axis, pixel.values])
    with h5py.File(path) as file:
        both = sum(group["counts"][:2] for group in file.values())
    np.testing.assert_array_equal(read(path, "xrf").scan.window(0, 0, 120, 2), both)


def test_envi_files_agree_with_spectral_python(real_spectra):
    path = real_spectra / "ntnu-kremer/__speclib_averages.hdr"
    library, spectra = envi.open(path), read(path).spectra
    assert [it.name for it in spectra] == library.names
    np.testing.assert_array_equal([it.values for it in spectra], library.spectra)
    path = real_spectra / "vendor-files/envi/corn-kernel-hyperspectral.raw"
    scan = read(path).scan
    assert scan.quantity == "intensity"
    np.testing.assert_array_equal(
        whole(scan), np.fromfile(path, "<u2").reshape(31, 580, 43).swapaxes(1, 2)
    )
    assert read(path.with_name("Radiometric_8x2_1x1.hdr")).scan.quantity == "intensity"


def test_caves_pictures_are_its_bands(real_spectra):
    folder = real_spectra / "cave-oil-painting"
    scan = read(folder, "reflectance", wavelengths=(560, 700, 20), full_scale=65535).scan
    with Image.open(folder / "oil_painting_ms_21.png") as band:  # 600 nm
        np.testing.assert_allclose(
            scan.window(0, 0, 512, 512)[..., 2], np.array(band) / 65535, 1e-6
        )
