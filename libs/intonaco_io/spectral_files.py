"""The files that go with spectra, found by their names alone. This module is cheap to import."""

import re
from collections.abc import Iterable
from pathlib import Path

from intonaco_io.cube_files import cube_files
from intonaco_io.errors import InputError
from intonaco_io.formats import (
    CUBE_DATA_SUFFIXES,
    HDF5_SUFFIXES,
    PICTURE_SUFFIXES,
    SPECTRUM_SUFFIXES,
)

BAND_SUFFIXES = (".png", ".tif", ".tiff")
_AXIS_NAME = re.compile(
    r"((.*[-_ .])?wave(lengths|numbers)|wave(length|number)|s\w*_wavelengths.*)([-_ ](nm|um))?"
    r"\.(txt|csv|tsv)",
    re.IGNORECASE,
)
_MOST_AXES = 16
_MOST_AXIS_BYTES = 1 << 20
_FEWEST_BANDS = 3


def header_and_data(path: Path) -> tuple[Path | None, Path]:
    """An ENVI file's two parts, given either. Any other file has no header."""
    suffix = path.suffix.lower()
    if suffix not in (".hdr", ".sli", *CUBE_DATA_SUFFIXES) and suffix in (
        *SPECTRUM_SUFFIXES,
        *HDF5_SUFFIXES,
    ):
        return None, path
    try:
        return cube_files(path) or (None, path)
    except InputError:
        if suffix == ".dat":  # also a usual name for a table
            return None, path
        raise


def reference_beside(header: Path, prefix: str) -> Path | None:
    """Specim's cameras save WHITEREF_x.hdr and DARKREF_x.hdr beside x.hdr."""
    wanted = f"{prefix}_{header.name}".lower()
    return next((it for it in header.parent.iterdir() if it.name.lower() == wanted), None)


def is_axis_name(name: str) -> bool:
    return _AXIS_NAME.fullmatch(name.rpartition("/")[2]) is not None


def axes_beside(path: Path) -> list[Path]:
    """Lists of wavelengths that may be this file's or folder's. The USGS keeps them a folder up."""
    path = path.absolute()
    if path.suffix.lower() in PICTURE_SUFFIXES or not path.is_dir():
        here, is_usgs = path.parent, path.name.startswith(("splib", "s07"))
    else:
        here, is_usgs = path, any(path.glob("splib*"))
    found = [
        it
        for folder in (here, here.parent)[: 1 + is_usgs]
        for it in sorted(folder.iterdir())
        if is_axis_name(it.name) and it != path and it.is_file()
        if it.stat().st_size <= _MOST_AXIS_BYTES and not it.name.startswith(".")
    ]
    own = [it for it in found if it.name.lower().startswith(path.stem.lower())]
    return (own or found)[:_MOST_AXES]


def folder_suffixes(folder: Path) -> tuple[str, ...]:
    names = [it.name for it in folder.iterdir() if not it.name.startswith(".")]
    return BAND_SUFFIXES if holds_bands(names) else SPECTRUM_SUFFIXES


def holds_bands(names: Iterable[str]) -> bool:
    """A folder holds spectra, perhaps each with its photograph, or a picture for each band."""
    names = [name.lower() for name in names if not is_axis_name(name)]
    bands = sum(name.endswith(BAND_SUFFIXES) for name in names)
    return bands >= _FEWEST_BANDS and bands > 2 * sum(
        it.endswith(SPECTRUM_SUFFIXES) for it in names
    )
