import csv

import numpy as np
import pytest
import tifffile
from click.testing import CliRunner
from PIL import Image
from sklearn.decomposition import PCA

from intonaco import Client
from intonaco.cli import main
from intonaco_io.errors import InputError
from intonaco_spectral.views.components import principal_components
from tests.spectral.saving import BLUE, NM, RED, read, saved, write_envi

GREY = np.full(len(NM), 0.18)
RETOUCHING = 0.1 + 0.5 * np.exp(-(((NM - 530) / 40) ** 2))
PAINTS = np.array([RED, BLUE, GREY, RETOUCHING])


def painted():
    """Red fades into blue above a grey band, with one small retouching and a poor camera."""
    rng = np.random.default_rng(0)
    share = np.clip(np.linspace(-0.5, 1.5, 90), 0, 1)[:, np.newaxis]
    cube = np.tile((1 - share) * RED + share * BLUE, (60, 1, 1))
    cube[45:], cube[20:29, 40:49] = GREY, RETOUCHING
    cube += rng.normal(0, 0.005, cube.shape)
    cube[:, 10], cube[:, 70, 5], cube[33, 60], cube[5, 5, 3], cube[6, 80] = 0, 1, 1, np.nan, np.nan
    return cube


def table(path):
    with path.open(newline="") as file:
        return list(csv.reader(file))


def test_show_writes_a_table_that_reads_back_and_runs_no_formula(tmp_path):
    text = "nm;=red;$blue$\n" + "".join(
        f"{x};{100 * a};{100 * b}\n" for x, a, b in zip(NM, RED, BLUE, strict=True)
    )
    path, out = saved(tmp_path / "t.csv", text), tmp_path / "out"
    result = CliRunner().invoke(main, ["spectra", "show", str(path), "--out", str(out)])
    assert "reflectance, 21 points from 400 to 900 nm" in result.output
    assert table(out / "spectra.csv")[0] == ["wavelength_nm", "'=red", "$blue$"]
    spectra = read(out / "spectra.csv").spectra
    assert [it.name for it in spectra] == ["=red", "$blue$"]
    np.testing.assert_allclose([it.values for it in spectra], [RED, BLUE])


def test_different_axes_share_a_table_and_every_point_is_kept(tmp_path):
    saved(tmp_path / "in/a.csv", "400,0.1\n410,0.2\n420,0.4\n")
    saved(tmp_path / "in/b.csv", "400,0.5\n420,0.7\n440,0.6\n")
    saved(tmp_path / "in/c.csv", "keV,counts\n1,5\n2,6\n3,7\n")
    Client("").spectra.show(tmp_path / "in", out := tmp_path / "out")
    rows = [",".join(row) for row in table(out / "spectra.csv")[1:]]
    assert rows == ["400,0.1,0.5", "410,0.2,0.6", "420,0.4,0.7", "440,,0.6"]
    assert read(out / "measured.csv").spectra[1].values.tolist() == [0.5, 0.7, 0.6]
    assert table(out / "spectra-by-energy.csv")[:2] == [["energy_kev", "c"], ["1", "5"]]


def test_a_cube_shows_its_mean(tmp_path):
    Client("").spectra.show(write_envi(tmp_path / "c.hdr", painted()), tmp_path / "out")
    (mean,) = read(tmp_path / "out/spectra.csv").spectra
    np.testing.assert_allclose(mean.values, np.nanmean(painted(), axis=(0, 1)), 1e-6)


def test_explore_finds_each_paint_and_no_fault_of_the_camera(tmp_path):
    cube, out = painted(), tmp_path / "out"
    response = Client("").spectra.explore(write_envi(tmp_path / "c.hdr", cube), out)
    found = np.array([it.values for it in read(out / "endmembers.csv").spectra])
    errors = np.abs(found[:, np.newaxis] - PAINTS).max(axis=2)
    assert sorted(errors.argmin(axis=1)) == [0, 1, 2, 3]
    assert errors.min(axis=1).max() < 0.01
    places = [cube[it.point.y_px, it.point.x_px] for it in response.endmembers]
    np.testing.assert_allclose(places, found, atol=0.03)

    with Image.open(out / "true-colour.png") as true, Image.open(out / "false-colour.png") as false:
        np.testing.assert_allclose(true.getpixel((30, 50)), 118, atol=4)  # sRGB's 18% grey
        assert np.argmax(true.getpixel((2, 2))) == 0
        assert np.argmax(true.getpixel((88, 2))) == 2
        assert np.argmax(false.getpixel((88, 2))) == 0  # this blue reflects infrared
    scores = tifffile.imread(out / "component-1.tif")
    assert np.argwhere(np.isnan(scores)).tolist() == [[6, 80]]
    loading = np.array(table(out / "loadings.csv")[1:], float)[:, 1]
    np.testing.assert_allclose(np.diff(scores[40]), np.diff(cube[40] @ loading), atol=1e-5)


def test_infrared_alone_gives_no_true_colour(tmp_path):
    path, spectra = write_envi(tmp_path / "c.hdr", painted(), NM + 600), Client("").spectra
    response = spectra.explore(path, tmp_path / "out", bands=[1000, 1210, 1500], components=1)
    assert not response.colour_file
    assert "There is no true colour: its bands run from 1000 to 1500 nm" in response.notes[-1]
    assert response.false_colour == "red 1000, green 1200, blue 1500 nm"
    with pytest.raises(InputError, match="--bands needs three values within"):
        spectra.explore(path, tmp_path / "other", bands=[500, 1200, 1500])


@pytest.mark.parametrize("bands", [20, 700])
def test_components_agree_with_scikit_learn(bands):
    rng = np.random.default_rng(0)
    pixels = rng.normal(0, [3, 2, 1], (400, 3)) @ rng.normal(size=(3, bands))
    pixels += rng.normal(5, 0.1, pixels.shape)
    ours, theirs = (
        principal_components(pixels.astype("f4"), 3),
        PCA(3, svd_solver="full").fit(pixels),
    )
    np.testing.assert_allclose(ours.variance_fractions, theirs.explained_variance_ratio_, 1e-4)
    np.testing.assert_allclose(abs(ours.loadings.T), abs(theirs.components_), atol=1e-4)
    assert ours.noise == pytest.approx(0.1, 0.05)
