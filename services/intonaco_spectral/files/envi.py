"""ENVI cubes and spectral libraries."""

from intonaco_io.cube_headers import MOST_HEADER_BYTES, CubeHeader, parse_fields
from intonaco_io.cubes import checked_cube
from intonaco_io.errors import InputError
from intonaco_spectral.files.axes import unit_named
from intonaco_spectral.files.saved import File, SavedCube, SavedSpectra

_MOST_LIBRARY_BYTES = 256 << 20


def read_envi(header_file: File, data: File) -> SavedCube | list[SavedSpectra]:
    with header_file.path.open("rb") as stream:
        fields = parse_fields(stream.read(MOST_HEADER_BYTES + 1), header_file.name)
    is_library = "library" in fields.get("file type", "").lower()
    if is_library:  # its samples are bands: the same bytes as a cube one pixel wide
        fields |= {"bands": fields.get("samples", ""), "samples": "1"}
        fields |= {"interleave": "bip", "file type": ""}
    header = CubeHeader(fields, header_file.name)
    cube = checked_cube(header, data.path, data.name)
    axis, words = header.numbers("wavelength"), header.word("wavelength units")
    unit = "channel" if words == "index" else unit_named(words)
    scale = header.reflectance_scale
    if not is_library:
        return SavedCube(
            source=data.name,
            axis=axis if len(axis) else None,
            unit=unit,
            full_scale=scale,
            notes=header.notes,
            width=header.width,
            height=header.height,
            bands=header.bands,
            read=cube.values_as_stored,
            is_whole_numbers=header.dtype.kind != "f" and bool((header.gains == 1).all()),
            good_bands=header.good_bands,
        )
    if header.size_bytes > _MOST_LIBRARY_BYTES:
        raise InputError(f"{data.name}: larger than the limit of 256 MiB for a library")
    names = [it.strip() for it in fields.get("spectra names", "").strip("{}").split(",")]
    if len(names) != header.height or not any(names):
        names = [f"spectrum {at + 1}" for at in range(header.height)]
    values = cube.values(0, 0, 1, header.height)[:, 0].astype(float)
    values[:, ~header.good_bands] = float("nan")
    return [
        SavedSpectra(
            source=data.name,
            axis=axis if len(axis) else None,
            unit=unit,
            full_scale=scale,
            notes=header.notes,
            names=names,
            values=values,
        )
    ]
