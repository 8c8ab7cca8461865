"""The reflectance of a layer of paint: Kubelka and Munk's, with Saunderson's correction."""

from typing import NamedTuple

import numpy as np

from intonaco_io.arrays import Flags, Floats

SURFACE = 0.04  # Saunderson's k1: reflected by the surface before the light enters
STRAY = 0.005  # what is left of it where the instrument leaves the gloss out
INTERNAL = 0.49  # his k2: turned back by the surface as the light leaves
PASSED = (1 - SURFACE) * (1 - INTERNAL)
_SHOWING = 0.005  # of reflectance
OPAQUE = 1000.0  # a thickness, in paint-outs, through which no ground shows


class Reflected(NamedTuple):
    """What leaves a layer, without the surface's own gloss, and its derivatives."""

    body: Floats
    by_absorption: Floats
    by_scattering: Floats
    by_ground: Floats


def reflect(absorption: Floats, scattering: Floats, ground: Floats) -> Reflected:
    """K and S are each times the thickness. `ground` is as seen from within: see `within`."""
    total = absorption + scattering
    squared = absorption * (total + scattering) + 1e-12
    depth = np.sqrt(squared)
    cotangent = 1 / np.tanh(depth)
    hiding = depth * cotangent
    # Twice the slope of `hiding` by `squared`, whose two terms cancel in a thin layer.
    slope = cotangent / depth - (cotangent * cotangent - 1)
    slope[squared < 0.01] = 2 / 3
    below = 1 / (total + hiding - ground * scattering)
    inner = (scattering - ground * (total - hiding)) * below
    trapped = 1 / (1 - INTERNAL * inner)
    scale = PASSED * trapped * trapped * below
    contrast = (ground - inner) * slope
    both = ground + inner
    return Reflected(
        PASSED * inner * trapped,
        scale * (contrast * total - both),
        scale * (contrast * absorption - both + 1 + ground * inner),
        scale * (hiding - total + inner * scattering),
    )


def masstones(coefficients: Floats, gloss: float) -> Floats:
    """(paint, band): each paint alone and opaque, from its (paint, K or S, band)."""
    absorption, scattering = OPAQUE * coefficients.swapaxes(0, 1)
    return reflect(absorption, scattering, np.zeros(1)).body + gloss


def shows_ground(absorption: Floats, scattering: Floats) -> Flags:
    """Whether white and black grounds would read apart, at any band of the last axis."""
    slopes = reflect(absorption, scattering, np.full(1, 0.5, absorption.dtype)).by_ground
    return np.asarray(slopes.max(axis=-1) > _SHOWING)


def within(measured: Floats, gloss: float) -> Floats:
    """A bare ground's reflectance as paint on it sees it: Saunderson's correction, undone."""
    body = np.clip(measured - gloss, 0, None)
    return np.asarray(np.minimum(body / (PASSED + INTERNAL * body), 0.995))
