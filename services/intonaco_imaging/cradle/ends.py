"""Where a member ends, if it does so within the picture."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from intonaco_imaging.cradle.members import Member
from intonaco_imaging.cradle.radiograph import Radiograph
from intonaco_imaging.cradle.tracing import slack_px


def with_fitted_ends(radiograph: Radiograph, member: Member, members: Sequence[Member]) -> Member:
    start, stop = (_end(radiograph, member, members, outward) for outward in (-1, 1))
    return replace(member, start=start, stop=stop) if stop - start > member.width / 2 else member


def _end(radiograph: Radiograph, member: Member, members: Sequence[Member], outward: int) -> float:
    end, slack = member.stop if outward > 0 else member.start, slack_px(radiograph)
    length = radiograph.extent(member.vertical)[0]
    first, second = (float(it.at(end)) for it in member.sides)
    for other in members:  # a bar that meets another is jointed into it
        sides = [float(it.at((first + second) / 2)) for it in other.sides]
        is_met = other.start - slack < second and first < other.stop + slack
        if (
            other.vertical != member.vertical
            and is_met
            and sides[0] - slack < end < sides[1] + slack
        ):
            end = sides[outward > 0]
    if not slack < end < length - slack:
        return 0 if outward < 0 else length
    places = end + np.arange(-int(slack), int(slack) + 1)
    across = radiograph.blocks(not member.vertical)
    strip = radiograph.strip(not member.vertical, lambda rows: places + 0 * rows)
    under = strip[(across > first) & (across < second)]
    if not len(under):
        return end
    falls = np.nan_to_num(-outward * np.gradient(under, axis=1))
    fall = gaussian_filter1d(np.median(falls, axis=0), radiograph.shrink)
    weights = (fall - fall.max() / 2).clip(0)
    return float(weights @ places / weights.sum()) if fall.max() > 0 else end
