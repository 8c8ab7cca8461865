"""For handlers: a picture's scale, as a request gives it or as the picture's own file does."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal, Protocol

from intonaco.v1.result_pb2 import Artifact, PictureFrame
from intonaco.workspace import Workspace
from intonaco_io.errors import InputError
from intonaco_io.frames import Frame

if TYPE_CHECKING:
    from intonaco_io.rasters import Picture


class Scaled(Protocol):
    pixel_mm: float
    width_mm: float

    def HasField(self, field_name: Literal["pixel_mm", "width_mm"]) -> bool: ...


def check_scale(request: Scaled) -> None:
    if request.HasField("pixel_mm") and not 1e-4 <= request.pixel_mm <= 1e3:
        raise InputError("--pixel-mm takes a length from 0.0001 to 1,000")
    if request.HasField("width_mm") and not 0.1 <= request.width_mm <= 1e6:
        raise InputError("--width-mm takes a length from 0.1 to 1,000,000")


def place(
    request: Scaled,
    width_px: int,
    files: Iterable[Artifact],
    workspace: Workspace,
    own: Frame | None = None,
) -> Frame | None:
    """Put the files and the result in the surface's frame. The request overrules `own`."""
    pixel_mm = request.pixel_mm or request.width_mm / width_px
    workspace.frame = frame = Frame(pixel_mm) if pixel_mm else own
    if frame:
        for file in files:
            workspace.place(file, frame.matrix)
    return frame


def frame_picture(
    request: Scaled, picture: Picture, files: Iterable[Artifact], workspace: Workspace
) -> PictureFrame:
    """`place`, for a result at the picture's size. What is made from `picture` keeps the frame."""
    check_scale(request)
    picture.frame = place(request, picture.width, files, workspace, picture.frame)
    return described(picture)


def described(picture: Picture) -> PictureFrame:
    message = PictureFrame(width_px=picture.width, height_px=picture.height)
    if frame := picture.frame:
        message.pixel_mm = frame.pixel_mm
        message.left_mm, message.top_mm = frame.left_mm, frame.top_mm
    return message
