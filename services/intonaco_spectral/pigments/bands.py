"""The wavelengths that the model sees, and curves over them."""

from functools import cache

import numpy as np

from intonaco_io.arrays import Floats

STEP_NM = 5
NM = np.arange(365, 1001, STEP_NM, dtype=np.float32)


def levelled(values: Floats) -> Floats:
    """(spectrum, band) with the NaN at either end replaced by the nearest value."""
    seen = ~np.isnan(values)
    first = seen.argmax(axis=1, keepdims=True)
    last = len(NM) - 1 - seen[:, ::-1].argmax(axis=1, keepdims=True)
    return np.take_along_axis(values, np.clip(np.arange(len(NM)), first, last), axis=1)


def shifted(curves: Floats, by_nm: Floats) -> Floats:
    """(curve, band), moved towards longer wavelengths. They are level beyond the ends."""
    places = np.clip(np.arange(len(NM), dtype=np.float32) - by_nm / STEP_NM, 0, len(NM) - 1.001)
    below = places.astype(np.intp)
    share = places - below.astype(np.float32)
    below += len(NM) * np.arange(len(curves))[:, None]
    flat = np.ravel(curves)
    low: Floats = flat[below]
    return np.asarray((flat[below + 1] - low) * share + low)


@cache
def blurring(sigma_nm: float) -> Floats:
    """(band, band): curves times this are smoothed."""
    weights = np.exp(-0.5 * ((NM[:, None] - NM) / sigma_nm) ** 2)
    weights[weights < 1e-6] = 0  # denormal numbers are slow
    return np.asarray(weights / weights.sum(axis=0), np.float32)


class Chance:
    """Random columns and curves for a batch, in float32."""

    def __init__(self, rng: np.random.Generator, count: int) -> None:
        self.rng, self.count = rng, count

    def between(self, low: float, high: float) -> Floats:
        return low + (high - low) * self.rng.random((self.count, 1), np.float32)

    def by_ratio(self, low: float, high: float) -> Floats:
        return low * (high / low) ** self.between(0, 1)

    def normal(self, sigma: float) -> Floats:
        return sigma * self.rng.standard_normal((self.count, 1), np.float32)

    def sometimes(self, share: float) -> Floats:
        return (self.between(0, 1) < share).astype(np.float32)

    def wave(self, length_nm: float) -> Floats:
        """Smooth curves of unit variance."""
        basis = _bumps(length_nm)
        return np.asarray(self.rng.standard_normal((self.count, len(basis)), np.float32) @ basis)


@cache
def _bumps(length_nm: float) -> Floats:
    centres = np.arange(NM[0] - length_nm, NM[-1] + 2 * length_nm, length_nm)
    bumps = np.exp(-0.5 * ((NM - centres[:, None]) / length_nm) ** 2)
    bumps[bumps < 1e-6] = 0
    return np.asarray(bumps / np.linalg.norm(bumps, axis=0), np.float32)
