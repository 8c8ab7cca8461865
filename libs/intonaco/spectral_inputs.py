"""A user's spectra or cube, made ready to be named in a request."""

from pathlib import Path
from typing import Any, TypedDict

from intonaco.analyses import RunOptions
from intonaco.inputs import Inputs, StrPath
from intonaco.v1 import spectral_input_pb2 as pb
from intonaco_io.cube_files import cube_files

SERVICE = "intonaco.v1.SpectralAnalysisService"


class Reading(TypedDict, total=False):
    """What a file may not say of itself."""


class SpectralOptions(Reading, RunOptions, total=False):
    """What every analysis of spectra takes besides its own parameters."""


def split(options: SpectralOptions) -> tuple[Reading, RunOptions]:
    reading: Any = {key: it for key, it in options.items() if key in Reading.__annotations__}
    others: Any = {key: it for key, it in options.items() if key not in reading}
    return reading, others


def spectral_input(path: StrPath, inputs: Inputs, reading: Reading) -> pb.SpectralInput:
    header, file = cube_files(Path(path)) or (None, path)
    return pb.SpectralInput(file=inputs.add(file), header=inputs.add_optional(header))
