"""Which reader a file needs, by its first bytes and then by its name."""

import re
from collections.abc import Callable
from pathlib import Path, PurePosixPath

from intonaco_io.errors import InputError
from intonaco_io.formats import PICTURE_SUFFIXES, WORKBOOK_SUFFIXES
from intonaco_io.number_grids import NoNumbersError
from intonaco_io.tables import MOST_BYTES, decoded
from intonaco_spectral.files import exports, jcamp, vibrational, x_rays
from intonaco_spectral.files.saved import File, Given, SavedCube, SavedSpectra
from intonaco_spectral.files.tables import read_tables

_TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_HDF5_START = b"\x89HDF\r\n\x1a\n"
_TEXT_FORMATS: dict[str, Callable[[str, str], list[SavedSpectra]]] = {
    r"<<\s*PMCA SPECTRUM\s*>>": x_rays.read_amptek,
    r"^\W*##NAMES\s*=": exports.read_rruff,
    r"^\W*##\s*(TITLE|JCAMP.?DX)\s*=": jcamp.read_jcamp,
    r">>>>>\s*Begin .*Spectral Data": exports.read_ocean,
    r"^\s*s(plib)?0\d\w* +Record=": exports.read_usgs,
}


def read_saved(file: File, given: Given, scratch: Path) -> SavedCube | list[SavedSpectra]:
    """Readers are imported as they are needed: h5py and libvips are slow to load."""
    if file.header is not None:
        from intonaco_spectral.files.envi import read_envi

        return read_envi(file.header, file)
    with file.path.open("rb") as stream:
        start = stream.read(1024)
    suffix = PurePosixPath(file.name).suffix.lower()
    if _HDF5_START in (start[:8], start[512:520]):  # MATLAB puts its own header first
        from intonaco_spectral.files.hdf5 import read_hdf5

        return read_hdf5(file, given, scratch)
    if start.startswith(_TIFF_STARTS):
        from intonaco_io.band_stacks import read_tiff_stack
        from intonaco_spectral.files.stacks import saved_stack

        bands = None if given.wavelengths is None else len(given.wavelengths)
        return saved_stack(read_tiff_stack(file.path, file.name, scratch, bands))
    if suffix == ".zip":
        from intonaco_spectral.files.folders import read_folder

        return read_folder(file, given, scratch)
    if suffix in PICTURE_SUFFIXES:
        raise InputError(f"{file.name}: is one picture; give a folder with a picture for each band")
    with file.path.open("rb") as stream:
        return read_spectra(stream.read(MOST_BYTES + 1), file.name, given, scratch)


def read_spectra(data: bytes, name: str, given: Given, scratch: Path) -> list[SavedSpectra]:
    if len(data) > MOST_BYTES:
        raise InputError(f"{name}: larger than the limit of {MOST_BYTES >> 20} MiB for spectra")
    if not data:
        raise NoNumbersError(f"{name}: is empty")
    suffix = PurePosixPath(name).suffix.lower()
    if data.startswith(vibrational.OPUS_START):
        return vibrational.read_opus(data, name, scratch)
    if suffix == ".spc":
        return vibrational.read_spc(data, name)
    if suffix == ".pdz":
        return x_rays.read_pdz(data, name, scratch)
    if suffix == ".spx":
        return x_rays.read_spx(data, name)
    if suffix == ".asd" and re.match(rb"ASD|as\d", data) and b"\0" in data[:500]:
        raise InputError(f"{name}: is a binary ASD file; export it as text, as reflectance")
    if suffix not in WORKBOOK_SUFFIXES:
        text = decoded(data, name)
        for sign, read in _TEXT_FORMATS.items():
            if re.search(sign, text[:4000], re.MULTILINE | re.IGNORECASE):
                return read(text, name)
    return [exports.without_raw_columns(it) for it in read_tables(data, name, given)]
