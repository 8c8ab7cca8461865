"""The client's call that splits a mixed radiograph."""

from typing import Literal, Unpack, get_args

from intonaco.analyses import Runner, RunOptions
from intonaco.inputs import Inputs, StrPath
from intonaco.registration import SERVICE
from intonaco.v1 import xray_separation_pb2 as pb
from intonaco_io.errors import InputError

Method = Literal["density", "paper"]
Flip = Literal["none", "left-right", "top-bottom", "both"]


class XraySeparation:
    _runner: Runner

    def separate(
        self,
        xray: StrPath,
        out: StrPath,
        *,
        front: StrPath,
        back: StrPath | None = None,
        front_flip: Flip | None = None,
        back_flip: Flip | None = None,
        method: Method | None = None,
        seed: int = 0,
        pixel_mm: float | None = None,
        width_mm: float | None = None,
        **options: Unpack[RunOptions],
    ) -> pb.SeparateXrayResponse:
        """Write two radiographs that add up to `xray`, and separation.png, to `out`.

        A flip that is not given is found. The parameters are those of `intonaco image separate`.
        """
        if method not in (None, *get_args(Method)):
            raise InputError(f"no method {method!r}; choose from {', '.join(get_args(Method))}")

        def request(inputs: Inputs) -> pb.SeparateXrayRequest:
            return pb.SeparateXrayRequest(
                xray=inputs.add(xray),
                front=inputs.add(front),
                back=inputs.add_optional(back),
                front_flip=_flip_name(front_flip),
                back_flip=_flip_name(back_flip),
                method=f"SEPARATION_METHOD_{(method or 'unspecified').upper()}",
                seed=seed,
                pixel_mm=pixel_mm,
                width_mm=width_mm,
            )

        response: pb.SeparateXrayResponse = self._runner.run(
            f"{SERVICE}.SeparateXray", request, out, **options
        )
        return response


def _flip_name(flip: Flip | None) -> str:
    if flip not in (None, *get_args(Flip)):
        raise InputError(f"no flip {flip!r}; choose from {', '.join(get_args(Flip))}")
    return f"PHOTOGRAPH_FLIP_{(flip or 'unspecified').upper().replace('-', '_')}"
