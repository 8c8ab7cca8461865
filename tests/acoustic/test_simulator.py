import numpy as np
import pytest

from intonaco_acoustic.simulator import Cavity, Probe, Wall, clamped_plate_roots, simulate_taps


def spectrum(cavity, x_mm=250.0):
    probe = Probe(echo_db=-100, noise_db=-100, window_s=0.2)
    (samples,) = simulate_taps(Wall(cavities=(cavity,)), probe, np.array([[x_mm, 250.0]]))
    return np.fft.rfftfreq(len(samples), 1 / probe.sample_rate_hz), np.abs(np.fft.rfft(samples))


def test_the_plate_has_the_published_frequency_parameters():
    # Leissa, Vibration of Plates (1969), table 2.1.
    assert clamped_plate_roots(0) ** 2 == pytest.approx([10.2158, 39.771, 89.104], rel=1e-4)
    assert clamped_plate_roots(1)[0] ** 2 == pytest.approx(21.26, rel=1e-3)
    assert clamped_plate_roots(2)[0] ** 2 == pytest.approx(34.88, rel=1e-3)


@pytest.mark.parametrize(("diameter_mm", "depth_mm"), [(130, 4), (200, 4), (200, 7)])
def test_a_thin_plate_rings_at_its_closed_form_frequency(diameter_mm, depth_mm):
    radius_m = (diameter_mm / 2 + 0.3 * depth_mm) / 1000
    expected = 10.2158 / (2 * np.pi * radius_m**2) * depth_mm / 1000 * np.sqrt(2.5e9 / 1700 / 11.52)
    hz, level = spectrum(Cavity(250, 250, diameter_mm, depth_mm))
    assert hz[level[hz < 1.6 * expected].argmax()] == pytest.approx(expected, rel=0.03)


def test_a_plate_rings_less_when_struck_near_its_rim():
    cavity = Cavity(250, 250, 130, 10)
    assert spectrum(cavity)[1].max() > 4 * spectrum(cavity, 250 + 58)[1].max()
