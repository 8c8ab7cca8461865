"""Random instruments, with the flaws of real ones, measuring random spots."""

import numpy as np
from numpy.random import Generator

from intonaco_io.arrays import Flags, Floats
from intonaco_spectral.fluorescence.detector import Detector
from intonaco_spectral.fluorescence.lines import line_groups
from intonaco_spectral.xrf_pigments import atoms
from intonaco_spectral.xrf_pigments.bands import CENTRES_KEV, UNMEASURED, in_bands
from intonaco_spectral.xrf_pigments.instruments import ANODES, Instrument
from intonaco_spectral.xrf_pigments.sherman import expected_spectra
from intonaco_spectral.xrf_pigments.signatures import SIGNATURES, names_in
from intonaco_spectral.xrf_pigments.training.paintings import Spots, between, random_spots

SPOTS_AN_INSTRUMENT = 48
_FILTERS = {
    (): 0.58,
    (("Al", 25),): 0.14,
    (("Al", 200),): 0.1,
    (("Al", 300), ("Ti", 25)): 0.1,
    (("Al", 100), ("Cu", 25)): 0.05,
    (("Al", 300), ("Ti", 25), ("Cu", 100)): 0.03,
}
# The metals of collimators, windows, housings and solder: how often each shows, and the most
# of all counts that it gives. A detector's own collimator often holds nickel.
_FITTINGS = {"Ni": (0.5, 0.05), "Zr": (0.15, 0.02), "Pd": (0.15, 0.01), "W": (0.1, 0.01)}
_FITTINGS |= dict.fromkeys(("Fe", "Cu", "Zn", "Cr", "Ag", "Mo", "Al", "Y", "Nb"), (0.12, 5e-3))
_FITTINGS |= dict.fromkeys(("Sn", "Sb", "Au", "Pb"), (0.08, 1e-3))


def random_instrument(rng: Generator) -> Instrument:
    return Instrument(
        anode=str(rng.choice(ANODES, p=[0.4, 0.15, 0.15, 0.2, 0.1])),
        tube_kv=rng.uniform(15, 30) if rng.random() < 0.2 else rng.uniform(30, 50),
        filters_um=list(_FILTERS)[rng.choice(len(_FILTERS), p=list(_FILTERS.values()))],
        line_strength=float(between(rng, 0.3, 2.5)),
        lens_kev=rng.uniform(10, 22) if rng.random() < 0.25 else np.inf,
        air_cm=float(between(rng, 0.4, 6)) if rng.random() < 0.85 else 0.02,  # or helium
        incidence_deg=rng.uniform(45, 90),
        takeoff_deg=rng.uniform(35, 70),
        window_um=float(between(rng, 8, 60)),
        crystal_um=float(between(rng, 300, 1000)),
        detector=Detector(
            fwhm_kev=0.1 + float(between(rng, 0.02, 0.17)),
            tail=float(between(rng, 0.003, 0.08)),
            tail_sigmas=rng.uniform(1, 5),
            shelf=float(between(rng, 5e-4, 0.1)),
            spread=rng.uniform(0.7, 1.6),
        ),
        pile_up=float(between(rng, 1e-4, 0.02)),
    )


def measured(instrument: Instrument, spots: Spots, axis_kev: Floats, rng: Generator) -> Floats:
    """(spot, channel), without noise. Each sums to 1."""
    count = len(spots.present)
    spectra = expected_spectra(instrument, spots.layers, axis_kev, _line_gains(count, rng))
    spectra /= spectra.sum(1, keepdims=True)
    for element, (chance, most) in _FITTINGS.items():
        for group in line_groups(element, instrument.tube_kv) if rng.random() < chance else ():
            shape = group.rates @ instrument.detector.response(group.energies_kev, axis_kev)
            spectra += most * between(rng, 0.01, 1, (count, 1)) * shape
    diffracted = instrument.detector.response(rng.uniform(3, 16, count), axis_kev)
    spectra += diffracted * between(rng, 1e-4, 4e-3, (count, 1)) * (rng.random((count, 1)) < 0.2)
    floor = _wavy(count, axis_kev, 1.0, rng) * np.exp(
        -axis_kev * rng.uniform(-0.03, 0.2, (count, 1))
    )
    has_floor = rng.random((count, 1)) < 0.5
    spectra += floor / floor.sum(1)[:, None] * between(rng, 3e-3, 0.5, (count, 1)) * has_floor
    spectra *= _wavy(count, axis_kev, 0.15, rng)
    return np.asarray(spectra / spectra.sum(1, keepdims=True))


def lesson(seed: int) -> tuple[Floats, Flags]:
    """One instrument's spectra in the network's bands, without noise, and what each holds."""
    rng = np.random.default_rng(seed)
    instrument, spots = random_instrument(rng), random_spots(SPOTS_AN_INSTRUMENT, rng)
    axis_kev = np.arange(0.8, 35, rng.uniform(0.025, 0.045))
    spectra = measured(instrument, spots, axis_kev, rng)
    bands = in_bands(axis_kev * rng.normal(1, 0.0015) + rng.normal(0, 0.01), spectra)
    shape = len(bands), 1
    first_kev = np.where(rng.random(shape) < 0.8, 0, rng.uniform(1, 2.5, shape))
    last_kev = np.where(rng.random(shape) < 0.4, 99, rng.uniform(14, 34, shape))
    last_kev = np.minimum(last_kev, instrument.tube_kv * rng.uniform(0.85, 1.4, shape))
    bands[(first_kev > CENTRES_KEV) | (last_kev < CENTRES_KEV)] = UNMEASURED
    return bands, spots.holding(names_in(SIGNATURES))


def _line_gains(count: int, rng: Generator) -> Floats:
    """Grains, uneven layers and secondary fluorescence move every ratio from its ideal."""
    lines = atoms.lines()
    family = np.array(["KLM".index(transition[0]) for transition in lines.transitions])
    spread = between(rng, 0.1, 0.7, (count, 1, 1))
    groups = rng.lognormal(0, spread, (count, len(atoms.ELEMENTS), 3))
    groups[rng.random(count) < 0.08, :, 2] = 0
    gains = groups[:, lines.columns, family] * rng.lognormal(0, 0.12, (count, len(family)))
    against_scatter = np.where(rng.random((count, 1)) < 0.1, 30, between(rng, 0.5, 2, (count, 1)))
    return np.asarray(gains * against_scatter)


def _wavy(count: int, axis_kev: Floats, spread: float, rng: Generator) -> Floats:
    """(spot, channel): a smooth random factor."""
    waves = np.cos(np.arange(1, 6)[:, None] * np.pi * axis_kev / 35) / np.arange(1, 6)[:, None]
    return np.asarray(np.exp(rng.normal(0, spread, (count, 5)) @ waves))
