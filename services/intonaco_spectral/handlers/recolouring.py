"""The RPC that guesses a painting's colours from its MA-XRF cube."""

import numpy as np
from PIL import Image, PngImagePlugin

from intonaco.v1 import recolouring_pb2 as pb
from intonaco.version import __version__
from intonaco.workspace import Workspace
from intonaco_io.decoding import HYPOTHESIS
from intonaco_spectral.handlers.element_maps import xrf_cube
from intonaco_spectral.recolouring import colouring
from intonaco_spectral.recolouring.model import shipped
from intonaco_spectral.views.maps import write_map, write_sheet

_CAUTION = (
    f"{HYPOTHESIS} The network has learnt only from simulated cubes. XRF cannot see carbon black, "
    "lakes or indigo, hardly sees ultramarine, and cannot tell a blue copper pigment from a green "
    "one or the surface from the paint beneath."
)


def recolour(request: pb.RecolourRequest, workspace: Workspace) -> pb.RecolourResponse:
    scan, notes = xrf_cube(request.input, workspace)
    model = shipped()
    workspace.model = model.id
    found = colouring.recolour(
        scan, model, workspace.scratch, lambda done, words: workspace.report(0.9 * done, words)
    )
    workspace.report(0.9, "writing the pictures")
    metadata = PngImagePlugin.PngInfo()
    metadata.add_text(
        "Description",
        f"{HYPOTHESIS} Every colour was guessed from X-ray fluorescence by Intonaco {__version__} "
        f"({model.id}). Input's SHA-256: {request.input.file.sha256}",
    )
    pixels = found.rgba[..., :3] if found.rgba[..., 3].all() else found.rgba
    Image.fromarray(pixels).save(
        workspace.write("recoloured.png"), pnginfo=metadata, compress_level=2
    )
    write_map(workspace.write("doubt.tif"), found.doubt)
    doubt = {"The error that the network expects": found.doubt}
    write_sheet(
        workspace.write("doubt.png"), scan.name, doubt, "CIE94", limits=(0, 25), colours="magma"
    )
    return pb.RecolourResponse(
        width_px=scan.width,
        height_px=scan.height,
        hypothesis=True,
        expected_error_cie94=round(float(np.nanmean(found.doubt)), 1),
        elements=found.fit.elements,
        notes=[*notes, *found.notes, _CAUTION],
    )
