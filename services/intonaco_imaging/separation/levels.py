"""The constant that no data can assign: a convention for how light each part is."""

from collections.abc import Sequence

import numpy as np

from intonaco_imaging.separation.bands import TINY, blurred
from intonaco_imaging.separation.views import Overview
from intonaco_io.arrays import Flags, Floats

_UNSEEN_GREYS = 0.08, 0.7  # the darkest and the lightest of a usual painting
_GROUND_SHARE = 0.16  # of the mean density, which either side claims whatever its paint
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def lift(xray: Overview, first: Floats, photographs: Sequence[Overview]) -> float:
    """What to add to the first part, and take from the second.

    Each part keeps all that rises above its own darkest tone. The fog beneath both is shared by
    how dense each side's darkest paint should be, if density went on falling down to black.
    """
    greys = [_extremes(it.values @ _LUMA, it.known) for it in photographs] + [_UNSEEN_GREYS]
    mean = float(xray.values[xray.known].mean())
    floors, claims = [], []
    for part, (dark, light) in zip((first, xray.values - first), greys, strict=False):
        floor, top = _extremes(part, xray.known)
        floors.append(floor)
        slope = (top - floor) / (light - dark + 0.02)
        claims.append(slope * dark + _GROUND_SHARE * mean + TINY)
    return sum(floors) * claims[0] / sum(claims) - floors[0]


def _extremes(values: Floats, known: Flags) -> tuple[float, float]:
    darkest, lightest = np.percentile(blurred(values, 1)[known], [0.5, 99.5]).tolist()
    return darkest, lightest
