"""The pigment of each pixel of a cube.

Pixels are gathered around a few thousand typical spectra, and only those meet the network. A pixel
far from all of them is judged apart, so a few grains of another pigment are not lost.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from intonaco_io.arrays import Flags, Floats, Indices
from intonaco_io.errors import InputError
from intonaco_spectral.pigments.bands import NM, Chance
from intonaco_spectral.pigments.clusters import cluster_centres, means_by, nearest
from intonaco_spectral.pigments.identifying import Identifier, flaws_of
from intonaco_spectral.pigments.resampling import NEEDED, is_enough, longest_run, resampling
from intonaco_spectral.spectra import Scan

NOTHING = -1  # a pixel with no spectrum to judge
_SAMPLE_PX = 16_000
_AXES, _BRANCHES, _LEAVES = 16, 32, 40
_STRAY_SHARE = 0.002  # of the sample, which sets how far a stray lies


@dataclass(frozen=True)
class PigmentMap:
    """Each is (row, column)."""

    likeliest: Indices  # a place among the identifier's names, or NOTHING
    confidence: Floats


def map_pigments(
    scan: Scan, identifier: Identifier, progress: Callable[[float], None]
) -> PigmentMap:
    sample = scan.sample(_SAMPLE_PX)
    judge = _Judge(scan, sample, identifier)
    tree = None
    if scan.width * scan.height > 2 * _BRANCHES * _LEAVES:
        tree = _Tree(judge, sample)
    likeliest = np.empty((scan.height, scan.width), np.int16)
    confidence = np.empty(likeliest.shape, np.float32)
    for top, strip in scan.strips():
        progress(top / scan.height)
        answers = tree.answers(strip) if tree else judge.answers(strip.reshape(-1, strip.shape[2]))
        rows = slice(top, top + len(strip))
        likeliest[rows], confidence[rows] = (it.reshape(strip.shape[:2]) for it in answers)
    return PigmentMap(likeliest, confidence)


class _Judge:
    """The identifier, for spectra on the cube's own bands."""

    def __init__(self, scan: Scan, sample: Floats, identifier: Identifier) -> None:
        self.identifier = identifier
        known = np.count_nonzero(~np.isnan(sample), axis=0)
        is_used = (known > known.max() / 2) & (scan.axis > NM[0] - 60) & (scan.axis < NM[-1] + 60)
        self.used = np.flatnonzero(is_used)
        matrix = resampling(scan.axis[is_used])
        self.seen = longest_run(~np.isnan(matrix.sum(axis=0)) & is_used.any())
        if not is_enough(np.where(self.seen, 0, np.nan)[None])[0]:
            raise InputError(f"{scan.name}: to name pigments it needs {NEEDED} nm")
        self.matrix = matrix[:, self.seen]

    def answers(self, spectra: Floats) -> tuple[Indices, Floats]:
        values = np.full((len(spectra), len(NM)), np.nan, np.float32)
        values[:, self.seen] = spectra[:, self.used] @ self.matrix
        usable = np.array(flaws_of(values)) == ""
        likeliest = np.full(len(spectra), NOTHING, np.int16)
        confidence = np.full(len(spectra), np.nan, np.float32)
        if usable.any():
            chances = self.identifier.probabilities(values[usable])[:, :-1]
            likeliest[usable], confidence[usable] = chances.argmax(axis=1), chances.max(axis=1)
        return likeliest, confidence


class _Tree:
    """Typical spectra in two levels, so that a pixel is compared with a few dozen of them."""

    def __init__(self, judge: _Judge, sample: Floats) -> None:
        self._judge, self._rng = judge, np.random.default_rng(0)
        self._span = slice(judge.used[0], judge.used[-1] + 1)
        self._projection = np.zeros((sample.shape[1], _AXES), np.float32)
        self._projection[judge.used] = judge.matrix @ _axes(judge)
        self._dead = np.setdiff1d(np.arange(sample.shape[1])[self._span], judge.used)
        points, is_known = self._points(sample[None])
        if not is_known.any():  # then every pixel that has a spectrum is a stray
            points, sample, is_known = points[:1], np.zeros_like(sample[:1]), np.ones(1, bool)
        points, sample = points[is_known], sample[is_known]

        self._branches = cluster_centres(points, _BRANCHES, self._rng)
        branch = nearest(points, self._branches)
        self._branches = self._branches[np.unique(branch)]
        self._leaves, typical = [], []
        for members in (branch == it for it in np.unique(branch)):
            leaves, spectra = self._gathered(points[members], sample[members], _LEAVES)
            self._leaves.append(leaves)
            typical.append(spectra)
        self._starts = np.cumsum([0, *map(len, self._leaves)])
        self._centres = np.concatenate(self._leaves)
        self._answers = judge.answers(np.concatenate(typical))
        self._reach = 2 * np.quantile(self._placed(points)[1], 1 - _STRAY_SHARE) + 1e-6

    def answers(self, strip: Floats) -> tuple[Indices, Floats]:
        points, is_known = self._points(strip)
        leaf, distance = self._placed(points)
        likeliest, confidence = self._answers[0][leaf], self._answers[1][leaf]
        likeliest[~is_known], confidence[~is_known] = NOTHING, np.nan
        strays = np.flatnonzero((distance > self._reach) & is_known)
        for start in range(0, len(strays), 4096):
            part = strays[start : start + 4096]
            spectra = strip[np.divmod(part, strip.shape[1])]
            if len(part) > 256:
                leaves, spectra = self._gathered(points[part], spectra, 256)
                own = nearest(points[part], leaves)
            else:
                own = np.arange(len(part))
            likeliest[part], confidence[part] = (it[own] for it in self._judge.answers(spectra))
        return likeliest, confidence

    def _points(self, strip: Floats) -> tuple[Floats, Flags]:
        """(pixel, axis), with light and dark paint on a like scale; and which have a spectrum."""
        if len(self._dead):
            strip = strip.copy()
            strip[..., self._dead] = 0
        points = (strip[..., self._span] @ self._projection[self._span]).reshape(-1, _AXES)
        energy = np.einsum("ij,ij->i", points, points)
        is_known = np.isfinite(energy) & (energy > 0)
        points *= ((energy + 0.01) ** -0.375)[:, None]
        points[~is_known] = 0
        return points, is_known

    def _placed(self, points: Floats) -> tuple[Indices, Floats]:
        """Each point's leaf, and its squared distance from it."""
        branch = nearest(points, self._branches).astype(np.uint8)
        order = np.argsort(branch, kind="stable")
        ends = np.cumsum(np.bincount(branch, minlength=len(self._leaves)))
        leaf = np.empty(len(points), np.intp)
        for at, members in enumerate(np.split(order, ends[:-1])):
            own = nearest(points.take(members, axis=0), self._leaves[at])
            leaf[members] = own + self._starts[at]
        away = points - self._centres.take(leaf, axis=0)
        return leaf, np.einsum("ij,ij->i", away, away)

    def _gathered(self, points: Floats, spectra: Floats, count: int) -> tuple[Floats, Floats]:
        """Centres, and the mean spectrum of the points around each."""
        centres = cluster_centres(points, count, self._rng)
        labels = nearest(points, centres)
        kept = np.unique(labels)
        return centres[kept], means_by(labels, np.nan_to_num(spectra), len(centres))[kept]


def _axes(judge: _Judge) -> Floats:
    """(band, axis): where paints of all families differ, with the finer differences enlarged."""
    model, chance = judge.identifier.model, Chance(np.random.default_rng(0), 12)
    paints = np.concatenate([model.paints(at, chance) for at in range(len(model.families))])
    paints = paints[:, judge.seen]
    variances, axes = np.linalg.eigh(paints.T @ paints)
    weights = (variances[-_AXES:] / variances[-1]) ** -0.15 / len(axes) ** 0.5
    return np.asarray(axes[:, -_AXES:] * weights, np.float32)
