"""Cubes saved as pictures."""

from intonaco_io.band_stacks import BandStack
from intonaco_spectral.files.saved import SavedCube


def saved_stack(stack: BandStack) -> SavedCube:
    header = stack.cube.header
    return SavedCube(
        source=header.name,
        axis=stack.wavelengths_nm,
        notes=stack.notes,
        height=header.height,
        width=header.width,
        bands=header.bands,
        read=stack.cube.values_as_stored,
        is_whole_numbers=header.dtype.kind != "f",
    )
