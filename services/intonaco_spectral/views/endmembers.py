"""Endmembers: the few spectra that all others lie between.

They are corners of the cloud of pixels, found by successive projection. Each is the median of
several pixels, so that noise and outliers make none.
"""

from dataclasses import dataclass

import numpy as np

from intonaco_io.arrays import Floats, Indices
from intonaco_spectral.spectra import Scan
from intonaco_spectral.views.components import without_gaps

BLOCK_PX = 3
SPARE_DIMENSIONS = 4
_MOST_BLOCKS = 60_000
_TRIED_DIRECTIONS = 16
_MOST_TRIES = 8


@dataclass(frozen=True)
class Endmember:
    values: Floats
    x_px: int
    y_px: int


def corners(points: Floats, count: int, support: int, least_distance: float) -> list[Indices]:
    """For each corner, the `support` points that make it, the most typical first."""
    rest = points - np.median(points[:: 1 + len(points) // 4000], axis=0)
    least_distance = max(least_distance, 1e-4 * float(np.abs(rest[::16]).mean()))
    is_open = np.ones(len(points), bool)
    groups: list[Indices] = []
    while len(groups) < count:
        group = _farthest(rest, is_open, min(support, len(points)))
        corner = np.median(rest[group], axis=0)
        distance = float(np.linalg.norm(corner))
        if groups and distance <= least_distance:
            break
        if groups:
            rest -= np.outer(rest @ (corner / distance), corner / distance)
        else:  # distances are now from the first corner, so that black paint can be one too
            rest -= corner
        off = np.linalg.norm(points[group] - np.median(points[group], axis=0), axis=1)
        groups.append(group[np.argsort(off)])
    return groups


def _farthest(rest: Floats, is_open: np.ndarray, support: int) -> Indices:
    """The group whose median lies farthest out. A point that leads no group is not tried again."""
    lengths = np.sqrt(np.einsum("ij,ij->i", rest, rest))
    best: Indices = np.arange(support)
    reach = -1.0
    for _ in range(_MOST_TRIES):
        leaders = _largest(lengths * is_open, _TRIED_DIRECTIONS)
        if lengths[leaders].max() <= reach * 1.2:
            break
        for leader, along in zip(leaders, rest[leaders] @ rest.T, strict=True):
            group = _largest(along, support)
            distance = float(np.linalg.norm(np.median(rest[group], axis=0)))
            is_open[leader] &= distance > lengths[leader] / 2
            if distance > reach:
                best, reach = group, distance
        if is_open[leaders].all():
            break
    return best


def _largest(values: Floats, count: int) -> Indices:
    return np.argpartition(values, -min(count, len(values)))[-count:]


class Blocks:
    """Gathers a scan's scores as medians of 3 x 3 pixels, which no dead pixel or column survives.

    Of a large scan it keeps an even sample and the most unusual, so small retouchings still count.
    """

    def __init__(self, scan: Scan, spreads: Floats) -> None:
        self._scan, self._spreads = scan, np.maximum(spreads, 1e-3 * spreads.max() + 1e-30)
        self._across, self._down = (
            BLOCK_PX if it >= 4 * BLOCK_PX else 1 for it in (scan.width, scan.height)
        )
        self._share = _MOST_BLOCKS * self._across * self._down / (scan.width * scan.height)
        self._points: list[Floats] = []
        self._places: list[Indices] = []

    def add(self, top: int, scores: Floats) -> None:
        """(component, row, column), for a strip whose top is a multiple of `BLOCK_PX`."""
        if self._down > 1:
            scores = _median_of_threes(scores.swapaxes(1, 2)).swapaxes(1, 2)
        if self._across > 1:
            scores = _median_of_threes(scores)
        points = scores.reshape(len(scores), -1).T
        kept = np.flatnonzero(np.isfinite(points[:, 0]))
        if self._share < 1 and len(kept):
            half = max(1, round(self._share * len(kept) / 2))
            oddness = np.abs(points[kept] / self._spreads).max(axis=1)
            kept = np.union1d(kept[:: len(kept) // half], kept[_largest(oddness, half)])
        rows, columns = np.divmod(kept, scores.shape[2])
        self._points.append(points[kept])
        self._places.append(np.column_stack([columns * self._across, top + rows * self._down]))

    def endmembers(self, count: int, noise: float) -> list[Endmember]:
        """`noise` is that of one pixel's scores."""
        points, places = np.concatenate(self._points), np.concatenate(self._places)
        if not len(points):
            return []
        support = 1 if len(points) < 400 else 3 if len(points) < 10_000 else 5
        least_distance = noise * (5 if self._across == self._down == 1 else 3.5)
        return [self._read(places[it]) for it in corners(points, count, support, least_distance)]

    def _read(self, places: Indices) -> Endmember:
        scan, size = self._scan, (self._across, self._down)
        blocks = [scan.window(x, y, *size).reshape(-1, len(scan.axis)) for x, y in places.tolist()]
        pixels = without_gaps(np.concatenate(blocks))
        typical = np.nanmedian(pixels, axis=0)
        off = np.nan_to_num(np.linalg.norm(pixels - typical, axis=1), nan=np.inf)
        down, across = divmod(int(off[: len(blocks[0])].argmin()), self._across)
        if scan.quantity == "counts":  # the median of few counts is too low
            typical = pixels[off <= np.median(off) * 3].mean(axis=0)
        return Endmember(
            typical.astype(float), int(places[0, 0]) + across, int(places[0, 1]) + down
        )


def _median_of_threes(values: Floats) -> Floats:
    """Along the last axis."""
    first, second, third = (values[..., at : values.shape[-1] // 3 * 3 : 3] for at in range(3))
    lower, higher = np.minimum(first, second), np.maximum(first, second)
    capped = np.minimum(higher, third)
    return np.maximum(lower, capped)
