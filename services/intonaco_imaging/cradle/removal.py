"""The whole cradle's attenuation: fitted on strips, and taken out tile by tile."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from intonaco_imaging.cradle.crossings import Crossing, fit_crossing
from intonaco_imaging.cradle.ends import with_fitted_ends
from intonaco_imaging.cradle.film import Film, learn_film
from intonaco_imaging.cradle.grain import LEAST_COLUMNS, Texture
from intonaco_imaging.cradle.members import Member
from intonaco_imaging.cradle.profiles import fit_shadow, flank_greys, open_rows
from intonaco_imaging.cradle.radiograph import Radiograph
from intonaco_imaging.cradle.shadows import Shadow
from intonaco_imaging.cradle.tracing import room_beside, straightened, trace
from intonaco_io.arrays import Floats
from intonaco_io.threads import on_one_thread

Progress = Callable[[float], None]


@dataclass(frozen=True)
class Cradle:
    film: Film
    shadows: list[Shadow]
    crossings: list[Crossing]
    unseen: list[Member]  # outlined, but with no edge to measure them by
    with_grain: list[Member]

    def attenuation(self, xs: Floats, ys: Floats) -> Floats:
        """At places that broadcast to two dimensions."""
        total = np.zeros(np.broadcast_shapes(xs.shape, ys.shape), np.float32)
        for shadow in self.shadows:
            shadow.add_to(total, xs, ys)
        for crossing in self.crossings:
            crossing.add_to(total, xs, ys)
        return total

    def rest(self, shadow: Shadow) -> Floats:
        """The attenuations on a member's strip, without the cradle."""
        return self.film.attenuation(shadow.greys) - self.attenuation(*shadow.grid())


@on_one_thread
def fit_cradle(
    radiograph: Radiograph, drawn: Sequence[Member], progress: Progress, *, grain: bool = True
) -> Cradle:
    drawn = [with_fitted_ends(radiograph, it, drawn) for it in drawn]
    traced, unseen = [], []
    for done, member in enumerate(drawn):
        progress(0.5 * done / len(drawn))
        edges = trace(radiograph, member, drawn)
        if any(it.is_seen for it in edges):
            traced.append((straightened(radiograph, member, edges), edges))
        else:
            unseen.append(member)
    members = [member for member, _ in traced]
    shadows = [Shadow(radiograph, member, edges, members) for member, edges in traced]

    limits = radiograph.limits
    pairs = []
    for shadow, side in product(shadows, (0, 1)):
        greys, is_live = flank_greys(shadow, side, limits)
        if shadow.edges[side].is_seen:
            pairs.append(greys[:, is_live & open_rows(shadow, side, shadows)])
    film = learn_film(pairs, *limits)
    for shadow in shadows:
        fit_shadow(shadow, shadows, film, limits)

    progress(0.7)
    cradle = Cradle(film, shadows, [], unseen, [])
    rests = {shadow: cradle.rest(shadow) for shadow in shadows}
    crossings = [
        fit_crossing((one, other), (rests[one], rests[other]))
        for one, other in product(shadows, shadows)
        if one.member.vertical and not other.member.vertical
    ]
    cradle = replace(cradle, crossings=[it for it in crossings if it])
    for vertical in (True, False) if grain else ():
        progress(0.8 if vertical else 0.9)
        _add_grain(radiograph, cradle, vertical)
    return cradle


def _add_grain(radiograph: Radiograph, cradle: Cradle, vertical: bool) -> None:
    parallel = [it for it in cradle.shadows if it.member.vertical == vertical]
    gaps = [_gap(radiograph, cradle, shadow, side) for shadow in parallel for side in (0, 1)]
    if not (gaps := [it for it in gaps if it.shape[1] >= LEAST_COLUMNS]):
        return
    usual_gap = int(np.median([it.shape[1] for it in gaps]))
    for shadow in parallel:
        columns = min(shadow.width, usual_gap)
        if columns < LEAST_COLUMNS:
            continue
        wide_enough = [it for it in gaps if it.shape[1] >= columns]
        texture = Texture(wide_enough, columns, radiograph.block_px(vertical))
        under = slice(shadow.margin, shadow.margin + shadow.width + 1)
        grain = texture.grain(_filled(cradle.rest(shadow)[:, under]))
        shadow.field[:, under] += grain * shadow.cover[under].clip(0, 1)
        cradle.with_grain.append(shadow.member)


def _gap(radiograph: Radiograph, cradle: Cradle, shadow: Shadow, side: int) -> Floats:
    """The attenuations beside a member, as far as the next one or the picture's edge."""
    member, outward, clear = shadow.member, 2 * side - 1, shadow.edges[side].outside
    places = shadow.edges[side].places
    to_border = radiograph.extent(member.vertical)[1] - places.max() if side else places.min()
    room = room_beside(member, side, [it.member for it in cradle.shadows]) - clear
    offsets = outward * np.arange(clear, min(room, float(to_border), 2 * shadow.width))
    if len(offsets) < LEAST_COLUMNS:
        return np.zeros((1, 0))

    def across(along: Floats) -> Floats:
        return np.asarray(shadow.sides_at(along)[side] + offsets)

    along = shadow.along[:, None]
    others = cradle.attenuation(*shadow.oriented(along, across(along)))
    return cradle.film.attenuation(radiograph.strip(member.vertical, across)) - others


def _filled(strip: Floats) -> Floats:
    """Where the picture shows nothing, each row goes on as it ends."""
    columns, filled = np.arange(strip.shape[1]), strip.copy()
    for row in np.flatnonzero(np.isnan(strip).any(axis=1)):
        known = np.isfinite(strip[row])
        filled[row] = np.interp(columns, columns[known], strip[row, known]) if known.any() else 0
    return filled
