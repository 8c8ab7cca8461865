"""The RPCs that name pigments."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import cache

import numpy as np

from intonaco.live import Fetch
from intonaco.v1 import pigments_pb2 as pb
from intonaco.v1.spectral_input_pb2 import SpectralInput
from intonaco.workspace import Workspace
from intonaco_io.errors import InputError
from intonaco_spectral.handlers.reading import Measured, read_input
from intonaco_spectral.pigments.candidates import Finding
from intonaco_spectral.pigments.families import FAMILIES
from intonaco_spectral.pigments.identifying import Identifier
from intonaco_spectral.pigments.mapping import NOTHING, map_pigments
from intonaco_spectral.spectra import Scan, Spectrum

_MOST_REFERENCES = 3000
_MOST_LIVE_POINTS = 100_000
_MOST_LISTED = 500
_CANDIDATES = 5
_BATCH = 500
_CAUTION = (
    "Reflectance shows the paint's main colourant. A mixture, or a pigment of no known family, can "
    "pass for another: confirm by XRF or Raman before a decision rests on it."
)


def identify_pigments(
    request: pb.IdentifyPigmentsRequest, workspace: Workspace
) -> pb.IdentifyPigmentsResponse:
    from intonaco_spectral.pigments import outputs

    count = request.candidate_count if request.HasField("candidate_count") else _CANDIDATES
    if not 3 <= count <= 50:
        raise InputError("--candidates lies from 3 to 50")
    measured = _read(request.input, workspace)
    response = pb.IdentifyPigmentsResponse(notes=measured.notes)
    references = _references(request, measured, response, workspace)
    is_light = _unit(measured) == "nm"
    if is_light:
        workspace.report(0.05, "learning the pigments")
        year = request.painted_year if request.HasField("painted_year") else None
        identifier = Identifier(references, year)
        workspace.model = identifier.model.id
        response.notes.append(_CAUTION)
        if measured.scan is not None:
            _map(measured.scan, identifier, response, workspace)
            _note_later(
                request,
                [it.pigment for it in response.areas if it.matched_fraction > 1e-3],
                response,
            )
            return response
        findings = []
        for start in range(0, len(measured.spectra), _BATCH):
            workspace.report(0.1 + 0.8 * start / len(measured.spectra), "comparing")
            batch = measured.spectra[start : start + _BATCH]
            findings += identifier.identify(batch, count, outputs.MOST_DRAWN - start)
    else:
        findings = _by_peaks(measured, references, count, workspace)
    if not any(it.candidates for it in findings):
        raise InputError(f"{measured.name}: no spectrum can be judged: {findings[0].doubt}")

    workspace.report(0.9, "drawing")
    outputs.write_matches(workspace.write("matches.csv"), findings)
    outputs.write_plot(workspace.write("matches.png"), measured.name, findings, is_light=is_light)
    matched = [it.candidates[0].pigment for it in findings if not it.doubt]
    _note_later(request, matched, response)
    response.spectrum_count, response.match_count = len(findings), len(matched)
    response.findings.extend(map(_message, findings[:_MOST_LISTED]))
    return response


def identify_spectrum(
    requests: Sequence[pb.IdentifySpectrumRequest], _fetch: Fetch
) -> list[pb.IdentifySpectrumResponse | InputError]:
    outcomes = [_live_spectrum(it) for it in requests]
    spectra = [it for it in outcomes if isinstance(it, Spectrum)]
    findings = iter(_built_in().identify(spectra, _CANDIDATES))
    return [
        it
        if isinstance(it, InputError)
        else pb.IdentifySpectrumResponse(finding=_message(next(findings)))
        for it in outcomes
    ]


@cache
def _built_in() -> Identifier:
    return Identifier()


def _live_spectrum(request: pb.IdentifySpectrumRequest) -> Spectrum | InputError:
    if not 0 < len(request.wavelengths_nm) == len(request.reflectance) <= _MOST_LIVE_POINTS:
        return InputError(f"give one reflectance for each wavelength, 1 to {_MOST_LIVE_POINTS:,}")
    axis, order = np.unique(request.wavelengths_nm, return_index=True)
    if len(axis) < len(request.reflectance) or not np.isfinite(axis).all():
        return InputError("the wavelengths must be numbers, and all different")
    values = np.array(request.reflectance)[order]
    return Spectrum("", axis, np.where(np.isfinite(values), values, np.nan), "nm", "reflectance")


def _read(input: SpectralInput, workspace: Workspace) -> Measured:
    """The technique follows from the axis."""
    measured = read_input(input, workspace, None)
    parts: Sequence[Scan | Spectrum] = [measured.scan] if measured.scan else measured.spectra
    if {it.axis_unit for it in parts} == {"1/cm"}:
        if measured.scan:
            raise InputError(
                f"{measured.name}: of a Raman or infrared cube, give a --point or --region"
            )
        return measured
    if all((it.axis_unit, it.quantity) == ("nm", "reflectance") for it in parts):
        return measured
    return read_input(input, workspace, "reflectance")  # which says what is missing


def _unit(measured: Measured) -> str:
    return (measured.scan or measured.spectra[0]).axis_unit


def _references(
    request: pb.IdentifyPigmentsRequest,
    measured: Measured,
    response: pb.IdentifyPigmentsResponse,
    workspace: Workspace,
) -> list[Spectrum]:
    references = []
    for input in request.libraries:
        library = _read(input, workspace)
        if library.scan is not None:
            raise InputError(f"{library.name}: is a cube, but a library holds named spectra")
        if _unit(library) != _unit(measured):
            raise InputError(
                f"{library.name}: is in {_unit(library)}, but {measured.name} is in "
                f"{_unit(measured)}; a library must be of the same technique"
            )
        references += library.spectra
        response.notes.extend(library.notes)
    if len(references) > _MOST_REFERENCES:
        raise InputError(f"the libraries hold more than {_MOST_REFERENCES:,} spectra")
    return references


def _by_peaks(
    measured: Measured, references: Sequence[Spectrum], count: int, workspace: Workspace
) -> list[Finding]:
    if not references:
        raise InputError(
            f"{measured.name}: is a Raman or infrared spectrum, and only reflectance is built in; "
            "give --library, a file or folder of spectra that are named after their materials, "
            "or --axis-unit nm if it is reflectance"
        )
    from intonaco_spectral.pigments.vibrations import PeakLibrary

    workspace.model = "peaks/1"
    workspace.report(0.05, "finding the library's peaks")
    library, findings = PeakLibrary(references), []
    for at, spectrum in enumerate(measured.spectra):
        workspace.report(0.3 + 0.6 * at / len(measured.spectra), "comparing")
        findings.append(library.identify(spectrum, count))
    return findings


def _map(
    scan: Scan, identifier: Identifier, response: pb.IdentifyPigmentsResponse, workspace: Workspace
) -> None:
    from intonaco_spectral.pigments.map_outputs import write_pigment_map

    found = map_pigments(scan, identifier, workspace.stage(0.1, 0.9, "mapping the pigments"))
    if (found.likeliest == NOTHING).all():
        raise InputError(f"{scan.name}: no pixel holds a reflectance, as a fraction from 0 to 1")
    workspace.report(0.9, "drawing")
    areas = write_pigment_map(workspace.write, scan.name, found, identifier)
    response.width_px, response.height_px = scan.width, scan.height
    response.areas.extend(pb.PigmentArea(**asdict(it)) for it in areas)
    response.unknown_fraction = sum(it.likeliest_fraction - it.matched_fraction for it in areas)


def _note_later(
    request: pb.IdentifyPigmentsRequest, matched: list[str], response: pb.IdentifyPigmentsResponse
) -> None:
    if request.HasField("painted_year"):
        later = [
            name
            for name, family in FAMILIES.items()
            if name in matched and family.since_year > max(request.painted_year, 0)
        ]
        if later:
            response.notes.append(
                f"Not in use in {request.painted_year}, so perhaps retouching: {', '.join(later)}"
            )


def _message(finding: Finding) -> pb.PigmentFinding:
    message = pb.PigmentFinding(
        spectrum=finding.spectrum,
        is_match=not finding.doubt,
        doubt=finding.doubt,
        other_confidence=round(finding.other_confidence, 4),
        also=finding.also,
    )
    for candidate in finding.candidates:
        message.candidates.add(pigment=candidate.pigment, confidence=round(candidate.confidence, 4))
    for feature in finding.features:
        field = "wavelength_nm" if feature.unit == "nm" else "wavenumber_per_cm"
        setattr(message.features.add(kind=feature.kind), field, round(feature.position))
    return message
