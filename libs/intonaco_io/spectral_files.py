"""The files that go with spectra, found by their names alone. This module is cheap to import."""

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
AXIS_SUFFIXES = (".txt", ".csv", ".tsv")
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
    name = name.lower()
    return name.endswith(AXIS_SUFFIXES) and any(it in name for it in ("wavelength", "wavenumber"))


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
    """A folder holds spectra, or a picture for each band: whichever it has more of."""
    suffixes = [it.suffix.lower() for it in folder.iterdir() if not is_axis_name(it.name)]
    bands = sum(suffix in BAND_SUFFIXES for suffix in suffixes)
    spectra = sum(suffix in SPECTRUM_SUFFIXES for suffix in suffixes)
    return BAND_SUFFIXES if bands >= _FEWEST_BANDS and bands > 2 * spectra else SPECTRUM_SUFFIXES
