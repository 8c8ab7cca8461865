"""Pictures and cubes as users save them, all read as bands."""

import math
import shutil
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

import numpy as np
import tifffile

from intonaco_io.arrays import Flags, Floats
from intonaco_io.band_stacks import BandStack, read_band_pictures, read_tiff_stack
from intonaco_io.bundles import Bundle
from intonaco_io.coverage import Coverage
from intonaco_io.cube_headers import LONGEST_SIDE_PX, MOST_BANDS
from intonaco_io.cubes import open_cube
from intonaco_io.errors import InputError
from intonaco_io.formats import HDF5_SUFFIXES
from intonaco_io.rasters import Picture, open_picture
from intonaco_io.unpacking import read_by_library, scratch_file


@dataclass(frozen=True)
class Scan:
    name: str
    width: int
    height: int
    good_bands: Flags
    read: Callable[[int, int, int, int], Floats]  # (row, column, band), NaN where there is no data
    wavelengths_nm: Floats | None = None
    white: float | None = None  # what stands for a reflectance of 1
    notes: list[str] = field(default_factory=list)


class Photograph:
    """Of visible or of infrared light."""

    def __init__(self, picture: Picture) -> None:
        self.picture, self.coverage = picture, Coverage(picture)
        self.name, self.notes = picture.name, picture.notes
        self.width, self.height = picture.width, picture.height


type Source = Scan | Photograph


def open_source(path: Path, name: str, header: tuple[Path, str] | None, scratch: Path) -> Source:
    """`header` is an ENVI cube's, with its name. A folder comes as a ZIP."""
    suffix = PurePosixPath(name).suffix.lower()
    if header is not None:
        cube = open_cube(header[0], path, header[1], name)
        return _stacked(BandStack(cube, cube.header.wavelengths_nm, cube.header.notes))
    if suffix == ".zip":
        with Bundle(path, name) as bundle:
            return _stacked(read_band_pictures(bundle, name.removesuffix(".zip"), scratch))
    if suffix in (".npy", ".npz"):
        with read_by_library(name, "NumPy"):
            return _archive(path, name, scratch) if suffix == ".npz" else _array(path, name)
    if suffix in (*HDF5_SUFFIXES, ".mat"):
        raise InputError(f"{name}: HDF5 and MATLAB cubes are not read here; save it as ENVI")
    if suffix in (".tif", ".tiff", ".btf") and (bands := _band_count(path, name)) > 1:
        return _stacked(read_tiff_stack(path, name, scratch, bands))
    return Photograph(open_picture(path, name, scratch))


def _band_count(path: Path, name: str) -> int:
    """Of a TIFF; 1 for a picture, whose extra sample is an alpha or a saved selection."""
    with read_by_library(name, "TIFF"), tifffile.TiffFile(path) as tiff:
        pages = [page.aspage() for page in tiff.pages[:MOST_BANDS]]
        first = pages[0]
        if first.photometric != tifffile.PHOTOMETRIC.MINISBLACK:
            return 1
        if first.samplesperpixel > 2:
            return first.samplesperpixel
        count = sum(it.shape == first.shape and not it.is_mask for it in pages)
        # tifffile saves an array of rows, columns and bands as a page for each row.
        is_by_rows = tiff.is_shaped and first.imagewidth < min(count, first.imagelength)
        return first.imagewidth if is_by_rows else count


def _stacked(stack: BandStack) -> Scan:
    header = stack.cube.header
    return Scan(
        header.name,
        header.width,
        header.height,
        header.good_bands,
        stack.cube.values_as_stored,
        stack.wavelengths_nm,
        header.reflectance_scale,
        stack.notes,
    )


def _archive(path: Path, name: str, scratch: Path) -> Scan:
    """Its one array of three axes, with the wavelengths if an array is named for them."""
    cubes, wavelengths = {}, None
    with zipfile.ZipFile(path) as archive:
        for entry in archive.infolist():
            with archive.open(entry) as stream:
                is_old = np.lib.format.read_magic(stream) == (1, 0)
                form = np.lib.format
                read = form.read_array_header_1_0 if is_old else form.read_array_header_2_0
                shape, _, dtype = read(stream)
                key, size = entry.filename.removesuffix(".npy"), math.prod(shape)
                if len(shape) == 3:
                    cubes[key] = entry
                elif key.lower().startswith("wave") and size <= MOST_BANDS and dtype.kind in "uif":
                    wavelengths = np.frombuffer(stream.read(size * dtype.itemsize), dtype)
        if len(cubes) != 1 and "cube" not in cubes:
            raise InputError(f"{name}: holds {len(cubes)} cubes; save one, or name one `cube`")
        entry = cubes.get("cube") or cubes.popitem()[1]
        unpacked = scratch_file(scratch, entry.file_size, name)
        with archive.open(entry) as stream, unpacked.open("wb") as copy:
            shutil.copyfileobj(stream, copy)
    return _array(unpacked, name, wavelengths)


def _array(path: Path, name: str, wavelengths: Floats | None = None) -> Scan:
    def mapped() -> np.ndarray:  # anew each time, since mapped pages count as resident memory
        return np.lib.format.open_memmap(path, "r")

    shape, dtype = mapped().shape, mapped().dtype
    if len(shape) != 3 or dtype.kind not in "uif" or not all(shape):
        raise InputError(
            f"{name}: is {dtype} of shape {shape}, not numbers by row, column and band"
        )
    is_band_first = shape[0] < min(shape[1:])
    if wavelengths is not None:
        if len(wavelengths) not in (shape[0], shape[2]):
            raise InputError(f"{name}: has {len(wavelengths)} wavelengths for a cube of {shape}")
        is_band_first = len(wavelengths) != shape[2]
        wavelengths = wavelengths * (1e3 if wavelengths.max() < 30 else 1.0)
    axes = (1, 2, 0) if is_band_first else (0, 1, 2)
    height, width, bands = (shape[axis] for axis in axes)
    if bands > MOST_BANDS or max(width, height) > LONGEST_SIDE_PX:
        raise InputError(f"{name}: the limits are {MOST_BANDS:,} bands and {LONGEST_SIDE_PX:,} px")

    def read(left: int, top: int, width: int, height: int) -> Floats:
        window = mapped().transpose(axes)[top : top + height, left : left + width]
        with np.errstate(over="ignore"):
            return np.array(window, np.float32)

    return Scan(name, width, height, np.ones(bands, bool), read, wavelengths)
