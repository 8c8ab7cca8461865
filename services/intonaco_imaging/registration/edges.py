"""What pictures in different radiations have in common: the direction of their edges."""

import cv2
import numpy as np

from intonaco_imaging.registration.sliding import as_pairs

REACH_PX = 3  # of the filters here
_SMOOTH = np.array([0.036, 0.249, 0.43, 0.249, 0.036], np.float32)
_SLOPE = np.array([-0.108, -0.283, 0, 0.283, 0.108], np.float32)


def slopes(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Across and down, by a pair of filters that favours no direction."""
    across = cv2.sepFilter2D(pixels, -1, _SLOPE, _SMOOTH)
    down = cv2.sepFilter2D(pixels, -1, _SMOOTH, _SLOPE)
    return across.reshape(pixels.shape), down.reshape(pixels.shape)


def directions(pixels: np.ndarray) -> np.ndarray:
    """Complex (1 + bands, rows, columns), 0 where there is no data. A faint edge counts as much
    as a strong one.

    The first is at twice the edge's angle in all bands together, so light and dark may swap
    anywhere. The others are each band's own slope, which tells more where they do not.
    """
    fields = np.empty((1 + pixels.shape[2], *pixels.shape[:2]), np.complex64)
    for field, band in zip(fields[1:], cv2.split(pixels), strict=True):
        cv2.merge(slopes(band), as_pairs(field))
    np.square(fields[1], out=fields[0])
    energy = np.abs(fields[0])
    for field in fields[2:]:
        doubled = np.square(field)
        fields[0] += doubled
        energy += np.abs(doubled)
    energy = cv2.GaussianBlur(energy, (3, 3), 0)
    cv2.GaussianBlur(as_pairs(fields[0]), (3, 3), 0, as_pairs(fields[0]))
    sample = energy[::5, ::3]
    sample = sample[sample > 0]
    energy += float(np.median(sample)) if sample.size else 1
    np.reciprocal(energy, out=energy)
    fields[0] *= energy
    fields[1:] *= np.sqrt(energy, out=energy)
    cv2.patchNaNs(fields.view(np.float32).reshape(-1, 2 * pixels.shape[1]), 0)
    return fields
