"""What instruments do to a spectrum, and what part of it they see."""

import numpy as np

from intonaco_io.arrays import Floats
from intonaco_spectral.pigments.bands import NM, Chance, blurring, shifted

_SLOPE = (NM - 620) / 320


def measured(reflectance: Floats, chance: Chance) -> Floats:
    """With gloss, stray light, a wrong white, a wrong wavelength scale, blur and noise."""
    values = shifted(reflectance, chance.normal(1.5) + chance.normal(1) * _SLOPE)
    blur = chance.between(0, 1) ** 2
    values += blur * (values @ blurring(7) - values)
    values += chance.sometimes(0.04) * (values @ blurring(13) - values)  # a filter wheel's bands

    is_poor = chance.sometimes(0.3)
    gloss = chance.between(0, 0.055) * chance.between(0, 1) ** 0.5
    gloss += is_poor * chance.between(-0.01, 0.2) * chance.between(0, 1) ** 0.5
    unevenness = 0.04 + is_poor * 0.08
    bluer = (_SLOPE + chance.wave(120)) * unevenness
    values += (1 - bluer) * gloss
    error = 0.3 + is_poor
    tilt = chance.normal(0.06) * _SLOPE + chance.between(0, 0.03) * chance.wave(90)
    ripple = chance.between(0, 0.008) * chance.wave(12)
    gain = (chance.normal(0.18) + tilt + ripple) * error
    values *= np.exp(gain)

    # A lamp is faint in the violet, and silicon at both ends.
    violet = np.exp((365 - NM) / chance.between(12, 35))
    infrared = np.exp((NM - 1000) / chance.between(20, 70))
    drift = violet * (0.05 + chance.normal(0.15)) + infrared * chance.normal(0.05)
    values += (chance.sometimes(0.3) * 0.3 + is_poor) * drift
    least_noise = chance.by_ratio(5e-5, 6e-3)
    noise = ((violet + infrared) * chance.between(0, 8) + 1) * least_noise
    values += noise * chance.rng.standard_normal(values.shape, np.float32)
    return values


def cropped(values: Floats, chance: Chance) -> Floats:
    """NaN outside the range of a colour meter, a spectrometer or a camera."""
    first = chance.between(345, 415) + chance.sometimes(0.2) * 240 * chance.between(0, 1) ** 2
    is_visible = chance.sometimes(0.5)
    last = is_visible * chance.between(690, 790) + (1 - is_visible) * chance.between(790, 1120)
    last = np.where(chance.sometimes(0.06), chance.between(595, 700), last)
    last = np.maximum(last, first + 140)
    return np.where((first <= NM) & (last >= NM), values, np.float32("nan"))
