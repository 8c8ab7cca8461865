"""A spectrum's model while it is being fitted: its sources, energy scale and peak shape."""

from collections.abc import Collection
from dataclasses import astuple, replace

import numpy as np
from scipy.ndimage import gaussian_filter1d, uniform_filter1d
from scipy.optimize import lsq_linear

from intonaco_io.arrays import Floats
from intonaco_spectral.fluorescence.calibration import Calibration, match_peaks
from intonaco_spectral.fluorescence.detector import Detector
from intonaco_spectral.fluorescence.scatter import splines
from intonaco_spectral.fluorescence.solving import Problem
from intonaco_spectral.fluorescence.sources import SUM_PEAKS, Source, sum_peaks

BACKGROUND = "background"
# No model of a real detector is exact. These shares of what lies under a peak count as noise, or
# a spectrum with many counts would show an element in every flaw of the model.
_PEAK_ERROR, _FLANK_ERROR, _BACKGROUND_ERROR = 0.012, 0.012, 0.005
_WEAK_LINE_ERROR = 0.12  # of the tables' rates for the weak L and M lines
# Offset, gain, bend, resolution, tail, wings and spread: their priors, and their limits.
_USUAL = np.array([0, 0, 0, 0.16, 0.03, 0.01, 1])
_STRAY = np.array([0.05, 0.015, 5e-5, 0.05, 0.03, 0.015, 0.3])
_LEAST = np.array([-0.3, -0.06, -5e-4, 0.1, 0, 0, 0.3])
_MOST = np.array([0.3, 0.06, 5e-4, 0.45, 0.3, 0.08, 3])


class Model:
    def __init__(self, axis_kev: Floats, counts: Floats) -> None:
        self.file_axis, self.counts = axis_kev, counts
        self.calibration = match_peaks(axis_kev, counts)
        self.detector = Detector(fwhm_kev=0.17, tail=0.03, shelf=0)
        self.sources: dict[str, Source] = {}
        self.broad = {BACKGROUND: splines(axis_kev, 1.0)}  # shapes that need no detector
        self.amounts: dict[str, Floats] = {}
        self.curves: dict[str, Floats] = {}
        self._channels_per_peak = max(0.25 / float(np.median(np.diff(axis_kev))), 1)
        smooth = uniform_filter1d(np.maximum(counts, 0), 5)
        self.variance = self._variance(smooth, smooth)

    @property
    def axis(self) -> Floats:
        return self.calibration.corrected(self.file_axis)

    @property
    def fitted(self) -> Floats:
        total: Floats = np.sum(list(self.curves.values()), axis=0)
        return total

    def problem(self, names: Collection[str]) -> Problem:
        blocks = {name: self.broad[name] for name in names if name in self.broad}
        sources = [self.sources[name] for name in names if name in self.sources]
        if sources:
            energies = [source.energies_kev for source in sources]
            response = self.detector.response(np.concatenate(energies), self.axis)
            each = np.split(response, np.cumsum([len(it) for it in energies])[:-1])
            blocks |= {it.name: it.shapes @ rows for it, rows in zip(sources, each, strict=True)}
        return Problem(blocks, self.counts, self.variance)

    def fit(self, names: Collection[str], problem: Problem | None = None) -> Problem:
        """Fit the amounts, then take the noise from the fit, as Poisson's likelihood asks."""
        problem = problem or self.problem(names)
        self.amounts = problem.solve(names, self.amounts)[0]
        self.curves = {name: it @ problem.blocks[name] for name, it in self.amounts.items()}
        # Far above a poor fit, the counts are the better guess of their own noise.
        seen = uniform_filter1d(self.counts, 3)
        level = np.maximum(self.fitted, seen - 3 * np.sqrt(np.abs(seen)))
        self.variance = self._variance(level, level - self.curves[BACKGROUND])
        return problem

    def strength(self, name: str) -> float:
        """The chi-square of a source's own curve, whatever rivals it has."""
        return float(np.sum(self.curves[name] ** 2 / self.variance))

    def line_counts(self, name: str) -> Floats:
        return np.asarray(self.amounts[name] @ self.sources[name].shapes)

    def expect_sum_peaks(self) -> None:
        energies, counts = self._lines([it for it in self.amounts if it != SUM_PEAKS])
        if len(counts):
            self.sources[SUM_PEAKS] = sum_peaks(energies, counts)

    def refine(self, names: Collection[str], most_steps: int) -> None:
        """Gauss-Newton steps on the energy scale and the peak shape."""
        for _ in range(most_steps):
            problem = self.fit(names)
            if self._step(problem) < 1:
                break

    def _step(self, problem: Problem) -> float:
        """Returns the fall in chi-square that the step promises."""
        energies, counts = self._lines(self.amounts)
        detector = self.detector
        shape = (detector.fwhm_kev, detector.tail, detector.wings, detector.spread)
        now = np.array([*astuple(self.calibration), *shape])

        def curve(settings: Floats) -> Floats:
            calibration, trial = self._with(settings)
            response = trial.response(energies, calibration.corrected(self.file_axis))
            return np.asarray(counts @ response)

        base = curve(now)
        slopes = np.array([(curve(now + 0.01 * nudge) - base) / 0.01 for nudge in np.diag(_STRAY)])
        used = np.concatenate([problem.blocks[name][it > 0] for name, it in self.amounts.items()])
        noise = np.sqrt(self.variance)
        free = used / noise
        free /= np.maximum(np.linalg.norm(free, axis=1, keepdims=True), 1e-12)
        # What the amounts can take up is no evidence about the settings.
        scaled = np.vstack([slopes, self.counts - self.fitted]) / noise
        scaled -= (
            np.linalg.solve(free @ free.T + 1e-6 * np.eye(len(free)), free @ scaled.T).T @ free
        )
        design = np.vstack([scaled[:-1].T, np.eye(len(now))])
        target = np.concatenate([scaled[-1], (_USUAL - now) / _STRAY])
        least, most = (np.clip((it - now) / _STRAY, -0.6, 0.6) for it in (_LEAST, _MOST))
        step = lsq_linear(design, target, (least, most), method="bvls")
        self.calibration, self.detector = self._with(now + step.x * _STRAY)
        return float(target @ target - 2 * step.cost)

    def _with(self, settings: Floats) -> tuple[Calibration, Detector]:
        offset, gain, bend, fwhm, tail, wings, spread = map(float, settings)
        detector = replace(self.detector, fwhm_kev=fwhm, tail=tail, wings=wings, spread=spread)
        return Calibration(offset, gain, bend), detector

    def _lines(self, names: Collection[str]) -> tuple[Floats, Floats]:
        """The energies and counts of the lines that matter."""
        sharp = [name for name in names if name in self.sources]
        energies = np.concatenate([[], *(self.sources[name].energies_kev for name in sharp)])
        counts = np.concatenate([[], *(self.line_counts(name) for name in sharp)])
        strong = counts > 5e-4 * counts.max(initial=0)
        return energies[strong], counts[strong]

    def _weak_lines(self) -> Floats:
        """Roughly their curve."""
        curve = np.zeros(len(self.counts))
        for name in (it for it in self.amounts if it in self.sources):
            source, counts = self.sources[name], self.line_counts(name)
            totals = np.bincount(source.families, counts)[source.families]
            weak = (source.families > 0) & (counts < 0.04 * totals)
            places = np.searchsorted(self.axis, source.energies_kev[weak])
            curve += np.bincount(places, counts[weak], len(curve) + 1)[:-1]
        return np.asarray(gaussian_filter1d(curve, self._channels_per_peak / 3))

    def _variance(self, level: Floats, peaks: Floats) -> Floats:
        flanks = gaussian_filter1d(peaks, self._channels_per_peak / 2)
        flaws = (_PEAK_ERROR * peaks) ** 2 + (_FLANK_ERROR * flanks) ** 2
        flaws += (_BACKGROUND_ERROR * level) ** 2 + (_WEAK_LINE_ERROR * self._weak_lines()) ** 2
        variance: Floats = np.maximum(level, 0.5) + self._channels_per_peak * flaws
        return variance
