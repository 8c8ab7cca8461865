"""The client's call that compares two campaigns' photographs."""

from typing import Unpack

from intonaco.analyses import Runner, RunOptions
from intonaco.inputs import Inputs, StrPath
from intonaco.registration import SERVICE
from intonaco.v1 import picture_change_pb2 as pb


class PictureChanges:
    _runner: Runner

    def compare(
        self,
        before: StrPath,
        after: StrPath,
        out: StrPath,
        *,
        points: StrPath | None = None,
        pixel_mm: float | None = None,
        width_mm: float | None = None,
        **options: Unpack[RunOptions],
    ) -> pb.ComparePicturesResponse:
        """Write masks and a list of what changed to `out`, as `intonaco image compare` does."""

        def request(inputs: Inputs) -> pb.ComparePicturesRequest:
            return pb.ComparePicturesRequest(
                before=inputs.add(before),
                after=inputs.add(after),
                points=inputs.add_optional(points),
                pixel_mm=pixel_mm,
                width_mm=width_mm,
            )

        response: pb.ComparePicturesResponse = self._runner.run(
            f"{SERVICE}.ComparePictures", request, out, **options
        )
        return response
