"""The client's calls on a painting in visible light and in the infrared."""

from pathlib import Path
from typing import Literal, Unpack, get_args

from intonaco.analyses import Runner, RunOptions
from intonaco.inputs import Inputs, StrPath
from intonaco.registration import SERVICE
from intonaco.v1 import infrared_pb2 as pb
from intonaco.v1.varnish_pb2 import PictureOrCube
from intonaco_io.cube_files import cube_files
from intonaco_io.errors import InputError
from intonaco_io.spectral_files import BAND_SUFFIXES

Method = Literal["cnn", "linear"]


class Infrared:
    _runner: Runner

    def underdrawing(
        self,
        painting: StrPath,
        out: StrPath,
        *,
        infrared: StrPath | None = None,
        visible_bands: int | None = None,
        method: Method | None = None,
        seed: int = 0,
        pixel_mm: float | None = None,
        width_mm: float | None = None,
        **options: Unpack[RunOptions],
    ) -> pb.RevealUnderdrawingResponse:
        """Write what the visible paint does not explain of the infrared to `out`.

        `painting` is a cube, or a photograph with a reflectogram as `infrared`. The other
        parameters are those of `intonaco image underdrawing`.
        """
        if method not in (None, *get_args(Method)):
            raise InputError(f"no method {method!r}; choose from {', '.join(get_args(Method))}")

        def request(inputs: Inputs) -> pb.RevealUnderdrawingRequest:
            return pb.RevealUnderdrawingRequest(
                light=_light(painting, infrared, visible_bands, inputs),
                method=f"UNDERDRAWING_METHOD_{(method or 'unspecified').upper()}",
                seed=seed,
                pixel_mm=pixel_mm,
                width_mm=width_mm,
            )

        response: pb.RevealUnderdrawingResponse = self._runner.run(
            f"{SERVICE}.RevealUnderdrawing", request, out, **options
        )
        return response

    def false_colour(
        self,
        painting: StrPath,
        out: StrPath,
        *,
        infrared: StrPath | None = None,
        visible_bands: int | None = None,
        infrared_nm: float | None = None,
        infrared_band: int | None = None,
        pixel_mm: float | None = None,
        width_mm: float | None = None,
        **options: Unpack[RunOptions],
    ) -> pb.MakeFalseColourResponse:
        """Write infrared, red and green as red, green and blue to `out`.

        The parameters are those of `intonaco image false-colour`.
        """
        if infrared_nm is not None and infrared_band is not None:
            raise InputError("give --infrared-nm or --infrared-band, not both")

        def request(inputs: Inputs) -> pb.MakeFalseColourRequest:
            return pb.MakeFalseColourRequest(
                light=_light(painting, infrared, visible_bands, inputs),
                infrared_nm=infrared_nm,
                infrared_band=infrared_band,
                pixel_mm=pixel_mm,
                width_mm=width_mm,
            )

        response: pb.MakeFalseColourResponse = self._runner.run(
            f"{SERVICE}.MakeFalseColour", request, out, **options
        )
        return response


def _light(
    painting: StrPath, infrared: StrPath | None, visible_bands: int | None, inputs: Inputs
) -> pb.VisibleAndInfrared:
    return pb.VisibleAndInfrared(
        painting=_added(Path(painting), inputs),
        infrared=None if infrared is None else _added(Path(infrared), inputs),
        visible_bands=visible_bands,
    )


def _added(path: Path, inputs: Inputs) -> PictureOrCube:
    is_numpy = path.suffix.lower() in (".npy", ".npz")  # an ENVI cube of its name may lie beside it
    header, file = (not is_numpy and cube_files(path)) or (None, path)
    return PictureOrCube(file=inputs.add(file, BAND_SUFFIXES), header=inputs.add_optional(header))
