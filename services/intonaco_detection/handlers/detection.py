"""The RPC that finds damage in a photograph."""

import re
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

from PIL import ImageColor

from intonaco.scales import check_scale, frame_picture
from intonaco.v1 import damage_pb2 as pb
from intonaco.v1.result_pb2 import Artifact
from intonaco.workspace import Workspace
from intonaco_detection import overlay
from intonaco_detection.classes import MOST_CLASSES, Colour, class_name
from intonaco_detection.detection import UNCERTAIN, Detection, detect
from intonaco_detection.handlers.choice import MODEL_FILE, chosen_model, class_messages
from intonaco_detection.handlers.quantities import report_quantities
from intonaco_detection.model import MOST_CHANNELS, Model
from intonaco_detection.subject import Subject
from intonaco_detection.teaching.rounds import teach
from intonaco_detection.teaching.strokes import check_colour, read_strokes
from intonaco_detection.teaching.suggestions import MOST_SUGGESTIONS, suggest
from intonaco_io.coverage import Coverage
from intonaco_io.errors import InputError
from intonaco_io.planes import Plane
from intonaco_io.rasters import Picture

_MOST_LAYERS = 20
_UNTAUGHT = (
    "Untaught, this is a first guess: it misses losses, and may mark pale paint or drawn lines. "
    "Check the overlay, and correct it with --strokes."
)


def detect_damage(request: pb.DetectDamageRequest, workspace: Workspace) -> pb.DetectDamageResponse:
    _check(request)
    model = _with_classes(chosen_model(request, workspace), request)
    model, channel_files = _with_channels(model, request)

    picture, *channels = map(workspace.picture, (request.picture, *channel_files))
    if picture.frame:  # rectified or registered, and so filled out with black
        picture = Coverage(picture).as_alpha()
    placed = request.picture, *request.strokes, *channel_files
    pixel_mm = frame_picture(request, picture, placed, workspace).pixel_mm
    layers = [
        read_strokes(workspace.picture(file), picture, model.colours, workspace.scratch)
        for file in request.strokes
    ]
    is_taught = bool(layers or model.corrections)
    subject = Subject(model, picture, channels, workspace.scratch, is_taught=is_taught)
    subject.prepare(workspace.stage(0.03, 0.09, "looking at the whole picture"))
    if layers:
        number = int(request.picture.sha256[:15], 16)
        progress = workspace.stage(0.09, 0.15, "learning from the strokes")
        model = teach(model, subject, layers, number, progress)
        workspace.write(MODEL_FILE).write_bytes(model.file_bytes)
    workspace.model = model.id
    progress = workspace.stage(0.15 if layers else 0.09, 0.8, "looking for damage")
    found = detect(model, subject, layers, workspace.scratch, progress)
    if not found.examined_px:
        raise InputError(f"{picture.name}: is wholly transparent")

    count = request.suggestion_count if request.HasField("suggestion_count") else 5 * bool(layers)
    to_paint = suggest(found.doubt, layers, count)
    with ThreadPoolExecutor(2) as writers:  # compression needs no interpreter
        jobs = _pictures(picture, found, model.colours, to_paint, workspace)
        written = [writers.submit(job) for job in jobs]
        quantities = report_quantities(
            found.classes,
            model.colours,
            found.examined_px,
            pixel_mm,
            picture.name,
            workspace.write,
            workspace.stage(0.8, 0.97, "measuring the damage"),
        )
        for each in written:
            each.result()

    is_guess = model.lessons is None and not model.is_trained
    notes = [note for each in (picture, *channels) for note in each.notes]
    return pb.DetectDamageResponse(
        width_px=picture.width,
        height_px=picture.height,
        classes=class_messages(model.colours),
        quantities=quantities,
        damaged_fraction=round(found.damaged_px / found.examined_px, 7),
        uncertain_fraction=round(found.uncertain_px / found.examined_px, 7),
        taught=not is_guess,
        to_paint=[pb.PicturePlace(x_px=x, y_px=y) for x, y in to_paint],
        stroke_counts=sum((Counter(layer.counts) for layer in layers), Counter()),
        notes=[*[_UNTAUGHT] * is_guess, *_unlearnt(model), *notes, *quantities.notes],
    )


def _check(request: pb.DetectDamageRequest) -> None:
    if not request.HasField("picture"):
        raise InputError("the request names no picture")
    check_scale(request)
    if not 0 <= request.suggestion_count <= MOST_SUGGESTIONS:
        raise InputError(f"--suggest takes a number from 0 to {MOST_SUGGESTIONS}")
    if len(request.strokes) > _MOST_LAYERS or len(request.channels) > MOST_CHANNELS:
        raise InputError(f"the limits are {_MOST_LAYERS} layers and {MOST_CHANNELS} channels")
    if request.classes and not request.strokes:
        raise InputError("--class names a colour in the strokes, so it needs --strokes")


def _with_classes(model: Model, request: pb.DetectDamageRequest) -> Model:
    if not request.classes:
        return model
    given = {class_name(each.name): _colour(each.colour) for each in request.classes}
    colours = model.colours | given
    if len(given) < len(request.classes):
        raise InputError("--class names one class twice")
    if len(colours) > MOST_CLASSES:
        raise InputError(f"a model holds at most {MOST_CLASSES} classes")
    for name, colour in given.items():
        check_colour(name, colour, colours)
    return replace(model, colours=colours)


def _colour(typed: str) -> Colour:
    text = typed.strip()
    try:
        found = ImageColor.getrgb(f"#{text}" if re.fullmatch("[0-9a-fA-F]{6}", text) else text)
        red, green, blue = bytes(found[:3])
    except ValueError as error:
        raise InputError(f"{text[:40]!r} is not a colour such as cyan or 00ffff") from error
    return red, green, blue


def _with_channels(model: Model, request: pb.DetectDamageRequest) -> tuple[Model, list[Artifact]]:
    files = {class_name(each.name, "channel"): each.picture for each in request.channels}
    if len(files) < len(request.channels) or not all(file.sha256 for file in files.values()):
        raise InputError("each channel needs a picture, and a name of its own")
    if model.lessons is None and files:
        if not request.strokes:
            raise InputError("only strokes can teach what a channel shows; add --strokes")
        model = replace(model, channels=sorted(files))
    if sorted(files) != model.channels:
        taught = ", ".join(f"--channel {name}=PICTURE" for name in model.channels) or "no channel"
        raise InputError(
            f"{request.model.file_name}: was taught with {taught}; "
            "give the same, or teach anew without --model"
        )
    return model, [files[name] for name in model.channels]


def _unlearnt(model: Model) -> list[str]:
    return [
        f"No stroke is in the colour of {name} (#{bytes(colour).hex()}), so it was not looked for."
        for name, colour in model.colours.items()
        if name not in (*model.network_classes, *model.corrections)
    ]


def _pictures(
    picture: Picture,
    found: Detection,
    colours: dict[str, Colour],
    to_paint: list[tuple[int, int]],
    workspace: Workspace,
) -> list[Callable[[], None]]:
    def overlays() -> None:
        rgb = overlay.overlay(picture, found.classes, colours)
        Plane.from_array(rgb).save_png(workspace.write("overlay.png"))
        if to_paint:
            path = workspace.write("suggestions.png")
            overlay.save_suggestions(path, rgb, to_paint, overlay.reduction(picture))

    jobs: list[Callable[[], None]] = [
        overlays,
        partial(found.damage.save_mask, workspace.write("damage.png")),
        partial(found.doubt.save_mask, workspace.write("uncertain.png"), UNCERTAIN),
    ]
    for name, plane in found.classes.items():
        jobs.append(partial(plane.save_mask, workspace.write(f"{name}.png")))
        jobs.append(partial(plane.save_png, workspace.write(f"{name}-probability.png")))
    return jobs
