"""The RPC that reveals an underdrawing."""

from intonaco.v1 import infrared_pb2 as pb
from intonaco.workspace import Workspace
from intonaco_imaging.handlers.infrared_inputs import apart_px, misaligned, open_light
from intonaco_imaging.infrared.light import Bands
from intonaco_imaging.infrared.overview import write_overview
from intonaco_imaging.infrared.patches import Patches
from intonaco_imaging.infrared.prediction import Method
from intonaco_imaging.infrared.revealing import Layers, reveal
from intonaco_imaging.infrared.study import Study
from intonaco_io.errors import InputError
from intonaco_io.threads import on_one_thread

_METHODS: dict[int, Method] = {
    pb.UNDERDRAWING_METHOD_UNSPECIFIED: "cnn",
    pb.UNDERDRAWING_METHOD_CNN: "cnn",
    pb.UNDERDRAWING_METHOD_LINEAR: "linear",
}
_FURTHEST_PX = 2.5  # the network and the levelling take up this much
_UNLIKE = (
    "The visible paint explains under half of the infrared. Unless much is hidden, the two are "
    "not aligned, and the paint's own lines pass for drawing: see `intonaco image register`."
)
_FOUND = (
    "Whatever darkens the infrared alone shows here, retouching and cracks as well as drawing. "
    "Where the paint follows a drawn line closely, that line is weakened."
)
_NOT_FOUND = (
    "This does not rule a drawing out: iron-gall ink, red chalk and white chalk hardly show in "
    "the infrared, and thick paint hides any drawing."
)


@on_one_thread
def reveal_underdrawing(
    request: pb.RevealUnderdrawingRequest, workspace: Workspace
) -> pb.RevealUnderdrawingResponse:
    if (method := _METHODS.get(request.method)) is None:
        raise InputError(f"there is no underdrawing method {request.method}")
    workspace.model = f"underdrawing-{method}/1"
    light, base, frame = open_light(request, workspace)
    patches = Patches(light)
    if (distance_px := apart_px(light)) > _FURTHEST_PX * patches.step:
        raise InputError(misaligned(light, distance_px))
    lessons = patches.lessons(workspace.stage(0.05, 0.15, "choosing what to learn from"))
    study = Study(lessons, method, request.seed, workspace.stage(0.15, 0.55, "learning the paint"))
    layers = Layers.like(base)
    tally = reveal(patches, study, layers, workspace.stage(0.55, 0.9, "looking under the paint"))

    finding = tally.evidence.finding
    visible, infrared = light.visible, light.infrared
    response = pb.RevealUnderdrawingResponse(
        frame=frame,
        underdrawing_file=f"underdrawing{base.lossless_suffix}",
        unexplained_file=f"unexplained{base.lossless_suffix}",
        method=f"UNDERDRAWING_METHOD_{method.upper()}",
        lines=f"HIDDEN_LINES_{finding.upper()}",
        line_fraction=round(tally.in_lines / tally.examined, 6),
        times_chance=round(tally.evidence.times_chance, 2),
        unseen_fraction=round(tally.unseen / tally.examined, 4),
        examined_fraction=round(tally.examined / (patches.width * patches.height), 4),
        explained_fraction=round(tally.explained_fraction, 4),
        black_noise_units=round(tally.black_units, 2),
        visible_band_count=len(visible.visible) if isinstance(visible, Bands) else 0,
        infrared_band_count=len(infrared.infrared) if isinstance(infrared, Bands) else 1,
        working_step_px=patches.step,
        notes=[*light.notes, _FOUND if finding == "found" else _NOT_FOUND],
    )
    if tally.explained_fraction < 0.5:
        response.notes.append(_UNLIKE)
    workspace.report(0.9, "saving")
    words = "Computed: the infrared, less what the visible paint predicts."
    layers.underdrawing.save(workspace.write(response.underdrawing_file), words)
    layers.unexplained.save(workspace.write(response.unexplained_file), words)
    layers.lines.save(workspace.write("lines.png"))
    layers.unseen.save(workspace.write("unseen.png"))
    write_overview(workspace.write("overview.png"), light, layers, finding)
    return response
