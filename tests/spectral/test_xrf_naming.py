import csv
import json
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import safetensors.numpy
from click.testing import CliRunner

from benchmarks import xrf_mock_ups as lab
from intonaco import Client
from intonaco.cli.spectra import xrf
from intonaco_io.errors import InputError
from intonaco_spectral.fluorescence.elements import find_elements
from intonaco_spectral.pigments.families import FAMILIES
from intonaco_spectral.spectra import Spectrum
from intonaco_spectral.xrf_pigments.combining import paired
from intonaco_spectral.xrf_pigments.compositions import CELLULOSE, PIGMENTS
from intonaco_spectral.xrf_pigments.instruments import Instrument
from intonaco_spectral.xrf_pigments.layers import paint, solid
from intonaco_spectral.xrf_pigments.models import SHIPPED, read_model, shipped
from intonaco_spectral.xrf_pigments.sherman import counted, expected_spectra
from intonaco_spectral.xrf_pigments.spots import identify


def painted(pigment, anode="Rh", name=None):
    layers = [paint({pigment: 1}, 40), solid(CELLULOSE, 3000)]
    expected = expected_spectra(Instrument(anode), layers, lab.AXIS_KEV)
    counts = counted(expected, 50_000, np.random.default_rng(0))[0].astype(float)
    return Spectrum(name or pigment, lab.AXIS_KEV, counts, "keV", "counts")


@cache
def fit_of(pigment, anode="Rh"):
    return find_elements(painted(pigment, anode))


def verdicts(fit, reflectance=None, method="cnn"):
    spot = identify("spot", fit, shipped(), method, reflectance)
    return {it.pigment: it.verdict for it in spot.findings}, spot.surface


def rows_of(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("method", ["cnn", "rules"])
@pytest.mark.parametrize(
    ("pigment", "anode"), [("vermilion", "Rh"), ("lead-tin yellow", "W"), ("smalt", "Mo")]
)
def test_a_pigment_with_elements_of_its_own_is_the_only_match(pigment, anode, method):
    found, _ = verdicts(fit_of(pigment, anode), method=method)
    assert [name for name, verdict in found.items() if verdict == "match"] == [pigment]


def test_copper_alone_settles_no_pigment():
    found, _ = verdicts(fit_of("azurite"))
    assert {found[it] for it in ("azurite", "malachite", "verdigris")} == {"one of"}
    assert "match" not in found.values()


def test_a_pigment_is_not_named_when_the_fit_lacks_its_element():
    fit = fit_of("vermilion")
    without = replace(fit, parts={name: it for name, it in fit.parts.items() if name != "Hg"})
    assert "vermilion" not in verdicts(without)[0]


def test_nothing_is_a_match_when_the_fit_is_poor():
    assert verdicts(replace(fit_of("vermilion"), misfit=40))[0]["vermilion"] == "possible"


def test_reflectance_settles_which_copper_pigment_and_xrf_rules_out_cobalt():
    found, surface = verdicts(fit_of("azurite"), {"azurite": 0.45, "cobalt blue": 0.5})
    assert found["azurite"] == "match"
    assert not {"malachite", "cobalt blue"} & found.keys()
    assert surface.likeliest[0] == "azurite"


def test_xrf_contradicts_even_a_sure_reflectance():
    found, surface = verdicts(fit_of("vermilion"), {"cadmium red": 0.999})
    assert "cadmium red" not in found
    assert surface.likeliest[0] == "unknown"
    assert surface.disagreement == "reflectance suggests cadmium red, but XRF finds no Cd with Se"


def test_a_glaze_that_xrf_cannot_see_is_named_beside_the_paint_under_it():
    found, surface = verdicts(fit_of("vermilion"), {"red lake": 0.95})
    assert (found["red lake"], found["vermilion"], surface.disagreement) == ("match", "match", "")


def test_every_reflectance_family_has_a_composition():
    # XRF would take a family that it does not know for one that it cannot see.
    assert set(FAMILIES) <= set(PIGMENTS)


def test_spots_are_paired_however_their_names_are_typed():
    def named(*names):
        return [Spectrum(it, np.ones(1), np.ones(1), "nm", "reflectance") for it in names]

    pairs = paired(named("Spot 1", "Spot 11", "sky"), named("spot_11", "spot1.txt"), "fors.csv")
    assert {key: it.name for key, it in pairs.items()} == {
        "Spot 1": "spot1.txt",
        "Spot 11": "spot_11",
    }
    with pytest.raises(InputError, match="no spectrum is named like"):
        paired(named("a", "b"), named("c", "d"), "fors.csv")


def test_the_command_shows_elements_says_unknown_and_outlives_an_empty_spectrum(tmp_path):
    red, lake = painted("vermilion", name="=robe"), painted("quinacridone")
    empty = replace(lake, name="blank", values=0 * lake.values)
    path = lab.write_spectra(tmp_path / "spots.csv", [red, lake, empty])
    result = CliRunner().invoke(xrf, ["identify", str(path), "--out", str(out := tmp_path / "out")])
    assert "Hg     vermilion" in result.output
    assert "Left out" in result.output
    firsts = [it for it in rows_of(out / "matches.csv") if it["rank"] == "1"]
    assert [(it["spectrum"], it["pigment"]) for it in firsts] == [
        ("'=robe", "vermilion"),
        ("quinacridone", "unknown"),
    ]
    assert ("Hg", "vermilion") in [
        (it["element"], it["key_of"]) for it in rows_of(out / "elements.csv")
    ]
    assert sorted(it.name for it in out.glob("*.png")) == ["fit-01.png", "fit-02.png"]


def test_the_painted_hands_hold_vermilion_and_an_iron_pigment(real_spectra, tmp_path):
    path = real_spectra / "maxrf-hands" / "mca" / "None_3641.mca"
    (spot,) = Client("").xrf.identify(path, tmp_path / "out").spots
    likely = {it.group for it in spot.pigments if it.group_score > 0.5}
    assert likely >= {"vermilion", "iron pigment", "lead pigment"}
    assert not likely & {"copper pigment", "arsenic sulphide", "nickel titanate yellow"}


def test_real_reflectance_tells_red_lead_from_lead_white(real_spectra, tmp_path):
    path = lab.write_spectra(tmp_path / "xrf.csv", [painted("lead white", name="Redlead")])
    paints = real_spectra / "chsos-fors-oil" / "paints.csv"
    Client("").xrf.identify(path, tmp_path / "out", reflectance=paints)
    first = rows_of(tmp_path / "out" / "matches.csv")[0]
    assert (first["pigment"], first["disagreement"]) == ("red lead", "")
    assert float(first["surface_score"]) >= float(first["reflectance_score"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2}, "newer Intonaco"),
        ({"sha256": "0"}, "was damaged"),
        ({"added": [["mine", ["Cu"]]]}, "not an XRF model"),
    ],
)
def test_a_model_file_that_cannot_be_trusted_is_refused(tmp_path, change, message):
    with safetensors.safe_open(SHIPPED, "numpy") as file:
        ((key, card),) = file.metadata().items()
    card = json.dumps(json.loads(card) | change)
    safetensors.numpy.save_file(dict(shipped().weights), tmp_path / "model", {key: card})
    with pytest.raises(InputError, match=message):
        read_model(tmp_path / "model", "model")
