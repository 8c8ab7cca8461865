"""A request's visible and infrared light, opened and placed in the surface's frame."""

import numpy as np

from intonaco.artifacts import artifacts_in
from intonaco.scales import check_scale, frame_picture
from intonaco.v1 import infrared_pb2 as pb
from intonaco.v1.result_pb2 import PictureFrame
from intonaco.v1.varnish_pb2 import PictureOrCube
from intonaco.workspace import Workspace
from intonaco_imaging.infrared.light import Light
from intonaco_imaging.infrared.sources import Source, open_source
from intonaco_imaging.registration.check import misalignment_px
from intonaco_io.errors import InputError
from intonaco_io.pixel_store import PixelStore
from intonaco_io.rasters import Picture
from intonaco_io.tones import Tones


def open_light(
    request: pb.RevealUnderdrawingRequest | pb.MakeFalseColourRequest, workspace: Workspace
) -> tuple[Light, Picture, PictureFrame]:
    """With a picture to make the result's layers from, and its frame."""
    given = request.light
    check_scale(request)
    painting = _source(given.painting, workspace)
    infrared = _source(given.infrared, workspace) if given.HasField("infrared") else None
    light = Light(
        painting, infrared, given.visible_bands if given.HasField("visible_bands") else None
    )
    if light.pictures:
        base = light.pictures[0]
        base.frame = next((it.frame for it in light.pictures if it.frame), None)
    else:
        store = PixelStore(light.width, light.height, 1, np.uint8, workspace.scratch)
        base = Picture(light.name, store, Tones("grey", 0, 255))
    files = [artifact for _, artifact in artifacts_in(given)]
    return light, base, frame_picture(request, base, files, workspace)


def apart_px(light: Light) -> float:
    """How far a photograph and a reflectogram are from aligned; 0 if that cannot be told."""
    return (len(light.pictures) == 2 and misalignment_px(*light.pictures)) or 0


def misaligned(light: Light, distance_px: float) -> str:
    photograph, reflectogram = light.pictures
    return (
        f"{reflectogram.name}: lies about {distance_px:.1f} px from {photograph.name}; "
        "align them with `intonaco image register`"
    )


def _source(files: PictureOrCube, workspace: Workspace) -> Source:
    if not files.HasField("file"):
        raise InputError("the request names no file for the painting or for its infrared")
    workspace.report(0, f"reading {files.file.file_name}")
    header = None
    if files.HasField("header"):
        header = workspace.read(files.header), files.header.file_name
    return open_source(workspace.read(files.file), files.file.file_name, header, workspace.scratch)
