"""Telling glare from white paint or bare ground."""

from dataclasses import dataclass

import cv2
import numpy as np

from intonaco_io.arrays import Flags
from intonaco_io.planes import Window

_BURNT_OUT = 0.985
_LEAST_GLOW = 0.1  # of sRGB, in the paint around a burnt-out place


@dataclass(frozen=True)
class Glare:
    """Burnt-out places that fade into their surroundings. A loss ends at its edge."""

    coarse: Flags
    factor: int

    @classmethod
    def of(cls, expected: np.ndarray, after: np.ndarray, white: Flags, factor: int) -> Glare:
        """From small copies, and where either photograph is white."""
        count, parts = cv2.connectedComponents(white.view(np.uint8))
        inner, outer = (
            cv2.dilate(parts.astype(np.float32), np.ones((side, side))) for side in (3, 7)
        )
        rings = np.where(inner > 0, 0, outer).astype(int).ravel()
        glows = np.abs(after - expected).mean(axis=2).ravel()
        is_glare = (
            np.bincount(rings, glows > _LEAST_GLOW, count) > np.bincount(rings, None, count) / 2
        )
        is_glare[0] = False
        return cls(is_glare[outer.astype(int)], factor)

    def within(self, window: Window) -> Flags:
        rows = np.arange(window.top, window.top + window.height) // self.factor
        columns = np.arange(window.left, window.left + window.width) // self.factor
        return np.asarray(self.coarse[rows][:, columns])


def burnt_out(rgb: np.ndarray) -> Flags:
    """For each band."""
    return np.asarray(rgb > _BURNT_OUT)


def allowing_for_burning(expected: np.ndarray, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """A burnt-out band was at least that bright, and may have been brighter."""
    is_open = burnt_out(before) & (after > expected) | burnt_out(after) & (expected > 0.85)
    return np.where(is_open, after, expected) if is_open.any() else expected


def keeps_its_detail(expected: np.ndarray, after: np.ndarray) -> Flags:
    """The paint shows through a sheen, but not through a loss."""
    ours, theirs = (
        cv2.blur(it[..., 1], (3, 3)) - cv2.blur(it[..., 1], (9, 9)) for it in (expected, after)
    )
    shared, then, now = (
        cv2.blur(it, (17, 17)) for it in (ours * theirs, ours * ours, theirs * theirs)
    )
    return np.asarray(shared * np.abs(shared) > 0.3 * then * now + 1e-13)
