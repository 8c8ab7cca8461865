"""What a spectrum's values measure, and whether they are fractions, per cent or raw counts."""

import re

import numpy as np

from intonaco_io.arrays import Floats
from intonaco_io.errors import InputError
from intonaco_spectral.files.saved import Given, Saved, SavedCube, SavedSpectra
from intonaco_spectral.spectra import AxisUnit, Quantity

_QUANTITY_WORDS: dict[Quantity, str] = {
    "reflectance": r"refle[ckx]|riflett|%\s*R\b|\bR\s*[(\[]?%",
    "transmittance": r"transmi|%\s*T\b|\bT\s*[(\[]?%",
    "absorbance": r"absorban|\babs\b",
    "counts": r"\bcounts?\b",
}
_LEAST_FRACTION = 0.005  # no painting is mostly darker
_MOST_FRACTION = 2.0  # fluorescent paint reaches 1.7
_MOST_USUAL_FRACTION = 1.3  # a white that is whiter than its reference
MOST_PER_CENT = 200.0


def quantity_named(words: str) -> Quantity | None:
    found = (it for it, sign in _QUANTITY_WORDS.items() if re.search(sign, words[:200], re.I))
    return next(found, None)


def settle_scale(
    saved: Saved, unit: AxisUnit, values: Floats, given: Given
) -> tuple[Quantity, float]:
    """The quantity, and what to divide by. `values` are (spectrum, point), or a cube's sample."""
    quantity = saved.quantity
    if unit == "keV":
        return "counts", 1
    if given.full_scale is not None:
        is_through = quantity == "transmittance" and given.expected != "reflectance"
        return "transmittance" if is_through else "reflectance", given.full_scale
    if quantity is None and (unit == "nm" or (unit == "1/cm" and saved.full_scale)):
        quantity = "reflectance" if unit == "nm" else "transmittance"
    if quantity not in ("reflectance", "transmittance"):
        return quantity or "intensity", 1
    scale = saved.full_scale or _likely_scale(saved, values)
    if scale == 1 and isinstance(saved, SavedSpectra) and not saved.full_scale:
        is_beyond = (values > 5).sum(axis=1) > np.isfinite(values).sum(axis=1) / 2
        if is_beyond.any():
            raise InputError(
                f"{saved.source}: {saved.names[is_beyond.argmax()]} is far above 1, but the other "
                "spectra are fractions; give them all one scale"
            )
    return ("intensity", 1) if scale is None else (quantity, scale)


def check_reflectance(source: str, quantity: Quantity, given: Given) -> None:
    if given.expected == "reflectance" and quantity != "reflectance":
        raise InputError(missing_white(source, quantity))


def missing_white(source: str, quantity: Quantity) -> str:
    if quantity in ("absorbance", "transmittance"):
        return f"{source}: holds {quantity}, not reflectance"
    return (
        f"{source}: holds raw values, not reflectance; give the references as --white and --dark, "
        "or --full-scale, the value that stands for a reflectance of 1"
    )


def _likely_scale(saved: Saved, values: Floats) -> float | None:
    """One scale for all of a file. A spectrometer's noisy ends and its spikes have no say."""
    margin = values.shape[1] // 10
    middle = values[:, margin : values.shape[1] - margin]
    known = middle[np.isfinite(middle)]
    if not known.size:
        return 1
    usual, high, highest = np.percentile(known, [50, 90, 98])
    if isinstance(saved, SavedCube):  # radiance and counts can look like per cent
        lit = known[known > 0]  # a mask or a margin is 0
        is_reflectance = high <= _MOST_FRACTION and lit.size and np.median(lit) > _LEAST_FRACTION
        return 1 if is_reflectance and not saved.is_whole_numbers else None
    if high > MOST_PER_CENT:
        return None
    if highest <= _MOST_USUAL_FRACTION:
        return 1
    if usual > _MOST_FRACTION or high > 5:
        return 100
    scale = 100 if np.percentile(known, 10) > _MOST_USUAL_FRACTION else 1
    if scale == 1 and (high > _MOST_FRACTION or usual > _MOST_USUAL_FRACTION):
        raise InputError(
            f"{saved.source}: values around {usual:.2g} and up to {highest:.2g} could be per cent "
            "or fractions; give --full-scale 100 or --full-scale 1"
        )
    words = "per cent; --full-scale 1" if scale == 100 else "fractions; --full-scale 100"
    saved.notes.append(
        f"{saved.source}: values around {usual:.2g} and up to {highest:.2g} are taken as {words} "
        "says otherwise"
    )
    return scale
