"""Weighted least squares with positive amounts, over named blocks of shapes."""

from collections.abc import Callable, Collection, Mapping

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import nnls

from intonaco_io.arrays import Floats, Indices


class Problem:
    """One spectrum and every shape that may be in it. Any subset is then quick to solve."""

    def __init__(self, blocks: Mapping[str, Floats], counts: Floats, variance: Floats) -> None:
        self.blocks = dict(blocks)
        ends = np.cumsum([len(block) for block in blocks.values()])
        self._rows = dict(zip(blocks, np.split(np.arange(ends[-1]), ends[:-1]), strict=True))
        weighted = np.concatenate(list(blocks.values())) / np.sqrt(variance)
        self._scale = 1 / np.maximum(np.linalg.norm(weighted, axis=1), 1e-12)
        weighted *= self._scale[:, None]
        # An element's shapes are nearly alike: the ridge keeps the matrix definite.
        self._gram = weighted @ weighted.T + 1e-9 * np.eye(len(weighted))
        self._moments = weighted @ (counts / np.sqrt(variance))

    def solve(self, names: Collection[str]) -> tuple[dict[str, Floats], float]:
        """Each block's amounts, and the chi-square that they explain."""
        rows = self._rows_of(names)
        upper = cholesky(self._gram[np.ix_(rows, rows)], check_finite=False)
        target = solve_triangular(upper, self._moments[rows], trans="T", check_finite=False)
        found, misfit = nnls(upper, target, maxiter=50 * len(rows))
        amounts = np.zeros(len(self._scale))
        amounts[rows] = found * self._scale[rows]
        explained = float(target @ target - misfit**2)
        return {name: amounts[self._rows[name]] for name in names}, explained

    def prune(
        self, names: Collection[str], needed: Callable[[str], float]
    ) -> tuple[list[str], dict[str, float]]:
        """Drop, least useful first, each block that lowers chi-square by less than it needs to.

        Returns what is kept, and by how much each lowers it. A block that needs 0 always stays.
        """
        amounts, explained = self.solve(names)
        kept = [name for name in names if amounts[name].any() or not needed(name)]

        def worth(name: str) -> float:
            return explained - self.solve([other for other in kept if other != name])[1]

        worths = {name: worth(name) for name in kept if needed(name)}
        fresh = set(worths)
        while worths:
            name = min(worths, key=lambda it: worths[it] - needed(it))
            if worths[name] >= needed(name):
                break
            if name in fresh:
                explained -= worths.pop(name)
                kept.remove(name)
                fresh.clear()
            else:  # a rival may have gone since
                worths[name] = worth(name)
                fresh.add(name)
        return kept, worths

    def _rows_of(self, names: Collection[str]) -> Indices:
        return np.concatenate([self._rows[name] for name in names])
