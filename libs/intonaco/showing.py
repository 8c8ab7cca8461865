"""The client's calls that show spectra and cubes."""

from collections.abc import Sequence
from typing import Unpack

from intonaco.analyses import Runner
from intonaco.inputs import Inputs, StrPath
from intonaco.spectral_inputs import SERVICE, SpectralOptions, spectral_input, split
from intonaco.v1 import spectra_pb2 as pb


class Showing:
    _runner: Runner

    def show(
        self, file: StrPath, out: StrPath, **options: Unpack[SpectralOptions]
    ) -> pb.ShowSpectraResponse:
        """Read a file, a folder or a cube, and write spectra.csv and spectra.png to `out`."""
        reading, run_options = split(options)

        def request(inputs: Inputs) -> pb.ShowSpectraRequest:
            return pb.ShowSpectraRequest(input=spectral_input(file, inputs, reading))

        response: pb.ShowSpectraResponse = self._runner.run(
            f"{SERVICE}.ShowSpectra", request, out, **run_options
        )
        return response

    def explore(
        self,
        cube: StrPath,
        out: StrPath,
        *,
        bands: Sequence[float] | None = None,
        components: int | None = None,
        endmembers: int | None = None,
        **options: Unpack[SpectralOptions],
    ) -> pb.ExploreCubeResponse:
        """Write a cube's true and false colour, principal components and endmembers to `out`.

        The parameters are those of `intonaco spectra explore`.
        """
        reading, run_options = split(options)

        def request(inputs: Inputs) -> pb.ExploreCubeRequest:
            return pb.ExploreCubeRequest(
                input=spectral_input(cube, inputs, reading),
                false_colour_bands=bands,
                components=components,
                endmembers=endmembers,
            )

        response: pb.ExploreCubeResponse = self._runner.run(
            f"{SERVICE}.ExploreCube", request, out, **run_options
        )
        return response
