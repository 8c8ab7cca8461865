"""Where a member ends, if it does so within the picture."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from intonaco_imaging.cradle.members import Member
from intonaco_imaging.cradle.radiograph import Radiograph
from intonaco_imaging.cradle.tracing import slack_px


def with_fitted_ends(radiograph: Radiograph, member: Member, members: Sequence[Member]) -> Member:
    (start, first), (stop, last) = (_end(radiograph, member, members, it) for it in (-1, 1))
    fitted = replace(member, start=start, stop=stop, end_blurs=(first, last))
    return fitted if stop - start > member.width / 2 else member


def _end(
    radiograph: Radiograph, member: Member, members: Sequence[Member], outward: int
) -> tuple[float, float]:
    """Its place along, and its blur."""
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
        return 0 if outward < 0 else length, 1
    places = end + np.arange(-int(slack), int(slack) + 1)
    across = radiograph.blocks(not member.vertical)
    strip = radiograph.strip(not member.vertical, lambda rows: places + 0 * rows)
    under = strip[(across > first) & (across < second)]
    if not len(under):
        return end, 1
    falls = np.nan_to_num(-outward * np.gradient(under, axis=1))
    fall = np.median(falls, axis=0)
    smooth = gaussian_filter1d(fall, radiograph.shrink)
    if smooth.max() <= 0:
        return end, 1
    weights = (smooth - smooth.max() / 2).clip(0)
    # A Gaussian's spread, from its area and its peak, less that of the central difference.
    spread = fall[smooth > 0.05 * smooth.max()].sum() / fall.max() / np.sqrt(2 * np.pi)
    return float(weights @ places / weights.sum()), float(np.sqrt(max(spread**2 - 0.6, 0.05)))
