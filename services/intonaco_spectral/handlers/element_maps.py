"""The RPC that maps the elements of an MA-XRF cube."""

import numpy as np

from intonaco.v1 import xrf_maps_pb2 as pb
from intonaco.v1.spectral_input_pb2 import SpectralInput
from intonaco.workspace import Workspace
from intonaco_io.errors import InputError
from intonaco_spectral.fluorescence import mapping, outputs
from intonaco_spectral.fluorescence.lines import atomic_number, symbol
from intonaco_spectral.handlers.reading import read_input
from intonaco_spectral.spectra import Scan
from intonaco_spectral.views.maps import write_map, write_sheet

_CAUTION = (
    "Maps are counts, not concentrations: paint above an element dims it. A faint, even map of "
    "Ni, Fe, Cr or Zr may be of the instrument's own metal."
)


def map_elements(request: pb.MapElementsRequest, workspace: Workspace) -> pb.MapElementsResponse:
    asked = {symbol(atomic_number(element)) for element in request.elements}
    scan, notes = xrf_cube(request.input, workspace)
    if request.anode:
        scan.facts = {**scan.facts, "anode": symbol(atomic_number(request.anode))}
    workspace.model = "xrf-fit/1"
    fit, maps = mapping.map_elements(
        scan, workspace.scratch, asked, lambda done, words: workspace.report(0.9 * done, words)
    )
    response = pb.MapElementsResponse(
        width_px=scan.width,
        height_px=scan.height,
        anode=fit.anode,
        resolution_kev=round(fit.detector.fwhm_kev, 3),
        calibration_shift_kev=round(fit.calibration.shift_kev, 3),
        reduced_chi_square=round(fit.misfit, 2),
        notes=[*notes, *fit.notes],
    )
    shown = {}
    for it in maps:
        workspace.report(0.9, "writing the maps")
        values = it.values()
        write_map(workspace.write(f"{it.name}.tif"), values)
        title, small = outputs.for_sheet(it, values)
        shown[title] = small
        response.maps.add(
            element=it.element,
            lines=it.family,
            file=f"{it.name}.tif",
            significance=it.significance and round(it.significance, 1),
            local=it.is_local,
            mean_counts=float(f"{np.nanmean(values):.4g}"),
            noise_counts=float(f"{it.noise:.3g}"),
        )
    if unseen := dict.fromkeys(it.element for it in maps if not it.significance):
        response.notes.append(
            f"The cube does not show {', '.join(unseen)}: what is mapped may be noise, or the "
            "ghost of a neighbouring line."
        )
    response.notes.append(_CAUTION if maps else "The cube shows no element of any paint.")
    workspace.report(0.95, "drawing the maps")
    size_px = scan.width, scan.height
    write_sheet(workspace.write("maps.png"), scan.name, shown, "net counts", size_px=size_px)
    outputs.write_fit(workspace.write("fit.csv"), fit)
    outputs.draw_fit(workspace.write("fit.png"), f"{scan.name}: sum of all pixels", fit)
    return response


def xrf_cube(input: SpectralInput, workspace: Workspace) -> tuple[Scan, list[str]]:
    measured = read_input(input, workspace, "xrf")
    if measured.scan is None:
        raise InputError(
            f"{measured.name}: gives single spectra, and this needs a whole cube; "
            "for those, use `intonaco xrf identify`"
        )
    return measured.scan, measured.notes
