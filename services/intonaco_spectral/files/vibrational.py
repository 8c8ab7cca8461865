"""Galactic SPC and Bruker OPUS, the binary files of Raman and infrared instruments."""

import io
import logging
import struct
import warnings
from pathlib import Path, PurePosixPath

import numpy as np

from intonaco_io.errors import InputError
from intonaco_io.unpacking import read_by_library
from intonaco_spectral.files.saved import FileUnit, SavedSpectra
from intonaco_spectral.spectra import Quantity

OPUS_START = b"\n\n\xfe\xfe"
# The result, if there is one, before the single-beam spectrum that it came from.
_OPUS_BLOCKS: dict[str, Quantity] = {
    "a": "absorbance",
    "atr": "absorbance",
    "t": "transmittance",
    "r": "reflectance",
    "logr": "absorbance",
    "km": "absorbance",
    "ra": "intensity",
    "e": "intensity",
    "sm": "intensity",
}
_OPUS_UNITS: dict[str, FileUnit] = {"WN": "1/cm", "MI": "um", "NM": "nm"}
_SPC_UNITS: dict[int, FileUnit | None] = {
    0: None,
    1: "1/cm",
    2: "um",
    3: "nm",
    13: "1/cm",
    14: "eV",
}
_SPC_QUANTITIES: dict[int, Quantity | None] = {
    0: None,
    2: "absorbance",
    3: "absorbance",  # Kubelka-Munk
    10: "absorbance",  # log(1/R)
    11: None,  # per cent
    128: "transmittance",
    129: "reflectance",
}
_SPC_LOG_OFFSET = slice(248, 252)

logging.getLogger("spc_io").addHandler(logging.NullHandler())  # it warns of the log left unread


def read_opus(data: bytes, name: str, scratch: Path) -> list[SavedSpectra]:
    import brukeropus

    (path := scratch / "spectrum.opus").write_bytes(data)
    with read_by_library(name, "OPUS"):
        file = brukeropus.read_opus(str(path))
        key = next((it for it in _OPUS_BLOCKS if it in file.all_data_keys), None)
        if key is None:
            raise InputError(f"{name}: holds no spectrum; it may have interferograms only")
        block = getattr(file, key)
        values = np.atleast_2d(np.asarray(block.y, float))
        if values.shape[1] != len(block.x):
            raise InputError(f"{name}: not a whole OPUS file; it is cut short")
        return [
            SavedSpectra(
                source=name,
                names=_numbered(name, len(values)),
                values=values,
                axis=np.asarray(block.x, float),
                unit=_OPUS_UNITS.get(block.params.dxu, "channel"),
                quantity=_OPUS_BLOCKS[key],
                full_scale=1,
            )
        ]


def read_spc(data: bytes, name: str) -> list[SavedSpectra]:
    if data[1:2] != b"K":
        raise InputError(
            f"{name}: is not in the SPC format of 1996 or later; export it as text or JCAMP-DX"
        )
    without_log = bytearray(data)  # spc-io expects a log right after the data, and it need not be
    without_log[_SPC_LOG_OFFSET] = bytes(4)
    outdated_ctypes = warnings.catch_warnings(action="ignore", category=DeprecationWarning)
    with outdated_ctypes, read_by_library(name, "SPC"):
        from spc_io import SpcRaw

        file = SpcRaw.from_bytes_io(io.BytesIO(without_log))
        header = file.main_header
        x_type, y_type = struct.unpack_from("BB", data, 28)
        if not header.ftflgs.TMULTI:  # a single spectrum's exponent is in the main header
            file.subs[0].header.subexp = header.fexp
        shared = None
        if not header.ftflgs.TXYXYS:
            is_listed = header.ftflgs.TXVALS
            shared = (
                file.xarray if is_listed else np.linspace(header.ffirst, header.flast, header.fnpts)
            )
        return [
            SavedSpectra(
                source=name,
                names=[title],
                values=np.array([part.yarray], float),
                axis=np.array(part.xarray if shared is None else shared, float),
                unit=_SPC_UNITS.get(x_type, "channel"),
                quantity=_SPC_QUANTITIES.get(y_type, "intensity"),
                full_scale=100 if y_type == 11 else None,
            )
            for title, part in zip(_numbered(name, len(file.subs)), file.subs, strict=True)
        ]


def _numbered(name: str, count: int) -> list[str]:
    stem = PurePosixPath(name).stem
    return [stem] if count == 1 else [f"{stem} {at + 1}" for at in range(count)]
