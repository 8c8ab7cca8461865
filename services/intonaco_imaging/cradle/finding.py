"""Whether the bands in a radiograph are wood or paint, and whether wood shows light or dark."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from functools import partial

import numpy as np

from intonaco_imaging.cradle.bands import Band, cut_to_length, find_bands
from intonaco_imaging.cradle.members import Line, Member
from intonaco_imaging.cradle.radiograph import Radiograph
from intonaco_imaging.cradle.straight_edges import Evidence, straight_edges
from intonaco_imaging.cradle.tracing import slack_px
from intonaco_io.arrays import Floats

# The most that bands may look painted. Little else makes a lattice over a whole picture, and much
# else runs along its border. Set on simulated radiographs of training pictures.
_AS_LATTICE, _AS_BATTENS, _AS_BARS, _AT_BORDER_ONLY = 1.8, 1.3, 1.0, 0.6
_AS_ONE_OF_MANY = 2.0
_CLEAR_POLARITY = 1.5
_NARROWEST_BAR_PX = 18  # in the overview; a thinner rim is a mount, or the painting's own edge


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
    if _is_lattice(bands):  # anything less must span the picture, or it may be a painted column
        bands = [cut_to_length(it, bands, sign) for it in bands]
    wooden = _wooden(bands, sign)
    if is_positive is None and sign < 0 and len(_evidence(wooden)) == len(wooden) < 3:
        wooden = []  # more often, a dark border is where the painting of a negative ends
    members = [cut_to_length(it, wooden, sign).member for it in wooden]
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
    seen = _typical(bands)
    return explained - 4 * covered + sign * (0.5 - 2 * seen.contrast) - _paintedness(seen, sign)


def _paintedness(seen: Evidence, sign: int) -> float:
    """The painting runs on under wood, with no more contrast, and wood never lets up."""
    return (
        max(seen.mismatch, 0)
        + 4 * max(1 - seen.continuity, 0)
        + 6 * (1 - seen.agreement)
        + 1.5 * max(sign * seen.contrast, 0)
    )


def _wooden(bands: Sequence[Band], sign: int) -> list[Band]:
    """One band's evidence is noisy, so they are judged together, and then each among the rest."""
    if not bands or not _is_wood(bands, sign):
        return []
    is_framed = sum(len(it.sides) == 1 for it in bands) == 4
    wooden = []
    for band in bands:
        seen = _evidence([band])
        parallel = [it for it in bands if it.member.vertical == band.member.vertical]
        usual = np.quantile([it.step for it in _evidence(parallel)], 0.75)
        depth = max(it.step for it in seen) / max(usual, 0.7 * _typical(bands).step)
        is_expected = is_framed if len(seen) == 1 else len(parallel) > 2 and 0.6 < depth < 1.6
        paintedness = min(_paintedness(it, sign) for it in seen)
        if depth > 0.3 and (is_expected or paintedness < _AS_ONE_OF_MANY):
            wooden.append(band)
    return wooden if wooden and _is_wood(wooden, sign) else []


def _is_lattice(bands: Sequence[Band]) -> bool:
    closed = [it.member.vertical for it in bands if len(it.sides) == 2]
    return min(closed.count(True), closed.count(False)) >= 2


def _is_wood(bands: Sequence[Band], sign: int) -> bool:
    seen = _typical(bands)
    closed = [it.member.vertical for it in bands if len(it.sides) == 2]
    if _is_lattice(bands) and _paintedness(seen, sign) < _AS_LATTICE:
        return True
    for vertical in (
        True,
        False,
    ):  # a member that is missed spoils the evidence of those it crosses
        if closed.count(vertical) >= 3:
            row = _typical([it for it in bands if it.member.vertical == vertical])
            if (
                row.agreement > 0.99
                and row.strength > 2.5
                and _paintedness(row, sign) < _AS_BATTENS
            ):
                return True
    if not closed and min(it.member.width for it in bands) < _NARROWEST_BAR_PX:
        return False
    if len(bands) == 1 and seen.agreement < 0.95:
        return False
    if seen.strength < (
        2.5 if len(closed) > 1 else 4 if len(_evidence(bands)) > 1 else 6
    ):  # planks differ a little too
        return False
    return _paintedness(seen, sign) < (_AS_BARS if closed else _AT_BORDER_ONLY)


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
