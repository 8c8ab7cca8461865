"""An ENVI cube's two files, found by their names alone. This module is cheap to import."""

from pathlib import Path

from intonaco_io.errors import InputError
from intonaco_io.formats import CUBE_DATA_SUFFIXES, PICTURE_SUFFIXES


def cube_files(path: Path) -> tuple[Path, Path] | None:
    """The header and the data, given either. None if `path` is no part of a cube."""
    suffix = path.suffix.lower()
    if suffix in PICTURE_SUFFIXES or not path.is_file():  # cameras put a preview beside a cube
        return None
    if suffix == ".hdr":
        found = _beside(path, [path.stem + ending for ending in (*CUBE_DATA_SUFFIXES, ".sli")])
        if not found:
            raise InputError(f"{path}: its data file, such as {path.stem}.img, is not beside it")
        if len(found) > 1:
            raise InputError(
                f"{path}: its data could be {found[0].name} or {found[1].name}; give that file"
            )
        return path, found[0]
    if headers := _beside(path, [f"{path.name}.hdr"]) or _beside(path, [f"{path.stem}.hdr"]):
        return headers[0], path
    if suffix and suffix in CUBE_DATA_SUFFIXES:
        raise InputError(f"{path}: a cube needs its header, {path.stem}.hdr, beside it")
    return None


def _beside(path: Path, names: list[str]) -> list[Path]:
    wanted = {name.lower() for name in names}
    return sorted(it for it in path.parent.iterdir() if it.name.lower() in wanted and it.is_file())
