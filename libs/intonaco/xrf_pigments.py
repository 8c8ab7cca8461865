"""The client's calls that name pigments from XRF spectra, and teach the network that does it."""

from typing import Any, Literal, Unpack, get_args

from intonaco.analyses import Runner
from intonaco.inputs import Inputs, StrPath
from intonaco.spectral_inputs import SERVICE, SpectralOptions, spectral_input, split
from intonaco.v1 import xrf_pb2 as pb
from intonaco_io.errors import InputError

Method = Literal["cnn", "rules"]
_OF_LIGHT = ("wavelengths", "full_scale", "white", "dark", "white_reflectance")


class XrfPigments:
    _runner: Runner

    def identify(
        self,
        spectra: StrPath,
        out: StrPath,
        *,
        reflectance: StrPath | None = None,
        model: StrPath | None = None,
        method: Method | None = None,
        anode: str | None = None,
        **options: Unpack[SpectralOptions],
    ) -> pb.IdentifyXrfResponse:
        """Write elements.csv, matches.csv and a plot of each fit to `out`.

        The parameters are those of `intonaco xrf identify`. Those on wavelengths, full scale and
        references apply to `reflectance`.
        """
        if method not in (None, *get_args(Method)):
            raise InputError(f"no method {method!r}; choose from {', '.join(get_args(Method))}")
        reading, run_options = split(options)
        light: Any = {key: it for key, it in reading.items() if key in _OF_LIGHT}
        x_rays: Any = {key: it for key, it in reading.items() if key not in _OF_LIGHT}
        if reflectance is None and any(it is not None for it in light.values()):
            raise InputError("--wavelengths, --full-scale, --white and --dark need --reflectance")

        def request(inputs: Inputs) -> pb.IdentifyXrfRequest:
            return pb.IdentifyXrfRequest(
                input=spectral_input(spectra, inputs, x_rays),
                reflectance=spectral_input(reflectance, inputs, light) if reflectance else None,
                model=inputs.add_optional(model),
                method=f"XRF_METHOD_{(method or 'unspecified').upper()}",
                anode=anode,
            )

        response: pb.IdentifyXrfResponse = self._runner.run(
            f"{SERVICE}.IdentifyXrf", request, out, **run_options
        )
        return response

    def train(
        self,
        spectra: StrPath,
        out: StrPath,
        *,
        labels: StrPath,
        model: StrPath | None = None,
        steps: int | None = None,
        seed: int = 0,
        anode: str | None = None,
        **options: Unpack[SpectralOptions],
    ) -> pb.TrainXrfModelResponse:
        """Write model.safetensors to `out`. The parameters are those of `intonaco xrf train`."""
        reading, run_options = split(options)

        def request(inputs: Inputs) -> pb.TrainXrfModelRequest:
            return pb.TrainXrfModelRequest(
                input=spectral_input(spectra, inputs, reading),
                labels=inputs.add(labels),
                model=inputs.add_optional(model),
                step_count=steps,
                seed=seed,
                anode=anode,
            )

        response: pb.TrainXrfModelResponse = self._runner.run(
            f"{SERVICE}.TrainXrfModel", request, out, **run_options
        )
        return response
