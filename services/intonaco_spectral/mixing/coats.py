"""Coats of paint whose every unknown has a prior: the model behind fitting and unmixing.

Each round is one of Gauss and Newton's, solved among the readings, which are fewer than the
unknowns (an iterated Kalman update). Its by-product is Laplace's estimate of the evidence.
"""

from dataclasses import dataclass

import numpy as np

from intonaco_io.arrays import Floats
from intonaco_spectral.mixing import layers, tolerances

GLOSS_SPREAD = 0.002
_GLOSS_FREEDOM = 2  # Student's: most films are as glossy as the next, and a few are matt
_WIDEST_GLOSS = 0.008, 0.004  # toward matt, and away from it
_UNEVENNESS = 0.1  # of log thickness, between two spots of one paint-out
_LONGEST_STEP = 1.0


@dataclass
class Coats:
    """What is believed of each coat before its readings are seen. Axis 0 is always the coat."""

    nm: Floats
    readings: Floats  # (reading, band); NaN where unread
    noise: Floats  # a deviation from band to band, beyond that of a good instrument
    constants: Floats  # (paint, 2 * band): log K, then log S
    constants_covariance: Floats  # (paint, 2 * band, 2 * band)
    shares: Floats  # (paint,): 0 in an unused place
    share_spread: Floats  # (paint,): of their logarithms
    thickness: Floats
    thickness_spread: Floats  # of its logarithm
    grounds: Floats  # (reading, band), from within
    ground_spread: Floats  # (reading,)
    gloss: float
    medium_spread: float = 1.0  # times the usual


class Estimate:
    """How far each unknown lies from its prior mean, and the model's slopes there."""

    def __init__(self, coats: Coats) -> None:
        self.coats = coats
        count, self._spots, bands = coats.readings.shape
        self._paints = coats.shares.shape[1]
        self.batches = np.zeros_like(coats.constants)
        self.grounds = np.zeros((count, self._spots, bands))
        # The log shares, each reading's log thickness, and the gloss.
        self.scalars = np.zeros((count, self._paints + self._spots + 1))
        self._ground_covariance = tolerances.of_ground(coats.nm)
        self._coat_covariance = tolerances.of_paint(coats.nm, tolerances.ONE_COAT)
        self._medium = tolerances.of_medium(coats.nm) * coats.medium_spread
        self._added, self._scaled = tolerances.of_readings(coats.nm, self._spots)
        self.gloss_variance = np.full(count, _WIDEST_GLOSS[0] ** 2)

    @property
    def fractions(self) -> Floats:
        weights = self.coats.shares * np.exp(self.scalars[:, : self._paints])
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    @property
    def thicknesses(self) -> Floats:
        factors: Floats = np.exp(self.scalars[:, self._paints : -1])
        return self.coats.thickness[:, None] * factors

    @property
    def gloss(self) -> Floats:
        return self.coats.gloss + self.scalars[:, -1]

    def linearise(self) -> tuple[Floats, Floats]:
        """The readings' surprise, were every unknown at its prior mean, and its covariance."""
        coats, fractions = self.coats, self.fractions
        count, spots, bands = coats.readings.shape
        parts = fractions[:, :, None] * np.exp(coats.constants + self.batches)
        parts = parts.reshape(count, -1, 2, bands)
        thickness = self.thicknesses[:, :, None, None]
        mixed = parts.sum(axis=1)[:, None] * thickness
        grounds = np.minimum(coats.grounds * np.exp(self.grounds), 1)
        light = layers.reflect(mixed[:, :, 0], mixed[:, :, 1], grounds)
        self.modelled = light.body + self.gloss[:, None, None]
        slopes = np.stack([light.by_absorption, light.by_scattering], axis=2) * thickness
        # (coat, paint, reading, K or S, band): each band answers to its own constants alone.
        self.by_constants = slopes[:, None] * parts[:, :, None]
        by_amount = self.by_constants.sum(axis=3)
        by_thickness = by_amount.sum(axis=1, keepdims=True)
        by_share = by_amount - fractions[:, :, None, None] * by_thickness
        by_spot = by_thickness * np.eye(spots)[:, :, None]
        columns = np.concatenate([by_share, by_spot, np.ones_like(by_thickness)], axis=1)
        self._by_scalars = columns.reshape(count, -1, spots * bands)
        self._by_medium = slopes[:, :, 0]
        self._by_ground = light.by_ground * grounds

        surprise = np.nan_to_num(coats.readings - self.modelled)
        surprise += self._by_ground * self.grounds + self.moved_by(self.batches)
        flat = surprise.reshape(count, -1) + np.vecmat(self.scalars, self._by_scalars)
        return flat, self._covariance(slopes, parts.reshape(count, -1, 2 * bands))

    def moved_by(self, constants: Floats) -> Floats:
        """(coat, reading, band): what this change of each paint's constants does."""
        change = constants.reshape(*constants.shape[:2], 2, -1)
        return np.asarray(np.einsum("nprcb,npcb->nrb", self.by_constants, change))

    def step(self, pull: Floats, rate: Floats | float = 1.0) -> Floats:
        """Move toward where `pull`, the surprise over its covariance, puts the unknowns."""
        coats = self.coats
        by_reading = pull.reshape(coats.readings.shape)
        on_paints = np.einsum("nprcb,nrb->npcb", self.by_constants, by_reading)
        on_paints = on_paints.reshape(self.batches.shape)
        batches = np.matvec(coats.constants_covariance, on_paints)
        batches += (on_paints.sum(axis=1) @ self._coat_covariance)[:, None]
        on_grounds = self._by_ground * by_reading * coats.ground_spread[:, :, None] ** 2
        grounds = on_grounds @ self._ground_covariance
        scalars = np.matvec(self._scalar_covariance(), np.matvec(self._by_scalars, pull))
        longest = np.maximum(
            np.abs(batches - self.batches).max(axis=(1, 2)),
            np.abs(scalars - self.scalars).max(axis=1),
        )
        share = rate / np.maximum(longest / _LONGEST_STEP, 1)
        self.batches += share[:, None, None] * (batches - self.batches)
        self.grounds += share[:, None, None] * (grounds - self.grounds)
        self.scalars += share[:, None] * (scalars - self.scalars)
        pooled = _GLOSS_FREEDOM * GLOSS_SPREAD**2 + self.scalars[:, -1] ** 2
        # A matt film reads the same in either geometry: between the two glosses.
        is_matt = (self.scalars[:, -1] < 0) == (coats.gloss > layers.SURFACE / 2)
        widest = np.where(is_matt, *_WIDEST_GLOSS)
        self.gloss_variance = np.minimum(pooled / (_GLOSS_FREEDOM + 1), widest**2)
        return np.asarray(longest)

    def with_medium(self, pull: Floats) -> Floats:
        """What is modelled, plus the medium's own absorption, which is slight and so linear."""
        on_bands = (self._by_medium * pull.reshape(self.modelled.shape)).sum(axis=1)
        absorption = on_bands @ self._medium.T @ self._medium
        return np.asarray(self.modelled + self._by_medium * absorption[:, None])

    def gloss_cost(self) -> Floats:
        """What Student's prior costs beyond the Gaussian that stands in for it."""
        ratio = self.gloss_variance / GLOSS_SPREAD**2
        return np.asarray(_GLOSS_FREEDOM / 2 * (np.log(ratio) + 1 / ratio - 1))

    def fraction_spread(self, covariance: Floats) -> Floats:
        """(coat, paint): each fraction's deviation, given the readings."""
        prior = self._scalar_covariance()
        seen = prior @ self._by_scalars
        left = prior - seen @ np.linalg.solve(covariance, seen.mT)
        fractions, paints = self.fractions, self._paints
        slopes = fractions[:, :, None] * (np.eye(paints) - fractions[:, None])
        variance = np.vecdot(slopes @ left[:, :paints, :paints], slopes)
        deviation: Floats = variance.clip(min=0) ** 0.5
        return deviation

    def _scalar_covariance(self) -> Floats:
        coats, paints = self.coats, self._paints
        size = self.scalars.shape[1]
        covariance = np.zeros((len(self.scalars), size, size))
        covariance[:, :paints, :paints] = np.eye(paints) * coats.share_spread[:, None] ** 2
        uneven = np.eye(self._spots) * _UNEVENNESS**2
        covariance[:, paints:-1, paints:-1] = coats.thickness_spread[:, None, None] ** 2 + uneven
        covariance[:, -1, -1] = self.gloss_variance
        return covariance

    def _covariance(self, slopes: Floats, parts: Floats) -> Floats:
        coats = self.coats
        count, spots, bands = coats.readings.shape
        mixed = np.einsum("npi,npij,npj->nij", parts, coats.constants_covariance, parts)
        whole = parts.sum(axis=1)
        mixed += whole[:, :, None] * self._coat_covariance * whole[:, None]
        mixed[:, :bands, :bands] += self._medium.T @ self._medium
        half = np.einsum("nrcb,ncbj->nrbj", slopes, mixed.reshape(count, 2, bands, -1))
        half = half.reshape(count, spots * bands, 2, bands)
        covariance = np.einsum("nicb,nrcb->nirb", half, slopes).reshape(count, spots * bands, -1)
        level = self.modelled.reshape(count, -1)
        covariance += self._added + self._scaled * level[:, :, None] * level[:, None]
        unread = np.isnan(coats.readings).reshape(count, -1)
        white = np.where(unread, tolerances.UNREAD, coats.noise[:, None])
        np.einsum("nii->ni", covariance)[:] += white**2
        covariance += self._by_scalars.mT @ self._scalar_covariance() @ self._by_scalars
        by_ground = self._by_ground * coats.ground_spread[:, :, None]
        for spot in range(spots):
            own = slice(spot * bands, (spot + 1) * bands)
            outer = by_ground[:, spot, :, None] * by_ground[:, spot, None]
            covariance[:, own, own] += outer * self._ground_covariance
        return np.asarray(covariance)
