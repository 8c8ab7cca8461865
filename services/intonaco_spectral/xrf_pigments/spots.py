"""All that is known of a measured spot, and the tables that hold it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from intonaco_io.tables import as_text, write_table
from intonaco_spectral.fluorescence.elements import ElementFit
from intonaco_spectral.xrf_pigments.combining import Surface, combine
from intonaco_spectral.xrf_pigments.models import Model
from intonaco_spectral.xrf_pigments.naming import Finding, Method, fits_well, weigh, worth_naming
from intonaco_spectral.xrf_pigments.signatures import BLIND_SPOTS

_MATCH_COLUMNS = ("spectrum", "rank", "pigment", "score", "verdict", "elements", "group")
_MATCH_COLUMNS_FURTHER = ("group_score", "xrf_cannot_tell_from", "caution")


@dataclass(frozen=True)
class Spot:
    name: str
    fit: ElementFit
    findings: list[Finding]
    surface: Surface | None


def identify(
    name: str,
    fit: ElementFit,
    model: Model,
    method: Method,
    by_reflectance: Mapping[str, float] | None = None,
) -> Spot:
    findings, surface = weigh(fit, model, method), None
    if by_reflectance is not None and fits_well(fit):
        findings, surface = combine(findings, by_reflectance, model)
    elif by_reflectance is not None:
        surface = Surface(by_reflectance, {}, "the XRF fit is too poor to weigh reflectance by")
    return Spot(name, fit, worth_naming(findings), surface)


def write_elements(path: Path, spots: Sequence[Spot]) -> None:
    header = "spectrum", "element", "lines", "net_counts", "sigma_counts", "key_of"
    rows = (
        (
            as_text(spot.name),
            group.element,
            group.family,
            f"{group.counts:.6g}",
            f"{group.sigma:.3g}",
            _listed([it.signature.name for it in spot.findings if group.element in it.keys]),
        )
        for spot in spots
        for group in spot.fit.groups
    )
    write_table(path, header, rows)


def write_matches(path: Path, spots: Sequence[Spot]) -> None:
    header = [*_MATCH_COLUMNS, *_MATCH_COLUMNS_FURTHER]
    if any(spot.surface for spot in spots):
        header += ["reflectance_score", "surface_score", "disagreement"]
    rows = (row for spot in spots for row in _match_rows(spot))
    write_table(path, header, ([as_text(row.get(it, "")) for it in header] for row in rows))


def _match_rows(spot: Spot) -> Iterator[dict[str, str]]:
    shared = {"spectrum": spot.name}
    if spot.surface:
        shared["disagreement"] = spot.surface.disagreement
    if not spot.findings:
        unknown = {"pigment": "unknown", "verdict": "unknown", "caution": BLIND_SPOTS}
        yield shared | unknown | {"rank": "1", "score": "0"}
    for rank, it in enumerate(spot.findings, start=1):
        row = shared | {
            "rank": str(rank),
            "pigment": it.pigment,
            "score": f"{it.score:.3f}",
            "verdict": it.verdict,
            "elements": " ".join(it.keys),
            "group": it.signature.name,
            "group_score": f"{it.group_score:.3f}",
            "xrf_cannot_tell_from": _listed([o for o in it.signature.pigments if o != it.pigment]),
            "caution": it.signature.caution,
        }
        if spot.surface:
            row["reflectance_score"] = f"{spot.surface.by_reflectance.get(it.pigment, 0):.3f}"
            row["surface_score"] = f"{spot.surface.by_both.get(it.pigment, 0):.3f}"
        yield row


def _listed(names: list[str]) -> str:
    return as_text("; ".join(dict.fromkeys(names)))
