"""How the earlier photograph would look in the later one's light and camera."""

from dataclasses import dataclass

import cv2
import numpy as np

from intonaco_io.arrays import Flags
from intonaco_io.planes import Window

FLOOR = 0.03  # of sRGB, added before a logarithm, so that noise in the dark stays small
_SAMPLE_COUNT = 20_000
_FINENESSES = 2, 2, 4, 4, 6, 9, 13, 18  # in each round: the longer side over the light's smoothness


@dataclass(frozen=True)
class Light:
    """Colours are sRGB from 0 to 1."""

    colours: np.ndarray  # (terms, 3)
    gains: np.ndarray  # (rows, columns, 3), coarse, over `size`
    size: tuple[float, float]

    def relit(self, before: np.ndarray, window: Window) -> tuple[np.ndarray, np.ndarray]:
        """And the logarithm of the light there, against its mean."""
        lit = np.empty_like(before)
        for top in range(0, len(before), 32):  # the terms then stay in the processor's cache
            terms = _terms(before[top : top + 32])
            np.matmul(
                terms.reshape(-1, len(self.colours)),
                self.colours,
                out=lit[top : top + 32].reshape(-1, 3),
            )
        lit += FLOOR
        lit *= (gains := self._gains_in(window))
        lit -= FLOOR
        return lit.clip(0, 1, out=lit), cv2.log(gains[..., 1] / self.gains[..., 1].mean())

    def _gains_in(self, window: Window) -> np.ndarray:
        across, down = np.divide(self.gains.shape[1::-1], self.size)
        place = np.array(
            [
                [across, 0, (window.left + 0.5) * across - 0.5],
                [0, down, (window.top + 0.5) * down - 0.5],
            ]
        )
        how = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(self.gains, place, window[2:], None, how, cv2.BORDER_REPLICATE)


def fit_light(
    before: np.ndarray, after: np.ndarray, usable: Flags, size: tuple[float, float]
) -> Light:
    """From small copies: one map of colours, and a smooth field of gains, each fitted in turn.

    Places that fit badly count less each round, so that a change is not taken for light.
    """
    terms = _terms(before)
    step = max(1, int(usable.sum()) // _SAMPLE_COUNT)
    chosen = tuple(axis[::step] for axis in np.nonzero(usable))
    design = terms[chosen].astype(float)
    mapped, weights = before, usable.astype(np.float32)
    for fineness in _FINENESSES:
        ratios = np.log((after + FLOOR) / (mapped.clip(0) + FLOOR))
        gains = np.exp(_smooth(ratios, weights, max(usable.shape) / fineness))
        unlit = (after + FLOOR) / gains - FLOOR
        weighted = design * weights[chosen][:, None]
        ridge = 1e-5 * weights[chosen].sum() * np.eye(design.shape[1])
        change = weighted.T @ (unlit - before)[chosen]
        colours = np.linalg.solve(weighted.T @ design + ridge, change).astype(np.float32)
        colours[:3] += np.eye(3, dtype=np.float32)
        mapped = terms @ colours
        misses = np.square(unlit - mapped).sum(axis=2)
        weights = usable / np.square(1 + misses / (6 * np.median(misses[chosen]) + 1e-6))
    return Light(colours, gains, size)


def _terms(rgb: np.ndarray) -> np.ndarray:
    """Of a colour map: each band, each product of two, and a constant."""
    red, green, blue = cv2.split(rgb)
    products = red * red, green * green, blue * blue, red * green, red * blue, green * blue
    return cv2.merge([red, green, blue, *products, green * green * green, np.ones_like(red)])


def _smooth(values: np.ndarray, weights: np.ndarray, sigma_px: float) -> np.ndarray:
    """A weighted mean around each place, and a wider one where little nearby counts."""
    height, width = weights.shape
    small = max(2, round(3 * width / sigma_px)), max(2, round(3 * height / sigma_px))
    sums = cv2.resize(
        np.dstack([values * weights[..., None], weights]), small, interpolation=cv2.INTER_AREA
    )

    def around(sums: np.ndarray) -> np.ndarray:
        near = cv2.GaussianBlur(sums, (0, 0), 3) + 0.03 * cv2.GaussianBlur(sums, (0, 0), 9)
        return np.asarray(near[..., :3] / (near[..., 3:] + 1e-9))

    means = around(sums)
    for _ in range(2):  # a mean flattens a slope at the edge, so what is left is smoothed again
        means += around(np.dstack([sums[..., :3] - means * sums[..., 3:], sums[..., 3]]))
    return cv2.resize(means, (width, height), interpolation=cv2.INTER_CUBIC)
