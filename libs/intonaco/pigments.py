"""The client's calls that name pigments."""

from collections.abc import Iterable, Sequence
from os import PathLike
from typing import Unpack

from intonaco.analyses import Runner
from intonaco.inputs import Inputs, StrPath
from intonaco.spectral_inputs import SERVICE, Reading, SpectralOptions, spectral_input, split
from intonaco.v1 import pigments_pb2 as pb


class Pigments:
    _runner: Runner

    def identify(
        self,
        file: StrPath,
        out: StrPath,
        *,
        library: StrPath | Sequence[StrPath] = (),
        painted: int | None = None,
        candidates: int | None = None,
        **options: Unpack[SpectralOptions],
    ) -> pb.IdentifyPigmentsResponse:
        """Write each spectrum's likeliest pigments, or a cube's map of them, to `out`.

        The parameters are those of `intonaco spectra identify`.
        """
        reading, run_options = split(options)
        libraries = [library] if isinstance(library, str | PathLike) else library
        shared = Reading(axis_unit=reading.get("axis_unit"))

        def request(inputs: Inputs) -> pb.IdentifyPigmentsRequest:
            return pb.IdentifyPigmentsRequest(
                input=spectral_input(file, inputs, reading),
                libraries=[spectral_input(it, inputs, shared) for it in libraries],
                painted_year=painted,
                candidate_count=candidates,
            )

        response: pb.IdentifyPigmentsResponse = self._runner.run(
            f"{SERVICE}.IdentifyPigments", request, out, **run_options
        )
        return response

    def identify_one(
        self, wavelengths_nm: Iterable[float], reflectance: Iterable[float]
    ) -> pb.PigmentFinding:
        """Name the pigment of one spectrum of fractions at once, and store nothing."""
        request = pb.IdentifySpectrumRequest(wavelengths_nm=wavelengths_nm, reflectance=reflectance)
        response: pb.IdentifySpectrumResponse = self._runner.call(
            f"{SERVICE}.IdentifySpectrum", request
        )
        return response.finding
