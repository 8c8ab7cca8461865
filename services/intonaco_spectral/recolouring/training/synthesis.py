"""An MA-XRF cube from a photograph: repainted on a random palette, then scanned by simulation."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator
from PIL import Image
from scipy.cluster.vq import vq
from scipy.ndimage import gaussian_filter

from intonaco_io.arrays import Floats, Indices
from intonaco_io.colorimetry import lab_of, linear_of
from intonaco_spectral.fluorescence.lines import line_groups
from intonaco_spectral.recolouring.training import palettes
from intonaco_spectral.xrf_pigments import atoms
from intonaco_spectral.xrf_pigments.compositions import CELLULOSE, PLASTER, RESIN
from intonaco_spectral.xrf_pigments.instruments import Instrument
from intonaco_spectral.xrf_pigments.layers import Layer, paint, solid
from intonaco_spectral.xrf_pigments.sherman import expected_spectra
from intonaco_spectral.xrf_pigments.training.paintings import between
from intonaco_spectral.xrf_pigments.training.simulation import random_instrument

SETS = "paintings-aic", "paintings-chinese", "paintings-nga"


@dataclass(frozen=True)
class Repainted:
    """Pixels that are alike share a spot, whose spectrum is worked out once."""

    spectra: Floats  # (spot, channel), without noise; the mean pixel's sums to 1
    spots: Indices  # (row, column)


def photographs(images: Path, part: str) -> list[Image.Image]:
    """The sets' `train` or `test` pictures, reduced."""
    pictures = []
    for path in sorted(it for name in SETS for it in (images / name / part).glob("*.jpg")):
        with Image.open(path) as picture:
            picture.thumbnail((256, 256))
            pictures.append(picture.convert("RGB"))
    return pictures


def repainted(srgb: Floats, axis_kev: Floats, spot_count: int, rng: Generator) -> Repainted:
    """`srgb` is (row, column, 3), from 0 to 1."""
    shape = srgb.shape[0], srgb.shape[1]
    colours = linear_of(srgb).reshape(-1, 3)
    paint_field, ground_field = _uneven(shape, rng) * 0.3, _uneven(shape, rng) * 0.15
    bars = _stretcher(shape, rng)
    traits = np.column_stack([lab_of(colours), 20 * paint_field, 20 * ground_field, 40 * bars])
    # Rare colours need spots of their own: half are chosen by how far they are from the rest.
    chosen = rng.choice(len(traits), spot_count // 2, replace=False)
    distances = vq(traits, traits[chosen])[1] ** 3 + 1e-9
    others = rng.choice(len(traits), spot_count // 2, replace=False, p=distances / distances.sum())
    chosen = np.concatenate([chosen, others])
    spots = vq(traits, traits[chosen])[0]

    layers = _layers(colours[chosen], paint_field[chosen], ground_field[chosen], bars[chosen], rng)
    instrument = random_instrument(rng)
    while instrument.tube_kv < 25:  # scanners run at 30 kV or more
        instrument = random_instrument(rng)
    gains = rng.lognormal(0, 0.2, len(atoms.ELEMENTS))[atoms.lines().columns]
    spectra = expected_spectra(instrument, layers, axis_kev, gains)
    spectra /= spectra.sum(axis=1)[spots].mean()
    spectra += _strays(instrument, axis_kev, spectra.sum(axis=1), rng)
    spectra /= spectra.sum(axis=1)[spots].mean()
    return Repainted(np.maximum(spectra, 0), spots.reshape(shape))


def _uneven(shape: tuple[int, int], rng: Generator) -> Floats:
    """The logarithm of a layer's thickness, at each pixel: broad passages, and brush strokes."""
    fields = [
        gaussian_filter(rng.normal(size=shape), max(shape) * share * between(rng, 0.5, 2, 2))
        for share in (0.1, 0.015)
    ]
    broad, fine = (rng.uniform(0.2, 1) * (it - it.mean()) / it.std() for it in fields)
    return np.asarray(broad + fine).ravel()


def _stretcher(shape: tuple[int, int], rng: Generator) -> Floats:
    """1 where wood lies behind the painting: it scatters, and has no colour."""
    bars = np.zeros(shape)
    for view in (bars, bars.T) if rng.random() < 0.75 else ():
        places = np.linspace(0, 1, len(view))
        for centre in (0, rng.random(), 1):
            view[np.abs(places - centre) < rng.uniform(-0.2, 0.26)] = 1
    return bars.ravel()


def _layers(
    colours: Floats, paint_field: Floats, ground_field: Floats, bars: Floats, rng: Generator
) -> list[Layer]:
    period = palettes.random_period(rng)
    palette = palettes.random_palette(period, rng)
    shares = dict(zip(palette, palettes.mixtures(palette, colours, rng).T, strict=True))
    # Painters load their lights and keep their shadows thin, some more than others.
    impasto = rng.uniform(-0.2, 1.5) * (np.sqrt(colours.mean(axis=1)) - 0.4)
    paint_um = between(rng, 8, 80) * np.exp(paint_field + impasto)
    layers = [
        solid(RESIN, between(rng, 1, 40)),
        paint(shares, paint_um, rng.uniform(0.2, 0.5)),
        paint(palettes.random_ground(period, rng), between(rng, 20, 300) * np.exp(ground_field)),
        solid(PLASTER if period == "lime" else CELLULOSE, between(rng, 300, 8000)),
        solid(CELLULOSE, between(rng, 3000, 50000) * bars),
    ]
    if period != "lime" and rng.random() < 0.35:
        priming = {"lead white": (white := rng.uniform(0.5, 1)), "umber": 1 - white}
        layers.insert(2, paint(priming, between(rng, 4, 40) * np.exp(2 * ground_field)))
    return layers


def _strays(instrument: Instrument, axis_kev: Floats, totals: Floats, rng: Generator) -> Floats:
    """(spot, channel): the instrument's own metals, and the floor that real detectors have."""
    knots = np.linspace(0, np.sqrt(axis_kev[-1]), 12)
    floor = np.exp(np.interp(np.sqrt(axis_kev), knots, rng.normal(0, 0.6, len(knots))))
    stray = floor / floor.sum() * between(rng, 5e-3, 1)
    for element in rng.choice(["Ni", "Ni", "Fe", "Cr", "Cu", "Zn", "Ti", "Zr"], rng.integers(4)):
        group = line_groups(str(element), instrument.tube_kv)[0]
        shape = group.rates @ instrument.detector.response(group.energies_kev, axis_kev)
        stray += between(rng, 3e-4, 2e-2) * shape
    return np.asarray(totals[:, None] ** rng.random() * stray, np.float32)
