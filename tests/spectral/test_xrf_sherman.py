import numpy as np
import pytest
import xraylib
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import xrf_mock_ups as peer
from intonaco_spectral.xrf_pigments import atoms
from intonaco_spectral.xrf_pigments.bands import CENTRES_KEV, EDGES_KEV, UNMEASURED, in_bands
from intonaco_spectral.xrf_pigments.compositions import CELLULOSE, PIGMENTS
from intonaco_spectral.xrf_pigments.instruments import Beam, Instrument
from intonaco_spectral.xrf_pigments.layers import paint, solid
from intonaco_spectral.xrf_pigments.sherman import expected_spectra, fluorescence
from intonaco_spectral.xrf_pigments.signatures import SIGNATURES

AXIS = 0.03 * np.arange(1024)


def named_lines(photons):
    lines = atoms.lines()
    names = zip(lines.columns, lines.transitions, strict=True)
    return dict(zip([f"{atoms.ELEMENTS[at]} {it}" for at, it in names], photons, strict=True))


def test_lines_of_layered_paint_agree_with_fisx():
    beam = Beam(np.array([9.5, 17.0, 22.0, 35.0]), np.array([0.4, 0.3, 0.2, 0.1]), 0)
    layers = [
        paint({"azurite": 0.7, "lead-tin yellow": 0.3}, 15, 0.4),
        paint({"vermilion": 1}, 10, 0.2),
        paint({"chalk": 1}, 200, 0.5),
    ]
    coats = [
        peer.coat({"azurite": 0.28, "lead-tin yellow": 0.12}, 15),
        peer.coat({"vermilion": 0.2}, 10),
        peer.coat({"chalk": 0.5}, 200),
    ]
    theirs = peer.fluorescence(coats, (beam.energies_kev, beam.photons), (70, 40), secondary=0)
    ours = named_lines(fluorescence(Instrument(incidence_deg=70, takeoff_deg=40), beam, layers)[0])
    for line in (
        "Cu KL3",
        "Cu KM3",
        "Sn KL3",
        "Sn L3M5",
        "Pb L3M5",
        "Pb L2M4",
        "Hg L3M5",
        "Ca KL3",
    ):
        expected = sum(photons for name, _, photons in theirs if name == line)
        assert ours[line] == pytest.approx(expected, rel=0.1), line


def test_a_thin_film_gives_its_mass_times_the_cross_section():
    beam = Beam(np.array([20.0]), np.ones(1), 0)
    film = solid(PIGMENTS["chromium oxide green"], 0.01)
    ours = named_lines(fluorescence(Instrument(incidence_deg=30), beam, [film])[0])
    chromium_g_per_cm2 = 1e-6 * 5.2 * 104 / 152
    expected = 2 * chromium_g_per_cm2 * xraylib.CS_FluorLine_Kissel(24, xraylib.KL3_LINE, 20)
    assert ours["Cr KL3"] == pytest.approx(expected, rel=0.01)


def test_the_tube_s_lines_come_back_at_their_own_and_at_compton_s_energy():
    instrument = Instrument("Mo", incidence_deg=45, takeoff_deg=45)
    spectrum = expected_spectra(instrument, [solid(CELLULOSE, 5000)], AXIS)[0]
    assert AXIS[spectrum.argmax()] == pytest.approx(17.44 / (1 + 17.44 / 511), abs=0.06)
    beyond = AXIS > 17.3
    assert AXIS[beyond][spectrum[beyond].argmax()] == pytest.approx(17.44, abs=0.06)


def test_pile_up_doubles_a_line_s_energy_on_an_axis_that_starts_above_zero():
    axis, zinc = AXIS + 0.91, [paint({"zinc white": 1}, 50)]
    piled, clean = (expected_spectra(Instrument(pile_up=it), zinc, axis)[0] for it in (0.05, 0))
    assert axis[(piled - clean).argmax()] == pytest.approx(2 * 8.63, abs=0.04)


def test_a_pigment_holds_the_elements_that_it_is_named_by():
    for signature in SIGNATURES:
        for name in signature.pigments:
            grams = dict(
                zip(atoms.ELEMENTS, solid(PIGMENTS[name], 1).grams_per_cm2[0], strict=True)
            )
            assert all(grams[key] > 0.02 * sum(grams.values()) for key in signature.keys_of(name))


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.floats(0.005, 0.1), st.floats(-1, 3), st.floats(10, 45))
def test_a_flat_spectrum_keeps_its_counts_per_kev_at_any_gain(gain, first_kev, last_kev):
    axis = np.arange(first_kev, last_kev, gain)
    bands = in_bands(axis, np.full(len(axis), 700 * gain))
    inside = (first_kev + 0.2 < CENTRES_KEV) & (last_kev - 0.2 > CENTRES_KEV)
    assert bands[inside] == pytest.approx(700 * np.diff(EDGES_KEV)[inside], rel=1e-4)
    assert (
        bands[(first_kev - 0.1 > CENTRES_KEV) | (last_kev + 0.1 < CENTRES_KEV)] == UNMEASURED
    ).all()
