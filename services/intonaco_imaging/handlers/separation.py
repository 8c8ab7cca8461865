"""The RPC that splits a mixed radiograph."""

from intonaco.scales import check_scale, frame_picture
from intonaco.v1 import xray_separation_pb2 as pb
from intonaco.workspace import Workspace
from intonaco_imaging.separation.parts import write_sheet
from intonaco_imaging.separation.separating import Method, separated
from intonaco_imaging.separation.study import study_of
from intonaco_imaging.separation.views import Flip
from intonaco_io.decoding import HYPOTHESIS
from intonaco_io.errors import InputError

_METHODS: dict[int, Method] = {
    pb.SEPARATION_METHOD_UNSPECIFIED: "density",
    pb.SEPARATION_METHOD_DENSITY: "density",
    pb.SEPARATION_METHOD_PAPER: "paper",
}
_FLIPS: dict[pb.PhotographFlip, Flip | None] = {
    pb.PHOTOGRAPH_FLIP_UNSPECIFIED: None,
    pb.PHOTOGRAPH_FLIP_NONE: "none",
    pb.PHOTOGRAPH_FLIP_LEFT_RIGHT: "left-right",
    pb.PHOTOGRAPH_FLIP_TOP_BOTTOM: "top-bottom",
    pb.PHOTOGRAPH_FLIP_BOTH: "both",
}
_FLIP_NUMBERS = {flip: number for number, flip in _FLIPS.items()}
_CAUTION = "The parts are hypotheses, and how light each is overall is a convention."
_CAUTIONS = {
    2: "What neither photograph shows, such as the support, losses and changes of design, is "
    "shared out and appears in both.",
    1: "The part without a photograph also holds the support, losses, and the other layer's own "
    "brushwork and changes: it is no proof of a design.",
}


def separate_xray(request: pb.SeparateXrayRequest, workspace: Workspace) -> pb.SeparateXrayResponse:
    _check(request)
    method = _METHODS[request.method]
    workspace.model = f"separation-{method}/1"
    xray = workspace.picture(request.xray)
    files = {"front": request.front} | ({"back": request.back} if request.HasField("back") else {})
    flips = {"front": _FLIPS[request.front_flip], "back": _FLIPS[request.back_flip]}
    photographs = {name: (workspace.picture(file), flips[name]) for name, file in files.items()}

    progress = workspace.stage(0.05, 0.4, "learning what the photographs explain")
    study = study_of(xray, photographs, request.seed, progress)
    # A flipped photograph's frame runs the other way.
    alike = [name for name, side in study.sides.items() if side.view.flip == "none"]
    frames = [xray.frame, *(photographs[name][0].frame for name in alike)]
    xray.frame = next(filter(None, frames), None)
    placed = [request.xray, *(files[name] for name in alike)]
    response = pb.SeparateXrayResponse(
        frame=frame_picture(request, xray, placed, workspace),
        method=f"SEPARATION_METHOD_{method.upper()}",
        notes=[note for it in (xray, *(it for it, _ in photographs.values())) for note in it.notes],
    )
    response.notes.extend([*study.notes, f"{_CAUTION} {_CAUTIONS[len(study.sides)]}"])

    parts = separated(study, method, request.seed, workspace.stage(0.4, 0.85, "separating"))
    for name, picture in parts.items():
        workspace.report(0.9, "saving the parts")
        part = response.parts.add(name=name, file=name + xray.lossless_suffix)
        picture.save(workspace.write(part.file), f"{HYPOTHESIS} A radiograph's {name} part.")
        if name in files:
            part.photograph.flip = _FLIP_NUMBERS[study.photographs[name].flip]
            part.photograph.explained_fraction = round(study.evidence[name].explained_fraction, 3)
            part.photograph.used = name in study.sides
    write_sheet(workspace.write("separation.png"), xray, study.photographs, parts)
    return response


def _check(request: pb.SeparateXrayRequest) -> None:
    check_scale(request)
    if not (request.HasField("xray") and request.HasField("front")):
        raise InputError("the request needs a radiograph, and a photograph of the front")
    if request.method not in _METHODS:
        raise InputError(f"there is no separation method {request.method}")
    if unknown := {request.front_flip, request.back_flip} - _FLIPS.keys():
        raise InputError(f"there is no flip {min(unknown)}")
    if request.back_flip and not request.HasField("back"):
        raise InputError("--back-flip goes with --back")
    for photograph in (request.front, request.back):
        if photograph.sha256 == request.xray.sha256:
            raise InputError(f"{photograph.file_name}: is the radiograph itself, not a photograph")
    if request.front.sha256 == request.back.sha256:
        raise InputError(f"{request.back.file_name}: is given for both the front and the back")
