"""A user's spectra or cube, made ready to be named in a request."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypedDict

from intonaco.analyses import RunOptions
from intonaco.inputs import Inputs, StrPath
from intonaco.v1 import spectral_input_pb2 as pb
from intonaco.v1.result_pb2 import Artifact
from intonaco_io import spectral_files
from intonaco_io.errors import InputError

SERVICE = "intonaco.v1.SpectralAnalysisService"


class Reading(TypedDict, total=False):
    """What a file may not say of itself. Each is an option of `intonaco spectra show`."""

    wavelengths: StrPath | tuple[float, float, float] | None  # a file, or start, end and step
    axis_unit: str | None
    full_scale: float | None
    calibration: tuple[float, float] | Mapping[float, float] | None  # offset, gain; keV by channel
    white: StrPath | None
    dark: StrPath | None
    white_reflectance: float | None
    dataset: str | None
    point: tuple[int, int] | None
    region: StrPath | None


class SpectralOptions(Reading, RunOptions, total=False):
    """What every analysis of spectra takes besides its own parameters."""


def split(options: SpectralOptions) -> tuple[Reading, RunOptions]:
    reading: Any = {key: it for key, it in options.items() if key in Reading.__annotations__}
    others: Any = {key: it for key, it in options.items() if key not in reading}
    return reading, others


def spectral_input(path: StrPath, inputs: Inputs, reading: Reading) -> pb.SpectralInput:
    point, region = reading.get("point"), reading.get("region")
    if point is not None and region is not None:
        raise InputError("give --point or --region, not both")
    if point is not None and not all(0 <= it < 2**31 for it in point):
        raise InputError("--point counts pixels from 0,0 at the top left")
    header, file = spectral_files.header_and_data(Path(path))
    white, dark = reading.get("white"), reading.get("dark")
    if header is not None and reading.get("full_scale") is None:
        white = white or spectral_files.reference_beside(header, "WHITEREF")
        dark = dark or spectral_files.reference_beside(header, "DARKREF")
    message = pb.SpectralInput(
        file=_added(file, inputs),
        header=inputs.add_optional(header),
        axis_unit=reading.get("axis_unit"),
        full_scale=reading.get("full_scale"),
        calibration=_energy_points(reading.get("calibration")),
        white=_reference(white, inputs),
        dark=_reference(dark, inputs),
        white_reflectance=reading.get("white_reflectance"),
        dataset=reading.get("dataset"),
        point=None if point is None else pb.CubePoint(x_px=point[0], y_px=point[1]),
        region=inputs.add_optional(region),
    )
    match reading.get("wavelengths"):
        case None:
            message.wavelengths_beside.extend(map(inputs.add, spectral_files.axes_beside(file)))
        case (start, end, step):
            message.wavelength_steps.CopyFrom(pb.AxisSteps(start=start, end=end, step=step))
        case listed:
            message.wavelengths_file.CopyFrom(inputs.add(listed))
    return message


def _added(path: Path, inputs: Inputs) -> Artifact:
    return inputs.add(path, spectral_files.folder_suffixes(path) if path.is_dir() else ())


def _reference(path: StrPath | None, inputs: Inputs) -> pb.SpectralReference | None:
    if path is None:
        return None
    header, file = spectral_files.header_and_data(Path(path))
    return pb.SpectralReference(file=_added(file, inputs), header=inputs.add_optional(header))


def _energy_points(
    calibration: tuple[float, float] | Mapping[float, float] | None,
) -> list[pb.EnergyPoint]:
    if calibration is None:
        return []
    if not isinstance(calibration, Mapping):
        offset_kev, gain_kev = calibration
        calibration = {0: offset_kev, 1: offset_kev + gain_kev}
    return [pb.EnergyPoint(channel=at, energy_kev=kev) for at, kev in calibration.items()]
