"""The edges and bands of a spectrum, and which of them decided its pigment."""

from collections.abc import Callable

import numpy as np

from intonaco_io.arrays import Flags, Floats, Indices
from intonaco_spectral.pigments.bands import NM, STEP_NM, blurring, levelled, shifted
from intonaco_spectral.pigments.candidates import Feature

_TRIED, _TOLD = 6, 3
_KINDS = "rising edge", "falling edge", "absorption band", "shoulder", "peak"


def deciding_features(
    values: Floats, winners: Indices, probabilities: Callable[[Floats], Floats]
) -> list[list[Feature]]:
    """Each band is blurred away, and each edge moved. Those that cost the winner most are named."""
    smooth = levelled(values) @ blurring(5)
    strengths, slope = _landmarks(smooth, ~np.isnan(values))
    flat = strengths.reshape(len(values), -1)
    strongest = np.argsort(-flat, axis=1)[:, :_TRIED]
    rows, ranks = np.nonzero(np.take_along_axis(flat, strongest, 1))
    kinds, bands = np.divmod(strongest[rows, ranks], len(NM))

    away = ((NM - NM[bands, None]) / 25).clip(-7, 7)
    window = np.exp(away**2 / -2)
    erased = values[rows] + window * ((smooth @ blurring(35))[rows] - values[rows])
    moved = shifted(levelled(values)[rows], -25 * window**0.25) + 0 * values[rows]  # keeps the NaN
    erased = np.where(kinds[:, None] < 2, moved, erased)
    chances = probabilities(np.concatenate([values, erased]))
    own = chances[np.arange(len(chances)), np.r_[winners, winners[rows]]].clip(1e-6, 1 - 1e-6)
    odds = np.log(own / (1 - own))
    losses = odds[rows] - odds[len(values) :]

    features: list[list[Feature]] = [[] for _ in values]
    for at in np.argsort(-losses, kind="stable"):
        row, kind, band = rows[at], kinds[at], bands[at]
        if losses[at] > 0.1 and len(features[row]) < _TOLD:
            curve = slope[row] if kind < 2 else smooth[row]
            position = NM[band] + (0 if _KINDS[kind] == "shoulder" else _vertex_nm(curve, band))
            features[row].append(Feature(_KINDS[kind], float(position), "nm"))
    return features


def _landmarks(smooth: Floats, seen: Flags) -> tuple[Floats, Floats]:
    """(spectrum, kind, band): how marked each is, and zero where there is none. And the slope."""
    contrast = np.ptp(smooth, axis=1, keepdims=True) + 0.02
    slope = np.gradient(smooth, axis=1) / contrast
    hollow = (smooth @ blurring(25) - smooth) / (smooth - smooth.min(1, keepdims=True) + contrast)
    bend = (smooth @ blurring(8) - smooth) / contrast
    is_least, is_most = _is_highest(-smooth, 3), _is_highest(smooth, 6)
    walls = _highest_within(smooth, 6)
    is_least &= (
        np.minimum(np.roll(walls, 6, 1), np.roll(walls, -6, 1)) > smooth + 0.003 + 0.02 * contrast
    )
    is_shoulder = _is_highest(bend, 5) & (np.abs(slope) < 0.015) & ~_is_near(is_least, 5)
    is_shoulder &= (np.roll(slope, 4, 1) * np.roll(slope, -4, 1) > 0) & (bend * contrast > 0.0015)
    strengths = np.stack(
        [
            slope * (_is_highest(slope, 8) & (slope > 0.015)),
            -slope * (_is_highest(-slope, 8) & (slope < -0.015)),
            hollow * (is_least & (hollow > 0.003)),
            4 * bend * is_shoulder,
            -hollow * (is_most & (hollow < -0.015)),
        ],
        axis=1,
    )
    is_inside = ~_is_near(~seen, 3) & (NM > 385) & (NM < 970)
    return strengths * is_inside[:, None], slope


def _highest_within(curves: Floats | Flags, reach: int) -> Floats:
    padded = np.pad(curves, ((0, 0), (reach, reach)), "edge")
    moves = [padded[:, at : at + len(NM)] for at in range(2 * reach + 1)]
    highest: Floats = np.stack(moves).max(axis=0)
    return highest


def _is_highest(curves: Floats, reach: int) -> Flags:
    return np.asarray(curves == _highest_within(curves, reach))


def _is_near(flags: Flags, reach: int) -> Flags:
    return _highest_within(flags, reach) > 0


def _vertex_nm(curve: Floats, band: int) -> float:
    """Where between bands the extremum lies, by a parabola."""
    before, at, after = curve[band - 1 : band + 2]
    bend = before - 2 * at + after
    return float(STEP_NM * (before - after) / (2 * bend)) if bend else 0.0
