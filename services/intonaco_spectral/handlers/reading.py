"""A request's spectra or cube, read in the same way for every analysis."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath
from typing import get_args

import numpy as np

from intonaco.v1 import spectral_input_pb2 as pb
from intonaco.v1.result_pb2 import Artifact
from intonaco.workspace import Workspace
from intonaco_io.arrays import Floats
from intonaco_io.errors import InputError
from intonaco_spectral.files.axes import energy_line, even_axis, listed_axis
from intonaco_spectral.files.opening import Measured, open_measured
from intonaco_spectral.files.saved import Expected, File, FileUnit, Given
from intonaco_spectral.files.scans import spectrum_at, spectrum_over
from intonaco_spectral.spectra import Scan, Spectrum

__all__ = ["Measured", "read_input"]

_UNITS: dict[str, FileUnit] = {unit.lower(): unit for unit in get_args(FileUnit)}


def read_input(
    input: pb.SpectralInput, workspace: Workspace, expected: Expected | None
) -> Measured:
    """With a point or a region, a cube gives one spectrum. A region's X-ray counts are summed.

    What is `expected` comes back in nm and as reflectance, in 1/cm, or in keV, or else is refused.
    """
    if not input.HasField("file"):
        raise InputError("the request names no file of spectra")
    workspace.report(0, f"reading {input.file.file_name}")
    given = _given(input, workspace, expected)
    measured = open_measured(_file(input, workspace), given, workspace.scratch)
    if input.WhichOneof("part") is None:
        return measured
    if measured.scan is None:
        raise InputError(f"{measured.name}: is no cube, so it has no --point or --region")
    if input.HasField("point"):
        spectrum = spectrum_at(measured.scan, input.point.x_px, input.point.y_px)
    else:
        spectrum = _region(measured.scan, input.region, workspace)
    return Measured(measured.name, [spectrum], notes=measured.notes)


def _given(input: pb.SpectralInput, workspace: Workspace, expected: Expected | None) -> Given:
    has = input.HasField
    if input.axis_unit and input.axis_unit.lower() not in _UNITS:
        raise InputError(f"--axis-unit is one of {', '.join(_UNITS.values())}")
    if has("full_scale") and (has("white") or not 0 < input.full_scale < np.inf):
        raise InputError("--full-scale is a number above 0, and does not go with --white")
    if has("white_reflectance") and not (has("white") and 0 < input.white_reflectance <= 1):
        raise InputError("--white-reflectance goes with --white, and is a share such as 0.99")
    points = np.array([(it.channel, it.energy_kev) for it in input.calibration])
    return Given(
        expected=expected,
        wavelengths=_wavelengths(input, workspace),
        axes_beside=list(_axes_beside(input, workspace)),
        axis_unit=_UNITS.get(input.axis_unit.lower()),
        full_scale=input.full_scale or None,
        calibration=energy_line(points, "--calibration") if len(points) else None,
        white=_file(input.white, workspace) if input.white.HasField("file") else None,
        dark=_file(input.dark, workspace) if input.dark.HasField("file") else None,
        white_reflectance=input.white_reflectance or 1,
        dataset=input.dataset,
    )


def _wavelengths(input: pb.SpectralInput, workspace: Workspace) -> Floats | None:
    if input.HasField("wavelengths_file"):
        return listed_axis(_plain(input.wavelengths_file, workspace))
    steps = input.wavelength_steps
    return (
        even_axis(steps.start, steps.end, steps.step)
        if input.HasField("wavelength_steps")
        else None
    )


def _axes_beside(input: pb.SpectralInput, workspace: Workspace) -> Iterator[tuple[str, Floats]]:
    for artifact in input.wavelengths_beside:
        with suppress(InputError):  # nobody asked for it, and it may be anything
            yield artifact.file_name, listed_axis(_plain(artifact, workspace))


def _plain(artifact: Artifact, workspace: Workspace) -> File:
    return File(workspace.read(artifact), artifact.file_name)


def _file(files: pb.SpectralInput | pb.SpectralReference, workspace: Workspace) -> File:
    header = _plain(files.header, workspace) if files.HasField("header") else None
    return File(workspace.read(files.file), files.file.file_name, header)


def _region(scan: Scan, artifact: Artifact, workspace: Workspace) -> Spectrum:
    from intonaco_io.masks import read_mask

    marks = workspace.picture(artifact)
    if (marks.width, marks.height) != (scan.width, scan.height):
        raise InputError(
            f"{marks.name}: is {marks.width} x {marks.height} pixels, "
            f"but {scan.name} is {scan.width} x {scan.height}"
        )
    mask = read_mask(marks, marks, workspace.scratch)
    return spectrum_over(
        scan,
        PurePosixPath(marks.name).stem,
        lambda top, rows: mask.read(0, top, scan.width, rows) > 0,
        workspace.stage(0, 0.1, "reading the region"),
        add_counts=True,
    )
