"""From any file to spectra or a scan."""

from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

import numpy as np

from intonaco_io.errors import InputError
from intonaco_spectral.files.axes import settle_axis, take_axis_beside
from intonaco_spectral.files.formats import read_saved
from intonaco_spectral.files.references import Reference, Referenced, referenced_spectra
from intonaco_spectral.files.saved import File, Given, SavedCube, SavedSpectra
from intonaco_spectral.files.scales import check_reflectance, settle_scale
from intonaco_spectral.files.scans import FileScan
from intonaco_spectral.spectra import Quantity, Scan, Spectrum

_MOST_NOTES = 12


@dataclass
class Measured:
    """Spectra, each under a name of its own, or else a scan."""

    name: str
    spectra: list[Spectrum] = field(default_factory=list)
    scan: Scan | None = None
    notes: list[str] = field(default_factory=list)


def open_measured(file: File, given: Given, scratch: Path) -> Measured:
    saved = read_saved(file, given, scratch)
    white = _reference(given.white, replace(given, dataset="", role="white"), scratch)
    dark = _reference(given.dark, replace(given, dataset="", role="dark"), scratch)
    notes = []
    if white is not None:
        less = f"less the dark in {dark.source}" if dark else "with no dark reference (--dark)"
        notes.append(f"Reflectance is against the white in {white.source}, {less}")
    if isinstance(saved, SavedCube):
        references = (
            Referenced(saved, white, dark, given.white_reflectance) if white or dark else None
        )
        scan = FileScan(saved, given, references)
        scan.notes += notes
        return Measured(scan.name, scan=scan, notes=list(scan.notes))
    spectra = [it for block in saved for it in _settled(block, given, white, dark)]
    if not spectra:
        raise InputError(f"{file.name}: holds no values")
    notes = list(dict.fromkeys([*notes, *(note for block in saved for note in block.notes)]))
    if len(notes) > _MOST_NOTES:
        notes[_MOST_NOTES:] = [f"{len(notes) - _MOST_NOTES:,} more such notes are left out"]
    return Measured(file.name.removesuffix(".zip"), _named_apart(spectra), notes=notes)


def _reference(file: File | None, given: Given, scratch: Path) -> Reference | None:
    if file is None:
        return None
    saved = read_saved(file, given, scratch)
    if isinstance(saved, SavedCube):
        return saved
    if len({block.values.shape[1] for block in saved}) > 1:
        raise InputError(f"{file.name}: a reference's spectra must share their bands")
    return replace(saved[0], values=np.concatenate([block.values for block in saved]))


def _settled(
    saved: SavedSpectra, given: Given, white: Reference | None, dark: Reference | None
) -> list[Spectrum]:
    _fit_to_axis(saved, given)
    axis = settle_axis(saved, saved.values.shape[1], given)
    values = referenced_spectra(saved, white, dark, given.white_reflectance)[:, axis.order]
    quantity: Quantity
    quantity, scale = (
        ("reflectance", 1.0) if white else settle_scale(saved, axis.unit, values, given)
    )
    check_reflectance(saved.source, quantity, given)
    values[np.isinf(values)] = np.nan
    spectra = []
    for at, name in enumerate(saved.names):
        if np.isnan(values[at]).all():
            saved.notes.append(f"{saved.source}: {name} has no values, and is left out")
            continue
        facts = {**saved.facts, **(saved.labels[at] if saved.labels else {})}
        spectra.append(Spectrum(name, axis.values, values[at] / scale, axis.unit, quantity, facts))
    return spectra


def _fit_to_axis(saved: SavedSpectra, given: Given) -> None:
    """Values with no axis of their own are laid out by the length of the one that is found."""
    if saved.axis is not None:
        return
    count, points = saved.values.shape
    take_axis_beside(saved, [points, points / 2, *[count] * saved.may_run_across], given)
    axis = saved.axis if given.wavelengths is None else given.wavelengths
    if axis is None or len(axis) == points:
        return
    if saved.may_run_across and len(axis) == count:
        saved.values = saved.values.T
        saved.names = [f"{PurePosixPath(saved.source).stem} {at + 1}" for at in range(points)]
    elif 2 * len(axis) == points and saved.is_titled and saved.quantity is None:
        saved.values, saved.labels = saved.values.reshape(2 * count, -1), ()
        saved.names = [f"{name} {part}" for name in saved.names for part in "KS"]
        saved.quantity = "intensity"
        saved.notes.append(
            f"{saved.source}: has two values for each wavelength, which are taken as "
            "Kubelka-Munk coefficients: all of K, then all of S"
        )
    else:
        saved.axis = None


def _named_apart(spectra: list[Spectrum]) -> list[Spectrum]:
    taken: dict[str, int] = {}
    named = []
    for spectrum in spectra:
        name = first = spectrum.name or "unnamed"
        while name in taken:
            taken[first] += 1
            name = f"{first} ({taken[first]})"
        taken[name] = 1
        named.append(replace(spectrum, name=name))
    return named
