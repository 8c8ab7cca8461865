"""Where each patch of the base lies in the picture, by the correlation of their edges."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from pykdtree.kdtree import KDTree

from intonaco_imaging.registration.edges import REACH_PX, directions
from intonaco_imaging.registration.patches import Pairs, cut, stacked
from intonaco_imaging.registration.pyramid import Pyramid
from intonaco_imaging.registration.sliding import slid, spectra
from intonaco_imaging.registration.warps import Warp
from intonaco_io.arrays import Flags, Floats

RADIUS_PX = 6  # how far a patch is looked for
_AGREES_PX = 1.25
_CHANCE = 0.06  # that a patch agrees by luck: above the share of places, for straight edges' sake
_HIGH = 4  # a peak that chance seldom gives
_STEPS = np.arange(-RADIUS_PX, RADIUS_PX + 1, dtype=np.float32)
_SHIFTS = np.stack(np.meshgrid(_STEPS, _STEPS), axis=-1)
IN_PLACE = Warp(np.eye(3))


@dataclass(frozen=True)
class Correlations:
    """Shifts are in pixels of `step` of the base's."""

    warp: Warp
    step: float
    centres: Floats  # (n, 2)
    scores: Floats  # (n, down, across) for each shift, in spreads of what chance gives

    def agreeing(self, expected: Floats, within_px: float = _AGREES_PX) -> Flags:
        """The patches whose best shift of all is the expected one."""
        misses = self.highest[0] - expected
        return np.asarray(np.hypot(*misses.T) < within_px)

    def consensus(self) -> Floats:
        """The shifts of the affine map that scores best over all patches, of many tried."""
        shifts, _, heights = self.highest
        places = self.centres - self.centres.mean(axis=0)
        design = np.column_stack([places / np.abs(places).max(initial=1), np.ones(len(places))])
        odds = heights.clip(0.5) ** 3
        trios = np.random.default_rng(0).choice(len(odds), (300, 3), p=odds / odds.sum())
        chosen = design[trios].transpose(0, 2, 1)
        normal = chosen @ design[trios] + np.diag([0.01, 0.01, 0])
        tried = design @ np.linalg.solve(normal, chosen @ shifts[trios])
        tried[0] = 0
        x, y = np.rint(tried).astype(int).transpose(2, 0, 1).clip(-RADIUS_PX, RADIUS_PX) + RADIUS_PX
        totals = self.scores[np.arange(len(odds)), y, x].sum(axis=1)
        return np.asarray(tried[totals.argmax()])

    def pairs(self, expected: Floats) -> Pairs:
        """Each patch's peak near its expected shift, unless another is much higher.

        On blank paint there is always some peak nearby, which would only confirm the guess. So a
        low one counts only among patches that agree.
        """
        near = np.square(_SHIFTS - expected[:, None, None].astype(np.float32)).sum(axis=3)
        shifts, curvature, heights = self._peaks(self.scores - (near / 4).clip(0, 2.5))
        certainty = curvature * (heights.clip(0, 8) / self.step**2)[:, None, None]
        there = self.warp.at(self.centres + shifts * self.step)
        support = share_nearby(self.agreeing(expected, 2), self.centres, self.centres)
        is_sure = heights > np.interp(support, [0.2, 0.6], [_HIGH, 1.5])
        return Pairs(self.centres, there, certainty).only(is_sure)

    @cached_property
    def highest(self) -> tuple[Floats, Floats, Floats]:
        return self._peaks(self.scores)

    def _peaks(self, preference: Floats) -> tuple[Floats, Floats, Floats]:
        """Their shifts, to a part of a pixel, their curvatures and their heights."""
        count, inner = len(self.scores), 2 * RADIUS_PX - 1
        y, x = np.divmod(preference[:, 1:-1, 1:-1].reshape(count, -1).argmax(axis=1), inner)
        around = np.lib.stride_tricks.sliding_window_view(self.scores, (3, 3), (1, 2))
        near = around[np.arange(count), y, x].astype(float)
        heights = near[:, 1, 1]
        slope = np.stack([near[:, 1, 2] - near[:, 1, 0], near[:, 2, 1] - near[:, 0, 1]], axis=1) / 2
        xx = 2 * heights - near[:, 1, 0] - near[:, 1, 2]
        yy = 2 * heights - near[:, 0, 1] - near[:, 2, 1]
        xy = (near[:, 0, 2] + near[:, 2, 0] - near[:, 0, 0] - near[:, 2, 2]) / 4
        values, axes = np.linalg.eigh(np.stack([xx, xy, xy, yy], axis=1).reshape(-1, 2, 2))
        curvature = (axes * values.clip(0.02)[:, None]) @ axes.transpose(0, 2, 1)
        offsets = np.linalg.solve(curvature, slope[..., None])[..., 0].clip(-1, 1)
        return np.stack([x, y], axis=1) + 1 - RADIUS_PX + offsets, curvature, heights


def correlate(
    base: Pyramid, picture: Pyramid, warp: Warp, centres: Floats, side: int, step: float
) -> Correlations:
    """Patches with no edges, or little data, are left out."""
    ours = _edges(base, IN_PLACE, centres, side, step)
    theirs = _edges(picture, warp, centres, side + 2 * RADIUS_PX, step)
    inner = theirs[0, :, RADIUS_PX:-RADIUS_PX, RADIUS_PX:-RADIUS_PX]
    is_usable = ((ours[0] != 0) & (inner != 0)).mean(axis=(1, 2)) > 0.25
    if not is_usable.all():
        ours, theirs = ours[:, is_usable], theirs[:, is_usable]
    ours, theirs = _whitened(ours), _whitened(theirs[:2] if len(ours) > 2 else theirs)
    doubled = _slid(ours[:1], theirs[:1]).clip(0)
    signed = _slid(ours[1:], theirs[1:])
    chi2 = np.square(doubled[0]) + np.square(signed).sum(axis=0)
    scores = np.sqrt(chi2) - np.float32(len(signed) ** 0.5 - 0.3)
    return Correlations(warp, step, centres[is_usable], scores)


def _whitened(fields: np.ndarray) -> np.ndarray:
    """Each patch less its mean, at unit power, and with no band repeating an earlier one."""
    flat = fields.reshape(*fields.shape[:2], fields.shape[2] ** 2)
    is_known = flat[0] != 0
    flat -= is_known * (flat.sum(axis=2) / is_known.sum(axis=1, dtype=np.float32))[..., None]
    parts = flat.view(np.float32)
    faint = 0.02 * np.vecdot(parts[1], parts[1])  # a band that is fainter is mostly noise
    for at, field in enumerate(parts):
        for earlier in parts[1:at]:
            field -= earlier * np.vecdot(earlier, field)[:, None]
        field /= np.sqrt(np.vecdot(field, field) + faint + 1e-9)[:, None]
    return flat.reshape(fields.shape)


def _slid(ours: np.ndarray, theirs: np.ndarray) -> Floats:
    """The correlation at each shift, in spreads of what chance gives."""
    side, span = theirs.shape[2], 2 * RADIUS_PX + 1
    scores = slid(spectra(theirs, side, side), spectra(ours, side, side))[..., :span, :span]
    return np.asarray(scores * (side / 1.6))  # neighbouring pixels are not independent


def share_nearby(flags: Flags, centres: Floats, points: Floats) -> Floats:
    """At each point, the share that is set among the nine nearest patches."""
    _, nearest = KDTree(centres).query(points, k=min(9, len(centres)))
    return np.asarray(flags[nearest].reshape(len(points), -1).mean(axis=1))


def evidence(agreeing: Flags, freedom: int = 0) -> float:
    """Minus the decimal logarithm of the chance that so many agree; `freedom` were made to."""
    count, total = int(agreeing.sum()) - freedom, len(agreeing) - freedom
    if count <= _CHANCE * total or count < 1:
        return 0
    share = count / total
    surprise = np.log((share / _CHANCE) ** share * ((1 - share) / (1 - _CHANCE)) ** (1 - share))
    return float(total * surprise / np.log(10))  # Chernoff's bound


def _edges(pyramid: Pyramid, warp: Warp, centres: Floats, side: int, step: float) -> np.ndarray:
    patches = cut(pyramid, warp, centres, side + 2 * REACH_PX, step)
    fields = directions(stacked(patches)).reshape(-1, *patches.shape[:3])
    return fields[:, :, REACH_PX:-REACH_PX, REACH_PX:-REACH_PX].copy()
