"""A cube as a picture: in true colour, or in false."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from intonaco_io.arrays import Floats
from intonaco_io.colorimetry import srgb_of, srgb_weights
from intonaco_io.errors import InputError
from intonaco_spectral.spectra import Scan

# As infrared colour film had it: infrared shows as red, red as green and green as blue.
_INFRARED_FALSE_NM = ((760, 950), (600, 690), (510, 590))
_VISIBLE_NM = (450, 640)  # the least range that gives a colour
_WIDEST_GAP_NM = 70
_LINE_HALF_WIDTH_KEV = 0.1
_LEVELS = 4096
_ENCODED = np.rint(255 * srgb_of(np.linspace(0, 1, _LEVELS))).astype(np.uint8)


@dataclass(frozen=True)
class Colouring:
    words: str
    weights: (
        Floats  # (band, 3): a pixel times these is light from 0 to 1, after `black` is taken off
    )
    black: Floats

    def picture(self, mixed: Floats) -> np.ndarray:
        """(row, column, 3) sRGB from (3, row, column) of pixels times weights. NaN is black."""
        levels = (mixed - self.black[:, np.newaxis, np.newaxis]) * np.float32(_LEVELS - 1) + 0.5
        places = np.fmin(np.fmax(levels, 0), _LEVELS - 1).astype(np.uint16)
        return np.dstack(list(_ENCODED[places]))


def why_no_true_colour(scan: Scan) -> str:
    """Empty if the bands can give it."""
    nm, (blue, red) = scan.axis, _VISIBLE_NM
    if scan.axis_unit != "nm":
        return "its bands are not wavelengths of light"
    if nm[0] > blue or nm[-1] < red:
        return (
            f"its bands run from {nm[0]:.0f} to {nm[-1]:.0f} nm, and colour needs {blue} to {red}"
        )
    if np.diff(nm)[(nm[1:] > blue) & (nm[:-1] < red)].max() > _WIDEST_GAP_NM and len(nm) != 3:
        return f"its visible bands lie more than {_WIDEST_GAP_NM} nm apart"
    return ""


def true_colour(scan: Scan, sample: Floats) -> Colouring:
    """In daylight. Raw values have no white, so the brightest in each band stands in for it."""
    weights = srgb_weights(scan.axis)
    if scan.quantity != "reflectance":
        brightest = np.percentile(sample[:: 1 + len(sample) // 2000], 99, axis=0)
        weights = weights * (0.85 / np.where(brightest > 0, brightest, np.inf))[:, np.newaxis]
    return Colouring("daylight", weights.astype(np.float32), np.zeros(3, np.float32))


def false_colour(scan: Scan, sample: Floats, bands: Sequence[float], loadings: Floats) -> Colouring:
    axis, unit = scan.axis, "" if scan.axis_unit == "channel" else f" {scan.axis_unit}"
    ranges = [(low <= axis) & (axis <= high) for low, high in _INFRARED_FALSE_NM]
    is_infrared = not bands and scan.axis_unit == "nm" and all(it.any() for it in ranges)
    if is_infrared:
        parts = [f"{axis[it][0]:.0f} to {axis[it][-1]:.0f}" for it in ranges]
    else:
        centres = _nearest(scan, bands) if bands else _telling_bands(scan, loadings)
        half_width = _LINE_HALF_WIDTH_KEV if scan.axis_unit == "keV" else 0
        ranges = [np.abs(axis - centre) <= half_width for centre in centres]
        parts = [f"{centre:.4g}" for centre in centres]
    weights = np.column_stack([it / it.sum() for it in ranges]).astype(np.float32)
    words = f"{'infrared; ' * is_infrared}red {parts[0]}, green {parts[1]}, blue {parts[2]}{unit}"
    if scan.quantity == "reflectance":
        return Colouring(words, weights, np.zeros(3, np.float32))
    low, high = np.percentile(sample @ weights, [1, 99.5], axis=0).astype(np.float32)
    span = np.where(high > low, high - low, np.float32(1))
    return Colouring(f"{words}, each stretched", weights / span, low / span)


def _nearest(scan: Scan, bands: Sequence[float]) -> list[float]:
    axis = scan.axis
    margin = (axis[-1] - axis[0]) / max(1, len(axis) - 1)
    if len(bands) != 3 or not all(axis[0] - margin <= it <= axis[-1] + margin for it in bands):
        raise InputError(
            f"--bands needs three values within {scan.name}'s {axis[0]:g} to {axis[-1]:g} "
            f"{scan.axis_unit}"
        )
    return [float(axis[np.abs(axis - band).argmin()]) for band in bands]


def _telling_bands(scan: Scan, loadings: Floats) -> list[float]:
    """For X-rays, the lines that the first components rest on; else bands spread over the range."""
    axis = scan.axis
    if scan.axis_unit != "keV":
        return [float(axis[round(share * (len(axis) - 1))]) for share in (0.9, 0.5, 0.1)]
    centres: list[float] = []
    for at in range(3):
        strengths = np.abs(loadings[:, min(at, loadings.shape[1] - 1)])
        for centre in centres:
            strengths[np.abs(axis - centre) < 3 * _LINE_HALF_WIDTH_KEV] = 0
        centres.append(float(axis[strengths.argmax()]))
    return centres
