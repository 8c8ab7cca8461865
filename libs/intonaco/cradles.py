"""The client's calls that take a cradle out of a radiograph."""

from functools import partial
from typing import Literal, Unpack, get_args

from intonaco.analyses import Runner, RunOptions
from intonaco.folders import Outcomes, for_each_picture
from intonaco.inputs import Inputs, StrPath
from intonaco.registration import SERVICE
from intonaco.v1 import cradle_pb2 as pb
from intonaco_io.errors import InputError

Polarity = Literal["negative", "positive"]


class Cradles:
    _runner: Runner

    def decradle(
        self,
        radiograph: StrPath,
        out: StrPath,
        *,
        members: StrPath | None = None,
        polarity: Polarity | None = None,
        keep_grain: bool = False,
        pixel_mm: float | None = None,
        width_mm: float | None = None,
        **options: Unpack[RunOptions],
    ) -> pb.RemoveCradleResponse:
        """Take out a cradle or a stretcher, and write the result, members.csv and more to `out`.

        The parameters are those of `intonaco image decradle`.
        """
        if polarity not in (None, *get_args(Polarity)):
            raise InputError(f"no polarity {polarity!r}; choose negative or positive")

        def request(inputs: Inputs) -> pb.RemoveCradleRequest:
            return pb.RemoveCradleRequest(
                radiograph=inputs.add(radiograph),
                members=inputs.add_optional(members),
                polarity=f"RADIOGRAPH_POLARITY_{(polarity or 'unspecified').upper()}",
                keep_grain=keep_grain,
                pixel_mm=pixel_mm,
                width_mm=width_mm,
            )

        response: pb.RemoveCradleResponse = self._runner.run(
            f"{SERVICE}.RemoveCradle", request, out, **options
        )
        return response

    def decradle_folder(
        self, folder: StrPath, out: StrPath, **options: Unpack[DecradleOptions]
    ) -> Outcomes[pb.RemoveCradleResponse]:
        """Clean each radiograph into `out`/<stem>. Yields that folder, and the result or the fault.

        A bad picture does not stop the rest. Nothing runs until this is iterated.
        """
        return for_each_picture(
            folder, out, options.get("surface"), partial(self.decradle, **options)
        )


class DecradleOptions(RunOptions, total=False):
    polarity: Polarity | None
    keep_grain: bool
    pixel_mm: float | None
    width_mm: float | None
