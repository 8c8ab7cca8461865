"""Cubes in HDF5. Only what the file itself holds is read: no link to another file is followed."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from intonaco_io.arrays import Floats
from intonaco_io.cube_headers import LONGEST_SIDE_PX
from intonaco_io.errors import InputError
from intonaco_io.unpacking import scratch_file
from intonaco_spectral.files.hdf5_axes import Described, describe
from intonaco_spectral.files.saved import File, Given, SavedCube
from intonaco_spectral.spectra import STRIP_BYTES

_MOST_BANDS = 16_384
_MOST_DATASETS = 10_000
_MOST_CHUNK_BYTES = 512 << 20
_MOST_SAMPLES = 1 << 36
_CACHE_BYTES = 256 << 20  # decoded chunks, so that a strip does not decode them again
_NOT_THE_CUBE = re.compile("white|dark|mask|rgb|preview|error|variance", re.IGNORECASE)


def read_hdf5(file: File, given: Given, scratch: Path) -> SavedCube:
    with _explained(file.name):
        root = h5py.File(
            file.path, "r", locking=False, rdcc_nbytes=_CACHE_BYTES, rdcc_nslots=65_537
        )
        datasets = _own_datasets(root, file.name)
        cubes = _chosen(datasets, given, file.name)
        described = [describe(path, datasets, file.name, given) for path in cubes]
        if len(cubes) > 1 and not _are_detectors([datasets[it] for it in cubes], described):
            raise InputError(f"{file.name}: holds {_listed(cubes)}; choose one with --dataset")
    parts, first = [datasets[path] for path in cubes], described[0]
    order = [at for at in range(3) if at != first.band_axis] + [first.band_axis]
    height, width, bands = (parts[0].shape[at] for at in order)
    _check_size(parts, bands, file.name)
    notes = [f"{file.name}: {note}" for note in first.notes]
    if len(parts) > 1:
        notes.append(f"{file.name}: {_listed(cubes)} are added together; --dataset chooses one")
    with _explained(file.name):
        parts = [_readable_by_rows(part, order[0], scratch, file.name) for part in parts]

    def read(left: int, top: int, width: int, height: int) -> Floats:
        place = [slice(top, top + height), slice(left, left + width)]
        place.insert(first.band_axis, slice(None))
        with _explained(file.name), np.errstate(over="ignore"):
            values = parts[0][tuple(place)].astype(np.float32, copy=False)
            for part in parts[1:]:
                values += part[tuple(place)]
        if parts[0].dtype.kind == "f":
            values[np.isinf(values)] = np.nan
        return np.asarray(values.transpose(order))

    return SavedCube(
        source=file.name,
        axis=first.axis,
        unit=first.unit,
        full_scale=first.full_scale,
        facts=first.facts,
        notes=notes,
        width=width,
        height=height,
        bands=bands,
        read=read,
        is_whole_numbers=parts[0].dtype.kind != "f",
    )


def _own_datasets(root: Any, name: str) -> dict[str, Any]:
    """By path. HDF5's visit follows neither soft nor external links."""
    datasets: dict[str, Any] = {}

    def note(path: str, item: Any) -> None:
        if isinstance(item, h5py.Dataset) and not item.is_virtual and not item.external:
            datasets[str(path)] = item
        if len(datasets) > _MOST_DATASETS:
            raise InputError(f"{name}: holds more than {_MOST_DATASETS:,} datasets")

    root.visititems(note)
    return datasets


def _chosen(datasets: dict[str, Any], given: Given, name: str) -> list[str]:
    cubes = [
        path for path, it in datasets.items() if it.ndim == 3 and it.size and it.dtype.kind in "uif"
    ]
    if not cubes:
        raise InputError(
            f"{name}: holds no cube of rows, columns and bands. "
            "Data that it only links to, in other files, is not read"
        )
    if not (wanted := given.dataset.strip("/")):
        references = [path for path in cubes if given.role and given.role in path.lower()]
        return references or [path for path in cubes if not _NOT_THE_CUBE.search(path)] or cubes
    if found := [it for it in cubes if it == wanted] or [it for it in cubes if wanted in it]:
        return found
    raise InputError(f"{name}: has no cube {wanted[:80]!r}, only {_listed(cubes)}")


def _are_detectors(parts: list[Any], described: list[Described]) -> bool:
    """Counts of the same points on the same energies, under names that differ by a number."""
    first = described[0]
    return (
        first.unit in ("keV", "eV")
        and len({re.sub(r"\d+", "", part.name) for part in parts}) == 1
        and re.search("det|mca|sdd", parts[0].name, re.IGNORECASE) is not None
        and all(part.shape == parts[0].shape for part in parts)
        and all(np.array_equal(np.asarray(it.axis), np.asarray(first.axis)) for it in described)
    )


def _check_size(parts: list[Any], bands: int, name: str) -> None:
    for part in parts:
        if bands > _MOST_BANDS or max(part.shape) > LONGEST_SIDE_PX or part.size > _MOST_SAMPLES:
            raise InputError(
                f"{name}: its cube of {part.shape} is past the limits of {_MOST_BANDS:,} bands, "
                f"{LONGEST_SIDE_PX:,} pixels a side and {_MOST_SAMPLES:,} values"
            )
        if part.chunks and np.prod(part.chunks) * part.dtype.itemsize > _MOST_CHUNK_BYTES:
            raise InputError(f"{name}: its chunks are past the limit of 512 MiB")


def _readable_by_rows(part: Any, row_axis: int, scratch: Path, name: str) -> Any:
    """Tall compressed chunks, such as whole bands, would be decoded again for every strip."""
    row_bytes = part.nbytes // part.shape[row_axis]
    if not part.chunks or not part.compression or part.chunks[row_axis] * row_bytes <= _CACHE_BYTES:
        return part
    chunks = list(part.chunks)
    chunks[row_axis] = max(1, STRIP_BYTES // row_bytes)
    file = h5py.File(scratch_file(scratch, part.nbytes, name), "w", locking=False)
    plain = file.create_dataset("cube", part.shape, part.dtype, chunks=tuple(chunks))
    for place in part.iter_chunks():
        plain[place] = part[place]
    return plain


def _listed(paths: list[str]) -> str:
    return " and ".join(paths) if len(paths) < 3 else ", ".join(paths[:8])


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, RuntimeError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{name}: not a readable HDF5 file; it is damaged, or compressed by other means "
            "than gzip, LZF or SZIP"
        ) from error
