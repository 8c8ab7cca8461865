"""XRF spectra of layered paint, from fundamental parameters.

Sherman's equation for primary fluorescence, with single
scattering. Fluorescence excited by other fluorescence is left out, and so are grains.

    layers = [solid(RESIN, 20), paint({"vermilion": share, "lead white": 1 - share}, 30),
              paint({"chalk": 1}, 200)]
    counts = counted(expected_spectra(Instrument("Rh", 40), layers, axis_kev), 30_000, rng)
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr

from intonaco_io.arrays import Floats
from intonaco_spectral.fluorescence.detector import channel_edges
from intonaco_spectral.xrf_pigments import atoms
from intonaco_spectral.xrf_pigments.instruments import Beam, Instrument
from intonaco_spectral.xrf_pigments.layers import Layer

_ELECTRON_KEV = 511
_COMPTON_WIDTH = 0.014  # of the energy: electrons move, and the angle is not sharp
_AIR_SEEN = 0.3  # the share of the air's path that is both lit and in the detector's view
_SPOTS_AT_ONCE = 128  # keeps the arrays in the processor's cache


def expected_spectra(
    instrument: Instrument,
    layers: Sequence[Layer],
    axis_kev: Floats,
    line_gains: Floats | float = 1,
) -> Floats:
    """(spot, channel): counts for each photon sent, were the detector to cover the sphere.

    `layers` run from the surface down. `axis_kev` holds evenly spaced channels' centres.
    `line_gains` scale each of `atoms.lines()`, to stand in for what the equation leaves out.
    """
    beam, energies = instrument.beam(), atoms.lines().energies_kev
    air = Layer(instrument.air()[None] * _AIR_SEEN)
    emitted = fluorescence(instrument, beam, [air, *layers]) * instrument.efficiency(energies)
    emitted *= line_gains
    seen = emitted.any(0)
    spectra = emitted[:, seen] @ instrument.detector.response(energies[seen], axis_kev)
    spectra += _scattered(instrument, beam, [air, *layers], axis_kev)
    return _piled_up(spectra, instrument.pile_up, axis_kev).astype(np.float32)


def counted(spectra: Floats, mean_total: float, rng: np.random.Generator) -> Floats:
    """One exposure for all spots, which gives them `mean_total` counts on average."""
    return rng.poisson(spectra * (mean_total / spectra.sum(-1).mean())).astype(np.float32)


def fluorescence(instrument: Instrument, beam: Beam, layers: Sequence[Layer]) -> Floats:
    """(spot, line): the photons of `atoms.lines()` that leave the surface, for each one sent."""
    lines = atoms.lines()
    sine_in, sine_out = _sines(instrument)
    excited = (lines.yields(beam.energies_kev) * beam.photons / sine_in).astype(np.float32)
    inward = (atoms.attenuations(beam.energies_kev) / sine_in).astype(np.float32)
    outward = (atoms.attenuations(lines.energies_kev) / sine_out).astype(np.float32)
    stack = _stacked(layers)
    emitted = np.zeros((stack.shape[1], len(lines.columns)))
    for first in range(0, len(emitted), _SPOTS_AT_ONCE):
        part = slice(first, first + _SPOTS_AT_ONCE)
        reaching, leaving = np.ones((2, len(emitted[part]), 1), np.float32)
        for grams in stack[:, part]:
            depth_in, depth_out = grams @ inward, grams @ outward
            spot, line = np.nonzero(grams[:, lines.columns])  # most elements are absent
            light = _mean_passed(depth_in[spot] + depth_out[spot, line, None]) * reaching[spot]
            made = np.zeros_like(depth_out)
            made[spot, line] = np.einsum("ij,ij->i", light, excited[line])
            emitted[part] += made * grams[:, lines.columns] * leaving
            reaching, leaving = reaching * _passed(depth_in), leaving * _passed(depth_out)
    return emitted


def _scattered(
    instrument: Instrument, beam: Beam, layers: Sequence[Layer], axis_kev: Floats
) -> Floats:
    sine_in, sine_out = _sines(instrument)
    sent, angle = beam.energies_kev, instrument.scattering_rad
    shifted = sent / (1 + sent / _ELECTRON_KEV * (1 - np.cos(angle)))
    stack, edges = _stacked(layers), channel_edges(axis_kev)
    inward = atoms.attenuations(sent) / sine_in
    spectra = np.zeros((stack.shape[1], len(axis_kev)))
    for energies, per_gram, width in zip(
        (sent, shifted), atoms.scatterings(sent, angle), (0, _COMPTON_WIDTH), strict=True
    ):
        depths = stack @ (inward + atoms.attenuations(energies) / sine_out)
        light = _mean_passed(depths) * _passed(depths.cumsum(0) - depths)
        photons = (stack @ per_gram * light).sum(0) * beam.photons * 4 * np.pi / sine_in
        # A band of the continuum is blurred into its neighbours; a line keeps its own width.
        band_kev = np.zeros(len(energies))
        band_kev[: beam.steps] = np.gradient(energies[: beam.steps])
        blur = np.hypot(0.65 * band_kev, width * energies)
        sigmas = np.hypot(instrument.detector.sigma_kev(energies), blur)
        away = (edges - energies[:, None]) / sigmas[:, None]
        below = ndtr(away)
        shapes = np.diff(below)
        spectra += (photons * instrument.efficiency(energies)) @ shapes
    return spectra


def _piled_up(spectra: Floats, share: float, axis_kev: Floats) -> Floats:
    """Two photons that arrive together are counted as one, of their summed energy."""
    if not share:
        return spectra
    count, gain = len(axis_kev), axis_kev[1] - axis_kev[0]
    size = 1 << int(np.ceil(np.log2(2 * count + abs(axis_kev[0]) / gain)))
    delay = np.exp(-2j * np.pi * np.fft.rfftfreq(size) * axis_kev[0] / gain)
    pairs = np.fft.irfft(np.fft.rfft(spectra, size) ** 2 * delay, size)[:, :count]
    return np.asarray((1 - share) * spectra + share * pairs.clip(0) / spectra.sum(1)[:, None])


def _stacked(layers: Sequence[Layer]) -> Floats:
    """(layer, spot, element)."""
    return np.array(np.broadcast_arrays(*(it.grams_per_cm2 for it in layers)), np.float32)


def _sines(instrument: Instrument) -> Floats:
    return np.sin(np.radians([instrument.incidence_deg, instrument.takeoff_deg]))


def _passed(depth: Floats) -> Floats:
    return np.exp(-np.minimum(depth, 30))  # smaller numbers would only be slow


def _mean_passed(depth: Floats) -> Floats:
    """The mean of exp(-x) from 0 to `depth`."""
    depth = np.maximum(depth, 1e-3)
    return (1 - _passed(depth)) / depth
