import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import nnls

from intonaco_io.errors import InputError
from intonaco_spectral.fluorescence.detector import Detector
from intonaco_spectral.fluorescence.elements import find_elements
from intonaco_spectral.fluorescence.lines import line_group
from intonaco_spectral.fluorescence.solving import Problem
from intonaco_spectral.spectra import Spectrum
from tests.spectral.xrf_cubes import AXIS, expected, peak

QUICK = settings(max_examples=20, derandomize=True, deadline=None)


def fitted(mean, axis=AXIS, scale=1):
    counts = np.random.default_rng(1).poisson(mean) * scale
    return find_elements(Spectrum("spot", axis, counts.astype(float), "keV", "counts"))


def test_lines_lie_at_their_published_energies():
    assert line_group("fe", "K").main_kev == pytest.approx(6.404, abs=0.002)
    assert line_group("Pb", "L").main_kev == pytest.approx(10.552, abs=0.002)
    assert line_group("Sn", "K", beam_kev=28) is None  # its edge is at 29.2 keV


@QUICK
@given(st.floats(3, 25), st.floats(0.005, 0.1), st.floats(0.12, 0.3), st.floats(0, 0.1))
def test_a_detector_counts_each_photon_once(kev, step, fwhm, tail):
    response = Detector(fwhm, tail).response(np.array([kev]), np.arange(0, 30, step))
    assert response.sum() == pytest.approx(1, abs=2e-3)


@QUICK
@given(st.integers(0, 1000))
def test_the_solver_agrees_with_scipy_from_any_start(seed):
    rng = np.random.default_rng(seed)
    shapes, counts = rng.random((12, 40)) ** 4, rng.random(40)
    problem = Problem({"a": shapes[:5], "b": shapes[5:]}, counts, np.ones(40))
    amounts, _ = problem.solve("ab", {"a": rng.normal(size=5), "b": rng.normal(size=7)})
    assert np.concatenate(list(amounts.values())) == pytest.approx(
        nnls(shapes.T, counts)[0], abs=0.02
    )


@pytest.mark.parametrize(
    "counts",
    [
        {"Ti": 2e4, "Pb": 9e4, "Pb M": 9e3},
        {"S": 5e3, "As": 4e4, "Ba": 2e4},
        {"S": 9e3, "Ti": 2e4, "As": 1e4, "Ba": 2e4, "Hg": 4e4, "Pb": 9e4, "Pb M": 9e3},
    ],
)
def test_overlapping_lines_are_told_apart_and_counted(counts):
    fit = fitted(expected(counts))
    assert fit.elements == [element for element in counts if element != "Pb M"]
    for group in map(fit.main_group, fit.elements):
        truth = counts[group.element]
        assert group.counts == pytest.approx(truth, abs=3 * group.sigma + 0.1 * truth)


def test_the_instruments_own_peaks_are_not_paint():
    doubled = 4000 * peak(12.8) + 1100 * peak(13.458)
    tube = 5e3 * peak(22.1) + 1e3 * peak(24.94) + 2e4 * peak(20.6, 0.3) + 3e3 * peak(23.1, 0.35)
    fit = fitted(expected({"Fe": 1e6, "Ar": 5e3}) + doubled + tube)
    assert (fit.elements, fit.anode) == (["Fe"], "Ag")


def test_a_wrong_energy_scale_is_corrected():
    fit = fitted(expected({"Ca": 1e4, "Fe": 5e3, "Pb": 3e4}), axis=AXIS * 1.025 - 0.06)
    assert fit.elements == ["Ca", "Fe", "Pb"]
    assert np.abs(fit.axis_kev - AXIS[fit.channels])[80:450].max() < 0.01
    assert "moved by -0.19 keV" in fit.notes[0]


@pytest.mark.parametrize("scale", [1 / 300, 100])
def test_scaled_counts_give_the_same_elements(scale):
    assert fitted(expected({"Fe": 400, "Cu": 3e3}), scale=scale).elements == ["Fe", "Cu"]


def test_a_continuum_shows_no_element():
    assert fitted(expected({}, background=2000)).elements == []


@pytest.mark.parametrize(
    ("axis", "unit", "level", "cause"),
    [
        (AXIS, "channel", 5, "no energy calibration"),
        (AXIS, "keV", 0, "too few channels"),
        (AXIS, "keV", -1, "negative counts"),
        (AXIS * 10, "keV", 5, "too wide"),
    ],
)
def test_a_spectrum_that_cannot_be_fitted_is_refused(axis, unit, level, cause):
    with pytest.raises(InputError, match=f"spot.*{cause}"):
        find_elements(Spectrum("spot", axis, np.full(len(axis), float(level)), unit, "counts"))
