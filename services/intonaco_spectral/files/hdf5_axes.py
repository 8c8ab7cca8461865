"""What an HDF5 file says of a cube's axis, in the datasets and attributes nearest to it."""

import posixpath
import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from intonaco_io.arrays import Floats
from intonaco_spectral.files.axes import energy_line, unit_named
from intonaco_spectral.files.saved import Facts, FileUnit, Given

_MOST_VALUES = 1 << 24  # a time for each pixel
_USUAL_CHANNELS = (1024, 2048, 4096, 8192)
_AXIS = r"wavelength|wavenumber|energ(y|ies)|^(wl|wvl|lambda|bands?|kev|nm)$"
_FACTS = {
    "live_time_s": r"live_?time(_s)?",
    "real_time_s": r"(real|dwell)_?time(_s)?",
    "tube_kv": r"tube_(kv|voltage(_kv)?)|kv",
}


@dataclass
class Described:
    band_axis: int = 2
    axis: Floats | None = None
    unit: FileUnit | None = None
    full_scale: float | None = None
    facts: Facts = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def describe(path: str, datasets: dict[str, Any], source: str, given: Given) -> Described:
    shape, near = datasets[path].shape, _near(path, datasets)
    described = Described()
    for name, item in near.items():
        if re.search(_AXIS, name) and np.ndim(item) == 1 and len(item) in shape:
            if (axis := _numbers(item)) is None:
                continue
            described.band_axis = next(at for at in (2, 0, 1) if shape[at] == len(axis))
            attributes = getattr(item, "attrs", {})
            units = [attributes.get("units"), attributes.get("unit"), near.get(f"{name}_units")]
            described.axis = axis
            described.unit = unit_named(" ".join([*map(_text, units), name]))
            break
    else:
        counts = _USUAL_CHANNELS if given.wavelengths is None else (len(given.wavelengths),)
        described.band_axis = next((at for at in (2, 0) if shape[at] in counts), 2)
        if described.band_axis == 0:
            described.notes.append(f"the first side of its cube, {shape}, is taken as the bands")
        described.axis = _energies(near, shape[described.band_axis], source)
        described.unit = None if described.axis is None else "keV"
    for fact, pattern in _FACTS.items():
        values = _numbers(
            next((it for name, it in near.items() if re.fullmatch(pattern, name)), None)
        )
        if values is not None and values.size and values.mean() > 0:
            described.facts[fact] = float(values.mean())
    if anode := _text(near.get("anode")):
        described.facts["anode"] = anode
    scale = _numbers(near.get("reflectance_scale_factor"))
    if scale is not None and scale.size == 1 and scale.item() > 0:
        described.full_scale = scale.item()
    return described


def _near(path: str, datasets: dict[str, Any]) -> dict[str, Any]:
    """By name in lower case, the nearest first. Another cube's neighbours are not this one's."""
    cube = datasets[path]
    own = posixpath.dirname(path)
    foreign = {posixpath.dirname(it) for it in datasets if datasets[it].ndim == 3}
    foreign = {it for it in foreign if not f"{own}/".startswith(f"{it}/") and it}
    found = list(cube.attrs.items())
    folder = path
    while folder:
        folder = posixpath.dirname(folder)
        found += cube.file[f"/{folder}"].attrs.items()
        inside = [it for it in datasets if it.startswith(f"{folder}/") or not folder]
        found += [
            (posixpath.basename(it), datasets[it])
            for it in sorted(inside, key=lambda it: it.count("/"))
            if not any(it.startswith(f"{other}/") for other in foreign)
        ]
    near: dict[str, Any] = {}
    for name, item in found:
        near.setdefault(re.sub(r"\W+", "_", name.lower()).strip("_"), item)
    return near


def _energies(near: dict[str, Any], channels: int, source: str) -> Floats | None:
    """From (channel, keV) points, a polynomial that starts with its constant, or a gain."""
    at = np.arange(float(channels))
    for name, item in near.items():
        values = _numbers(item) if "calib" in name else None
        if values is not None and values.ndim == 2 and values.shape[1] == 2:
            offset, gain = energy_line(values, source)
            return offset + gain * at
        # PyMca writes 0, 1, 0 for no calibration.
        if values is not None and values.shape in ((2,), (3,)) and 1e-3 < values[1] < 0.2:
            highest_first = values[::-1]
            energies = np.polyval(highest_first, at)
            return np.asarray(energies)
    offsets, gains = (
        _named(pattern, near)
        for pattern in (r"(energy_)?(offset|zero)(_kev)?", r"(energy_)?(gain|slope)(_kev\w*)?")
    )
    if offsets is None or gains is None or offsets.size != 1 or gains.size != 1:
        return None
    return offsets.item() + gains.item() * at if 1e-3 < gains.item() < 0.2 else None


def _named(pattern: str, near: dict[str, Any]) -> Floats | None:
    return _numbers(next((it for name, it in near.items() if re.fullmatch(pattern, name)), None))


def _numbers(item: Any) -> Floats | None:
    if getattr(getattr(item, "dtype", None), "kind", "O") not in "uif":
        return None
    return np.asarray(item, float) if item.size and item.size <= _MOST_VALUES else None


def _text(item: Any) -> str:
    item = item[()] if getattr(item, "shape", None) == () and hasattr(item, "attrs") else item
    if isinstance(item, bytes):
        item = item.decode(errors="replace")
    return item[:80] if isinstance(item, str) else ""
