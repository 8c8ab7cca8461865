"""The RPC that names the pigments in XRF spectra, and what it shares with training."""

from dataclasses import replace

from intonaco.v1 import xrf_pb2 as pb
from intonaco.workspace import Workspace
from intonaco_io.errors import InputError
from intonaco_spectral.fluorescence.elements import find_elements
from intonaco_spectral.fluorescence.lines import atomic_number, symbol
from intonaco_spectral.handlers.reading import Measured, read_input
from intonaco_spectral.spectra import Spectrum
from intonaco_spectral.xrf_pigments import spots
from intonaco_spectral.xrf_pigments.combining import paired
from intonaco_spectral.xrf_pigments.models import Model, read_model, shipped
from intonaco_spectral.xrf_pigments.naming import Method, unexplained
from intonaco_spectral.xrf_pigments.signatures import BLIND_SPOTS

_METHODS: dict[int, Method] = {
    pb.XRF_METHOD_UNSPECIFIED: "cnn",
    pb.XRF_METHOD_CNN: "cnn",
    pb.XRF_METHOD_RULES: "rules",
}
_MOST_SPECTRA, _MOST_PLOTS, _MOST_NOTES = 500, 50, 12
_UNTUNED = (
    "The network has learnt only from simulated spectra, so check its answers against the "
    "elements. `intonaco xrf train` tunes it on your own."
)
Request = pb.IdentifyXrfRequest | pb.TrainXrfModelRequest


def identify_xrf(request: pb.IdentifyXrfRequest, workspace: Workspace) -> pb.IdentifyXrfResponse:
    if request.method not in _METHODS:
        raise InputError(f"there is no XRF method {request.method}")
    method = _METHODS[request.method]
    if method == "rules" and request.HasField("model"):
        raise InputError("--model is a network, and does not go with --method rules")
    model = chosen_model(request, workspace)
    workspace.model = model.id if method == "cnn" else "xrf-rules/1"
    measured = xrf_spectra(request, workspace, _MOST_SPECTRA)
    notes = list(measured.notes)
    families = _by_reflectance(request, measured.spectra, workspace, notes)

    found, refusals = [], []
    for done, spectrum in enumerate(measured.spectra):
        workspace.report(0.1 + 0.6 * done / len(measured.spectra), "fitting the spectra")
        try:
            fit = find_elements(spectrum)
        except InputError as error:  # one empty spectrum must not cost the others their answers
            refusals.append(f"{measured.name}: {error}")
            continue
        found.append(spots.identify(spectrum.name, fit, model, method, families.get(spectrum.name)))
    if not found:
        raise InputError(refusals[0])
    spots.write_elements(workspace.write("elements.csv"), found)
    spots.write_matches(workspace.write("matches.csv"), found)

    response = pb.IdentifyXrfResponse(method=f"XRF_METHOD_{method.upper()}")
    response.spots.extend(map(_spot_message, found))
    _draw(found, response, workspace)
    notes += few([f"Left out: {it}" for it in refusals])
    notes += few([note for spot in found for note in spot.fit.notes])
    response.notes.extend([*notes, BLIND_SPOTS])
    if method == "cnn" and not model.taught:
        response.notes.append(_UNTUNED)
    return response


def chosen_model(request: Request, workspace: Workspace) -> Model:
    if not request.HasField("model"):
        return shipped()
    return read_model(workspace.read(request.model), request.model.file_name)


def xrf_spectra(request: Request, workspace: Workspace, most: int) -> Measured:
    measured = read_input(request.input, workspace, "xrf")
    if measured.scan is not None:
        raise InputError(
            f"{measured.name}: is a cube; choose a spot with --point or --region, "
            "or map its elements with `intonaco xrf maps`"
        )
    if len(measured.spectra) > most:
        raise InputError(
            f"{measured.name}: has {len(measured.spectra):,} spectra; the limit is {most:,}"
        )
    if request.anode:
        stated = {"anode": symbol(atomic_number(request.anode))}
        measured.spectra = [replace(it, facts={**it.facts, **stated}) for it in measured.spectra]
    return measured


def few(notes: list[str]) -> list[str]:
    notes = list(dict.fromkeys(notes))
    if len(notes) > _MOST_NOTES:
        notes[_MOST_NOTES:] = [f"{len(notes) - _MOST_NOTES:,} more such notes are left out."]
    return notes


def _by_reflectance(
    request: pb.IdentifyXrfRequest, xrf: list[Spectrum], workspace: Workspace, notes: list[str]
) -> dict[str, dict[str, float]]:
    if not request.HasField("reflectance"):
        return {}
    from intonaco_spectral.pigments.identifying import family_probabilities

    measured = read_input(request.reflectance, workspace, "reflectance")
    if measured.scan is not None:
        raise InputError(
            f"{measured.name}: is a cube; take the spot's spectrum from it with "
            "`intonaco spectra show --point`, and give that"
        )
    pairs = paired(xrf, measured.spectra, measured.name)
    notes += measured.notes
    notes += few(
        [
            f"{it.name} has no reflectance spectrum of its name."
            for it in xrf
            if it.name not in pairs
        ]
    )
    return {name: family_probabilities(spectrum) for name, spectrum in pairs.items()}


def _spot_message(spot: spots.Spot) -> pb.XrfSpot:
    message = pb.XrfSpot(
        spectrum=spot.name,
        unexplained_elements=unexplained(spot.fit, spot.findings),
        reduced_chi_square=round(spot.fit.misfit, 2),
    )
    for group in map(spot.fit.main_group, spot.fit.elements):
        message.elements.add(
            element=group.element,
            lines=group.family,
            net_counts=float(f"{group.counts:.6g}"),
            sigma_counts=float(f"{group.sigma:.3g}"),
        )
    for it in spot.findings:
        message.pigments.add(
            pigment=it.pigment,
            score=round(it.score, 3),
            verdict=f"XRF_VERDICT_{it.verdict.upper().replace(' ', '_')}",
            group=it.signature.name,
            group_score=round(it.group_score, 3),
            elements=it.keys,
        )
    if spot.surface:
        message.surface.pigment, chance = spot.surface.likeliest
        message.surface.score = round(chance, 3)
        message.surface.disagreement = spot.surface.disagreement
    return message


def _draw(found: list[spots.Spot], response: pb.IdentifyXrfResponse, workspace: Workspace) -> None:
    from intonaco_spectral.xrf_pigments.plots import draw_fit

    drawn = found[:_MOST_PLOTS]
    for place, spot in enumerate(drawn):
        workspace.report(0.7 + 0.3 * place / len(drawn), "drawing the fits")
        file_name = "fit.png" if len(found) == 1 else f"fit-{place + 1:02}.png"
        draw_fit(workspace.write(file_name), spot.name, spot.fit, spot.findings)
        response.spots[place].plot_file = file_name
