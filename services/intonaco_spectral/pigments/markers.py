"""Narrow bands in the short-wave infrared that tell whites apart, where visible light cannot."""

import math

import numpy as np

from intonaco_spectral.pigments.candidates import Feature
from intonaco_spectral.spectra import Spectrum

# Each band's centre between its two shoulders, in nm, as they lie in the USGS's spectra.
_BANDS = {
    "gypsum": ((1474, 1490, 1514), (1518, 1536, 1566)),
    "lead white": ((1428, 1447, 1466),),
}
_HALF_WIDTH_NM = 4
_SHALLOWEST = 0.008


def infrared_marker(spectrum: Spectrum) -> tuple[str, list[Feature]] | None:
    """Lead white's one band counts only in a white: gypsum, lakes and clays have one there too."""
    if spectrum.axis[-1] < 1450:
        return None
    for family, bands in _BANDS.items():
        if all(_is_band(spectrum, *band) for band in bands):
            return family, [Feature(f"band of {family}", band[1], "nm") for band in bands]
    return None


def _is_band(spectrum: Spectrum, before: int, centre: int, after: int) -> bool:
    axis, values = spectrum.axis, spectrum.values
    known = ~np.isnan(values)
    parts = [
        values[known & (np.abs(axis - nm) <= _HALF_WIDTH_NM)] for nm in (before, centre, after)
    ]
    if not all(map(len, parts)):
        return False
    left, middle, right = (float(part.mean()) for part in parts)
    around = known & (axis >= before - 5) & (axis <= after + 5)
    noise = float(np.diff(values[around], 2).std()) / math.sqrt(6)
    shoulders = float(np.interp(centre, [before, after], [left, right]))
    least_depth = max(_SHALLOWEST * shoulders, 4 * noise)
    return middle < min(left, right) and shoulders - middle > least_depth
