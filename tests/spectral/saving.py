"""Small files of known spectra, and the way that an analysis reads them."""

import atexit
import shutil
import tempfile
from pathlib import Path

import numpy as np

from intonaco.inputs import Inputs
from intonaco.spectral_inputs import spectral_input
from intonaco.workspace import Workspace
from intonaco_spectral.handlers.reading import read_input

NM = np.arange(400.0, 901, 25)
RED = (0.05 + 0.7 / (1 + np.exp((600 - NM) / 15))).round(4)
BLUE = (0.06 + 0.4 * np.exp(-(((NM - 460) / 45) ** 2)) + 0.5 * (NM > 740)).round(4)
_SCRATCH = tempfile.mkdtemp()  # a scan reads from it after `read` returns
atexit.register(shutil.rmtree, _SCRATCH)
_CODES = {"u1": 1, "i2": 2, "i4": 3, "f4": 4, "f8": 5, "u2": 12, "u4": 13, "i8": 14, "u8": 15}


def read(path, expected=None, **reading):
    scratch = Path(tempfile.mkdtemp(dir=_SCRATCH))
    inputs = Inputs(scratch)
    message = spectral_input(path, inputs, reading)
    return read_input(message, Workspace(inputs.file, scratch, scratch, lambda *_: None), expected)


def saved(path, content):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def whole(scan):
    return np.concatenate([strip for _, strip in scan.strips(2000)])


def write_envi(path, values, axis=NM, interleave="bil", dtype="<f4", more=""):
    height, width, bands = values.shape
    order = {"bip": (0, 1, 2), "bil": (0, 2, 1), "bsq": (2, 0, 1)}[interleave]
    values.transpose(order).astype(dtype).tofile(path.with_suffix(".img"))
    listed = "" if axis is None else f"wavelength = {{{', '.join(map(str, axis))}}}\n"
    return saved(
        path,
        f"ENVI\nsamples = {width}\nlines = {height}\nbands = {bands}\ninterleave = {interleave}\n"
        f"data type = {_CODES[dtype[1:]]}\nbyte order = {int(dtype[0] == '>')}\n{listed}{more}",
    )
