"""The RPCs that show spectra and cubes."""

from collections.abc import Sequence

from intonaco.v1 import spectra_pb2 as pb
from intonaco.v1.spectral_input_pb2 import CubePoint
from intonaco.workspace import Workspace
from intonaco_io.errors import InputError
from intonaco_spectral.files.scans import spectrum_over
from intonaco_spectral.handlers.reading import read_input
from intonaco_spectral.spectra import Scan, Spectrum
from intonaco_spectral.views import listing, plots

_MOST_LISTED = 2000  # a message holds 4 MiB
_MOST_LABELS = 12
_MOST_COMPONENTS = 24


def show_spectra(request: pb.ShowSpectraRequest, workspace: Workspace) -> pb.ShowSpectraResponse:
    measured = read_input(request.input, workspace, None)
    response = pb.ShowSpectraResponse(notes=measured.notes)
    spectra = measured.spectra
    if (scan := measured.scan) is not None:
        spectra = [spectrum_over(scan, "mean", None, workspace.stage(0, 0.9, "reading the cube"))]
        response.width_px, response.height_px = scan.width, scan.height
    response.spectrum_count = len(spectra)
    response.notes.extend(_cautions(spectra))
    for spectrum in spectra[:_MOST_LISTED]:
        shown = response.spectra.add(name=spectrum.name[:200], range=_range(spectrum))
        for key, fact in list(spectrum.facts.items())[:_MOST_LABELS]:
            if isinstance(fact, str):
                shown.labels[key[:30]] = fact[:60]
            else:
                shown.figures[key] = fact

    workspace.report(0.9, "writing the table")
    by_unit: dict[str, list[Spectrum]] = {}
    for spectrum in spectra:
        by_unit.setdefault(listing.AXIS_HEADINGS[spectrum.axis_unit], []).append(spectrum)
    for at, (heading, group) in enumerate(sorted(by_unit.items(), key=lambda it: -len(it[1]))):
        ending = f"-by-{heading.partition('_')[0]}.csv" if at else ".csv"
        if at:
            response.notes.append(f"Spectra with another kind of axis are in spectra{ending}")
        if listing.write_spectra(workspace.write(f"spectra{ending}"), group):
            listing.write_points(workspace.write(f"measured{ending}"), group)
            response.notes.append(
                f"The axes differ, so spectra{ending} is interpolated onto the finest of them. "
                f"Every point is in measured{ending} as it was read."
            )
    plots.write_plot(workspace.write("spectra.png"), measured.name, spectra)
    return response


def explore_cube(request: pb.ExploreCubeRequest, workspace: Workspace) -> pb.ExploreCubeResponse:
    from intonaco_spectral.views import colours, exploring, maps
    from intonaco_spectral.views.components import principal_components
    from intonaco_spectral.views.endmembers import SPARE_DIMENSIONS, Blocks

    mapped, sought = request.components or 6, request.endmembers or 8
    if not 0 < min(mapped, sought) <= max(mapped, sought) <= _MOST_COMPONENTS:
        raise InputError(f"--components and --endmembers lie from 1 to {_MOST_COMPONENTS}")
    measured = read_input(request.input, workspace, None)
    if (scan := measured.scan) is None:
        raise InputError(f"{measured.name}: is no whole cube; `spectra show` plots spectra")
    workspace.model = "pca-smoothed-spa/1"
    response = pb.ExploreCubeResponse(
        width_px=scan.width,
        height_px=scan.height,
        range=_range(scan),
        notes=[*measured.notes, *_cautions([scan])],
    )
    sample = exploring.sample_of(scan)
    count = max(mapped, sought + SPARE_DIMENSIONS)
    components = principal_components(sample, count, are_counts=scan.quantity == "counts")
    shares = components.variance_fractions[:mapped]
    response.variance_fractions.extend(shares.round(6))

    pictures = {}
    if cause := colours.why_no_true_colour(scan):
        response.notes.append(f"There is no true colour: {cause}")
    else:
        is_true = scan.quantity == "reflectance"
        response.colour_file = "true-colour.png" if is_true else "approximate-colour.png"
        pictures[workspace.write(response.colour_file)] = colours.true_colour(scan, sample)
    false = colours.false_colour(scan, sample, request.false_colour_bands, components.loadings)
    pictures[workspace.write("false-colour.png")], response.false_colour = false, false.words

    names = [f"component {at + 1}" for at in range(len(shares))]
    paths = [workspace.write(f"{name.replace(' ', '-')}.tif") for name in names]
    blocks = Blocks(scan, components.scores(sample).std(axis=0))
    progress = workspace.stage(0.05, 0.9, "reading the cube")
    seen = exploring.draw(scan, pictures, components, paths, blocks, workspace.scratch, progress)

    workspace.report(0.9, "finding the endmembers")
    titles = [
        f"{name}: {share:.1%} of the variance" for name, share in zip(names, shares, strict=True)
    ]
    sheet = dict(zip(titles, seen.maps, strict=True))
    size_px = scan.width, scan.height
    maps.write_sheet(
        workspace.write("components.png"),
        scan.name,
        sheet,
        "score",
        colours="gray",
        size_px=size_px,
    )
    loadings = [
        Spectrum(name, scan.axis, values, scan.axis_unit, "intensity")
        for name, values in zip(names, components.loadings.T, strict=False)
    ]
    listing.write_spectra(workspace.write("loadings.csv"), loadings)
    plots.write_plot(workspace.write("loadings.png"), scan.name, loadings, "loading")

    spectra = []
    for at, it in enumerate(blocks.endmembers(sought, components.noise), start=1):
        name = f"endmember {at} (x{it.x_px} y{it.y_px})"
        response.endmembers.add(name=name, point=CubePoint(x_px=it.x_px, y_px=it.y_px))
        spectra.append(Spectrum(name, scan.axis, it.values, scan.axis_unit, scan.quantity))
    if spectra:
        places = [(it.point.x_px, it.point.y_px) for it in response.endmembers]
        listing.write_spectra(workspace.write("endmembers.csv"), spectra)
        path = workspace.write("endmembers.png")
        plots.write_endmembers(path, scan.name, seen.picture, size_px, places, spectra)
    return response


def _range(it: Spectrum | Scan) -> pb.SpectralRange:
    return pb.SpectralRange(
        points=len(it.axis),
        first=it.axis[0],
        last=it.axis[-1],
        axis_unit=it.axis_unit,
        quantity=it.quantity,
    )


def _cautions(measured: Sequence[Spectrum | Scan]) -> list[str]:
    kinds = {(it.axis_unit, it.quantity) for it in measured}
    notes = []
    if any(unit == "channel" for unit, _ in kinds):
        notes.append(
            "The axis has no calibration, and is shown as it was saved. "
            "Give --wavelengths for light, or --calibration for X-rays."
        )
    if ("nm", "intensity") in kinds:
        notes.append(
            "These values are not reflectance, and are shown as they were saved. For reflectance "
            "and true colour, give --white and --dark, or --full-scale."
        )
    return notes
