"""Weighted least squares with positive amounts, over named blocks of shapes."""

from collections.abc import Collection, Mapping

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import nnls

from intonaco_io.arrays import Floats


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

    def solve(
        self, names: Collection[str], start: Mapping[str, Floats]
    ) -> tuple[dict[str, Floats], float]:
        """Each block's amounts, and the chi-square that they explain.

        Few shapes are used, so the search begins with those that `start` uses, and takes in
        others only while they would help. The answer does not depend on `start`.
        """
        allowed, trying = np.zeros((2, len(self._scale)), bool)
        for name in names:
            rows = self._rows[name]
            allowed[rows] = True
            trying[rows] = start[name] > 0 if name in start else True
        found, explained = np.zeros(len(self._scale)), 0.0
        while True:
            if trying.any():
                rows = np.flatnonzero(trying)
                upper = cholesky(self._gram[rows][:, rows], check_finite=False)
                target = solve_triangular(upper, self._moments[rows], trans="T", check_finite=False)
                found[rows], misfit = nnls(upper, target, maxiter=50 * len(rows))
                explained = float(target @ target - misfit**2)
            wanted = allowed & ~trying & (self._moments - self._gram @ found > 0.01)
            if not wanted.any():
                amounts = found * self._scale
                return {name: amounts[self._rows[name]] for name in names}, explained
            trying |= wanted

    def prune(
        self, needs: Mapping[str, float], start: Mapping[str, Floats]
    ) -> tuple[list[str], dict[str, float]]:
        """Drop, least useful first, each block that lowers chi-square by less than it needs to.

        Returns what is kept, and by how much each lowers it. A block that needs 0 always stays.
        """
        amounts, explained = self.solve(needs, start)
        kept = [name for name in needs if amounts[name].any() or not needs[name]]

        def worth(name: str) -> float:
            return explained - self.solve([other for other in kept if other != name], amounts)[1]

        worths = {name: worth(name) for name in kept if needs[name]}
        fresh = set(worths)
        while worths:
            name = min(worths, key=lambda it: worths[it] - needs[it])
            if worths[name] >= needs[name]:
                break
            if name in fresh:
                explained -= worths.pop(name)
                kept.remove(name)
                fresh.clear()
            else:  # a rival may have gone since
                worths[name] = worth(name)
                fresh.add(name)
        return kept, worths
