"""Cubes saved as pictures: a TIFF's pages or samples, or a file for each band."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import tifffile

from intonaco_io.arrays import Floats
from intonaco_io.bundles import Bundle
from intonaco_io.cube_headers import DATA_TYPES, MOST_BANDS, CubeHeader
from intonaco_io.cubes import Cube
from intonaco_io.errors import InputError
from intonaco_io.file_names import natural_order
from intonaco_io.spectral_files import BAND_SUFFIXES
from intonaco_io.unpacking import read_by_library, scratch_file

_CHUNK_BYTES = 16 << 20
_MOST_SEGMENT_BYTES = 512 << 20
_NANOMETRES = re.compile(r"(?<![\d.])(\d{3,4}(?:\.\d+)?)[ _]?nm(?![a-z])", re.IGNORECASE)
_GDAL_WAVELENGTH = re.compile(r'name="wavelength"[^>]{0,80}>\s*(\d+\.?\d*)', re.IGNORECASE)


@dataclass
class BandStack:
    cube: Cube
    wavelengths_nm: Floats | None = None
    notes: list[str] = field(default_factory=list)


def read_tiff_stack(file: Path, name: str, scratch: Path, bands: int | None = None) -> BandStack:
    """Pages alone are read, never tifffile's series, which may lead to other files.

    `bands`, if known, tells an array of rows, columns and bands from a page for each band.
    """
    with read_by_library(name, "TIFF"), file.open("rb") as stream:
        tiff = tifffile.TiffFile(stream)
        pages = [page.aspage() for page in tiff.pages[: MOST_BANDS + 1]]
        _check_whole(tiff, pages, name)
        first = max(pages, key=lambda page: page.size)
        pages = [it for it in pages if it.shape == first.shape and not it.is_mask]
        planes, _, height, width, samples = first.shaped
        imagej: dict[str, Any] = tiff.imagej_metadata or {}
        # Past 4 GB, ImageJ lists the first page alone.
        planes *= int(imagej.get("images", 1)) if len(pages) == 1 else len(pages)
        if (planes > 1 and samples > 1) or any(it.dtype != first.dtype for it in pages):
            raise InputError(f"{name}: its pages must be grey, and all of one type")
        if planes * samples < 2:
            raise InputError(f"{name}: is one grey picture, not a stack of bands")
        shape, interleave = (height, width, planes * samples), "bip" if samples > 1 else "bsq"
        dtype = np.dtype(first.dtype).newbyteorder(tiff.byteorder)
        start = first.dataoffsets[0]
        if all(
            it.is_final and it.dataoffsets[0] == start + at * it.nbytes
            for at, it in enumerate(pages)
        ):
            path = file
        else:
            path, start, dtype = (
                scratch_file(scratch, len(pages) * first.nbytes, name),
                0,
                dtype.newbyteorder("="),
            )
            _decode_pages(pages, file, name, path, planes // len(pages))
        labels = [f"{it.description} {it.tags.valueof('PageName', '')}" for it in pages]
        axis = _named_wavelengths(imagej.get("Labels") or labels)
        if listed := _GDAL_WAVELENGTH.findall(first.tags.valueof("GDAL_METADATA", "")):
            axis = np.array(listed, float)
        no_data = first.tags.valueof("GDAL_NODATA")
    if interleave == "bsq" and bands == width != planes:  # an array of rows, columns and bands
        shape, interleave = (planes, height, width), "bip"
    cube = _cube(path, name, shape, dtype, interleave, start, no_data)
    return BandStack(cube, axis if axis is not None and len(axis) == shape[2] else None)


def read_band_pictures(bundle: Bundle, name: str, scratch: Path) -> BandStack:
    """In the order of the numbers in their names. Samples are as stored, with no colour profile."""
    from intonaco_io.rasters import open_picture

    members = [it for it in bundle.members if it.lower().endswith(BAND_SUFFIXES) and "/" not in it]
    members.sort(key=natural_order)
    bands: list[str] = []
    notes, layout, path = [], None, scratch
    for member in members:
        bundle.copy(member, scratch / "band")
        picture = open_picture(scratch / "band", member, scratch)
        if not picture.is_grey:
            notes.append(f"{member}: is in colour, so it is no band, and is left out")
            continue
        own = picture.height, picture.width, picture.samples(0, 0, 1, 1).dtype
        if layout is None:
            size = picture.height * picture.width * len(members) * own[2].itemsize
            layout, path = own, scratch_file(scratch, size, name)
        if own != layout:
            raise InputError(f"{member}: differs from {bands[0]} in its size or its bit depth")
        rows = max(1, _CHUNK_BYTES // (4 * picture.width))
        with path.open("ab") as stream:
            for top in range(0, picture.height, rows):
                strip = picture.samples(0, top, picture.width, min(rows, picture.height - top))
                stream.write(strip[..., 0].tobytes())
        bands.append(member)
    if layout is None or len(bands) < 2:
        raise InputError(f"{name}: needs a grey picture for each band")
    cube = _cube(path, name, (*layout[:2], len(bands)), layout[2], "bsq")
    return BandStack(cube, _named_wavelengths([PurePosixPath(it).stem for it in bands]), notes)


def _check_whole(tiff: tifffile.TiffFile, pages: list[Any], name: str) -> None:
    """tifffile gives what is left of a file that is cut short."""
    if len(pages) > MOST_BANDS:
        raise InputError(f"{name}: has more than the limit of {MOST_BANDS:,} pages")
    stream, size = tiff.filehandle, tiff.tiff.offsetsize
    stream.seek(tiff.pages.next_page_offset or 0)
    ends = (
        sum(it) for page in pages for it in zip(page.dataoffsets, page.databytecounts, strict=True)
    )
    if stream.read(size) != bytes(size) or max(ends) > stream.size:
        raise InputError(f"{name}: not a whole TIFF; it is cut short")


def _named_wavelengths(names: Sequence[str]) -> Floats | None:
    """Only with `nm`: a bare number may as well count the pictures."""
    found = [it[1] for name in names if (it := _NANOMETRES.search(name))]
    return np.array(found, float) if len(set(found)) == len(names) else None


def _decode_pages(pages: list[Any], file: Path, name: str, path: Path, planes: int) -> None:
    """To a plain file, a strip or a tile at a time."""
    with path.open("wb") as stream:
        for at, page in enumerate(pages):
            _, _, height, width, samples = page.shaped
            pixel_bytes = samples * page.dtype.itemsize
            for values, plane, top, left in _segments(page, file, name):
                for row, line in enumerate(values[: height - top, : width - left], start=top):
                    stream.seek(
                        (((at * planes + plane) * height + row) * width + left) * pixel_bytes
                    )
                    stream.write(line.tobytes())
        stream.truncate(len(pages) * pages[0].nbytes)


def _segments(page: Any, file: Path, name: str) -> Iterator[tuple[np.ndarray, int, int, int]]:
    """(row, column, sample) arrays, each with its plane, top and left."""
    has_codec = page.compression in tifffile.TIFF.DECOMPRESSORS and page.predictor in (1, 2)
    if has_codec and np.prod(page.chunks) * page.dtype.itemsize <= _MOST_SEGMENT_BYTES:
        for values, (plane, _, top, left, _), _ in page.segments(
            maxworkers=1, buffersize=_CHUNK_BYTES
        ):
            if values is not None:
                yield values[0], plane, top, left
        return
    import pyvips  # has LZW, which tifffile lacks

    try:
        image = pyvips.Image.tiffload(
            str(file), page=page.index, access="sequential", fail_on="error"
        )
        region, rows = pyvips.Region.new(image), max(1, _CHUNK_BYTES * image.height // page.nbytes)
        for top in range(0, image.height, rows):
            height = min(rows, image.height - top)
            values = np.frombuffer(region.fetch(0, top, image.width, height), page.dtype)
            planes = values.reshape(height, image.width, page.shaped[0], page.shaped[4])
            yield from ((planes[:, :, at], at, top, 0) for at in range(page.shaped[0]))
    except pyvips.Error as error:
        raise InputError(f"{name}: cannot be decoded; save it uncompressed") from error


def _cube(
    path: Path,
    name: str,
    shape: tuple[int, int, int],
    dtype: np.dtype,
    interleave: str,
    start: int = 0,
    no_data: str | None = None,
) -> Cube:
    code = next((code for code, it in DATA_TYPES.items() if it == dtype.str[1:]), None)
    if code is None:
        raise InputError(f"{name}: its samples are {dtype.name}; save it with 16 or 32 bits")
    fields = dict(zip(("lines", "samples", "bands"), map(str, shape), strict=True))
    fields |= {"data type": str(code), "interleave": interleave, "header offset": str(start)}
    fields |= {"byte order": str(int(dtype.str[0] == ">")), "data ignore value": no_data or ""}
    header = CubeHeader(fields, name)
    if path.stat().st_size < start + header.size_bytes:
        raise InputError(f"{name}: not a whole TIFF; it is cut short")
    return Cube(header, path)
