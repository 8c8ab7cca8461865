"""Readings put on a palette's bands, and grouped by the coat of paint that they are of."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from intonaco_io.arrays import Flags, Floats
from intonaco_spectral.mixing import layers, tolerances
from intonaco_spectral.spectra import Spectrum

Ground = Literal["white", "black", "given", "opaque", "unknown"]
_NAME = re.compile(
    r"(?P<stem>.*?)(?:[\s_.,:(-]+|^)(?P<over>o|(?:over|on)[\s_-]*)?(?P<ground>w|b|white|black)\)?",
    re.IGNORECASE,
)
_USUAL_CHART = 0.85, 0.05
_READ_WHITE = 0.003  # the deviation of a white ground that was read beside the paint


@dataclass(frozen=True)
class Drawdown:
    """One coat of paint: a single reading, or one over white and one over black."""

    stem: str  # its name, without the ground's
    names: tuple[str, ...]
    readings: Floats  # (reading, band); NaN where unread
    grounds: tuple[Ground, ...]
    bare: Floats  # (reading, band): the ground alone; NaN where unread

    @classmethod
    def alone(cls, name: str, reading: Floats) -> Drawdown:
        return cls(name, (name,), reading[None], ("unknown",), np.full((1, len(reading)), np.nan))

    @property
    def read(self) -> Flags:
        """The bands that every reading has."""
        return np.asarray(np.isfinite(self.readings).all(axis=0))

    def where_read(self) -> Drawdown:
        return replace(self, readings=self.readings[:, self.read], bare=self.bare[:, self.read])

    def on(self, ground: Ground, bare: Floats | None = None) -> Drawdown:
        """With this ground, unless its name gave one."""
        if self.grounds != ("unknown",):
            return self
        return replace(self, grounds=(ground,), bare=self.bare if bare is None else bare[None])

    def beneath(self, white: Floats, black: Floats, gloss: float) -> tuple[Floats, Floats]:
        """Each reading's ground from within, and the deviation of its logarithm."""
        is_white = np.array([ground != "black" for ground in self.grounds])
        unread = np.isnan(self.bare)
        usual = np.where(is_white[:, None], white, black)
        of_white = np.where(unread.all(axis=1), tolerances.WHITE_GROUND, _READ_WHITE)
        return (
            np.where(unread, usual, layers.within(np.nan_to_num(self.bare), gloss)),
            np.where(is_white, of_white, tolerances.BLACK_GROUND),
        )


def drawdowns_of(spectra: Sequence[Spectrum], nm: Floats) -> tuple[list[Drawdown], list[str]]:
    """The coats in the order of their first readings, and the names of the bare charts.

    `X_ow` and `X over white` are paint on white. Beside one of those, `X_w` is the bare chart.
    """
    named: dict[tuple[str, bool, str], list[int]] = {}
    matches = [_NAME.fullmatch(it.name.strip()[-200:]) for it in spectra]
    for at, match in enumerate(matches):
        if match:
            key = match["stem"].casefold(), bool(match["over"]), match["ground"][0].lower()
            named.setdefault(key, []).append(at)
    place = {key: found[0] for key, found in named.items() if len(found) == 1}
    painted = {stem for stem, over, _ in place if over}
    charts = {at for (stem, over, _), at in place.items() if not over and stem in painted}
    values = [on_bands(it.values, band_weights(it.axis, nm)) for it in spectra]
    unread, drawdowns, taken = np.full(len(nm), np.nan), [], set(charts)
    for at, (spectrum, match) in enumerate(zip(spectra, matches, strict=True)):
        if at in taken:
            continue
        stem = match["stem"].casefold() if match else ""
        sides = [side for side in "wb" if (stem, True, side) in place]
        members = [place[stem, True, side] for side in sides]
        if not match or at not in members:
            drawdowns.append(Drawdown.alone(spectrum.name, values[at]))
            continue
        taken.update(members)
        bare = [place.get((stem, False, side)) for side in sides]
        drawdowns.append(
            Drawdown(
                match["stem"],
                tuple(spectra[it].name for it in members),
                np.array([values[it] for it in members]),
                tuple("white" if side == "w" else "black" for side in sides),
                np.array([unread if it is None else values[it] for it in bare]),
            )
        )
    return drawdowns, [spectra[at].name for at in sorted(charts)]


def grounds_of(drawdowns: Sequence[Drawdown], nm: Floats, gloss: float) -> tuple[Floats, Floats]:
    """The mean white and black charts from within, or usual ones where none was read."""
    charts = []
    for side, usual in zip(("white", "black"), _USUAL_CHART, strict=True):
        read = [it.bare[it.grounds.index(side)] for it in drawdowns if side in it.grounds]
        whole = [layers.within(it, gloss) for it in read if np.isfinite(it).all()]
        charts.append(np.mean(whole or [layers.within(np.full(len(nm), usual), layers.SURFACE)], 0))
    return charts[0], charts[1]


def band_weights(axis: Floats, nm: Floats) -> Floats:
    """(axis, band): a finer spectrum is averaged about each band, and a coarser one is not filled.

    Each band is a weighted straight line through the readings near it, so that neither the end
    of a range nor an uneven step shifts it. A band with no reading near it has no weights.
    """
    step = np.gradient(nm)
    apart = (axis[:, None] - nm) / step
    near = np.clip(1 - np.abs(apart), 0, None) ** 2
    near[:, (np.abs(apart).min(axis=0) > 0.501) | (nm < axis[0] - 3) | (nm > axis[-1] + 3)] = 0
    for band in np.flatnonzero((np.count_nonzero(near, axis=0) == 1) & (near.max(axis=0) < 0.99)):
        near[np.argsort(np.abs(apart[:, band]))[:2], band] = 1
    near /= np.maximum(near.sum(axis=0), 1e-12)
    centre = (near * apart).sum(axis=0)
    variance = (near * (apart - centre) ** 2).sum(axis=0)
    return np.asarray(near * (1 - centre * (apart - centre) / (variance + 1e-9)))


def on_bands(values: Floats, weights: Floats) -> Floats:
    """(..., axis) to (..., band). A band that loses a fifth of its weight to gaps is NaN."""
    missing = ~np.isfinite(values)
    if not missing.any():
        return np.asarray(np.where(weights.any(axis=0), values @ weights, np.nan))
    kept = ~missing @ weights
    total = np.where(missing, 0, values) @ weights
    return np.asarray(total / np.where(np.abs(kept - 1) < 0.2, kept, np.nan))


def roughness(values: Floats) -> float:
    """The deviation of noise from band to band. Paint's own features hardly reach this median."""
    fourth = np.abs(np.diff(values, 4, axis=-1))
    fourth = fourth[np.isfinite(fourth)]
    return float(np.median(fourth) / 0.6745 / 70**0.5) if fourth.size else 0.0
