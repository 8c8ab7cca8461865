import csv

import numpy as np
import pytest
import tifffile
from click.testing import CliRunner
from safetensors.numpy import load_file, save_file

from benchmarks.mixed_paintings import painted, reflectance
from benchmarks.unmixing_cubes import write_header
from intonaco import Client
from intonaco.cli.spectra import spectra as commands
from intonaco.errors import InputError
from intonaco.v1 import unmixing_pb2 as pb
from intonaco_spectral.mixing.palette import BUILT_IN
from tests.spectral.test_unmixing_science import NM, PALETTE, mixed

PINK = {"ZincWhite": 0.8, "Vermillion": 0.2}
CUBE_PAINTS = ["ZincWhite", "CobaltBlue", "Vermillion"]
spectra = Client("").spectra


def write_spectra(path, columns, nm=NM):
    table = np.column_stack([nm, *columns.values()])
    np.savetxt(path, table, "%.5f", ",", header=",".join(["nm", *columns]), comments="")
    return path


def fractions_in(folder):
    with (folder / "fractions.csv").open() as file:
        header, *rows = csv.reader(file)
    assert header == ["spectrum", "pigment", "fraction"]
    return {(name, paint): float(share) for name, paint, share in rows}


def test_a_drawdown_in_per_cent_gets_rows_under_both_its_names(tmp_path):
    readings = {"=p_ob": mixed(PINK, PALETTE.black, 0.8), "=p_ow": mixed(PINK, PALETTE.white, 0.8)}
    fine = np.arange(410, 690, 2.5)
    columns = {name: 100 * np.interp(fine, NM, it) for name, it in readings.items()}
    file = write_spectra(tmp_path / "s.csv", columns, fine)
    words = ["unmix", str(file), "--palette", "revigo", "--out", str(tmp_path / "out")]
    result = CliRunner().invoke(commands, words, env={"INTONACO_SERVER": ""})
    assert "=p_ob and =p_ow: ZincWhite" in result.output
    expected = {(f"'{name}", paint): it for name in readings for paint, it in PINK.items()}
    assert fractions_in(tmp_path / "out") == pytest.approx(expected, abs=0.03)
    residuals = np.genfromtxt(tmp_path / "out/residuals.csv", delimiter=",", skip_header=1)
    assert np.isnan(residuals[0, 1:]).all()
    assert np.nanmax(np.abs(residuals[:, 1:])) < 0.01


def test_a_glaze_is_unmixed_over_the_ground_that_is_named(tmp_path):
    ochre = mixed({"ChromeYellow": 0.2, "ZincWhite": 0.8})
    beneath = (ochre - 0.04) / (0.96 * 0.51 + 0.49 * (ochre - 0.04))
    columns = {"glaze": mixed({"CobaltBlue": 1}, beneath, 0.1), "ochre": ochre}
    file = write_spectra(tmp_path / "s.csv", columns)
    (answer,) = spectra.unmix(
        file, tmp_path / "out", palette="revigo", ground="ochre", thickness=0.1
    ).spectra
    assert [it.paint for it in answer.recipe.shares] == ["CobaltBlue"]
    assert answer.thickness == pytest.approx(0.1, rel=0.1)


def test_linear_unmixing_recovers_paints_that_lie_side_by_side(tmp_path):
    patchwork = 0.3 * mixed({"CobaltBlue": 1}) + 0.7 * mixed({"Minium": 1})
    file = write_spectra(tmp_path / "s.csv", {"dots": patchwork})
    spectra.unmix(file, tmp_path / "out", palette="revigo", method="linear", specular="included")
    found = fractions_in(tmp_path / "out")
    assert (found["dots", "CobaltBlue"], found["dots", "Minium"]) == pytest.approx(
        (0.3, 0.7), abs=0.01
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"palette": None}, "give --palette"),
        ({"palette": "rembrandt"}, "no palette 'rembrandt'"),
        ({"paints": ["Smalt"]}, "the palette has no 'Smalt'"),
        ({"ground": "oak"}, "--ground is white"),
        ({"thickness": 100}, "--thickness is from"),
        ({"method": "autoencoder"}, "learns from a whole cube"),
        ({}, r"s\.csv: swir has values at 0 of the bands from 400 to 700 nm"),
    ],
)
def test_what_cannot_be_unmixed_is_refused(tmp_path, options, message):
    file = write_spectra(tmp_path / "s.csv", {"swir": mixed(PINK)}, NM + 1000)
    with pytest.raises(InputError, match=message):
        spectra.unmix(file, tmp_path / "out", **{"palette": "revigo"} | options)


@pytest.mark.parametrize(("version", "message"), [(2, "newer Intonaco"), (1, "not a palette")])
def test_a_newer_or_broken_palette_is_refused(tmp_path, version, message):
    facts = {"palette": f'{{"format_version": {version}}}'}
    save_file(load_file(BUILT_IN["revigo"]), tmp_path / "p.safetensors", facts)
    file = write_spectra(tmp_path / "s.csv", {"pink": mixed(PINK)})
    with pytest.raises(InputError, match=message):
        spectra.unmix(file, tmp_path / "out", palette=tmp_path / "p.safetensors")


def studio_paint(white, red, blue, green=0):
    def band(centre):
        return np.exp(-(((NM - centre) / 60) ** 2))

    absorption = 0.01 * white + red * (0.1 + 9 * band(500)) + blue * (0.2 + 6 * band(620))
    absorption += green * (1 + band(420))
    return reflectance(1e3 * absorption, 1e3 * (5 * white + 2 * red + 0.5 * blue + green), 0)


def write_studio(folder):
    recipes = [(1, 0, 0, 0), (0, 0, 0, 1), (0, 1, 0, 0), (0, 0, 1, 0), (1, 1, 0, 0), (9, 1, 0, 0)]
    recipes += [(1, 0, 1, 0), (9, 0, 1, 0)]
    rows = [f"tint {at},{','.join(map(str, it))}\n" for at, it in enumerate(recipes)]
    (folder / "recipes.csv").write_text("name,white,red,blue,green\n" + "".join(rows))
    tints = {f"Tint {at}": studio_paint(*it) for at, it in enumerate(recipes)}
    return write_spectra(folder / "tints.csv", tints), folder / "recipes.csv"


def test_a_users_palette_unmixes_a_new_mixture_and_names_the_paint_it_cannot(tmp_path):
    tints, recipes = write_studio(tmp_path)
    fitted = spectra.fit_palette(tints, tmp_path / "palette", recipes=recipes)
    assert [it.name for it in fitted.paints if not it.determined] == ["green"]
    assert fitted.held_out_count == 4
    assert 0 < fitted.held_out_fraction_error < 0.06
    file = write_spectra(tmp_path / "s.csv", {"violet": studio_paint(0.5, 0.2, 0.3)})
    spectra.unmix(file, tmp_path / "out", palette=tmp_path / "palette")
    expected = {("violet", "white"): 0.5, ("violet", "red"): 0.2, ("violet", "blue"): 0.3}
    assert fractions_in(tmp_path / "out") == pytest.approx(expected, abs=0.04)


@pytest.fixture(scope="module")
def cube(tmp_path_factory):
    coefficients = PALETTE.coefficients[[PALETTE.paints.index(it) for it in CUBE_PAINTS]]
    painting = painted(coefficients, PALETTE.white, 32, seed=3, noise=0.002)
    header = tmp_path_factory.mktemp("cube") / "c.hdr"
    write_header(header, 32, 32, NM)
    painting.cube[0] = np.nan
    painting.cube[1] = 0.3 + 0.2 * np.sin(NM / 20)
    painting.cube.tofile(header.with_suffix(".img"))
    return header, painting


@pytest.mark.parametrize("method", ["kubelka-munk", "autoencoder"])
def test_a_cube_gives_each_paints_map_and_marks_foreign_paint(cube, tmp_path, monkeypatch, method):
    monkeypatch.setattr("intonaco_spectral.mixing.autoencoder.STEPS", 500)
    monkeypatch.setattr("intonaco_spectral.mixing.pixels._TYPICAL", 100)
    header, painting = cube
    offered = [*CUBE_PAINTS, "ChromeYellow"]
    response = spectra.unmix(header, tmp_path, palette="revigo", method=method, paints=offered)
    maps = {it.paint: tifffile.imread(tmp_path / it.file) for it in response.cube.maps}
    assert set(maps) == set(CUBE_PAINTS)
    found = np.stack([maps[it] for it in CUBE_PAINTS], axis=-1)
    assert np.isnan(found[0]).all()
    assert np.abs(found - painting.fractions)[2:].sum(axis=-1).mean() / 2 < 0.07
    verdicts = tifffile.imread(tmp_path / "verdict.tif")
    assert (verdicts[1] == 2).all()
    assert np.mean(verdicts[2:] == 2) < 0.05
    thickness = tifffile.imread(tmp_path / "thickness.tif")[2:]
    assert np.nanmedian(np.abs(np.log(thickness / painting.thickness[2:]))) < 0.2
    assert response.specular == pb.SPECULAR_INCLUDED


def test_with_no_palette_the_autoencoder_finds_where_each_paint_is(cube, tmp_path, monkeypatch):
    monkeypatch.setattr("intonaco_spectral.mixing.autoencoder.STEPS", 500)
    _, painting = cube
    write_header(header := tmp_path / "c.hdr", 32, 30, NM)
    painting.cube[2:].tofile(header.with_suffix(".img"))
    response = spectra.unmix(header, tmp_path / "out", method="autoencoder", learn_paints=3)
    maps = [tifffile.imread(tmp_path / "out" / it.file).ravel() for it in response.cube.maps]
    likeness = np.corrcoef(maps, painting.fractions[2:].reshape(-1, 3).T)[:3, 3:]
    assert likeness.max(axis=0).min() > 0.75
