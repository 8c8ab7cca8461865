"""Thin, long marks. A drawing makes dark ones alone; chance makes light ones as often."""

from dataclasses import dataclass, field
from functools import cache
from typing import Literal

import cv2
import numpy as np

from intonaco_io.arrays import Flags, Floats

Finding = Literal["found", "uncertain", "none_seen"]
_LENGTH_PX, _WIDTH_PX, _HALF_PX = 4, 0.8, 9
_FLANKS_PX = 4, 8
_FOLLOWED_PX = 7
REACH_PX = 2 * (_HALF_PX + max(_FLANKS_PX) + 1) + _FOLLOWED_PX
_ANGLES = np.arange(8) * np.pi / 8
_STRONGEST = 4  # so one black speck does not pass for a faint line
# Lines are counted at two strengths: many faint ones, or a few plain ones. Each count must also
# outweigh a share of the pixels, and a least number, which brushwork alone may give.
_STRENGTHS, _STRAY_SHARES, _STRAY_PIXELS = np.array([[2, 3], [0.0017, 0.0003], [20, 20]])
_FOUND, _UNCERTAIN = 2.5, 1.25


@dataclass
class Evidence:
    """Fair only for scores from a study that has so far treated dark and light alike."""

    examined: int = 0
    dark: Floats = field(default_factory=lambda: np.zeros(2))
    light: Floats = field(default_factory=lambda: np.zeros(2))

    def add(self, dark: Floats, light: Floats, counts: Flags) -> None:
        """From `line_strengths`."""
        self.examined += int(counts.sum())
        for total, strengths in (self.dark, dark[counts]), (self.light, light[counts]):
            total += [np.count_nonzero(strengths > it) for it in _STRENGTHS]

    @property
    def times_chance(self) -> float:
        chance = self.light + _STRAY_SHARES * self.examined + _STRAY_PIXELS
        return float((self.dark / chance).max())

    @property
    def finding(self) -> Finding:
        if self.times_chance > _FOUND:
            return "found"
        return "uncertain" if self.times_chance > _UNCERTAIN else "none_seen"


def line_strengths(scores: Floats) -> tuple[Floats, Floats]:
    """Dark and light: by how much a short line differs from both its sides, and from zero.

    A pen's lines are sought at full size, and a brush's at half.
    """
    height, width = scores.shape
    even = np.pad(scores, ((0, height % 2), (0, width % 2)), "edge")
    half = cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    dark, light = (
        np.maximum(fine, cv2.resize(broad, None, fx=2, fy=2)[:height, :width])
        for fine, broad in zip(_ridges(scores), _ridges(np.asarray(half)), strict=True)
    )
    return dark, light


def _ridges(scores: Floats) -> tuple[Floats, Floats]:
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


def line_pixels(scores: Floats, strengths: Floats) -> Flags:
    """Plain lines, followed a little way along wherever they grow fainter or wider."""
    is_dark = (cv2.GaussianBlur(scores, (5, 5), 0.8) < -2).view(np.uint8)
    lines = (strengths > 2.75) & is_dark
    for _ in range(_FOLLOWED_PX):
        lines = cv2.dilate(lines, np.ones((3, 3))) & is_dark
    return np.asarray(lines > 0)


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
