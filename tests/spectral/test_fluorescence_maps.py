import json

import numpy as np
import pytest
import tifffile
from click.testing import CliRunner

from benchmarks import pymca_maps, xrf_maps
from intonaco import Client
from intonaco.cli.element_maps import maps
from intonaco.errors import InputError
from intonaco_spectral.fluorescence.mapping import map_elements
from intonaco_spectral.spectra import ArrayScan
from tests.spectral.xrf_cubes import AXIS, expected, three_passages, write_cube


def mapped(cube, folder):
    scan = ArrayScan("cube", cube, AXIS, "keV", "counts")
    return {it.name: it for it in map_elements(scan, folder)[1]}


def test_maps_are_unbiased_and_as_noisy_as_they_say(tmp_path):
    rng = np.random.default_rng(0)
    truth = {it: rng.uniform(0, most, (40, 50)) for it, most in (("Fe", 900), ("Co", 60))}
    level = rng.uniform(1, 3, (40, 50, 1))
    found = mapped(rng.poisson(expected(truth, level)), tmp_path)
    assert list(found) == ["Fe-K", "Co-K"]
    for element, counts in truth.items():
        errors = found[f"{element}-K"].values() - counts
        assert abs(errors.mean()) < 0.02 * counts.mean() + 1
        assert errors.std() == pytest.approx(found[f"{element}-K"].noise, rel=0.15)


@pytest.mark.parametrize("unit", [1, 0.013])
def test_arsenic_in_four_pixels_of_lead_white_is_found(tmp_path, unit):
    arsenic = np.zeros((60, 60))
    arsenic[7:9, 20:22] = 3000
    cube = np.random.default_rng(0).poisson(expected({"Pb": 4000, "As": arsenic}, 2))
    found = mapped(cube * unit, tmp_path)
    assert {name: it.is_local for name, it in found.items()} == {"As-K": True, "Pb-L": False}
    assert np.array_equal(found["As-K"].values() > 1500 * unit, arsenic > 0)


def test_the_command_maps_what_is_asked_and_says_what_it_did_not_find(tmp_path):
    cube = three_passages().astype(np.float32)
    cube[3, 4, 100] = np.nan
    path, out = write_cube(tmp_path / "scan.h5", cube), tmp_path / "out"
    result = CliRunner().invoke(maps, [str(path), "--elements", "hg, CO", "--out", str(out)])
    assert result.exit_code == 0, result.output
    assert "does not show Co" in result.output
    written = json.loads((out / "result.json").read_text())["maps"]
    assert [it["file"] for it in written] == ["Co-K.tif", "Hg-L.tif", "Hg-M.tif"]
    mercury = tifffile.imread(out / "Hg-L.tif")
    assert np.argwhere(np.isnan(mercury)).tolist() == [[3, 4]]
    assert np.nanmean(mercury[:, :10]) == pytest.approx(14000, rel=0.08)
    assert abs(mercury[:, 10:].mean()) < 140
    assert (out / "fit.csv").read_text("utf-8-sig").startswith("energy_kev,counts,fitted,")


@pytest.mark.parametrize(
    ("axis", "options", "cause"),
    [
        (None, {}, "--calibration"),
        (AXIS, {"elements": ["iron"]}, "'iron' is not an element's symbol"),
        (AXIS, {"elements": ["C"]}, "cannot show C"),
        (AXIS * 1.2, {}, "do not lie on the lines"),
        (AXIS, {"point": (1, 1)}, "needs a whole cube"),
    ],
)
def test_what_cannot_be_mapped_is_refused(tmp_path, axis, options, cause):
    path = write_cube(tmp_path / "scan.h5", three_passages(), axis)
    with pytest.raises(InputError, match=cause):
        Client("").xrf.maps(path, tmp_path / "out", **options)


@pytest.mark.usefixtures("real_spectra")
def test_maps_of_a_real_scan_agree_with_pymca():
    cube, offset, gain = xrf_maps.read_hands()["detector_10264"]
    cube = cube[::3]
    theirs = pymca_maps.fast_maps(
        pymca_maps.configured(cube.sum((0, 1), float), offset, gain), cube
    )
    ours = xrf_maps.our_maps(cube, offset, gain)
    for lines in xrf_maps.LINES:
        assert np.corrcoef(ours[lines].ravel(), theirs[lines].ravel())[0, 1] > 0.98, lines
