"""Thin, long marks. A drawing makes dark ones alone; chance makes light ones as often."""

from functools import cache

import cv2
import numpy as np

from intonaco_io.arrays import Floats

_LENGTH_PX, _WIDTH_PX, _HALF_PX = 4, 0.8, 9
_FLANKS_PX = 4, 8
REACH_PX = _HALF_PX + max(_FLANKS_PX)
_ANGLES = np.arange(8) * np.pi / 8
_STRONGEST = 4  # so one black speck does not pass for a faint line


def line_strengths(scores: Floats) -> tuple[Floats, Floats]:
    """Dark and light: by how much a short line differs from both its sides, and from zero."""
    height, width = scores.shape
    far = max(_FLANKS_PX)
    capped = np.pad(_STRONGEST * np.tanh(scores / _STRONGEST), far)
    dark, light = np.zeros((2, height, width), np.float32)
    for angle in _ANGLES.tolist():
        along = cv2.filter2D(capped, -1, _kernel(angle), borderType=cv2.BORDER_CONSTANT)
        line = along[far:-far, far:-far]
        for distance in _FLANKS_PX:
            down, across = round(distance * np.cos(angle)), round(-distance * np.sin(angle))
            one = along[far + down :, far + across :][:height, :width]
            other = along[far - down :, far - across :][:height, :width]
            np.maximum(dark, np.minimum(one, other).clip(None, 0.5) - line, out=dark)
            np.maximum(light, line - np.maximum(one, other).clip(-0.5), out=light)
    return dark, light


def thin_darkness(scores: Floats, widest_px: int) -> Floats:
    """How far below zero, and below any dark area too wide to be a stroke."""
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (widest_px, widest_px))
    return np.asarray(cv2.morphologyEx(scores, cv2.MORPH_CLOSE, disc).clip(None, 0) - scores)


@cache
def _kernel(angle: float) -> Floats:
    down, across = np.mgrid[-_HALF_PX : _HALF_PX + 1, -_HALF_PX : _HALF_PX + 1]
    along = (across * np.cos(angle) + down * np.sin(angle)) / _LENGTH_PX
    aside = (down * np.cos(angle) - across * np.sin(angle)) / _WIDTH_PX
    kernel = np.exp((along**2 + aside**2) / -2)
    kernel[kernel < 0.05] = 0
    return np.asarray(kernel / kernel.sum(), np.float32)
