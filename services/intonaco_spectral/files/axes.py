"""A spectrum's axis: where it comes from, and its unit."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from intonaco_io.arrays import Floats, Indices
from intonaco_io.errors import InputError
from intonaco_io.number_grids import read_grids
from intonaco_spectral.files.saved import File, FileUnit, Given, Saved
from intonaco_spectral.spectra import AxisUnit

MOST_POINTS = 1_000_000
_MOST_KEV = 2000  # a larger "energy" is in eV
_UNIT_WORDS: dict[FileUnit, str] = {
    "1/cm": r"cm\s*\^?[({]?\s*[-−⁻_]\s*[1¹]|1\s*/\s*cm|wave\s*_?number|wellenzahl|raman|shift",
    "um": r"(?<![a-z])[uµμ]m(?![a-z])|micro(n|met)",
    "nm": r"(?<![a-z])nm(?![a-z])|nanomet",
    "eV": r"(?<![a-z])ev(?![a-z])",
    "keV": r"kev(?![a-z])|energ",
    "channel": r"(?<![a-z])(channel|kanal|canale?|ch(an)?|pixel)s?(?![a-z])",
}
_CONVERSIONS: dict[FileUnit, tuple[float, AxisUnit]] = {
    "nm": (1, "nm"),
    "um": (1e3, "nm"),
    "1/cm": (1, "1/cm"),
    "keV": (1, "keV"),
    "eV": (1e-3, "keV"),
    "channel": (1, "channel"),
}
_WANTED = {"reflectance": "reflectance", "vibrational": "Raman or infrared", "xrf": "XRF"}


@dataclass(frozen=True)
class Axis:
    values: Floats  # rising
    unit: AxisUnit
    order: Indices  # of the file's points


def unit_named(words: str) -> FileUnit | None:
    found = (unit for unit, it in _UNIT_WORDS.items() if re.search(it, words[:200], re.IGNORECASE))
    return next(found, None)


def unit_under(heading: str, values: Floats) -> FileUnit | None:
    """Raman shifts are also headed "wavelength" at times, but they start lower or end higher."""
    is_light = (
        re.search("wavelength|lambda", heading, re.I) and 170 <= values.min() < values.max() < 3000
    )
    return unit_named(heading) or ("nm" if is_light else None)


def energy_line(points: Floats, source: str) -> tuple[float, float]:
    """The offset and gain, in keV, of the line through (channel, keV) points."""
    if not np.isfinite(points).all() or len(np.unique(points[:, 0])) < 2:
        raise InputError(f"{source}: a calibration needs the energies of two or more channels")
    gain, offset = np.polyfit(points[:, 0], points[:, 1], 1)
    if gain < 1e-6:
        raise InputError(f"{source}: in a calibration, energy must rise with the channel")
    return float(offset), float(gain)


def even_axis(start: float, end: float, step: float) -> Floats:
    steps = abs((end - start) / step) if step else np.inf
    if not 1 <= steps < MOST_POINTS or abs(steps - round(steps)) > 0.01:
        raise InputError(f"--wavelengths: steps of {step:g} do not lead from {start:g} to {end:g}")
    return np.linspace(start, end, round(steps) + 1)


def listed_axis(file: File) -> Floats:
    """A row or a column of numbers, or a table's first column."""
    with file.path.open("rb") as stream:
        numbers = read_grids(stream.read(1 << 24), file.name)[0].numbers
    is_known = np.isfinite(numbers)
    in_row, in_column = is_known.sum(axis=1), is_known.sum(axis=0)
    if in_row.max() > in_column.max():
        line = numbers[in_row.argmax()]
    else:
        columns = [it for it in numbers.T[in_column == in_column.max()] if np.nanmin(it) > 1]
        line = (columns or [numbers[:, in_column.argmax()]])[0]  # not the bands' numbers
    return np.asarray(line[np.isfinite(line)])


def settle_axis(saved: Saved, points: int, given: Given) -> Axis:
    """Adds to the notes what it assumes."""
    values, unit = _axis_in_use(saved, points, given)
    if not np.isfinite(values).all():
        raise InputError(f"{saved.source}: its axis holds something other than numbers")
    factor, settled = _CONVERSIONS["eV" if unit == "keV" and values.max() > _MOST_KEV else unit]
    values = values * factor
    if (settled, given.expected) in (("1/cm", "reflectance"), ("nm", "vibrational")):
        is_infrared = values.min() >= 3000 if settled == "1/cm" else values.max() > 3000
        if is_infrared and values.min() > 0:
            values, settled = 1e7 / values, "nm" if settled == "1/cm" else "1/cm"
    _check_kind(saved.source, settled, given)
    values, order = np.unique(values.round(9), return_index=True)
    if len(order) < points:
        if len(order) < 0.9 * points:
            raise InputError(f"{saved.source}: its axis gives the same value again and again")
        saved.notes.append(f"{saved.source}: where its axis repeats, the first reading is kept")
    return Axis(values, settled, order)


def _axis_in_use(saved: Saved, points: int, given: Given) -> tuple[Floats, FileUnit]:
    values, unit = saved.axis, saved.unit
    if given.wavelengths is not None:
        if len(given.wavelengths) != points:
            raise InputError(
                f"{saved.source}: has {points:,} bands, "
                f"but --wavelengths gives {len(given.wavelengths):,}"
            )
        values, unit = given.wavelengths, unit if saved.axis is None and unit != "channel" else None
    if values is None:
        values, unit = np.arange(float(points)), "channel"
    else:
        unit = given.axis_unit or unit or _likely_unit(saved, values, given)
    if given.calibration is not None:
        offset_kev, gain_kev = given.calibration
        return offset_kev + gain_kev * (values if unit == "channel" else np.arange(points)), "keV"
    return values, unit


def take_axis_beside(saved: Saved, counts: Collection[int], given: Given) -> None:
    """For a file with no axis, the one list beside it that has one of these lengths."""
    if given.wavelengths is not None or saved.axis is not None or saved.unit == "channel":
        return
    fitting = {}
    for name, values in given.axes_beside:
        if len(values) in counts:
            fitting[values.tobytes()] = name, values
    if len(fitting) > 1:
        names = " or ".join(name for name, _ in fitting.values())
        raise InputError(f"{saved.source}: its axis could be {names}; give --wavelengths")
    for name, values in fitting.values():
        saved.notes.append(f"The axis is taken from {name}")
        saved.axis, saved.unit = values, saved.unit or unit_named(name)


def _likely_unit(saved: Saved, values: Floats, given: Given) -> FileUnit:
    low, high = values.min(), values.max()
    unit: FileUnit
    if low in (0, 1) and high - low == len(values) - 1:
        return "channel"
    if given.expected == "xrf" or (5 < high < 150 and (low < 0.15 or high >= 30)):
        unit = "keV" if high < 150 else "eV" if high > 5000 else "channel"
    elif high < 30:
        unit = "um"
    elif given.expected == "vibrational" or low < 170 or high > 3400:
        unit = "1/cm"
    elif given.expected is None and (high > 2650 or (low < 300 and 1250 < high < 2150)):
        unit = "1/cm"  # no usual spectrometer for light covers such a range
    elif given.expected or (low >= 340 and (high <= 1100 or high >= 2350)):
        return "nm"
    else:
        unit = "nm"
    saved.notes.append(
        f"{saved.source}: its axis, {low:g} to {high:g}, is taken to be in {unit}; "
        "--axis-unit says otherwise"
    )
    return unit


def _check_kind(source: str, unit: AxisUnit, given: Given) -> None:
    expected = given.expected
    if expected is None or (expected, unit) in (
        ("reflectance", "nm"),
        ("vibrational", "1/cm"),
        ("xrf", "keV"),
    ):
        return
    if unit != "channel":
        raise InputError(
            f"{source}: its axis is in {unit}, so it is no {_WANTED[expected]} spectrum; "
            "if that unit is wrong, give --axis-unit"
        )
    raise InputError(missing_axis(source, is_xrf=expected == "xrf"))


def missing_axis(source: str, *, is_xrf: bool) -> str:
    if is_xrf:
        return (
            f"{source}: has no energy calibration; give --calibration OFFSET,GAIN in keV, "
            "or two known peaks, as in --calibration 219=6.40,363=10.55"
        )
    return f"{source}: gives no wavelengths; give --wavelengths FILE or START:END:STEP"
