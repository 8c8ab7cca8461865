"""What the prediction gets wrong over a whole neighbourhood, and so is no line."""

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter

from intonaco_io.arrays import Flags, Floats

CELL_PX = 8
_SPREAD_CELLS, _REACH_CELLS = 2, 4
REACH_PX = 2 * (_REACH_CELLS + 1) * CELL_PX  # of two passes
_RIDGE = 0.02


def levelled(
    residual: Floats,
    guides: list[Floats],
    known: Flags,
    spreads: tuple[float, float],
    *,
    is_drawn: bool,
) -> Floats:
    """Less its local fit to a constant and the guides, in which outliers count for little.

    The constant takes up uneven lamps. The prediction's slopes, as guides, take up a shift of
    about a pixel; colours take up paint that looks like another. If it `is_drawn`, only dark
    pixels are outliers. `spreads` are the usual ones before and after levelling.
    """
    height, width = residual.shape
    short = (0, 0), (0, -height % CELL_PX), (0, -width % CELL_PX)
    planes = np.pad(np.stack([np.ones_like(residual), *guides, residual]), short)
    count, rows, columns = len(planes), planes.shape[1] // CELL_PX, planes.shape[2] // CELL_PX
    ridge = np.diag([1e-5] + [_RIDGE] * len(guides))
    rest = residual
    for spread in spreads:
        oddness = np.square((rest.clip(None, 0) if is_drawn else rest) / (2 * spread))
        weights = np.pad(known * (1 / (1 + oddness * oddness) + 0.02), short[1:])
        cells = (planes * np.sqrt(weights)).reshape(count, rows, CELL_PX, columns, CELL_PX)
        cells = cells.transpose(1, 3, 0, 2, 4).reshape(rows, columns, count, -1)
        sums = (cells @ cells.swapaxes(2, 3)).astype(float)
        sums = gaussian_filter(
            sums, _SPREAD_CELLS, mode="constant", radius=_REACH_CELLS, axes=(0, 1)
        )
        normal = sums[..., :-1, :-1] + ridge * (sums[..., :1, :1] + 1e-6)
        fits = np.linalg.solve(normal, sums[..., :-1, -1:])[..., 0].astype(np.float32)
        rest = residual.copy()
        for at, plane in enumerate(planes[:-1]):
            rest -= (cv2.resize(fits[..., at], plane.shape[::-1]) * plane)[:height, :width]
    return rest


def lighting(residuals: Floats, counts: Flags) -> Floats:
    """The broad mean of each band, over the pixels that count."""
    height, width, _ = residuals.shape
    size = -(-width // CELL_PX), -(-height // CELL_PX)
    weights = counts + np.float32(1e-3)

    def broad(plane: Floats) -> np.ndarray:
        return cv2.GaussianBlur(cv2.resize(plane, size, interpolation=cv2.INTER_AREA), (0, 0), 4)

    total = broad(weights)
    means = [broad(band * weights) / total for band in residuals.transpose(2, 0, 1)]
    return np.dstack([cv2.resize(it, (width, height)) for it in means])
