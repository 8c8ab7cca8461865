"""The client's calls that put pictures in one frame."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from intonaco.analyses import Runner, RunOptions
from intonaco.folders import Outcomes, for_each_picture, pictures_in
from intonaco.inputs import Inputs, StrPath
from intonaco.v1 import registration_pb2 as pb
from intonaco_io.errors import InputError

SERVICE = "intonaco.v1.TechnicalImagingService"


class Registration:
    _runner: Runner

    def rectify(
        self,
        photograph: StrPath,
        out: StrPath,
        *,
        points: StrPath | None = None,
        corners: Sequence[Sequence[float]] = (),
        width_mm: float | None = None,
        height_mm: float | None = None,
        bars: Sequence[Sequence[float]] = (),
        pixel_mm: float | None = None,
        margin_mm: float = 0,
        **options: Unpack[RunOptions],
    ) -> pb.RectifyPictureResponse:
        """Write a true-to-scale base.png or base.tif to `out`, as `intonaco image rectify` does.

        A corner is (x, y), and a bar (x1, y1, x2, y2, length in mm).
        """
        if any(len(it) != 2 for it in corners) or any(len(it) != 5 for it in bars):
            raise InputError("a corner is x, y, and a bar is x1, y1, x2, y2 and its length in mm")

        def request(inputs: Inputs) -> pb.RectifyPictureRequest:
            return pb.RectifyPictureRequest(
                picture=inputs.add(photograph),
                points=inputs.add_optional(points),
                corners=map(_place, corners),
                width_mm=width_mm,
                height_mm=height_mm,
                bars=[
                    pb.ScaleBar(start=_place(it[:2]), end=_place(it[2:4]), length_mm=it[4])
                    for it in bars
                ],
                pixel_mm=pixel_mm,
                margin_mm=margin_mm,
            )

        response: pb.RectifyPictureResponse = self._runner.run(
            f"{SERVICE}.RectifyPicture", request, out, **options
        )
        return response

    def register(
        self,
        image: StrPath,
        out: StrPath,
        *,
        to: StrPath,
        points: StrPath | None = None,
        points_only: bool = False,
        flat: bool = False,
        also: Sequence[StrPath] = (),
        nearest: bool = False,
        pixel_mm: float | None = None,
        width_mm: float | None = None,
        **options: Unpack[RunOptions],
    ) -> pb.RegisterPictureResponse:
        """Lay `image` on `to`, as `intonaco image register` does. A failure raises InputError."""

        def request(inputs: Inputs) -> pb.RegisterPictureRequest:
            return pb.RegisterPictureRequest(
                base=inputs.add(to),
                picture=inputs.add(image),
                points=inputs.add_optional(points),
                points_only=points_only,
                flat=flat,
                companions=[inputs.add(path) for path in _each(also)],
                nearest=nearest,
                pixel_mm=pixel_mm,
                width_mm=width_mm,
            )

        response: pb.RegisterPictureResponse = self._runner.run(
            f"{SERVICE}.RegisterPicture", request, out, **options
        )
        return response

    def register_folder(
        self,
        folder: StrPath,
        out: StrPath,
        *,
        to: StrPath,
        flat: bool = False,
        nearest: bool = False,
        pixel_mm: float | None = None,
        width_mm: float | None = None,
        **options: Unpack[RunOptions],
    ) -> Outcomes[pb.RegisterPictureResponse]:
        """`register` each picture into `out`/<stem>. One that fails stops no other."""

        def each(image: Path, own: Path) -> pb.RegisterPictureResponse:
            return self.register(
                image,
                own,
                to=to,
                flat=flat,
                nearest=nearest,
                pixel_mm=pixel_mm,
                width_mm=width_mm,
                **options,
            )

        return for_each_picture(folder, out, None, each)  # all show the base's surface

    def mosaic(
        self,
        tiles: StrPath | Sequence[StrPath],
        out: StrPath,
        *,
        keep_tones: bool = False,
        pixel_mm: float | None = None,
        width_mm: float | None = None,
        **options: Unpack[RunOptions],
    ) -> pb.JoinMosaicResponse:
        """Join tiles, or a folder of them, as `intonaco image mosaic` does."""

        def request(inputs: Inputs) -> pb.JoinMosaicRequest:
            return pb.JoinMosaicRequest(
                tiles=[inputs.add(path) for path in _each(tiles)],
                keep_tones=keep_tones,
                pixel_mm=pixel_mm,
                width_mm=width_mm,
            )

        response: pb.JoinMosaicResponse = self._runner.run(
            f"{SERVICE}.JoinMosaic", request, out, **options
        )
        return response


def _place(xy: Sequence[float]) -> pb.PixelPlace:
    return pb.PixelPlace(x_px=xy[0], y_px=xy[1])


def _each(given: StrPath | Sequence[StrPath]) -> list[Path]:
    """A folder stands for its pictures, with tile2 before tile10."""
    paths = [given] if isinstance(given, str) or not isinstance(given, Sequence) else given
    return [
        picture
        for path in map(Path, paths)
        for picture in (sorted(pictures_in(path), key=_counted) if path.is_dir() else [path])
    ]


def _counted(path: Path) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), path.name)
