"""Whether a survey's quietest taps can be called sound with no reference to go by.

The quietest taps of a wholly detached wall are still detached, so being quietest is not enough.
"""

import numpy as np

from intonaco_acoustic.flexure import Flexure
from intonaco_acoustic.neighbours import Neighbours
from intonaco_acoustic.ringing import BANDS_PER_OCTAVE, Ringing
from intonaco_io.arrays import Floats

_DEAD_DB = -11.5  # the ring's share of a click that no plate follows
_AUDIBLE_DB = -17
_EVEN_DB = 3.3  # the quartile range that strikes and edges alone give
_NOTE_DB = -3
_WIDE_PLATE_HZ = 2000  # no plate as wide as a survey has its first note higher


def quiet_taps_are_sound(ringing: Ringing, xy_mm: Floats, flexure: Flexure) -> bool:
    quiet = flexure.p_detached < 0.5
    if flexure.contrast > 9 and quiet.mean() > 0.6 and quiet.sum() >= 20:
        return True  # a uniform majority, with something plainly hollower set in it
    judged = quiet if flexure.contrast else np.ones_like(quiet)
    if judged.sum() < 12:
        return False
    ringing = ringing.of(judged)
    return (
        (judged.sum() >= 40 or _ring_share_db(ringing) < _DEAD_DB)
        and _unevenness_db(ringing, xy_mm[judged]) < _EVEN_DB
        and _low_note_db(ringing) < _NOTE_DB
    )


def _ring_share_db(ringing: Ringing) -> float:
    loudness = np.clip(np.median(ringing.total_db, axis=0) + 22, 1e-6, 10)
    share = np.average(ringing.ring_db - ringing.total_db, axis=1, weights=loudness)
    return float(np.median(share))


def _unevenness_db(ringing: Ringing, xy_mm: Floats) -> float:
    """Solid ground sounds the same everywhere. A plate's notes change with the place struck."""
    shift = ringing.octave_total_db - ringing.above_db
    local = (shift + Neighbours.among(xy_mm).around(shift)) / 2
    low, high = np.quantile(local, [0.25, 0.75], axis=0)
    audible = np.median(ringing.octave_ring_db, axis=0) > _AUDIBLE_DB
    return float((high - low)[audible].max(initial=0))


def _low_note_db(ringing: Ringing) -> float:
    """A plate much larger than the survey is even too, but its note stands out on both sides."""
    octave = BANDS_PER_OCTAVE
    ring, total = np.median(ringing.ring_db, axis=0), np.median(ringing.total_db, axis=0)
    prominence = ring[octave:-octave] - np.maximum(total[: -2 * octave], total[2 * octave :])
    low = (ring > _AUDIBLE_DB + 3) & (ringing.centre_hz < _WIDE_PLATE_HZ)
    return float(prominence[low[octave:-octave]].max(initial=-np.inf))
