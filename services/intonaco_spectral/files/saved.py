"""Spectra and cubes as a file holds them, before their units are settled."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from intonaco_io.arrays import Flags, Floats
from intonaco_spectral.spectra import Quantity

Expected = Literal["reflectance", "vibrational", "xrf"]
FileUnit = Literal["nm", "um", "1/cm", "keV", "eV", "channel"]
Facts = dict[str, float | str]
Windows = Callable[[int, int, int, int], Floats]  # as `Scan.window`; the caller may change them


@dataclass(frozen=True)
class File:
    path: Path
    name: str  # as the user knows it
    header: File | None = None


@dataclass(kw_only=True)
class Saved:
    """None stands for what the file does not say."""

    source: str
    axis: Floats | None = None
    unit: FileUnit | None = None
    quantity: Quantity | None = None
    full_scale: float | None = None
    facts: Facts = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


@dataclass(kw_only=True)
class SavedSpectra(Saved):
    """Spectra that share an axis."""

    names: list[str]
    values: Floats  # (spectrum, point)
    labels: Sequence[Facts] = ()  # for each spectrum, or for none
    is_titled: bool = False  # its names are more than a column's heading
    may_run_across: bool = False  # bare numbers, which might as well be a spectrum to each row


@dataclass(kw_only=True)
class SavedCube(Saved):
    width: int
    height: int
    bands: int
    read: Windows
    is_whole_numbers: bool
    good_bands: Flags | None = None


@dataclass(frozen=True)
class Given:
    """What the user says of a file, and what the analysis needs of it."""

    expected: Expected | None = None
    wavelengths: Floats | None = None
    axes_beside: Sequence[tuple[str, Floats]] = ()  # each with its file's name
    axis_unit: FileUnit | None = None
    full_scale: float | None = None
    calibration: tuple[float, float] | None = None  # keV at channel 0, and for each channel
    white: File | None = None
    dark: File | None = None
    white_reflectance: float = 1.0
    dataset: str = ""
    role: Literal["", "white", "dark"] = ""  # if the file is read as a reference
