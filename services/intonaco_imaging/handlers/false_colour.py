"""The RPC that makes infrared false colour."""

import numpy as np

from intonaco.v1 import infrared_pb2 as pb
from intonaco.workspace import Workspace
from intonaco_imaging.handlers.infrared_inputs import apart_px, misaligned, open_light
from intonaco_imaging.infrared.false_colour import shown_bands, write_false_colour
from intonaco_imaging.infrared.light import RED_END_NM, Bands
from intonaco_io.errors import InputError


def make_false_colour(
    request: pb.MakeFalseColourRequest, workspace: Workspace
) -> pb.MakeFalseColourResponse:
    workspace.model = "false-colour/1"
    light, base, frame = open_light(request, workspace)
    response = pb.MakeFalseColourResponse(frame=frame, notes=light.notes)
    if (distance_px := apart_px(light)) > 1.5:
        response.notes.append(f"Edges have coloured fringes. {misaligned(light, distance_px)}")
    shown = np.zeros(0, int)
    if isinstance(light.infrared, Bands):
        wavelength_nm = request.infrared_nm if request.HasField("infrared_nm") else None
        number = request.infrared_band if request.HasField("infrared_band") else None
        shown = shown_bands(light.infrared, wavelength_nm, number)
        response.infrared_bands.extend((shown + 1).tolist())
        if light.infrared.scan.wavelengths_nm is None and number is None:
            response.notes.append(f"Red shows band {shown[0] + 1}; --infrared-band picks another.")
    elif request.WhichOneof("shown"):
        raise InputError(f"{light.infrared.name}: is one picture, with no bands to choose from")
    if isinstance(light.visible, Bands) and light.visible.scan.wavelengths_nm is None:
        response.notes.append(f"The visible bands are taken to run from 400 to {RED_END_NM} nm.")
    for bands in dict.fromkeys((light.visible, light.infrared)):
        if isinstance(bands, Bands) and not bands.is_reflectance:
            response.notes.append(
                f"{bands.scan.name}: states no white, so {bands.white:.4g} is taken for it. "
                "The colours compare within this picture alone."
            )

    result = base.blank_layer(3)
    write_false_colour(light, shown, result, workspace.stage(0.1, 0.8, "combining the bands"))
    response.false_colour_file = f"false-colour{base.lossless_suffix}"
    workspace.report(0.8, "saving")
    result.save(
        workspace.write(response.false_colour_file),
        "False colour: infrared, red and green as red, green and blue.",
    )
    return response
