import csv

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from intonaco import Client
from intonaco.cli import main
from intonaco.errors import InputError
from intonaco_spectral.pigments.bands import NM
from intonaco_spectral.pigments.identifying import Identifier
from intonaco_spectral.pigments.resampling import on_bands
from intonaco_spectral.spectra import Spectrum

AXIS = np.arange(400.0, 1001, 2)


def edge(centre, width=8, axis=AXIS):
    return 1 / (1 + np.exp((centre - axis) / width))


def band(centre, width, axis=AXIS):
    return np.exp(-0.5 * ((axis - centre) / width) ** 2)


def opaque(absorption):
    return 0.02 + 0.9 * (1 + absorption - np.sqrt(absorption**2 + 2 * absorption))


# Drawn from the textbook places of their bands, and from no measurement.
COBALT_BLUE = opaque(
    0.03 + 0.15 * band(480, 10) + 4 * (band(548, 16) + band(585, 17) + band(625, 18))
)
ULTRAMARINE = opaque(0.03 + 5 * band(600, 48) + 0.8 * band(370, 30))
NOTHING_KNOWN = opaque(0.02 + 6 * band(470, 15) + 6 * band(760, 20))


def write(path, spectra, axis=AXIS, heading="wavelength"):
    rows = zip(axis, *spectra.values(), strict=True)
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([[heading, *spectra], *rows])
    return path


def matches(out):
    with (out / "matches.csv").open() as file:
        return list(csv.DictReader(file))


def judged(values, axis=AXIS, **settings):
    return Identifier(**settings).identify([Spectrum("a", axis, values, "nm", "reflectance")], 5)[0]


def test_the_command_ranks_pigments_and_says_unknown(tmp_path):
    spectra = {"=sky": 100 * COBALT_BLUE, "odd": 100 * NOTHING_KNOWN, "dead": 0 * AXIS}
    table = write(tmp_path / "spots.csv", spectra)
    result = CliRunner().invoke(
        main, ["spectra", "identify", str(table), "--out", str(tmp_path / "o")]
    )
    assert result.exit_code == 0, result.output
    rows = matches(tmp_path / "o")
    assert list(rows[0])[:5] == ["spectrum", "rank", "pigment", "score", "verdict"]
    assert [(it["spectrum"], it["verdict"]) for it in rows if it["rank"] == "1"] == [
        ("'=sky", "match"),
        ("odd", "unknown"),
        ("dead", "unknown"),
    ]
    assert rows[0]["pigment"] == "cobalt blue"
    assert [it["rank"] for it in rows[:5]] == list("12345")
    assert rows[-1]["doubt"] == "it has no signal"
    assert (tmp_path / "o/matches.png").stat().st_size > 10_000


@pytest.mark.parametrize(
    "spoil",
    [
        lambda it: (1.2 * it + 0.1, AXIS),
        lambda it: (0.5 * it + 0.4, AXIS),
        lambda it: (it * np.exp(-0.5 * np.exp((400 - AXIS) / 70)), AXIS),
        lambda it: (it, AXIS + 3),
        lambda it: (it[:151:5], AXIS[:151:5]),
        lambda it: (it + np.random.default_rng(0).normal(0, 0.01, len(it)), AXIS),
    ],
    ids=["calibration", "pale", "varnish", "wavelengths", "colour meter", "noise"],
)
def test_two_blues_stay_apart_on_another_instrument(spoil):
    assert judged(*spoil(COBALT_BLUE)).candidates[0].pigment == "cobalt blue"
    assert judged(*spoil(ULTRAMARINE)).candidates[0].pigment == "ultramarine"


def test_the_deciding_feature_of_a_red_is_its_edge():
    feature = judged(0.04 + 0.8 * edge(593)).features[0]
    assert feature.kind == "rising edge"
    assert feature.position == pytest.approx(593, abs=1)


def test_an_early_date_favours_the_pigments_of_its_time():
    def odds(**settings):
        chances = {
            it.pigment: it.confidence
            for it in judged(0.04 + 0.7 * edge(598, 10), **settings).candidates
        }
        return chances["vermilion"] / chances["cadmium red"]

    assert odds(painted_year=1500) > 10 * odds()


def test_gypsums_infrared_bands_tell_it_from_other_whites():
    axis = np.arange(400.0, 2000)
    triplet = 0.2 * band(1447, 14, axis) + 0.1 * band(1490, 9, axis) + 0.08 * band(1537, 12, axis)
    assert judged(0.9 + 0 * axis, axis).doubt == "a white, but which is unsure"
    white = judged(0.9 - triplet, axis)
    assert (white.candidates[0].pigment, white.doubt) == ("gypsum", "")
    assert judged((0.1 + 0.7 * edge(590, 9, axis)) * (1 - triplet), axis).also == "gypsum"


def test_a_library_adds_a_pigment_and_keeps_the_built_in_ones(tmp_path):
    library = write(tmp_path / "mine.csv", {"studio violet": NOTHING_KNOWN})
    tint = opaque(0.03 + 1.5 * band(470, 15) + 1.5 * band(760, 20))
    table = write(tmp_path / "spots.csv", {"a": tint, "b": COBALT_BLUE})
    findings = Client("").spectra.identify(table, tmp_path / "o", library=library).findings
    assert [(it.candidates[0].pigment, it.is_match) for it in findings] == [
        ("studio violet", True),
        ("cobalt blue", True),
    ]


def test_too_short_a_range_is_refused_with_the_range_that_is_needed(tmp_path):
    table = write(tmp_path / "short.csv", {"a": COBALT_BLUE[:50]}, AXIS[:50])
    with pytest.raises(InputError, match="csv: no spectrum can be judged: it needs at least 140"):
        Client("").spectra.identify(table, tmp_path / "o")


def test_a_live_call_takes_falling_wavelengths_and_refuses_odd_lengths():
    spectra = Client("").spectra
    finding = spectra.identify_one(AXIS[::-1], ULTRAMARINE[::-1])
    assert finding.candidates[0].pigment == "ultramarine"
    with pytest.raises(InputError, match="one reflectance for each wavelength"):
        spectra.identify_one(AXIS, ULTRAMARINE[1:])


@given(st.floats(340, 500), st.floats(0.2, 40), st.integers(0, 99))
def test_resampling_keeps_a_parabola_at_any_spacing(first, step, seed):
    def parabola(nm):
        return 0.2 + ((nm - 600) / 700) ** 2

    axis = np.arange(first, 900, step)
    axis += np.random.default_rng(seed).uniform(-0.1, 0.1, len(axis)) * step
    (values,) = on_bands([Spectrum("", axis, parabola(axis), "nm", "reflectance")])
    inside = (axis[0] <= NM) & (axis[-1] >= NM)
    np.testing.assert_allclose(values[inside], parabola(NM[inside]), atol=1e-4)
    assert np.isnan(values[(axis[0] - 2 > NM) | (axis[-1] + 2 < NM)]).all()


def test_a_noisy_end_is_cut_off():
    axis = np.arange(360.0, 900, 0.5)
    noise = np.random.default_rng(0).normal(0, 0.2, len(axis)) * (axis < 395)
    (values,) = on_bands([Spectrum("", axis, 0.5 + noise, "nm", "reflectance")])
    assert 385 <= NM[~np.isnan(values)][0] <= 410


def test_another_labs_paints_get_their_pigments(real_spectra, tmp_path):
    findings = (
        Client("")
        .spectra.identify(real_spectra / "chsos-fors-oil/paints.csv", tmp_path / "o")
        .findings
    )
    first = {it.spectrum: it.candidates[0].pigment for it in findings}
    assert (first["redlead"], first["yellowochre"]) == ("red lead", "yellow ochre")
