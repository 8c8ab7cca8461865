"""Many recipes fitted to readings at once, with the palette's constants taken as exact.

The trial is the last axis of every array, so that numpy's inner loops are long.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from intonaco_io.arrays import Floats, Indices
from intonaco_spectral.mixing import layers, tolerances

SHARE_SPREAD = 1.7  # of each paint's log share: 1 part in 100 is two deviations from half and half
_BALANCE_SPREAD = 0.3  # of the mixture's log K, for a batch that is not the palette's
_GLOSS_SPREAD = 0.005
_LONGEST_STEP = 1.5
DARK = 0.02  # keeps the root of reflectance from being steep in the blacks
_FINE_ROUNDS, _ROUGH_WEIGHT = 5, 30
_BLOCK = 768  # trials that fit the processor's cache

Choice = tuple[int, ...]  # a setting, then paints in rising order


@dataclass(frozen=True)
class Setting:
    """A guess at what lies beneath the paint."""

    name: str
    grounds: Floats  # (reading, band), from within
    ground_spread: Floats  # (reading,)
    thickness: float
    thickness_spread: float
    cost: float = 0.0  # minus the log of its prior odds


@dataclass
class Trials:
    paints: Indices  # (paint, trial)
    settings: Indices
    unknowns: Floats  # each paint's log amount, then the balance and the gloss; by trial
    costs: Floats  # minus the log evidence
    misfits: Floats  # root mean square, in reflectance

    def take(self, chosen: Indices) -> Trials:
        return Trials(*(it[..., chosen] for it in vars(self).values()))

    @property
    def choices(self) -> list[Choice]:
        return list(map(tuple, np.vstack([self.settings, self.paints]).T.tolist()))

    @property
    def amounts(self) -> Floats:
        """Each paint's fraction times the thickness."""
        return np.exp(self.unknowns[:-2])


@dataclass(frozen=True)
class Mixer:
    nm: Floats
    coefficients: Floats  # (paint, K or S, band)
    settings: list[Setting]
    gloss: float
    noise: float  # from band to band, in reflectance
    leeway: float = 1.0  # times the usual allowance for the batch, the gloss and broad errors

    def started(self, choices: list[Choice], times: int = 1) -> Trials:
        """A trial for each choice, and that `times` over. All must have as many paints."""
        table = np.tile(np.array(choices).T, times)
        return self._start(table[1:], table[0])

    def _start(self, paints: Indices, settings: Indices) -> Trials:
        """Each trial's paints in parts that tint about equally."""
        unknowns = np.zeros((len(paints) + 2, len(settings)), np.float32)
        strength = self.coefficients[:, 0].mean(axis=1)
        shares = (strength + np.median(strength))[paints] ** -1
        unknowns[:-2] = self._thickness[0, settings] + np.log(shares / shares.sum(axis=0))
        return Trials(paints, settings, unknowns, *np.zeros((2, len(settings)), np.float32))

    def fit(self, readings: Floats, owners: Indices, trials: Trials, rounds: int) -> Trials:
        """Improve `trials` in place. Each is of the column of `readings` that `owners` names."""
        for first in range(0, len(owners), _BLOCK):
            block = slice(first, first + _BLOCK)
            target = np.take(readings, owners[block], axis=1).astype(np.float32, copy=False)
            trials.costs[block], trials.misfits[block] = self._descend(
                target,
                trials.paints[:, block],
                trials.settings[block],
                trials.unknowns[:, block],
                rounds,
            )
        return trials

    @cached_property
    def whitening(self) -> Floats:
        """For errors in the root of reflectance, where light and dark are about alike."""
        spots = len(self.settings[0].grounds)
        smooth = (0.01 * self.leeway) ** 2 * (1 + tolerances.likeness(self.nm, 150))
        smooth += 0.002**2 * tolerances.likeness(self.nm, 40)
        covariance = np.kron(0.8 + 0.2 * np.eye(spots), smooth)
        covariance += np.eye(len(covariance)) * (0.0005**2 + (1.5 * self.noise) ** 2)
        return np.linalg.inv(np.linalg.cholesky(covariance)).astype(np.float32)

    @cached_property
    def _thickness(self) -> Floats:
        rows = [(np.log(it.thickness), it.thickness_spread, it.cost) for it in self.settings]
        return np.array(rows, np.float32).T

    @cached_property
    def _tables(self) -> tuple[Floats, Floats]:
        """Coefficients by paint and grounds by setting, each on its last axis."""
        grounds = np.stack([it.grounds for it in self.settings], axis=-1).astype(np.float32)
        return np.ascontiguousarray(self.coefficients.transpose(1, 2, 0), np.float32), grounds

    def _descend(
        self, target: Floats, paints: Indices, settings: Indices, unknowns: Floats, rounds: int
    ) -> tuple[Floats, Floats]:
        size, count = paints.shape
        coefficients = np.array([np.take(self._tables[0], it, axis=2) for it in paints])
        grounds = np.take(self._tables[1], settings, axis=2)
        usual, spread, setting_cost = self._thickness[:, settings]
        root = np.sqrt(np.maximum(target + DARK, DARK / 10))
        prior = np.diag([0.0] * size + [_BALANCE_SPREAD**-2, _GLOSS_SPREAD**-2]).astype(np.float32)
        prior /= self.leeway**2
        prior[:size, :size] = (np.eye(size) - 1 / size) / SHARE_SPREAD**2
        # The slope by each unknown, and last the residual.
        columns = np.empty((size + 3, *grounds.shape), np.float32)
        flat = columns.reshape(size + 3, -1, count)
        for done in range(rounds):
            amounts = np.exp(unknowns[:size])
            scales = np.stack([amounts * np.exp(unknowns[size]), amounts], axis=1)
            parts = coefficients * scales[:, :, None]
            absorption, scattering = parts.sum(axis=0)
            light = layers.reflect(absorption, scattering, grounds)
            np.multiply(parts[:, :1], light.by_absorption, out=columns[:size])
            columns[:size] += parts[:, 1:] * light.by_scattering
            columns[size] = absorption * light.by_absorption
            columns[size + 1] = 1
            modelled = light.body.reshape(-1, count) + (self.gloss + unknowns[-1])
            modelled_root = np.sqrt(np.maximum(modelled + DARK, DARK / 10))
            flat[:-1] *= 0.5 / modelled_root
            flat[-1] = root - modelled_root
            # Far from the answer, matching the shape before the level leads astray.
            white = self.whitening @ flat if rounds - done <= _FINE_ROUNDS else flat * _ROUGH_WEIGHT
            products = np.einsum("ibn,jbn->ijn", white, white)

            total = amounts.sum(axis=0)
            too_thick, leaning = (np.log(total) - usual) / spread, amounts / (total * spread)
            restoring = prior @ unknowns
            normal = products[:-1, :-1] + prior[:, :, None]
            normal[:size, :size] += leaning[:, None] * leaning
            gradient = products[-1, :-1] - restoring
            gradient[:size] -= leaning * too_thick
            step, log_determinant = _solve(normal, gradient)
            if done == rounds - 1:
                break
            longest = np.abs(step).max(axis=0)
            unknowns += step / np.maximum(longest / _LONGEST_STEP, 1)
        squares = products[-1, -1] + (unknowns * restoring).sum(axis=0) + too_thick**2
        room = np.log(spread) + (size - 1) * np.log(SHARE_SPREAD) + np.log(size) / 2
        costs = (squares + log_determinant) / 2 + room + setting_cost
        return costs, np.sqrt(np.mean((target - modelled) ** 2, axis=0))


def _solve(normal: Floats, gradient: Floats) -> tuple[Floats, Floats]:
    """Gauss and Jordan's elimination across all trials: LAPACK would take them one by one."""
    system = np.concatenate([normal, gradient[:, None]], axis=1)
    log_determinant = np.zeros(system.shape[-1], np.float32)
    for row in range(len(system)):
        pivot = np.maximum(system[row, row], 0.01)  # less than the priors give, but for rounding
        log_determinant += np.log(pivot)
        scaled = system[row, row + 1 :] / pivot
        system[:, row + 1 :] -= system[:, row, None] * scaled
        system[row, row + 1 :] = scaled
    return system[:, -1], log_determinant
