"""FitPalette: from paint-outs and their recipes to a palette, with its errors."""

from dataclasses import replace

import numpy as np

from intonaco.v1 import unmixing_pb2 as pb
from intonaco.workspace import Workspace
from intonaco_io.arrays import Floats
from intonaco_io.errors import InputError
from intonaco_io.tables import MOST_BYTES, as_text, write_table
from intonaco_spectral.handlers import unmixing_choices as choices
from intonaco_spectral.handlers.reading import Measured, read_input
from intonaco_spectral.mixing import layers, plots
from intonaco_spectral.mixing.drawdowns import drawdowns_of
from intonaco_spectral.mixing.fitting import PaintOut, fit_palette
from intonaco_spectral.mixing.held_out import WELL_KNOWN, HeldOut, held_out, strength_factors
from intonaco_spectral.mixing.judging import lacks_gloss
from intonaco_spectral.mixing.palette import MOST_PAINTS, Palette, bands_for, write_palette
from intonaco_spectral.mixing.recipe_tables import WrittenRecipe, name_key, read_recipes

MOST_PAINT_OUTS, MOST_IN_A_PAINT_OUT = 500, 6
_SUSPECT_ERROR = 0.2


def fit_users_palette(request: pb.FitPaletteRequest, workspace: Workspace) -> pb.FitPaletteResponse:
    if not request.HasField("recipes"):
        raise InputError("give --recipes, a table of what each paint-out was mixed from")
    if request.ground not in ("", *choices.GROUNDS) or request.specular not in (
        0,
        *choices.GLOSSES,
    ):
        raise InputError("--ground is white, black or opaque, and --specular included or excluded")
    workspace.model = "palette-kubelka-munk/1"
    with workspace.read(request.recipes).open("rb") as file:
        recipes = read_recipes(file.read(MOST_BYTES + 1), request.recipes.file_name)
    measured = read_input(request.input, workspace, "reflectance")
    if not measured.spectra:
        raise InputError(f"{measured.name}: is a cube; give a table with each paint-out's spectrum")
    response = pb.FitPaletteResponse(notes=measured.notes)
    paint_outs, nm = _paint_outs(request, measured, recipes, response)
    judged = layers.STRAY if lacks_gloss([it.drawdown for it in paint_outs]) else layers.SURFACE
    gloss = choices.GLOSSES.get(request.specular, judged)
    response.specular, response.paint_out_count = choices.specular_of(gloss), len(paint_outs)

    palette = fit_palette(paint_outs, nm, gloss, progress=workspace.stage(0.05, 0.15, "fitting"))
    write_palette(workspace.write("palette.safetensors"), palette)
    results = held_out(paint_outs, nm, gloss, workspace.stage(0.15, 0.9, "leaving mixtures out"))
    workspace.report(0.9, "drawing")
    mixed = {paint for it in paint_outs if len(it.recipe) > 1 for paint in it.recipe}
    _describe(palette, mixed, measured.name, response, workspace)
    _score(results, response, workspace)
    return response


def _paint_outs(
    request: pb.FitPaletteRequest,
    measured: Measured,
    recipes: dict[str, WrittenRecipe],
    response: pb.FitPaletteResponse,
) -> tuple[list[PaintOut], Floats]:
    table = request.recipes.file_name
    paints = {paint for it in recipes.values() for paint in it.shares}
    if len(paints) > MOST_PAINTS or len(measured.spectra) > 4 * MOST_PAINT_OUTS:
        raise InputError(
            f"{table}: the limits are {MOST_PAINTS} paints and {MOST_PAINT_OUTS} paint-outs"
        )
    nm = bands_for(max((it.axis for it in measured.spectra), key=np.ptp), len(paints))
    matched, unmatched = [], []
    for drawdown in drawdowns_of(measured.spectra, nm)[0]:
        keys = [name_key(it) for it in (drawdown.stem, *drawdown.names)]
        if recipe := next((recipes[key] for key in keys if key in recipes), None):
            choices.check_readings(drawdown, nm, measured.name)
            matched.append((drawdown.on(choices.GROUNDS[request.ground or "opaque"]), recipe))
        else:
            unmatched.append(drawdown.stem)
    if not matched:
        raise InputError(
            f"{table}: its names ({choices.listed([it.name for it in recipes.values()])}) are "
            f"not those in {measured.name} ({choices.listed(unmatched)})"
        )
    if len(matched) > MOST_PAINT_OUTS:
        raise InputError(f"{table}: has more than the limit of {MOST_PAINT_OUTS} paint-outs")
    used = {recipe.name for _, recipe in matched}
    unread = [it.name for it in recipes.values() if it.name not in used]
    for lacking, names in ("recipe", unmatched), ("spectrum", unread):
        if names:
            response.notes.append(f"Left out, having no {lacking}: {choices.listed(names)}.")
    usual = np.median([it.thickness for _, it in matched if it.thickness] or [1])
    paint_outs = []
    for drawdown, recipe in matched:
        if len(recipe.shares) > MOST_IN_A_PAINT_OUT:
            raise InputError(f"{table}, line {recipe.line}: more than {MOST_IN_A_PAINT_OUT} paints")
        paint_out = PaintOut(drawdown, recipe.shares)
        paint_outs.append(replace(paint_out, thickness=float((recipe.thickness or usual) / usual)))
    return paint_outs, nm


def _describe(
    palette: Palette,
    mixed: set[str],
    name: str,
    response: pb.FitPaletteResponse,
    workspace: Workspace,
) -> None:
    for paint, uses, factor in zip(
        palette.paints, palette.uses, strength_factors(palette), strict=True
    ):
        response.paints.add(
            name=paint,
            paint_out_count=int(uses),
            strength_factor=round(factor, 2),
            determined=paint in mixed and bool(factor <= WELL_KNOWN),
        )
    if unknown := [it.name for it in response.paints if not it.determined]:
        response.notes.append(
            f"The recipes do not determine {', '.join(unknown)}. "
            "Add a tint of each with white, and a mixture with a little black."
        )
    if not palette.knows_hiding:
        response.notes.append(
            "The paint-outs were taken to be opaque, so the palette is for opaque paint alone. "
            "Name readings over a chart X_ow and X_ob, or give --ground."
        )
    names = [as_text(f"{paint} {letter}") for paint in palette.paints for letter in "KS"]
    constants = palette.coefficients.reshape(len(names), -1)
    choices.write_spectra(workspace.write("constants.csv"), palette.nm, names, constants)
    determined = [it.determined for it in response.paints]
    plots.draw_palette(workspace.write("palette.png"), name, palette, determined)


def _score(results: list[HeldOut], response: pb.FitPaletteResponse, workspace: Workspace) -> None:
    if not results:
        response.notes.append("No mixture could be left out, so the palette's error is not known.")
        return
    response.held_out_count = len(results)
    response.held_out_rms = round(float(np.mean([it.rms for it in results])), 4)
    response.held_out_fraction_error = round(
        float(np.mean([it.fraction_error for it in results])), 4
    )
    if suspects := [
        it.paint_out.drawdown.stem for it in results if it.fraction_error > _SUSPECT_ERROR
    ]:
        response.notes.append(
            f"The other paint-outs do not predict {choices.listed(suspects)}. "
            "Check those recipes, or add mixtures of their paints."
        )
    rows = [
        [
            as_text(it.paint_out.drawdown.stem),
            as_text(paint),
            *(f"{own:.4f}" for own in (share, it.found[paint], it.rms)),
        ]
        for it in results
        for paint, share in it.paint_out.recipe.items()
    ]
    header = "paint_out", "paint", "fraction", "fraction_found", "predicted_rms"
    write_table(workspace.write("held-out.csv"), header, rows)
    plots.draw_held_out(workspace.write("held-out.png"), results)
