"""The constant that no data can assign: a convention for how light each part is."""

from collections.abc import Sequence

import numpy as np

from intonaco_imaging.separation.bands import TINY, blurred
from intonaco_imaging.separation.views import Overview
from intonaco_io.arrays import Flags, Floats

# Fitted on simulated mixtures. A side's darkest paint is as dense as its tones would have it, if
# they ran on down to black, plus a share of their range and of the radiograph's mean.
_RANGE_SHARE, _MEAN_SHARE, _LOG_SPREAD = 0.12, 0.05, 0.3
_UNSEEN_RANGE_SHARE, _UNSEEN_LOG_SPREAD = 0.44, 0.8  # it may be pale all over
_SHARES = (np.arange(200) + 0.5) / 200


def lift(xray: Overview, first: Floats, photographs: Sequence[Overview]) -> float:
    """What to add to the first part, and take from the second.

    Each part keeps all that rises above its own darkest tone. The fog beneath both is divided
    as is to be expected, given a log-normal guess at each side's darkest tone.
    """
    mean = float(xray.values[xray.known].mean())
    floors, tops = zip(
        *(_extremes(it, xray.known) for it in (first, xray.values - first)), strict=True
    )
    fog, surprise = sum(floors), np.zeros_like(_SHARES)
    for side, shares in enumerate((_SHARES, 1 - _SHARES)):
        span = tops[side] - floors[side]
        guess, spread = span * _UNSEEN_RANGE_SHARE, _UNSEEN_LOG_SPREAD
        if side < len(photographs):
            dark, light = _extremes(photographs[side].greys, photographs[side].known)
            guess = span * (_RANGE_SHARE + dark / max(light - dark, 0.05)) + _MEAN_SHARE * mean
            spread = _LOG_SPREAD
        distances = np.log(shares * max(fog, 1e-3 * mean) / (guess + TINY)) / spread
        surprise += distances**2 / 2 + np.log(shares)
    likelihoods = np.exp(surprise.min() - surprise)
    return float(fog * np.average(_SHARES, weights=likelihoods) - floors[0])


def _extremes(values: Floats, known: Flags) -> tuple[float, float]:
    darkest, lightest = np.percentile(blurred(values, 1)[known], [0.5, 99.5]).tolist()
    return darkest, lightest
