"""A picture as bands of detail, each twice as coarse as the last: a Laplacian pyramid."""

import cv2
import numpy as np

from intonaco_io.arrays import Flags, Floats

TINY = 1e-12  # a variance far below that of 16-bit rounding


def halved(values: Floats) -> Floats:
    return np.asarray(cv2.pyrDown(values))


def doubled(values: Floats, shape: tuple[int, ...]) -> Floats:
    return np.asarray(cv2.pyrUp(values, dstsize=(shape[1], shape[0])))


def blurred(values: Floats, sigma_px: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(values, (0, 0), sigma_px)) if sigma_px else values


def bands_of(values: Floats, count: int) -> list[Floats]:
    """`count` bands from the finest on, and then the smooth remainder."""
    bands = []
    for _ in range(count):
        coarser = halved(values)
        bands.append(values - doubled(coarser, values.shape))
        values = coarser
    return [*bands, values]


def joined(bands: list[Floats]) -> Floats:
    values = bands[-1]
    for band in bands[-2::-1]:
        values = band + doubled(values, band.shape)
    return values


def trust_by_band(known: Flags, count: int) -> list[Floats]:
    """From 0 to 1: how little each band owes to pixels that hold no data."""
    share: Floats = known.astype(np.float32)
    trusts = []
    for _ in range(count):
        trusts.append(blurred(share, 1) ** 8)
        share = halved(share)
    return trusts


def precision_of(misfit: Floats, trust: Floats) -> Floats:
    """One over the local variance, so that what lies behind a side hardly sways its fit."""
    squares = misfit * misfit
    floor = 0.05 * float((squares * trust).sum()) / (float(trust.sum()) + TINY) + TINY
    return trust / (blurred(squares, 1.5) + floor)


def filled(values: Floats, known: Flags) -> Floats:
    """With smooth guesses where nothing is known, so that a gap makes no edge."""
    if known.all() or not known.any():
        return values
    weights = known.astype(np.float32)
    if values.ndim == 3:
        weights = np.dstack([weights] * values.shape[2])
    coarse = halved(weights)
    means = halved(values * weights) / coarse.clip(TINY)
    guesses = filled(means, np.atleast_3d(coarse)[..., 0] > 0.01)
    return np.where(weights > 0, values, doubled(guesses, values.shape))
