"""What the RPCs that lay one picture on another share."""

import numpy as np

from intonaco.v1.registration_pb2 import AlignmentQuality
from intonaco.v1.result_pb2 import Artifact, Transform
from intonaco.workspace import Workspace
from intonaco_imaging.registration.mark_tables import read_pairs
from intonaco_imaging.registration.pyramid import Pyramid
from intonaco_imaging.registration.registering import Registration, register, register_by_marks
from intonaco_io.arrays import Floats
from intonaco_io.errors import InputError
from intonaco_io.rasters import Picture


def check_named(**files: Artifact) -> None:
    for role, file in files.items():
        if not file.sha256:
            raise InputError(f"the request names no file as `{role}`")


def transform_of(matrix: Floats) -> Transform:
    return Transform(matrix=[float(f"{it:.10g}") for it in (matrix / matrix[2, 2]).ravel()])


def registered(
    base: Picture,
    picture: Picture,
    points: Artifact,
    workspace: Workspace,
    *,
    refine: bool = True,
    may_bend: bool = True,
) -> Registration:
    workspace.report(0.2, "finding the alignment")
    pyramids = Pyramid(base), Pyramid(picture)
    if not points.sha256:
        progress = workspace.stage(0.2, 0.4, "finding the alignment")
        return register(*pyramids, progress, may_bend=may_bend)
    marks = read_pairs(workspace.read(points), points.file_name)
    return register_by_marks(*pyramids, marks, refine=refine, may_bend=may_bend)


def place_registered(file: Artifact, found: Registration, workspace: Workspace) -> None:
    if frame := workspace.frame:
        to_mm = np.reshape(frame.matrix, (3, 3)) @ np.linalg.inv(found.warp.matrix)
        workspace.place(file, transform_of(to_mm).matrix)


def quality_of(found: Registration, covered_fraction: float) -> AlignmentQuality:
    shifts = found.warp.shifts(found.overlap.grid(found.overlap.side / 16))
    matched = found.matched
    return AlignmentQuality(
        homography=transform_of(np.linalg.inv(found.warp.matrix)),
        error_px=None if found.error_px is None else round(found.error_px, 3),
        worst_error_px=round(float(matched.errors_px.max()), 3) if matched else None,
        local_shift_px=round(float(np.hypot(*shifts.T).max(initial=0)), 2),
        confirmed_fraction=round(found.confirmed_fraction, 3),
        covered_fraction=round(covered_fraction, 4),
        detail_px=round(matched.step, 2) if matched else 0,
    )
