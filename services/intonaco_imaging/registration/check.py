"""Whether two pictures of one size are aligned."""

import numpy as np

from intonaco_imaging.registration.following import apart, confirmed
from intonaco_imaging.registration.matching import IN_PLACE
from intonaco_imaging.registration.pyramid import Pyramid
from intonaco_io.rasters import Picture
from intonaco_io.threads import on_one_thread


@on_one_thread
def misalignment_px(picture: Picture, other: Picture) -> float | None:
    """The mean distance between like places. None if they share too little, or are far apart."""
    found = confirmed(Pyramid(picture), Pyramid(other), IN_PLACE, may_bend=False)
    if found is None:
        return None
    return float(np.hypot(*apart(IN_PLACE, found.warp, found.centres[found.agreeing]).T).mean())
