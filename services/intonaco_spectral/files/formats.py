"""Which reader a file needs."""

from pathlib import Path

from intonaco_spectral.files.saved import File, Given, SavedCube, SavedSpectra
from intonaco_spectral.files.tables import read_tables


def read_saved(file: File, given: Given, scratch: Path) -> SavedCube | list[SavedSpectra]:
    if file.header is not None:
        from intonaco_spectral.files.envi import read_envi

        return read_envi(file.header, file)
    with file.path.open("rb") as stream:
        if stream.read(4) == b"\x89HDF":
            from intonaco_spectral.files.hdf5 import read_hdf5

            return read_hdf5(file, given.dataset)
    return read_tables(file.path.read_bytes(), file.name)
