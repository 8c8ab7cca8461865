"""Which way round a photograph lies against the radiograph."""

import numpy as np
from scipy import ndimage

from intonaco_imaging.separation.paints import lab_from, trends_of
from intonaco_imaging.separation.regression import Regression
from intonaco_imaging.separation.views import AXES, Flip, Overview, View

_CLEARLY_BETTER = 1.2


def best_flip(xray: Overview, view: View, unflipped: Overview, expected: Flip) -> Flip:
    """The one that explains most of the fine detail. A symmetrical picture gets `expected`."""
    trends = trends_of(lab_from(unflipped.values))
    # The overview's last row and column reach past the picture, and a flip puts them first.
    sizes = view.picture.height, view.picture.width
    overhangs = [-size % view.factor / view.factor for size in sizes]
    gains: dict[Flip, float] = {}
    for flip, axes in AXES.items():
        shift = [-overhang * (axis in axes) for axis, overhang in enumerate(overhangs)]
        terms = np.flip(trends, axes)
        if any(shift):
            bands = terms.transpose(2, 0, 1)
            terms = np.dstack([ndimage.shift(it, shift, order=1, mode="nearest") for it in bands])
        side = np.ascontiguousarray(terms), np.flip(unflipped.known, axes)
        (evidence,) = Regression(xray, [side]).held_out()
        gains[flip] = evidence.fine_gain if evidence.is_real else 0
    best = max(gains, key=gains.__getitem__)
    return best if gains[best] > _CLEARLY_BETTER * gains[expected] else expected
