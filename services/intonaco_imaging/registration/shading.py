"""Shifts of less than a pixel: in a few pixels, one picture is a blend of the other's bands.

Each cell has a blend of its own, so contrast may change and turn over from place to place. What
the blend leaves over is laid to a shift, and counts the less the more is left.
"""

import cv2
import numpy as np

from intonaco_imaging.registration.edges import slopes
from intonaco_imaging.registration.patches import Pairs, cut, stacked
from intonaco_imaging.registration.pyramid import Pyramid
from intonaco_imaging.registration.warps import Warp

_CELL_PX = 8
_MARGIN_PX = 5


def detail(pyramid: Pyramid, warp: Warp, centres: np.ndarray, side: int, step: float) -> np.ndarray:
    """Patches for `shading_pairs`, stacked. `side` is a multiple of 8, which is a cell's."""
    tall = stacked(cut(pyramid, warp, centres, side + 2 * _MARGIN_PX, step))
    sharp, soft = (cv2.GaussianBlur(tall, (7, 7), sigma) for sigma in (0.7, 1.2))
    return cv2.scaleAdd(soft, -0.9, sharp).reshape(tall.shape)


def shading_pairs(
    ours: np.ndarray, theirs: np.ndarray, warp: Warp, centres: np.ndarray, step: float
) -> Pairs:
    """The warp through which `theirs` was cut must be right to about a pixel of `step`."""
    side = ours.shape[1] - 2 * _MARGIN_PX
    sign = 1 if ours.shape[2] >= theirs.shape[2] else -1
    source, target = (ours, theirs)[::sign]
    bands, across, down = (_cells(it, side) for it in (source, *slopes(source)))
    wanted = _cells(target[..., :1], side)
    is_known = np.isfinite(
        across.sum(axis=(1, 2)) + down.sum(axis=(1, 2)) + wanted.sum(axis=(1, 2))
    )
    bands, across, down, wanted = (it[is_known] for it in (bands, across, down, wanted))
    if not is_known.any():
        return Pairs(centres[:0], centres[:0], np.empty((0, 2, 2)))

    turned = bands.transpose(0, 2, 1)
    gram = (bands @ turned).astype(float)
    ridge = 1e-2 * np.einsum("nii->n", gram) + 1e-14
    inverse = np.linalg.inv(gram + ridge[:, None, None] * np.eye(gram.shape[1])).astype(np.float32)
    blend = wanted @ turned @ inverse
    explained = blend @ bands
    left_over = wanted - explained
    change = np.concatenate([blend @ across, blend @ down], axis=1)
    change -= change @ turned @ inverse @ bands
    noise = np.square(left_over).sum(axis=(1, 2))
    signal = np.square(explained).sum(axis=(1, 2))
    # Chance alone explains a little of any cell.
    trust = (1 - 0.1 * bands.shape[1] * noise / (signal + 1e-20)).clip(0)
    weights = 16 * trust / (noise + 0.02 * signal + 0.1 * np.median(noise) + 1e-14)

    sums = np.zeros((len(is_known), 2, 3))
    sides = np.concatenate([change, left_over], axis=1).transpose(0, 2, 1)
    sums[is_known] = weights[:, None, None] * (change @ sides)
    sums = sums.reshape(len(centres), -1, 2, 3).sum(axis=1)
    certainty = sums[..., :2] + 1e-3 * np.eye(2)
    shifts = -sign * np.linalg.solve(certainty, sums[..., 2:])[..., 0]
    there = warp.at(centres + shifts * step)
    return Pairs(centres, there, certainty / step**2).only(np.einsum("nii->n", certainty) > 1)


def _cells(tall: np.ndarray, side: int) -> np.ndarray:
    """(cells, bands, pixels), each less its mean."""
    width, bands = tall.shape[1:]
    inner = tall.reshape(-1, width, width, bands)[:, _MARGIN_PX:-_MARGIN_PX, _MARGIN_PX:-_MARGIN_PX]
    count = side // _CELL_PX
    cells = inner.reshape(-1, count, _CELL_PX, count, _CELL_PX, bands).transpose(0, 1, 3, 5, 2, 4)
    cells = cells.reshape(-1, bands, _CELL_PX**2)
    return np.asarray(cells - cells.mean(axis=2, keepdims=True))
