"""Smooth functions of a photograph's colour, from which a side's density is made up."""

from dataclasses import dataclass

import cv2
import numpy as np

from intonaco_io.arrays import Floats

_PAINT_COUNT = 40
_PAINT_REACH = 18  # CIELAB units, after the stretch
_STRETCH = np.array([1, 1.5, 1.5], np.float32)  # hue tells pigments apart better than lightness
_TONE_STEPS = np.arange(8, dtype=np.float32) / 8
_TONE_SPREAD, _HUE_SPREAD = 0.6, 0.4  # expected, in units of the radiograph's own spread
_TABLE_STEPS = 41


def trends_of(lab: Floats) -> Floats:
    """(..., 4): the broad dependence on lightness and hue."""
    scaled = lab / 100
    return np.concatenate([3 * scaled[..., :1], 3 * scaled[..., :1] ** 2, scaled[..., 1:]], axis=-1)


def lab_from(rgb: Floats) -> Floats:
    return np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2Lab))


@dataclass(frozen=True)
class Paints:
    """A Gaussian process over colour, in Nyström's form: each term's weight has unit variance.

    It knows nothing of place, so it cannot memorise a design that the photograph does not show.
    """

    colours: Floats  # (paint, 3)
    whitening: Floats  # (paint, paint)

    @classmethod
    def of(cls, rgb: Floats, rng: np.random.Generator) -> Paints:
        """From (pixel, 3) sRGB. Chosen as k-means++ does, so that rare paints have a place."""
        samples = lab_from(rng.choice(rgb, 4000)[None])[0] * _STRETCH
        chosen, gaps = [], np.full(len(samples), 1e6)
        for _ in range(_PAINT_COUNT):
            chosen.append(rng.choice(samples, p=gaps / gaps.sum()))
            gaps = np.minimum(gaps, np.square(samples - chosen[-1]).sum(axis=1) + 1e-6)
        colours = np.array(chosen)
        variances, directions = np.linalg.eigh(_likeness(colours, colours).astype(float))
        whitening = directions / np.sqrt(variances + 1e-3)
        return cls(colours, whitening.astype(np.float32))

    def terms(self, rgb: Floats) -> Floats:
        """(height, width, term)."""
        lab = lab_from(rgb).reshape(-1, 3)
        tones = (lab[:, :1] / 100 - _TONE_STEPS).clip(0, 1 / len(_TONE_STEPS))
        hues = _likeness(lab * _STRETCH, self.colours) @ (_HUE_SPREAD * self.whitening)
        return np.hstack([trends_of(lab), _TONE_SPREAD * tones, hues]).reshape(*rgb.shape[:2], -1)

    def table(self, weights: Floats) -> Floats:
        """`terms @ weights` on a lattice of colours, for `looked_up`."""
        lattice = np.indices((_TABLE_STEPS,) * 3, np.float32) / (_TABLE_STEPS - 1)
        rgb = lattice.reshape(3, -1, _TABLE_STEPS).transpose(1, 2, 0)
        table: Floats = self.terms(rgb.copy()) @ weights
        return table


def looked_up(table: Floats, rgb: Floats) -> Floats:
    """Trilinear. The table's rows run through green for each red, and its columns are blue."""
    red, green, blue = cv2.split(rgb * (_TABLE_STEPS - 1))
    plane = np.floor(red).clip(0, _TABLE_STEPS - 2)
    below, above = (
        cv2.remap(table, blue, green + it * _TABLE_STEPS, cv2.INTER_LINEAR)
        for it in (plane, plane + 1)
    )
    return np.asarray(below + (red - plane) * (above - below))


def _likeness(colours: Floats, paints: Floats) -> Floats:
    unit = _PAINT_REACH * 2**0.5
    colours, paints = colours / unit, paints / unit
    exponents: Floats = colours @ (2 * paints.T)
    exponents -= np.einsum("ij,ij->i", colours, colours)[:, None]
    exponents -= np.einsum("ij,ij->i", paints, paints)
    return np.exp(exponents, out=exponents)
