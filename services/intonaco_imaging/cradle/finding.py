"""Whether the bands in a radiograph are wood or paint, and whether wood shows light or dark."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from functools import partial

import numpy as np

from intonaco_imaging.cradle.bands import Band, find_bands, uncrossed
from intonaco_imaging.cradle.members import Line, Member
from intonaco_imaging.cradle.radiograph import Radiograph
from intonaco_imaging.cradle.straight_edges import Evidence, straight_edges
from intonaco_imaging.cradle.tracing import slack_px
from intonaco_io.arrays import Floats

# The most that bands may look painted. Little else makes a lattice over a whole picture, and much
# else runs along its border. Set on simulated radiographs of training pictures.
_AS_LATTICE, _AS_BARS, _AT_BORDER_ONLY, _AS_ONE_OF_MANY = 1.8, 1.0, 0.6, 2.0
_CLEAR_POLARITY = 1.5


@dataclass(frozen=True)
class Finding:
    members: list[Member]
    doubtful: list[Member]  # bands that were taken for paint
    is_positive: bool
    is_polarity_clear: bool


def find_members(radiograph: Radiograph, is_positive: bool | None = None) -> Finding:
    """Takes a radiograph as it was read. Its polarity is judged unless it is given."""
    overview = radiograph.overview
    edges = {True: straight_edges(overview), False: straight_edges(overview.T)}
    signs = (1, -1) if is_positive is None else (-1 if is_positive else 1,)
    readings = {sign: find_bands(edges, overview, sign) for sign in signs}
    merits = {sign: _merit(bands, sign, radiograph) for sign, bands in readings.items()}
    sign = max(signs, key=merits.__getitem__)
    bands = readings[sign]
    wooden = [it for it in bands if _may_be_wood(it, sign)]
    if wooden and not (_is_wood(bands, sign) and _is_wood(wooden, sign)):
        wooden = []
    members = [_cut_to_length(it, wooden) for it in wooden]
    doubtful = [it.member for it in bands if not any(it is other for other in wooden)]
    return Finding(
        _numbered(members, radiograph, 0),
        _numbered(doubtful, radiograph, len(members)),
        is_positive=sign < 0 and bool(members or is_positive),
        is_polarity_clear=merits[sign] - merits.get(-sign, -np.inf) > _CLEAR_POLARITY,
    )


def finding_of(radiograph: Radiograph, drawn: list[Member], is_positive: bool | None) -> Finding:
    """For outlines that a person gave: the wood is whatever lies inside them."""
    if is_positive is None:
        rise = 0.0
        for member in drawn:
            greys = radiograph.strip(member.vertical, partial(_flanks, member, radiograph))
            along = radiograph.blocks(member.vertical)
            greys = greys[(along > member.start) & (along < member.stop)]
            rise += float(np.nansum(greys[:, [1, 2]] - greys[:, [0, 3]]))
        is_positive = rise < 0
    return Finding(drawn, [], is_positive, is_polarity_clear=True)


def _flanks(member: Member, radiograph: Radiograph, along: Floats) -> Floats:
    offsets = min(slack_px(radiograph), member.width / 2) * np.array([-1, 1])
    return np.hstack([side.at(along) + offsets for side in member.sides])


def _evidence(bands: Sequence[Band]) -> list[Evidence]:
    return [side.evidence for band in bands for side in band.sides if side.evidence]


def _typical(bands: Sequence[Band]) -> Evidence:
    return Evidence(*np.median([astuple(it) for it in _evidence(bands)], axis=0).tolist())


def _merit(bands: Sequence[Band], sign: int, radiograph: Radiograph) -> float:
    """The gaps of a cradle are bands too. But they explain fewer edges, mostly cover more, and
    show the painting with more contrast. Most radiographs are negatives."""
    if not bands:
        return -100
    explained = sum(min(side.score, 1) for band in bands for side in band.sides)
    covered = sum(
        it.member.width * radiograph.shrink / radiograph.extent(it.member.vertical)[1]
        for it in bands
    )
    return explained - 4 * covered + sign * (0.5 - 3 * _typical(bands).contrast)


def _paintedness(seen: Evidence, sign: int) -> float:
    """The painting runs on under wood, with no more contrast, and wood never lets up."""
    return (
        max(seen.mismatch, 0)
        + 4 * max(1 - seen.continuity, 0)
        + 6 * (1 - seen.agreement)
        + 1.5 * max(sign * seen.contrast, 0)
    )


def _may_be_wood(band: Band, sign: int) -> bool:
    return min(_paintedness(it, sign) for it in _evidence([band])) < _AS_ONE_OF_MANY


def _is_wood(bands: Sequence[Band], sign: int) -> bool:
    seen = _typical(bands)
    closed = [it.member.vertical for it in bands if len(it.sides) == 2]
    if min(closed.count(True), closed.count(False)) >= 2:
        return _paintedness(seen, sign) < _AS_LATTICE
    if seen.strength < (2.5 if len(closed) > 1 else 4):  # planks differ a little too
        return False
    return _paintedness(seen, sign) < (_AS_BARS if closed else _AT_BORDER_ONLY)


def _cut_to_length(band: Band, bands: Sequence[Band]) -> Member:
    """A member ends where its sides stop showing, on paint dark enough to show them."""
    votes = 0.0 * band.sides[0].edge.along
    for side in band.sides:
        edge = side.edge
        dark, light = edge.flank(-edge.half_width), edge.flank(edge.half_width)
        shown = uncrossed(edge, band.member.vertical, bands) & np.isfinite(light - dark)
        step, grey = np.median((light - dark)[shown]), np.median((light + dark)[shown]) / 2
        is_absent, could_show = light - dark < 0.2 * step, np.abs(dark - grey) < 1.2 * step
        votes += shown * np.where(is_absent, could_show, -2.0)
    along, member = band.sides[0].edge.along, band.member
    half_block, needed = (along[1] - along[0]) / 2, 2.5 * len(band.sides)
    from_start, from_stop = votes.cumsum(), votes[::-1].cumsum()
    if from_start.max() > needed:
        member = replace(member, start=float(along[from_start.argmax()] + half_block))
    if from_stop.max() > needed:
        member = replace(member, stop=float(along[-1 - from_stop.argmax()] - half_block))
    return member if member.stop - member.start > member.width else band.member


def _numbered(members: Sequence[Member], radiograph: Radiograph, first: int) -> list[Member]:
    """In the picture's own pixels."""
    scale = radiograph.shrink
    return [
        Member(
            str(number),
            it.vertical,
            (_enlarged(it.sides[0], scale), _enlarged(it.sides[1], scale)),
            it.start * scale,
            min(it.stop * scale, radiograph.extent(it.vertical)[0]),
        )
        for number, it in enumerate(members, first)
    ]


def _enlarged(line: Line, scale: int) -> Line:
    return Line(line.offset * scale, line.slope)
