"""A folder of spectra, or of a picture for each band."""

from dataclasses import replace
from pathlib import Path, PurePosixPath
from tempfile import mkdtemp

from intonaco_io.bundles import Bundle
from intonaco_io.errors import InputError
from intonaco_io.file_names import natural_order
from intonaco_io.formats import SPECTRUM_SUFFIXES
from intonaco_io.number_grids import NoNumbersError
from intonaco_io.spectral_files import holds_bands, is_axis_name
from intonaco_io.tables import MOST_BYTES
from intonaco_spectral.files.envi import read_envi
from intonaco_spectral.files.formats import read_spectra
from intonaco_spectral.files.saved import File, Given, SavedCube, SavedSpectra

_MOST_VALUES = 64_000_000


def read_folder(file: File, given: Given, scratch: Path) -> SavedCube | list[SavedSpectra]:
    name, scratch = file.name.removesuffix(".zip"), Path(mkdtemp(dir=scratch))
    with Bundle(file.path, file.name) as bundle:
        members = sorted(bundle.members, key=natural_order)
        if holds_bands(members):
            from intonaco_io.band_stacks import read_band_pictures
            from intonaco_spectral.files.stacks import saved_stack

            return saved_stack(read_band_pictures(bundle, name, scratch))
        found: list[SavedSpectra] = []
        left_out, values = [], 0
        for member in members:
            if not member.lower().endswith(SPECTRUM_SUFFIXES) or is_axis_name(member):
                continue
            try:
                blocks = _read(bundle, member, given, scratch)
            except NoNumbersError:
                left_out.append(member)
                continue
            found += _named_by_file(blocks, member)
            if (values := values + sum(it.values.size for it in blocks)) > _MOST_VALUES:
                raise InputError(f"{name}: holds more than the limit of {_MOST_VALUES:,} values")
    if not found:
        raise InputError(f"{name}: holds no spectra. For a cube, give its own file")
    if left_out:
        more = f" and {len(left_out) - 8:,} more" * (len(left_out) > 8)
        found[0].notes.append(f"Left out, as holding no spectra: {', '.join(left_out[:8])}{more}")
    return found


def _read(bundle: Bundle, member: str, given: Given, scratch: Path) -> list[SavedSpectra]:
    path = PurePosixPath(member)
    if path.suffix.lower() == ".hdr":
        return []
    wanted = {f"{member}.hdr".lower(), str(path.with_suffix(".hdr")).lower()}
    is_envi = path.suffix.lower() in (".sli", ".dat")
    header = next((it for it in bundle.members if it.lower() in wanted), None) if is_envi else None
    if header is None:
        return read_spectra(bundle.read(member, MOST_BYTES), member, given, scratch)
    bundle.copy(header, scratch / "header")
    bundle.copy(member, scratch / "data")
    saved = read_envi(File(scratch / "header", header), File(scratch / "data", member))
    if isinstance(saved, SavedCube):
        raise InputError(f"{member}: is a cube; give it by itself, not its folder")
    return saved


def _named_by_file(blocks: list[SavedSpectra], member: str) -> list[SavedSpectra]:
    """A lone spectrum in a table goes by its file's name: headings there are often all alike."""
    stem = PurePosixPath(member).stem
    is_lone = len(blocks) == 1 and len(blocks[0].names) == 1
    return [replace(blocks[0], names=[stem])] if is_lone and not blocks[0].is_titled else blocks
