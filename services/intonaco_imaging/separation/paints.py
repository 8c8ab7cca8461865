"""Smooth functions of a photograph's colour, from which a side's density is made up."""

from dataclasses import dataclass

import cv2
import numpy as np

from intonaco_io.arrays import Floats

_PAINT_COUNT = 40
_PAINT_REACH = 18  # CIELAB units, after the stretch
_STRETCH = np.array([1, 1.5, 1.5], np.float32)  # hue tells pigments apart better than lightness
_TONE_STEPS = np.arange(8, dtype=np.float32) / 8
_CHUNK_PX = 8192  # its terms stay in the cache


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
        return (self._plain_terms(lab) @ self._mixing).reshape(*rgb.shape[:2], -1)

    def density(self, rgb: Floats, weights: Floats) -> Floats:
        """`terms(rgb) @ weights`, in little memory."""
        lab, plain_weights = lab_from(rgb).reshape(-1, 3), self._mixing @ weights
        starts = range(0, len(lab), _CHUNK_PX)
        chunks = [self._plain_terms(lab[it : it + _CHUNK_PX]) @ plain_weights for it in starts]
        return np.concatenate(chunks).reshape(rgb.shape[:2])

    def _plain_terms(self, lab: Floats) -> Floats:
        tones = (lab[:, :1] / 100 - _TONE_STEPS).clip(0, 1 / len(_TONE_STEPS))
        return np.hstack([trends_of(lab), tones, _likeness(lab * _STRETCH, self.colours)])

    @property
    def _mixing(self) -> Floats:
        spreads = [1.0] * 4 + [0.6] * len(_TONE_STEPS) + [0.4] * _PAINT_COUNT
        mixing = np.diag(np.array(spreads, np.float32))
        mixing[-_PAINT_COUNT:, -_PAINT_COUNT:] @= self.whitening
        return mixing


def _likeness(colours: Floats, paints: Floats) -> Floats:
    unit = _PAINT_REACH * 2**0.5
    colours, paints = colours / unit, paints / unit
    exponents: Floats = colours @ (2 * paints.T)
    exponents -= np.einsum("ij,ij->i", colours, colours)[:, None]
    exponents -= np.einsum("ij,ij->i", paints, paints)
    return np.exp(exponents, out=exponents)
