"""The client's call that maps the elements of an MA-XRF cube."""

import re
from collections.abc import Iterable
from typing import Unpack

from intonaco.analyses import Runner
from intonaco.inputs import Inputs, StrPath
from intonaco.spectral_inputs import SERVICE, SpectralOptions, spectral_input, split
from intonaco.v1 import xrf_maps_pb2 as pb


class ElementMaps:
    _runner: Runner

    def maps(
        self,
        cube: StrPath,
        out: StrPath,
        *,
        elements: str | Iterable[str] = (),
        anode: str | None = None,
        **options: Unpack[SpectralOptions],
    ) -> pb.MapElementsResponse:
        """Write a TIFF for each element's lines, maps.png, fit.png and fit.csv to `out`.

        `elements` are symbols, as a list or as in "Fe, Cu". The other parameters are those of
        `intonaco xrf maps`.
        """
        reading, run_options = split(options)
        listed = elements if isinstance(elements, str) else " ".join(elements)

        def request(inputs: Inputs) -> pb.MapElementsRequest:
            return pb.MapElementsRequest(
                input=spectral_input(cube, inputs, reading),
                elements=re.findall(r"[^,;\s]+", listed),
                anode=anode,
            )

        response: pb.MapElementsResponse = self._runner.run(
            f"{SERVICE}.MapElements", request, out, **run_options
        )
        return response
