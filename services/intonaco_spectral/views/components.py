"""Principal components of a cube, from a sample of its pixels."""

from dataclasses import dataclass

import numpy as np

from intonaco_io.arrays import Floats

_MOST_EXACT_BANDS = 600  # past this, finding all eigenvectors takes longer than reading the cube


@dataclass(frozen=True)
class Components:
    """A pixel's scores are `pixel @ weights - centre`."""

    loadings: Floats  # (band, component), of unit length
    weights: Floats  # the loadings, over each band's noise where that is known
    centre: Floats
    variance_fractions: Floats
    noise: float  # the deviation that they leave in each of the other directions

    def scores(self, pixels: Floats) -> Floats:
        return np.asarray(pixels @ self.weights - self.centre)


def principal_components(pixels: Floats, count: int, *, are_counts: bool = False) -> Components:
    """Of (pixel, band), with no NaN. X-ray counts are first divided by their Poisson noise."""
    bands = pixels.shape[1]
    count = min(count, bands)
    mean = pixels.mean(axis=0, dtype=float)
    faintest = np.abs(mean).mean() * 0.05 + 1e-9
    scale = mean.clip(min=faintest) ** -0.5 if are_counts else np.ones(bands)
    centred = pixels - mean.astype(np.float32)
    peak = max(float(centred.max()), -float(centred.min())) or 1  # so that no square overflows
    centred *= (scale / peak).astype(np.float32)
    if bands <= _MOST_EXACT_BANDS:
        variances, vectors = np.linalg.eigh((centred.T @ centred).astype(float))
    else:  # randomised subspace iteration
        basis = np.random.default_rng(0).standard_normal((bands, count + 12), np.float32)
        for _ in range(5):
            basis = np.linalg.qr(centred.T @ (centred @ basis)).Q
        inside = (centred @ basis).astype(float)
        variances, vectors = np.linalg.eigh(inside.T @ inside)
        vectors = basis @ vectors
    variances, loadings = variances[::-1][:count].clip(0), vectors[:, ::-1][:, :count]
    loadings = loadings * np.sign(loadings[np.abs(loadings).argmax(axis=0), np.arange(count)])
    total = float(np.einsum("ij,ij->i", centred, centred).sum(dtype=float))
    left = max(0, total - variances.sum()) / (bands - count) if bands > count else 0
    weights = loadings * scale[:, np.newaxis]
    return Components(
        loadings,
        weights.astype(np.float32),
        (mean @ weights).astype(np.float32),
        variances / (total or 1),
        peak * float(np.sqrt(left / len(pixels))),
    )


def without_gaps(pixels: Floats) -> Floats:
    """(pixel, band) with each NaN taken from the band before it, or else from the one after.

    A pixel that lacks most of its bands is left as it is.
    """
    is_gap = np.isnan(pixels)
    rows = np.flatnonzero(is_gap.any(axis=1) & (2 * is_gap.sum(axis=1) <= pixels.shape[1]))
    if not len(rows):
        return pixels
    is_gap = is_gap[rows]
    own = np.arange(pixels.shape[1], dtype=np.int16 if pixels.shape[1] < 2**15 else int)
    sources = np.where(is_gap, is_gap.argmin(axis=1)[:, np.newaxis].astype(own.dtype), own)
    filled = pixels.copy()
    filled[rows] = np.take_along_axis(pixels[rows], np.maximum.accumulate(sources, axis=1), axis=1)
    return filled


def sound_pixels(pixels: Floats) -> Floats:
    """Those of (pixel, band) that are not missing, dead, saturated or wildly out of range."""
    pixels = without_gaps(pixels)
    highest, lowest = pixels.max(axis=1), pixels.min(axis=1)
    is_sound = highest > lowest
    if not is_sound.any():
        return pixels[~np.isnan(highest)]
    reach = np.maximum(highest, -lowest)
    is_sound &= reach <= 20 * np.percentile(reach[is_sound], 98)
    return np.asarray(pixels[is_sound])
