"""How deep a member's shadow is along each side, and how it falls off across that side."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d, median_filter, uniform_filter1d

from intonaco_imaging.cradle.film import Film
from intonaco_imaging.cradle.robust import TINY, level, outlier_weights, trend
from intonaco_imaging.cradle.shadows import Shadow, Zone
from intonaco_imaging.cradle.tracing import in_the_open
from intonaco_io.arrays import Flags, Floats

_DEPTH_REACH, _PROFILE_REACH = 1 / 16, 1 / 16  # of the picture's length
_CLIPPED = 0.004
_SHARP = 0.01  # an edge's width, as a share of the picture's length


@dataclass(frozen=True)
class Cut:
    """The rows across one side, less the painting as it runs from one flank to the other."""

    steps: Floats  # (rows,)
    weights: Floats
    values: Floats  # (rows, the zone's edge), from 0 outside to the step inside

    @classmethod
    def across(cls, zone: Zone, attenuations: Floats, is_used: Flags) -> Cut:
        before, after = attenuations[:, zone.before], attenuations[:, zone.after]
        steps = after.mean(axis=1) - before.mean(axis=1)
        values = attenuations[:, zone.edge] - before.mean(axis=1, keepdims=True)
        is_used = is_used & np.isfinite(steps) & np.isfinite(values).all(axis=1)
        # Where the paint is busy, a step says less about the wood.
        slopes = (
            np.nan_to_num(np.diff(before, axis=1)) ** 2 + np.nan_to_num(np.diff(after, axis=1)) ** 2
        )
        busy = uniform_filter1d(slopes.mean(axis=1), 7).clip(0)
        usual = float(np.median(busy[is_used])) + TINY if is_used.any() else 1
        return cls(np.nan_to_num(steps), is_used * usual / (busy + usual), np.nan_to_num(values))

    def with_steps(self, depths: Floats | float) -> Floats:
        """The rest of each row's step is put down to the painting."""
        ramp = np.linspace(0, 1, self.values.shape[1] + 2)[1:-1]
        return np.asarray(self.values - np.outer(self.steps - depths, ramp))


def open_rows(shadow: Shadow, side: int, shadows: Sequence[Shadow]) -> Flags:
    crossing = [it for it in shadows if it.member.vertical != shadow.member.vertical]
    clearance = max(
        (max(edge.outside for edge in it.edges) + it.play for it in crossing), default=shadow.play
    )
    members, places = [it.member for it in crossing], shadow.edges[side].places
    return in_the_open(shadow.member, members, shadow.along, places, clearance + shadow.along[0])


def flank_greys(shadow: Shadow, side: int, limits: tuple[float, float]) -> tuple[Floats, Flags]:
    """(2, rows) just outside and inside a side, and where the film is not at one of its limits."""
    zone = shadow.zone(side)
    greys = np.stack([shadow.greys[:, it].mean(axis=1) for it in (zone.before, zone.after)])
    margin = _CLIPPED * (limits[1] - limits[0])
    return greys, (greys[0] > limits[0] + margin) & (greys[1] < limits[1] - margin)


def fit_shadow(
    shadow: Shadow, shadows: Sequence[Shadow], film: Film, limits: tuple[float, float]
) -> None:
    """Fills in its field and its cover, from the stretches that nothing crosses."""
    attenuations, count = film.attenuation(shadow.greys), len(shadow.along)
    depths: dict[int, Floats] = {}
    cover, details = np.zeros_like(shadow.cover), np.zeros(shadow.field.shape)
    cover[shadow.margin : shadow.margin + shadow.width + 1] = 1
    for side in (0, 1):
        zone, is_open = shadow.zone(side), open_rows(shadow, side, shadows)
        is_live = is_open & flank_greys(shadow, side, limits)[1]
        cut = Cut.across(zone, attenuations, is_live if is_live.sum() > 5 else is_open)
        if not shadow.edges[side].is_seen or not cut.weights.any():
            continue
        steps = cut.steps - _paints_share(cut, zone, attenuations)
        # The wider the edge, the more of each step is the painting's.
        caution = np.clip(len(zone.edge) / (_SHARP * count * 2 * shadow.along[0]), 1, 4)
        depths[side] = depth = trend(steps, cut.weights, caution * count * _DEPTH_REACH).clip(0)
        values = cut.with_steps(depth)
        weights = outlier_weights(cut.steps - depth, cut.weights)
        shapes = values / np.maximum(depth, 0.2 * depth.mean() + TINY)[:, None]
        cover[zone.edge] = profile = level(shapes, weights).clip(-0.5, 1.5)
        details[:, zone.edge] = _local(values - np.outer(depth, profile), weights)
    shadow.cover = cover
    if depths:
        first, second = depths[min(depths)][:, None], depths[max(depths)][:, None]
        inner = shadow.zone(0).edge[-1], shadow.zone(1).edge[-1]
        share = np.interp(shadow.columns, inner, (0, 1))
        depth = first + (second - first) * share
        shadow.field = (depth * cover + details).astype(np.float32)


def _paints_share(cut: Cut, zone: Zone, attenuations: Floats) -> Floats:
    """The part of each step that the painting's slope on either side foretells."""
    inward, distance = zone.edge[1] - zone.edge[0], len(zone.before) + len(zone.edge) // 2
    slopes = np.zeros(len(cut.steps))
    for flank, direction in ((zone.before, -inward), (zone.after, inward)):
        further = (flank + direction * distance).clip(0, attenuations.shape[1] - 1)
        rises = (
            (attenuations[:, further] - attenuations[:, flank]).mean(axis=1) * direction * inward
        )
        slopes += np.nan_to_num(rises - level(rises, cut.weights))
    # In smooth paint a slope runs on across the edge, and in busy paint it does not.
    departures = cut.steps - level(cut.steps, cut.weights)
    slope, departure = (trend(it, cut.weights, len(slopes) / 50) for it in (slopes, departures))
    share = (slope * departure) @ cut.weights / (slope**2 @ cut.weights + TINY)
    return np.asarray(slopes * np.clip(share, 0, 1))


def _local(residuals: Floats, weights: Floats) -> Floats:
    """What the mean profile misses on long stretches, where that stands out from the painting."""
    rows = np.flatnonzero(weights)
    reach = max(2, round(len(weights) * _PROFILE_REACH))
    medians = median_filter(residuals[rows], (2 * reach + 1, 1), mode="reflect")
    smooth = gaussian_filter1d(medians, reach / 2, axis=0)
    chance = 2 * np.median(np.abs(residuals[rows] - smooth)) / np.sqrt(reach / 2)
    kept = standing_out(smooth, float(chance))
    return np.stack([np.interp(np.arange(len(weights)), rows, it) for it in kept.T], axis=1)


def standing_out(values: Floats, chance: float) -> Floats:
    """Shrinks what is no larger than chance."""
    power = uniform_filter1d(np.square(values), 3, axis=-1).clip(0)
    return np.asarray(values * power / (power + chance**2 + TINY**2))
