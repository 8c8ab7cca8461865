"""What the calls that unmix and that fit palettes share: their options, checks and tables."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from intonaco.v1 import unmixing_pb2 as pb
from intonaco.workspace import Workspace
from intonaco_io.arrays import Flags, Floats
from intonaco_io.errors import InputError
from intonaco_io.tables import as_text, write_table
from intonaco_spectral.mixing import layers
from intonaco_spectral.mixing.drawdowns import Drawdown, Ground, band_weights, on_bands
from intonaco_spectral.mixing.judging import likelier_gloss
from intonaco_spectral.mixing.palette import Palette, built_in, read_palette
from intonaco_spectral.mixing.recipes import Known
from intonaco_spectral.mixing.search import MOST_IN_A_RECIPE
from intonaco_spectral.spectra import Spectrum

METHODS: dict[int, str] = {
    pb.UNMIXING_METHOD_KUBELKA_MUNK: "kubelka-munk",
    pb.UNMIXING_METHOD_LINEAR: "linear",
    pb.UNMIXING_METHOD_AUTOENCODER: "autoencoder",
}
GLOSSES: dict[int, float] = {
    pb.SPECULAR_INCLUDED: layers.SURFACE,
    pb.SPECULAR_EXCLUDED: layers.STRAY,
}
GROUNDS: dict[str, Ground] = {"white": "white", "black": "black", "opaque": "opaque"}
FEWEST_BANDS = 8


def check(request: pb.UnmixSpectraRequest) -> None:
    has = request.HasField
    if request.method not in (0, *METHODS) or request.specular not in (0, *GLOSSES):
        raise InputError("the request names a method or a geometry that there is not")
    if request.WhichOneof("source") is None:
        raise InputError(
            "give --palette: revigo, or a file from `intonaco spectra palette`. "
            "For a cube, --method autoencoder --learn-paints N needs none"
        )
    if has("learnt_paint_count") and not (
        request.method == pb.UNMIXING_METHOD_AUTOENCODER
        and 2 <= request.learnt_paint_count <= 12
        and not request.paints
    ):
        raise InputError("--learn-paints is from 2 to 12, with --method autoencoder and no --paint")
    if has("most_paints") and not 1 <= request.most_paints <= MOST_IN_A_RECIPE:
        raise InputError(f"--most-paints is from 1 to {MOST_IN_A_RECIPE}")
    if has("most_paints") and request.method not in (0, pb.UNMIXING_METHOD_KUBELKA_MUNK):
        raise InputError("--most-paints goes with --method kubelka-munk")
    if has("thickness") and not (0.02 <= request.thickness <= 10 and request.ground != "opaque"):
        raise InputError(
            "--thickness is from 0.02 to 10 times that of the palette's paint-outs "
            "(100 µm for revigo), and does not go with --ground opaque"
        )


def palette_of(request: pb.UnmixSpectraRequest, workspace: Workspace) -> Palette | None:
    if request.HasField("learnt_paint_count"):
        return None
    if request.HasField("palette_file"):
        palette = read_palette(workspace.read(request.palette_file), request.palette_file.file_name)
    else:
        palette = built_in(request.palette)
    told = request.HasField("thickness") or request.ground.casefold() not in ("", "opaque")
    if told and not palette.knows_hiding:
        raise InputError(
            "the palette is of opaque paint-outs, so it has no --ground or --thickness"
        )
    return palette.only(list(request.paints)) if request.paints else palette


def caution(request: pb.UnmixSpectraRequest) -> str:
    if request.HasField("learnt_paint_count"):
        return (
            "With no palette, nothing fixes a paint's strength or its purity. "
            "The maps show where there is more or less of each, and are no recipe."
        )
    if request.method == pb.UNMIXING_METHOD_LINEAR:
        return "Mixed paints do not add linearly: these fractions are only for comparison."
    return "A recipe holds only if the paint is made of the palette's: others can look the same."


def ground_of(
    ground: str, spectra: list[Spectrum], nm: Floats
) -> tuple[Ground, Floats | None, list[Spectrum]]:
    """The kind of ground, its reflectance if that was given, and the spectra that are of paint."""
    if not ground or ground.casefold() in GROUNDS:
        return GROUNDS.get(ground.casefold(), "unknown"), None, spectra
    for spectrum in spectra:
        if spectrum.name.casefold() == ground.casefold():
            bare = on_bands(spectrum.values, band_weights(spectrum.axis, nm))
            return "given", bare, [it for it in spectra if it is not spectrum]
    try:
        level = float(ground)
    except ValueError:
        level = np.nan
    if not 0 <= level <= 1:
        raise InputError(
            "--ground is white, black, opaque, a reflectance from 0 to 1, "
            f"or the name of a spectrum in the file; not {ground[:80]!r}"
        )
    return "given", np.full(len(nm), level), spectra


def check_bands(read: Flags, nm: Floats, what: str) -> None:
    if read.sum() < FEWEST_BANDS:
        raise InputError(
            f"{what} has values at {read.sum()} of the bands from {nm[0]:g} to {nm[-1]:g} nm, "
            f"and {FEWEST_BANDS} are needed"
        )


def check_readings(drawdown: Drawdown, nm: Floats, file_name: str) -> None:
    what = f"{file_name}: {' with '.join(drawdown.names)}"
    check_bands(drawdown.read, nm, what)
    if np.nanmax(np.abs(drawdown.readings)) > 3:
        raise InputError(f"{what} lies far outside 0 to 100% reflectance; see --full-scale")


def known_of(
    request: pb.UnmixSpectraRequest,
    drawdowns: Sequence[Drawdown],
    palette: Palette,
    response: pb.UnmixSpectraResponse,
) -> Known:
    """What was told, and the geometry. The response gets that, and notes on what is missing."""
    known = Known(palette.gloss, request.thickness or None, request.most_paints or MOST_IN_A_RECIPE)
    gloss = GLOSSES.get(request.specular) or likelier_gloss(drawdowns, palette, known)
    response.specular = specular_of(gloss)
    if not request.specular and gloss != palette.gloss:
        word = "included" if gloss == layers.SURFACE else "excluded"
        response.notes.append(f"The gloss seems to be {word}. If it is not, give --specular.")
    if (fewest := min(it.read.sum() for it in drawdowns)) < len(palette.nm):
        response.notes.append(
            f"As few as {fewest} of the palette's {len(palette.nm)} bands were read."
        )
    if not palette.knows_hiding:
        response.notes.append(
            "The palette is of opaque paint-outs, so paint is taken to be opaque."
        )
    return replace(known, gloss=gloss)


def specular_of(gloss: float) -> pb.Specular:
    return pb.SPECULAR_INCLUDED if gloss == layers.SURFACE else pb.SPECULAR_EXCLUDED


def listed(names: Sequence[str]) -> str:
    return ", ".join(names[:6]) + (f" and {len(names) - 6} more" if len(names) > 6 else "")


def write_fractions(path: Path, shares: Iterable[tuple[str, str, float]]) -> None:
    rows = ([as_text(name), as_text(paint), f"{share:.5f}"] for name, paint, share in shares)
    write_table(path, ["spectrum", "pigment", "fraction"], rows)


def write_spectra(path: Path, nm: Floats, names: Sequence[str], spectra: Floats) -> None:
    rows = (
        [f"{band:g}", *(f"{it:.5g}" if np.isfinite(it) else "" for it in values)]
        for band, values in zip(nm, spectra.T, strict=True)
    )
    write_table(path, ["wavelength_nm", *names], rows)
