"""Long straight steps in an overview, and how far each looks like the side of a member."""

from dataclasses import dataclass
from functools import cached_property
from statistics import geometric_mean

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from intonaco_imaging.cradle.members import Line
from intonaco_imaging.cradle.radiograph import resampled
from intonaco_imaging.cradle.robust import TINY
from intonaco_io.arrays import Flags, Floats

_STEEPEST = np.tan(np.radians(6))
_BANDS = 64
_MOST_EDGES = 120
_BLOCK_PX = 6
_HALF_WIDTHS_PX = 2, 3, 5, 8, 12
_REACH_PX = 3 * max(_HALF_WIDTHS_PX) + 4


@dataclass(frozen=True)
class Evidence:
    step: float  # the median rise, in greys
    agreement: float  # the share of its length on which it rises
    strength: float  # the step, over those that the painting makes beside it
    continuity: float  # 1 if the painting runs on across it as it does beside it; 0 if not at all
    mismatch: float  # the log of how much more its two sides differ in shape than lines beside it
    contrast: float  # the log of the detail's contrast on the light side over that on the dark


@dataclass(frozen=True)
class StraightEdge:
    line: Line
    sign: int  # 1 if the picture is lighter after it
    salience: float
    along: Floats  # (blocks,)
    greys: Floats  # (blocks, across), from its dark side to its light one

    @property
    def place(self) -> float:
        return float(self.line.at(float(self.along.mean())))

    def flank(self, distance: int) -> Floats:
        middle = _REACH_PX + distance + int(np.sign(distance))
        return np.asarray(self.greys[:, middle - 1 : middle + 2].mean(axis=1))

    @cached_property
    def half_width(self) -> int:
        """How far from the line the step is best measured: further if it is soft or bevelled."""
        return max(_HALF_WIDTHS_PX, key=lambda it: _strength(self._flanks(it)) / it**0.15)

    def evidence(self, shown: Flags) -> Evidence | None:
        """From the blocks that are `shown`. None if there are too few."""
        flanks = self._flanks(self.half_width)
        has_sides = np.isfinite(flanks[1:3]).all(axis=0) & shown
        changes = (flanks[:, 2:] - flanks[:, :-2])[:, has_sides[2:] & has_sides[:-2]]
        flanks = flanks[:, has_sides]
        rises = flanks[2] - flanks[1]
        # Where the film is white or black on both sides, an edge cannot show.
        is_live = np.abs(rises) > 1e-3
        if is_live.sum() < max(8, 0.2 * len(shown)) or changes.shape[1] < 4:
            return None
        step = float(np.median(rises[is_live]))
        spreads = np.abs(np.nan_to_num(changes)).mean(axis=1, keepdims=True) + TINY
        outer, across, inner = _likeness(np.tanh(changes / spreads)).tolist()
        unlike = np.log(1.02 - _likeness(flanks))
        return Evidence(
            step=step,
            agreement=float((rises[is_live] > 0.25 * step).mean()),
            strength=_strength(flanks[:, is_live]),
            continuity=1 - ((outer + inner) / 2 - across) / max((outer + inner) / 2, 0.4),
            mismatch=float(unlike[1] - (unlike[0] + unlike[2]) / 2),
            contrast=float(np.log(spreads[2, 0] / spreads[1, 0])),
        )

    def _flanks(self, half: int) -> Floats:
        """Four lines equally far apart, two on each side."""
        return np.stack([self.flank(it) for it in (-3 * half - 2, -half, half, 3 * half + 2)])


def _strength(flanks: Floats) -> float:
    rises = np.diff(flanks, axis=0)
    rises = rises[:, np.isfinite(rises[1])]
    beside = [np.abs(it[np.isfinite(it)]) for it in rises[[0, 2]]]
    if not (usual := [float(np.median(it)) + 5e-4 for it in beside if it.size]):
        return 0
    lasting = float(np.median(np.nansum(rises, axis=0)))  # a thin line has none
    return min(float(np.median(rises[1])), 1.5 * lasting) / geometric_mean(usual)


def _likeness(flanks: Floats) -> Floats:
    """The correlation of each row with the next."""
    counts = np.isfinite(flanks).sum(axis=1, keepdims=True).clip(1)
    centred = np.nan_to_num(flanks - np.nansum(flanks, axis=1, keepdims=True) / counts)
    centred /= np.linalg.norm(centred, axis=1, keepdims=True) + TINY
    return np.asarray((centred[1:] * centred[:-1]).sum(axis=1))


def straight_edges(upright: Floats) -> list[StraightEdge]:
    """Those that run from top to bottom, from left to right. A Radon transform of the gradient,
    whose root is taken so that a long weak edge counts for more than a short strong one."""
    length, breadth = upright.shape
    bands = min(_BANDS, length // 4)
    banded = cv2.resize(
        np.ascontiguousarray(upright), (breadth, bands), interpolation=cv2.INTER_AREA
    )
    gradient = np.nan_to_num(gaussian_filter1d(banded, 1.5, axis=1, order=1, truncate=3))
    votes = np.sign(gradient) * np.sqrt(np.abs(gradient))
    votes /= np.abs(votes).mean() + TINY
    rows = np.arange(bands, dtype=float)[:, None]
    from_middle = ((rows + 0.5) / bands - 0.5) * length
    steps = round(_STEEPEST * length / 1.5)
    slopes = np.linspace(-_STEEPEST, _STEEPEST, 2 * steps + 1)
    padded = np.pad(votes, ((0, 0), (2, 2)))
    columns = np.arange(breadth) + 2.0
    radon = np.stack(
        [resampled(padded, columns + it * from_middle, rows).mean(axis=0) for it in slopes]
    )
    edges, upright = [], np.ascontiguousarray(upright)
    for sign in (1, -1):
        saliences, best = (sign * radon).max(axis=0), (sign * radon).argmax(axis=0)
        peaks = np.flatnonzero((saliences == maximum_filter1d(saliences, 9)) & (saliences > 0.9))
        for peak in peaks[np.argsort(-saliences[peaks], kind="stable")[:_MOST_EDGES]].tolist():
            slope = float(slopes[best[peak]])
            line = Line(peak + 0.5 - slope * length / 2, slope)
            edges.append(StraightEdge(line, sign, saliences[peak], *_strip(upright, line, sign)))
    return sorted(edges, key=lambda it: it.place)


def _strip(upright: Floats, line: Line, sign: int) -> tuple[Floats, Floats]:
    rows = np.arange(len(upright) // _BLOCK_PX * _BLOCK_PX, dtype=float)[:, None]
    across = line.at(rows + 0.5) - 0.5 + sign * np.arange(-_REACH_PX, _REACH_PX + 1)
    greys = resampled(upright, across, rows)
    greys[(across < 0) | (across > upright.shape[1] - 1)] = np.nan
    blocks = greys.reshape(-1, _BLOCK_PX, greys.shape[1]).mean(axis=1)
    return rows.reshape(-1, _BLOCK_PX).mean(axis=1) + 0.5, blocks
