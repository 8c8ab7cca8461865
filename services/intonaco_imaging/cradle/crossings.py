"""Where two members cross. They are notched or lapped there, so it is not the sum of the two."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from intonaco_imaging.cradle.profiles import Cut, standing_out
from intonaco_imaging.cradle.radiograph import resampled
from intonaco_imaging.cradle.robust import TINY, level, outlier_weights
from intonaco_imaging.cradle.shadows import Shadow, cropped
from intonaco_io.arrays import Floats


@dataclass(frozen=True)
class Crossing:
    """What must be added to the two shadows."""

    shadows: tuple[Shadow, Shadow]
    depth: float
    seams: tuple[Floats, Floats]  # over each one's columns: the gaps of a notch, mostly

    def add_to(self, total: Floats, xs: Floats, ys: Floats) -> None:
        for shadow in self.shadows:
            if not (part := shadow.part_of(xs, ys)):
                return
            total, xs, ys = total[part], cropped(xs, part), cropped(ys, part)
        covers, seams, presence = [], [], np.ones((1, 1))
        for shadow, seam in zip(self.shadows, self.seams, strict=True):
            along, across = shadow.oriented(xs, ys)
            profiles = np.stack([shadow.cover, seam], axis=1)[None]
            values = resampled(profiles, shadow.column_at(along, across), np.zeros((1, 1)))
            covers.append(values[..., 0])
            seams.append(values[..., 1])
            presence = presence * shadow.presence(along)
        both = self.depth * covers[0] * covers[1]
        total += presence * (both + seams[0] * covers[1] + seams[1] * covers[0])


def fit_crossing(pair: tuple[Shadow, Shadow], rests: Sequence[Floats]) -> Crossing | None:
    """`rests` are their strips' attenuations, less all shadows. None if no side of it shows."""
    cuts: dict[tuple[int, int], Cut] = {}
    for which, (shadow, other) in enumerate((pair, pair[::-1])):
        for side in (0, 1):
            along, across = shadow.edges[side].places, shadow.along
            columns = other.column_at(along, across)
            clear = other.play / 2 + shadow.along[0]
            is_under = np.abs(columns - other.margin - other.width / 2) < other.width / 2 - clear
            is_under &= np.interp(columns, other.columns, other.cover) > 0.85
            is_under &= other.presence(along) * shadow.presence(across) > 0.9
            cut = Cut.across(shadow.zone(side, shadow.play), rests[which], is_under)
            if shadow.edges[side].is_seen and cut.weights.any():
                cuts[which, side] = cut
    if not cuts:
        return None
    steps = np.concatenate([it.steps for it in cuts.values()])
    weights = np.concatenate([it.weights * pair[which].along[0] for (which, _), it in cuts.items()])
    depth = float(level(steps, weights))
    seams = np.zeros_like(pair[0].cover), np.zeros_like(pair[1].cover)
    for (which, side), cut in cuts.items():
        shadow = pair[which]
        zone = shadow.zone(side, shadow.play)
        is_used = cut.weights > 0
        residuals = cut.with_steps(depth) - depth * shadow.cover[zone.edge]
        weights = outlier_weights(cut.steps - depth, cut.weights)
        seam = level(residuals[is_used], weights[is_used])
        chance = 3 * np.median(np.abs(residuals - seam)[is_used]) / np.sqrt(is_used.sum())
        seams[which][zone.edge] = standing_out(seam, float(chance) + TINY)
    return Crossing(pair, depth, seams)
