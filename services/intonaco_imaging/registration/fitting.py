"""A warp through pairs of places, some of them wrong, and how far it may be off."""

from dataclasses import dataclass

import numpy as np

from intonaco_imaging.registration.patches import Overlap, Pairs
from intonaco_imaging.registration.warps import Warp, Waves, centring, projected
from intonaco_io.arrays import Floats

_LEAST_LOCAL_PAIRS, _MOST_WAVES = 24, 144
_LEAST_LOCAL_GAIN = 12  # natural logarithm of the odds for a local shift over none
_MEDIAN_CHI2 = 1.386  # of two degrees of freedom


@dataclass(frozen=True)
class Fit:
    warp: Warp
    to_unit: Floats  # from the base's pixels to about -1 to 1 over the overlap
    covariance: Floats  # of the homography's eight terms, then the waves across, then those down
    kept: Pairs  # with their certainty as it counted

    def error_px(self, points: Floats) -> Floats:
        """The expected distance from the truth, as a root mean square, in the base's pixels."""
        design = _design(points, self.to_unit, self.warp.waves).reshape(2 * len(points), -1)
        variances = ((design @ self.covariance) * design).reshape(len(points), -1).sum(axis=1)
        return np.asarray(variances.clip(0) ** 0.5)


def misses(warp: Warp, pairs: Pairs) -> Floats:
    """(n, 2) in the base's pixels."""
    landed = projected(np.linalg.inv(warp.matrix), pairs.picture)
    return landed - pairs.base - warp.shifts(pairs.base)


def projective_design(unit_points: Floats) -> Floats:
    """(n, 2, 8): how points move with each term of a homography near the identity."""
    x, y = unit_points.T
    one, zero = np.ones_like(x), np.zeros_like(x)
    across = x, y, one, zero, zero, zero, -x * x, -x * y
    down = zero, zero, zero, x, y, one, -x * y, -y * y
    return np.array([across, down]).transpose(2, 0, 1)


def nudge(terms: Floats, to_unit: Floats) -> Floats:
    """The homography with these terms, which are in pixels."""
    unit = np.eye(3) + np.append(terms, 0).reshape(3, 3) * to_unit[0, 0]
    return np.asarray(np.linalg.inv(to_unit) @ unit @ to_unit)


def trusted(misses_px: Floats, certainty: Floats, freedom: float) -> Floats:
    """Each pair's certainty, scaled to the misses, and less for an outlier (Cauchy's weights)."""
    chi2 = np.einsum("ni,nij,nj->n", misses_px, certainty, misses_px)
    spare = max(1 - freedom / (2 * len(chi2)), 0.1)
    least = 1e-6 * np.median(np.einsum("nii->n", certainty))  # a thousandth of a pixel
    scale = np.median(chi2) / _MEDIAN_CHI2 / spare + least
    return np.asarray(certainty / (scale + chi2 / 8)[:, None, None])


def fit(pairs: Pairs, start: Warp, overlap: Overlap, *, may_bend: bool) -> Fit:
    """A homography, and a local shift too if the pairs clearly ask for one."""
    half = overlap.side / 2
    to_unit = centring(overlap.outline.mean(axis=0), half)
    loose = np.array([*[0.1] * 6, 0.05, 0.05]) * half  # how far each term may move, in pixels
    design = _design(pairs.base, to_unit, None)
    matrix, missed = start.matrix, misses(start, pairs)
    for _ in range(5):
        certainty = trusted(missed, pairs.certainty, 8)
        normal, pull = _normal(design, certainty, misses(Warp(matrix), pairs))
        covariance = np.linalg.inv(normal + np.diag(loose**-2))
        matrix = matrix @ nudge(covariance @ pull, to_unit)
        missed = misses(Warp(matrix), pairs)
    flat = Fit(Warp(matrix), to_unit, covariance, Pairs(pairs.base, pairs.picture, certainty))
    if not may_bend or len(pairs) < _LEAST_LOCAL_PAIRS:
        return flat
    return _bent(pairs, flat, start, overlap, loose) or flat


def _bent(pairs: Pairs, flat: Fit, start: Warp, overlap: Overlap, loose: Floats) -> Fit | None:
    """A Gaussian process, whose length and height are those that make the pairs likeliest."""
    corner = overlap.outline.min(axis=0)
    size = overlap.outline.max(axis=0) - corner
    counts = (min(len(pairs), _MOST_WAVES) / size.prod()) ** 0.5 * size
    waves = Waves(corner, size, (max(3, int(counts[0])), max(3, int(counts[1]))))
    design = _design(pairs.base, flat.to_unit, waves)
    wanted = misses(flat.warp, pairs)
    certainty = (
        trusted(misses(start, pairs), pairs.certainty, 8) if start.waves else flat.kept.certainty
    )
    for _ in range(2 if start.waves else 3):
        normal, pull = _normal(design, certainty, wanted)
        gain, spreads = _likeliest(normal, pull, loose, waves, float(np.median(np.abs(wanted))))
        if gain < _LEAST_LOCAL_GAIN:
            return None
        covariance = np.linalg.inv(normal + np.diag(spreads**-2))
        terms = covariance @ pull
        freedom = float((covariance * normal).sum())
        certainty = trusted(wanted - design @ terms, pairs.certainty, freedom)
    matrix = flat.warp.matrix @ nudge(terms[:8], flat.to_unit)
    warp = Warp(matrix, waves, terms[8:].reshape(2, *waves.counts[::-1]))
    return Fit(warp, flat.to_unit, covariance, Pairs(pairs.base, pairs.picture, certainty))


def _likeliest(
    normal: Floats, pull: Floats, loose: Floats, waves: Waves, typical_px: float
) -> tuple[float, Floats]:
    """The odds against a homography alone, and the prior spread of each term that gives them."""

    def log_likelihood(spreads: Floats) -> float:
        count = len(spreads)
        # With the pull as a last row, one factoring also solves for it.
        scaled = np.eye(count + 1)
        scaled[:count, :count] += normal[:count, :count] * spreads * spreads[:, None]
        scaled[count] = np.append(pull[:count] * spreads, 1e30)
        root = np.linalg.cholesky(scaled)
        whitened = root[count, :count]
        return float(whitened @ whitened / 2 - np.log(root.diagonal()[:count]).sum())

    priors = []
    for length in (0.15, 0.35):
        power = np.exp(-0.5 * (waves.frequencies * length) ** 2) + 1e-7
        shape = np.tile(2 * (power / power.sum()) ** 0.5, 2)
        priors += [np.append(loose, shape * (height * typical_px + 1e-6)) for height in (0.7, 3)]
    scores = [log_likelihood(spreads) for spreads in priors]
    return max(scores) - log_likelihood(loose), priors[int(np.argmax(scores))]


def _design(points: Floats, to_unit: Floats, waves: Waves | None) -> Floats:
    design = projective_design(projected(to_unit, points))
    if waves is None:
        return design
    local = np.einsum("ab,nw->nabw", np.eye(2), waves.at(points)).reshape(len(points), 2, -1)
    return np.concatenate([design, local], axis=2)


def _normal(design: Floats, certainty: Floats, wanted: Floats) -> tuple[Floats, Floats]:
    weighted = (certainty @ design).reshape(wanted.size, -1).T
    return weighted @ design.reshape(wanted.size, -1), weighted @ wanted.ravel()
