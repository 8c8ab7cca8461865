"""The radiograph's detail as a sum of what each photograph predicts, and a test of that."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from intonaco_imaging.separation.bands import TINY, bands_of, precision_of, trust_by_band
from intonaco_imaging.separation.views import Overview
from intonaco_io.arrays import Flags, Floats

BAND_COUNT = 5
_FINE_BAND_COUNT = 3  # coarser detail agrees by chance, or though a picture is not aligned
_WORTH = 0.01  # of a pixel as evidence, since neighbours repeat each other
_BLOCKS_ALONG, _FOLD_COUNT = 6, 4
_CELLS_ALONG = 18  # in each of which the gain is counted
_LEAST_GAIN, _LEAST_STANDARD_ERRORS = 0.004, 3


@dataclass(frozen=True)
class Evidence:
    """What a photograph adds to the prediction of blocks that were not learnt from."""

    explained_fraction: float  # of the variance of all the bands
    fine_gain: float  # the share of fine detail, with each place weighted by its precision
    standard_errors: float  # that gain, against its scatter from cell to cell

    @property
    def is_real(self) -> bool:
        return self.fine_gain > _LEAST_GAIN and self.standard_errors > _LEAST_STANDARD_ERRORS


class Regression:
    """Fitted band by band, where a constant or a smooth field has no say."""

    def __init__(self, xray: Overview, sides: Sequence[tuple[Floats, Flags]]) -> None:
        """Each side is (height, width, term), with where it is known."""
        self._spread = float(xray.values[xray.known].std()) + TINY
        self._bands = bands_of(xray.values / self._spread, BAND_COUNT)[:-1]
        self._trusts = trust_by_band(xray.known, BAND_COUNT)
        self._side_of_term = np.repeat(range(len(sides)), [it.shape[2] for it, _ in sides])
        self._terms = [
            np.empty((band.size, len(self._side_of_term)), np.float32) for band in self._bands
        ]
        for side, (terms, known) in enumerate(sides):
            first, count = int(np.argmax(self._side_of_term == side)), terms.shape[2]
            bands, trusts = bands_of(terms, BAND_COUNT), trust_by_band(known, BAND_COUNT)
            for rows, band, trust in zip(self._terms, bands, trusts, strict=False):
                band *= trust[..., None]
                rows[:, first : first + count] = band.reshape(-1, count)
        self._weigh(np.zeros(len(self._side_of_term), np.float32))

    def fit(self, rounds: int) -> list[Floats]:
        """Each side's weights, by least squares that are weighted anew in each round."""
        for _ in range(rounds):
            weights = _solved(*self._equations([slice(None)] * BAND_COUNT))
            self._weigh(weights)
        sides = np.unique(self._side_of_term)
        return [weights[self._side_of_term == side] * self._spread for side in sides]

    def held_out(self) -> list[Evidence]:
        """For each side: how much worse the blocks are predicted without it."""
        cells = [_grid(band.shape, _CELLS_ALONG, _CELLS_ALONG) for band in self._bands]
        folds = [_grid(band.shape, _BLOCKS_ALONG, 2) % _FOLD_COUNT for band in self._bands]
        parts = [self._equations([it == fold for it in folds]) for fold in range(_FOLD_COUNT)]
        matrices, vectors = (np.array(each) for each in zip(*parts, strict=True))
        matrices, vectors = matrices.sum(axis=0) - matrices, vectors.sum(axis=0) - vectors

        def errors(used: Flags) -> tuple[float, Floats]:
            weights = np.zeros((len(used), _FOLD_COUNT), np.float32)
            for fold in range(_FOLD_COUNT):
                weights[used, fold] = _solved(matrices[fold][used][:, used], vectors[fold][used])
            plain, by_cell = 0.0, np.zeros(_CELLS_ALONG**2)
            for level, (band, terms) in enumerate(zip(self._bands, self._terms, strict=True)):
                predicted = (terms @ weights)[np.arange(band.size), folds[level]]
                squares = (band.ravel() - predicted) ** 2
                plain += 4**level * float(squares @ self._trusts[level].ravel())
                if level < _FINE_BAND_COUNT:
                    # By the radiograph's own energy, which owes nothing to a fit.
                    squares *= 4**level * precision_of(band, self._trusts[level]).ravel()
                    by_cell += np.bincount(cells[level], squares, len(by_cell))
            return plain, by_cell

        whole, whole_fine = errors(self._side_of_term < 0)
        least, least_fine = errors(self._side_of_term >= 0)
        fine, found = float(whole_fine.sum()) + TINY, []
        for side in np.unique(self._side_of_term):
            without, without_fine = errors(self._side_of_term != side)
            gains = (without_fine - least_fine)[whole_fine > 0]
            gain, scatter = float(gains.sum()), float(gains.std()) * len(gains) ** 0.5
            explained = max(0, without - least) / (whole + TINY)
            found.append(Evidence(explained, gain / fine, gain / (scatter + TINY)))
        return found

    def _weigh(self, weights: Floats) -> None:
        self._precisions = [
            precision_of(band - (terms @ weights).reshape(band.shape), trust).ravel()
            for band, terms, trust in zip(self._bands, self._terms, self._trusts, strict=True)
        ]

    def _equations(self, chosen: Sequence[slice | Flags]) -> tuple[Floats, Floats]:
        count = len(self._side_of_term)
        matrix, vector = np.zeros((count, count)), np.zeros(count)
        for level, rows in enumerate(chosen):
            roots = np.sqrt(_WORTH * self._precisions[level][rows])
            terms = self._terms[level][rows] * roots[:, None]
            matrix += terms.T @ terms
            vector += (self._bands[level].ravel()[rows] * roots) @ terms
        return matrix, vector


def _solved(matrix: Floats, vector: Floats) -> Floats:
    # The second term outweighs single precision's rounding, which a perfect fit would lay bare.
    ridge = np.diag(1 + 1e-6 * matrix.diagonal())
    return np.linalg.solve(matrix + ridge, vector).astype(np.float32)


def _grid(shape: tuple[int, ...], along: int, row_step: int) -> np.ndarray:
    """For each pixel, its square's column plus `row_step` times its row."""
    rows, columns = (np.arange(size) * along // size for size in shape)
    return np.add.outer(rows * row_step, columns).ravel()
