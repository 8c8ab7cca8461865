"""How often the fit finds an element that is not there, or misses one. Simulated."""

from collections import Counter

import numpy as np

from benchmarks.report import figure, heading
from intonaco_spectral.fluorescence.elements import find_elements
from intonaco_spectral.fluorescence.sources import COMMON
from intonaco_spectral.spectra import Spectrum
from intonaco_spectral.xrf_pigments import atoms
from intonaco_spectral.xrf_pigments.sherman import counted, expected_spectra, fluorescence
from intonaco_spectral.xrf_pigments.training.paintings import between, random_spots
from intonaco_spectral.xrf_pigments.training.simulation import random_instrument

_CLEAR_SHARE, _CLEAR_COUNTS = 0.02, 300  # of all the paint's fluorescence


def report(seeds: range) -> None:
    """The fit is told neither the tube nor the detector, and the energy scale is wrong."""
    heading(f"Elements in {len(seeds)} simulated spectra, each from another instrument")
    false: Counter[str] = Counter()
    missed: Counter[str] = Counter()
    found_count = clear_count = 0
    for seed in seeds:
        rng = np.random.default_rng([seed, 7])
        instrument, layers = random_instrument(rng), random_spots(1, rng).layers
        axis = np.arange(0.5, 36, 0.025)
        expected = expected_spectra(instrument, layers, axis)
        total = float(between(rng, 5e3, 5e6))
        stated = axis * rng.normal(1, 0.01) + rng.normal(0, 0.04)
        fit = find_elements(Spectrum("", stated, counted(expected, total, rng)[0], "keV", "counts"))

        lines = atoms.lines()
        emitted = fluorescence(instrument, instrument.beam(), layers)[0]
        emitted *= instrument.efficiency(lines.energies_kev) * total / expected.sum()
        counts = dict(zip(atoms.ELEMENTS, np.bincount(lines.columns, emitted), strict=False))
        least = max(_CLEAR_SHARE * emitted.sum(), _CLEAR_COUNTS)
        clear = {it for it in COMMON if counts[it] > least and it != instrument.anode}
        false.update(it for it in fit.elements if counts.get(it, 0) < 1)
        missed.update(clear - set(fit.elements))
        found_count, clear_count = found_count + len(fit.elements), clear_count + len(clear)
    figure("found, but not there", f"{false.total()} of {found_count}", _commonest(false))
    figure("clear, but missed", f"{missed.total()} of {clear_count}", _commonest(missed))


def _commonest(elements: Counter[str]) -> str:
    return ", ".join(f"{element} {count}" for element, count in elements.most_common(5))
