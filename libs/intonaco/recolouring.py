"""The client's call that guesses a painting's colours from its MA-XRF cube."""

from typing import Unpack

from intonaco.analyses import Runner
from intonaco.inputs import Inputs, StrPath
from intonaco.spectral_inputs import SERVICE, SpectralOptions, spectral_input, split
from intonaco.v1 import recolouring_pb2 as pb


class Recolouring:
    _runner: Runner

    def recolour(
        self, cube: StrPath, out: StrPath, **options: Unpack[SpectralOptions]
    ) -> pb.RecolourResponse:
        """Write recoloured.png, which is a hypothesis, with doubt.tif and doubt.png to `out`."""
        reading, run_options = split(options)

        def request(inputs: Inputs) -> pb.RecolourRequest:
            return pb.RecolourRequest(input=spectral_input(cube, inputs, reading))

        response: pb.RecolourResponse = self._runner.run(
            f"{SERVICE}.Recolour", request, out, **run_options
        )
        return response
