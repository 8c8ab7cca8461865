"""From a rough guess to the finest detail that both pictures share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from intonaco_imaging.registration.fitting import Fit, fit
from intonaco_imaging.registration.matching import IN_PLACE, correlate, evidence, share_nearby
from intonaco_imaging.registration.patches import Overlap
from intonaco_imaging.registration.pyramid import Pyramid
from intonaco_imaging.registration.shading import detail, shading_pairs
from intonaco_imaging.registration.warps import Warp, projected
from intonaco_io.arrays import Flags, Floats

LEAST_EVIDENCE = 10
_LEAST_ERROR = 0.02  # of a pixel: interpolation's own
_ROUGH_SIDE_PX = 110  # of the overlap, when a guess is first tried
_MOST_PATCHES, _MOST_FINE_PATCHES, _LEAST_PATCHES = 250, 450, 6


@dataclass(frozen=True)
class Alignment:
    fit: Fit
    overlap: Overlap
    step: float  # the size of the pixels that were compared, in the base's
    centres: Floats  # of the patches
    agreeing: Flags
    evidence: float  # see `matching.evidence`
    clarity: float  # the mean height of the agreeing peaks, over all patches
    moved_px: float  # by the last fit, at most, in pixels of `step`

    @property
    def warp(self) -> Warp:
        return self.fit.warp

    @property
    def strength(self) -> float:
        """For choosing between warps: how clearly the patches agree, and on how fine a detail."""
        return float(self.clarity * (self.overlap.finest_step / self.step) ** 0.5)

    @property
    def errors_px(self) -> Floats:
        fitted = self.fit.error_px(self.overlap.grid(self.overlap.side / 16))
        return np.hypot(fitted, _LEAST_ERROR * self.step)


def measured(
    base: Pyramid, picture: Pyramid, warp: Warp, side_px: float, *, may_bend: bool = False
) -> Alignment | None:
    """One round of matching and fitting, with the overlap shrunk to `side_px`."""
    if not (overlap := Overlap.of(base, picture, warp.matrix)):
        return None
    step = max(overlap.finest_step, overlap.side / side_px)
    side_px = overlap.side / step
    side = 16 if side_px < 160 else 20 if side_px < 320 else 28
    if step == overlap.finest_step and side_px < 160:  # all there is: evidence needs many patches
        side = 12 if side_px > 100 else 10
    pitch = max(side, side_px / _MOST_PATCHES**0.5)
    centres = _whole(overlap.grid(pitch * step, (side / 2 + 1) * step))
    if len(centres) < _LEAST_PATCHES:
        return None
    found = correlate(base, picture, warp, centres, side, step)
    if len(found.centres) < _LEAST_PATCHES:
        return None
    expected = found.consensus()
    for is_last in (False, True):
        if len(pairs := found.pairs(expected)) < _LEAST_PATCHES:
            return None
        fitted = fit(pairs, warp, overlap, may_bend=may_bend and is_last)
        expected = apart(warp, fitted.warp, found.centres) / step
    agreeing = found.agreeing(expected)
    return Alignment(
        fitted,
        overlap,
        step,
        found.centres,
        agreeing,
        evidence(agreeing, 4),
        clarity=float((found.highest[2] * agreeing).mean()),
        moved_px=float(np.abs(expected).max()),
    )


def settled(
    base: Pyramid, picture: Pyramid, warp: Warp, side_px: float, *, may_bend: bool = False
) -> Alignment | None:
    """`measured`, again while the warp still moves: agreement spreads out from where it began."""
    found = measured(base, picture, warp, side_px, may_bend=may_bend)
    for _ in range(3):
        if found is None or found.moved_px < 1.5 or found.evidence < 1.5:
            break
        again = measured(base, picture, found.warp, side_px, may_bend=may_bend)
        if again is None or again.evidence < 0.7 * found.evidence:
            break
        found = again
    return found


def confirmed(
    base: Pyramid, picture: Pyramid, warp: Warp, known: Sequence[Floats] = (), *, may_bend: bool
) -> Alignment | None:
    """A guess, followed to its end. None if that is chance, or one of the `known` homographies."""

    def is_known(found: Alignment) -> bool:
        return any(found.overlap.gap(found.warp.matrix, it) < 0.02 for it in known)

    rough = settled(base, picture, warp, _ROUGH_SIDE_PX)
    if rough and rough.evidence >= 3:
        if is_known(rough):
            return None
        warp = rough.warp
    # Some pairs share only their cracks, which a rough look does not show.
    finer = settled(base, picture, warp, 2 * _ROUGH_SIDE_PX)
    if not finer or finer.evidence < 4 or is_known(finer):
        return None
    best = followed(base, picture, finer, may_bend=may_bend)
    return best if best.evidence >= LEAST_EVIDENCE and not is_known(best) else None


def followed(base: Pyramid, picture: Pyramid, rough: Alignment, *, may_bend: bool) -> Alignment:
    """Ever finer, for as long as that makes the warp surer."""
    best = rough
    while best.step > 1.05 * best.overlap.finest_step:
        side_px = best.overlap.side / best.step * 2
        if side_px * 1.4 > best.overlap.side / best.overlap.finest_step:
            side_px = np.inf
        finer = settled(base, picture, best.warp, side_px, may_bend=may_bend)
        if finer is None or finer.evidence < min(best.evidence / 3, 10):
            break
        best = finer
    return best


def polished(base: Pyramid, picture: Pyramid, found: Alignment, *, may_bend: bool) -> Alignment:
    overlap, step, fitted = found.overlap, found.step, found.fit
    side = 16 if overlap.side / step < 300 else 24 if overlap.side / step < 560 else 32
    pitch = max(side * step, overlap.side / _MOST_FINE_PATCHES**0.5)
    centres = _whole(overlap.grid(pitch, (side / 2 + 2) * step))
    centres = centres[share_nearby(found.agreeing, found.centres, centres) > 0.3]
    if len(centres) < _LEAST_PATCHES:
        return found
    ours = detail(base, IN_PLACE, centres, side, step)
    for _ in range(3):
        theirs = detail(picture, fitted.warp, centres, side, step)
        pairs = shading_pairs(ours, theirs, fitted.warp, centres, step)
        if len(pairs) < _LEAST_PATCHES:
            return found
        earlier, fitted = fitted, fit(pairs, fitted.warp, overlap, may_bend=may_bend)
        move_px = np.abs(apart(earlier.warp, fitted.warp, centres)).mean()
        if move_px < max(0.005 * step, 0.7 * float(fitted.error_px(centres[::8]).mean())):
            break
    return replace(found, fit=fitted)


def apart(warp: Warp, other: Warp, points: Floats) -> Floats:
    """The shifts of `points` after which `warp` takes them where `other` does."""
    return projected(np.linalg.inv(warp.matrix), other.at(points)) - points - warp.shifts(points)


def _whole(centres: Floats) -> Floats:
    """So that at full size the base's pixels are taken as they are."""
    return centres.round()
