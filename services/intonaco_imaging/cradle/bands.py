"""Straight edges paired into bands, each of which may be a member."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from intonaco_imaging.cradle.members import Line, Member
from intonaco_imaging.cradle.straight_edges import Evidence, StraightEdge
from intonaco_io.arrays import Flags

_NARROWEST_PX = 10  # in the overview
_WIDEST, _WIDEST_AT_BORDER = 0.4, 0.2  # of the picture's longer side
_CLEARANCE_PX = 5


@dataclass(frozen=True)
class Side:
    edge: StraightEdge
    score: float
    evidence: Evidence | None = None


@dataclass(frozen=True)
class Band:
    """Perhaps a member. Along the picture's border it has one side."""

    member: Member
    sides: list[Side]

    @property
    def score(self) -> float:
        return sum(it.score for it in self.sides)


def find_bands(
    edges: dict[bool, list[StraightEdge]], overview: np.ndarray, sign: int
) -> list[Band]:
    """A member's sides may vanish where another crosses it, so each round judges them between
    the bands of the round before. The first goes by salience alone. `sign` is 1 for light bands."""

    def paired(side_of: Callable[[StraightEdge, bool], Side]) -> list[Band]:
        return [
            band
            for vertical in (False, True)
            for band in _pairs(
                [side_of(it, vertical) for it in edges[vertical]], vertical, overview, sign
            )
        ]

    def judged(edge: StraightEdge, vertical: bool) -> Side:
        evidence = edge.evidence(uncrossed(edge, vertical, bands))
        return Side(edge, _score(evidence), evidence)

    bands = paired(lambda edge, _: Side(edge, edge.salience - 1.5))
    for _ in range(2):
        bands = paired(judged)
    return bands


def cut_to_length(band: Band, bands: Sequence[Band], sign: int) -> Band:
    """A member ends where its sides stop showing, on paint thin enough to show them."""
    votes = 0.0 * band.sides[0].edge.along
    for side in band.sides:
        edge = side.edge
        dark, light = edge.flank(-edge.half_width), edge.flank(edge.half_width)
        shown = uncrossed(edge, band.member.vertical, bands) & np.isfinite(light - dark)
        wood = sign * (light if sign > 0 else dark)
        is_absent = light - dark < 0.2 * np.median((light - dark)[shown])
        could_show = wood < np.median(wood[shown])
        votes += shown * np.where(is_absent, could_show, -2.0)
    along, member = band.sides[0].edge.along, band.member
    half_block, needed = (along[1] - along[0]) / 2, 2.5 * len(band.sides)
    from_start, from_stop = votes.cumsum(), votes[::-1].cumsum()
    if from_start.max() > needed:
        member = replace(member, start=float(along[from_start.argmax()] + half_block))
    if from_stop.max() > needed:
        member = replace(member, stop=float(along[-1 - from_stop.argmax()] - half_block))
    if member == band.member or member.stop - member.start < 0.5 * along[-1]:
        return band
    is_within = (along > member.start + 2 * half_block) & (along < member.stop - 2 * half_block)
    sides = []
    for side in band.sides:
        shown = is_within & uncrossed(side.edge, member.vertical, bands)
        sides.append(replace(side, evidence=side.edge.evidence(shown) or side.evidence))
    return Band(member, sides)


def _score(evidence: Evidence | None) -> float:
    """Above zero for an edge that could bound a member on its own showing."""
    if evidence is None or evidence.strength < 1.2 or evidence.agreement < 0.7:
        return -np.inf
    return float(np.log(evidence.strength / 2.2) - 5 * max(0, 0.93 - evidence.agreement))


def uncrossed(edge: StraightEdge, vertical: bool, bands: Sequence[Band]) -> Flags:
    shown, across = np.ones(len(edge.along), bool), edge.line.at(edge.along)
    for band in bands:
        if band.member.vertical != vertical:
            first, second = (it.at(across) for it in band.member.sides)
            shown &= (edge.along < first - _CLEARANCE_PX) | (edge.along > second + _CLEARANCE_PX)
    return shown


def _pairs(sides: list[Side], vertical: bool, overview: np.ndarray, sign: int) -> list[Band]:
    """The best set of bands that do not overlap, by dynamic programming from left to right."""
    upright = overview if vertical else overview.T
    (length, breadth), longest = upright.shape, max(upright.shape)
    shown = np.flatnonzero(np.isfinite(upright).mean(axis=0) > 0.2)
    if not shown.size:
        return []
    sides = [it for it in sides if it.score > -0.7]
    opening = [it for it in sides if it.edge.sign == sign]
    closing = [it for it in sides if it.edge.sign != sign]

    def band(first: Line, second: Line, *seen: Side) -> Band:
        return Band(Member("", vertical, (first, second), 0, length), list(seen))

    bands = [
        band(one.edge.line, other.edge.line, one, other)
        for one in opening
        for other in closing
        if _NARROWEST_PX <= other.edge.place - one.edge.place <= min(_WIDEST * longest, breadth / 2)
        and _are_a_pair(one, other, length)
    ]
    reach = min(_WIDEST_AT_BORDER * longest, breadth / 3)
    bands += [
        band(Line(0, 0), it.edge.line, it) for it in closing if it.edge.place - shown[0] < reach
    ]
    bands += [
        band(it.edge.line, Line(breadth, 0), it)
        for it in opening
        if shown[-1] - it.edge.place < reach
    ]
    best: list[tuple[float, float, list[Band]]] = [(-np.inf, 0, [])]  # where a set ends; its score
    for one in sorted(bands, key=lambda it: float(it.member.sides[1].at(length / 2))):
        first, second = (float(it.at(length / 2)) for it in one.member.sides)
        _, score, chosen = max((it for it in best if it[0] < first - 3), key=lambda it: it[1])
        best.append((second, score + one.score - 0.2, [*chosen, one]))
    return max(best, key=lambda it: it[1])[2]


def _are_a_pair(one: Side, other: Side, length: int) -> bool:
    """Nearly parallel, and of like height: a plank's edge is not paired with a member's."""
    taper = abs(one.edge.line.slope - other.edge.line.slope) * length
    if taper > 0.6 * (other.edge.place - one.edge.place):
        return False
    if one.evidence is None or other.evidence is None:
        return True
    return 0.25 < one.evidence.step / other.evidence.step < 4
