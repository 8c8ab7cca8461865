"""Every tile's place at once, so that no error gathers along a row."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from intonaco_imaging.mosaic.seams import Seam
from intonaco_imaging.registration.fitting import nudge, projective_design, trusted
from intonaco_imaging.registration.warps import centring, corners, moved, projected
from intonaco_io.arrays import Floats

# A tile is expected to differ from the first by a turn and a shift. These are the spreads, as
# shares of its side, of the sums of a homography's terms that give scale, shear and perspective.
_DEPARTURES = np.array(
    [
        np.array([1, 0, 0, 0, 1, 0, 0, 0]) / 0.02,
        np.array([1, 0, 0, 0, -1, 0, 0, 0]) / 0.001,
        np.array([0, 1, 0, 1, 0, 0, 0, 0]) / 0.001,
        np.array([0, 0, 0, 0, 0, 0, 1, 0]) / 0.0003,
        np.array([0, 0, 0, 0, 0, 0, 0, 1]) / 0.0003,
    ]
)
_FIRST_TILE = np.array([[1, 0, 0, 0, 1, 0, 0, 0], [0, 1, 0, -1, 0, 0, 0, 0], *np.eye(8)[[2, 5]]])


@dataclass(frozen=True)
class Layout:
    matrices: list[Floats]  # from each tile's pixels to the mosaic's
    width: int
    height: int

    def seam_error_px(self, seam: Seam) -> float:
        """The median of the misses, each in the direction in which it was measured surely."""
        misses, certainty = _misses(self.matrices, seam), seam.pairs.certainty
        squares = np.einsum("ni,nij,nj->n", misses, certainty, misses)
        return float(np.median(2 * squares / np.einsum("nii->n", certainty)) ** 0.5)


def lay_out(sizes: Sequence[Floats], seams: Sequence[Seam], rough: Sequence[Floats]) -> Layout:
    """Gauss-Newton on a homography for each tile. The first tile's scale and turn are kept."""
    halves = [float(size.prod() ** 0.5 / 2) for size in sizes]
    to_unit = [centring(size / 2, half) for size, half in zip(sizes, halves, strict=True)]
    prior = np.kron(np.diag(np.power(halves, -2)), _DEPARTURES.T @ _DEPARTURES)
    prior[:8, :8] += 1e8 * _FIRST_TILE.T @ _FIRST_TILE
    terms, matrices = np.zeros(8 * len(sizes)), list(rough)
    for done in range(6):
        normal, pull = prior.copy(), -prior @ terms
        for seam in seams:
            sides = (seam.first, seam.pairs.base, -1), (seam.second, seam.pairs.picture, 1)
            design = np.concatenate(
                [
                    sign * rough[at][:2, :2] @ projective_design(projected(to_unit[at], places))
                    for at, places, sign in sides
                ],
                axis=2,
            )
            misses = _misses(matrices, seam)
            certainty = (
                trusted(misses, seam.pairs.certainty, 0) if done > 2 else seam.pairs.certainty
            )
            weighted = (certainty @ design).reshape(-1, 16).T
            own = np.r_[8 * seam.first : 8 * seam.first + 8, 8 * seam.second : 8 * seam.second + 8]
            normal[np.ix_(own, own)] += weighted @ design.reshape(-1, 16)
            pull[own] += weighted @ misses.ravel()
        terms += np.linalg.solve(normal, pull)
        matrices = [
            rough[at] @ nudge(it, to_unit[at]) for at, it in enumerate(terms.reshape(-1, 8))
        ]
    outline = np.vstack(
        [projected(m, corners(*size)) for m, size in zip(matrices, sizes, strict=True)]
    )
    corner = outline.min(axis=0).round()
    width, height = (outline.max(axis=0) - corner).round().astype(int).tolist()
    return Layout([moved(*-corner) @ matrix for matrix in matrices], width, height)


def _misses(matrices: Sequence[Floats], seam: Seam) -> Floats:
    ours = projected(matrices[seam.first], seam.pairs.base)
    return ours - projected(matrices[seam.second], seam.pairs.picture)
