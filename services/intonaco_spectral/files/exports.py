"""Text that spectrometers' programs and spectral libraries export."""

import re
from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np

from intonaco_io.errors import InputError
from intonaco_spectral.files.axes import unit_named
from intonaco_spectral.files.saved import Given, SavedSpectra
from intonaco_spectral.files.scales import MOST_PER_CENT
from intonaco_spectral.files.tables import read_tables

_USGS_DELETED = -1e30  # written as -1.23e34


def read_ocean(text: str, name: str) -> list[SavedSpectra]:
    """SpectraSuite and OceanView. Neither says what it measured; reflectance is in per cent."""
    header = re.split(r">>>>>\s*Begin", text, maxsplit=1, flags=re.IGNORECASE)[0]
    (saved, *_) = blocks = _table(text, name, r"^.*?>>>>>\s*Begin[^\r\n]*")
    stated = re.search(r"Pixels in Processed Spectrum:\s*(\d+)", header)  # OceanView's may be off
    if stated and saved.values.shape[1] < int(stated[1][:9]):
        raise InputError(f"{name}: is cut short, at {saved.values.shape[1]} of {stated[1]} points")
    mode = re.search(r"XAxis mode:(.*)", header)
    saved.unit = (mode and unit_named(mode[1])) or "nm"
    is_raw = re.search(r"Reference Spectrum Present:\s*No", header)
    if is_raw or saved.unit != "nm" or np.nanpercentile(saved.values, 75) > MOST_PER_CENT:
        saved.quantity = "intensity"
    else:
        saved.full_scale = 100
        saved.notes.append("Ocean's exports do not say what they hold: per cent is assumed")
    return blocks


def read_rruff(text: str, name: str) -> list[SavedSpectra]:
    fields = dict(re.findall(r"##([A-Z ]{1,40})=([^\r\n]*)", text))
    if "DIFFRACTION SAMPLE DESCRIPTION" in fields:
        raise InputError(f"{name}: is a diffraction pattern, not a spectrum")
    end = re.search("##END", text)
    (saved, *_) = _table(text[: end.start() if end else None], name, r"##[^\r\n]*")
    title = " ".join(fields.get(key, "").strip() for key in ("NAMES", "RRUFFID")).strip()
    names = [title] if title and len(saved.names) == 1 else saved.names
    return [replace(saved, names=names, is_titled=bool(title), unit="1/cm", quantity="intensity")]


def read_usgs(text: str, name: str) -> list[SavedSpectra]:
    """splib07: a title, then a value for each channel. Its wavelengths are in another file."""
    (saved, *_) = _table(text, name, r"^\s*[^\r\n]*")
    saved.values[saved.values < _USGS_DELETED] = np.nan
    title = re.sub(r"^s(plib)?0\d[a-z]?_", "", PurePosixPath(name).stem)
    return [
        replace(
            saved, names=[title], is_titled=True, unit="um", quantity="reflectance", full_scale=1
        )
    ]


def without_raw_columns(saved: SavedSpectra) -> SavedSpectra:
    """Avantes writes the sample, the dark and the reference before the result."""
    words = [name.lower().partition("[")[0].strip() for name in saved.names]
    if len(words) > 5 or not (
        {"sample", "dark"} <= set(words) and {"ref", "reference"} & set(words)
    ):
        return saved
    raw = dict(zip(words, saved.values, strict=True))
    one = replace(saved, names=[PurePosixPath(saved.source).stem], full_scale=100)
    for quantity in ("reflectance", "transmittance"):
        if quantity in raw:
            return replace(one, values=raw[quantity][np.newaxis], quantity=quantity)
    if "absorbance" in raw:
        return replace(one, values=raw["absorbance"][np.newaxis], quantity="absorbance")
    span = raw.get("ref", raw.get("reference")) - raw["dark"]
    if (span > 0).mean() < 0.5:
        return replace(one, values=raw["sample"][np.newaxis], quantity="intensity")
    per_cent = 100 * (raw["sample"] - raw["dark"]) / np.where(span > 0, span, np.nan)
    return replace(one, values=per_cent[np.newaxis], quantity="reflectance")


def _table(text: str, name: str, header: str) -> list[SavedSpectra]:
    """The numbers without the header, whose lines stay empty so that errors name the right one."""
    body = re.sub(header, lambda it: "\n" * it[0].count("\n"), text, flags=re.DOTALL | re.I)
    return read_tables(body.encode(), name, Given())
