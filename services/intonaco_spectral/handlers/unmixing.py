"""The RPCs that say how much of each paint there is, and that fit the palettes for it."""

from collections.abc import Iterator

import numpy as np

from intonaco.v1 import unmixing_pb2 as pb
from intonaco.workspace import Workspace
from intonaco_io.errors import InputError
from intonaco_io.tables import as_text, write_table
from intonaco_spectral.handlers import unmixing_choices as choices
from intonaco_spectral.handlers.reading import Measured, read_input
from intonaco_spectral.mixing import layers, plots
from intonaco_spectral.mixing.drawdowns import Drawdown, drawdowns_of, roughness
from intonaco_spectral.mixing.judging import rivals, verdict_of
from intonaco_spectral.mixing.palette import Palette
from intonaco_spectral.mixing.recipes import Recipe, unmix

MOST_SPECTRA = 5000


def unmix_spectra(request: pb.UnmixSpectraRequest, workspace: Workspace) -> pb.UnmixSpectraResponse:
    choices.check(request)
    palette = choices.palette_of(request, workspace)
    measured = read_input(request.input, workspace, "reflectance")
    method = request.method or pb.UNMIXING_METHOD_KUBELKA_MUNK
    workspace.model = f"unmixing-{choices.METHODS[method]}/1"
    response = pb.UnmixSpectraResponse(method=method, notes=measured.notes)
    if measured.scan is not None:
        from intonaco_spectral.handlers.unmixing_cubes import unmix_cube

        unmix_cube(request, measured.scan, palette, response, workspace)
    elif palette is None or method == pb.UNMIXING_METHOD_AUTOENCODER:
        raise InputError(
            f"{measured.name}: the autoencoder learns from a whole cube, not from spectra"
        )
    else:
        _unmix_each(request, measured, palette, response, workspace)
    response.notes.append(choices.caution(request))
    return response


def fit_palette(request: pb.FitPaletteRequest, workspace: Workspace) -> pb.FitPaletteResponse:
    from intonaco_spectral.handlers.palettes import fit_users_palette  # unmixing is spared SciPy

    return fit_users_palette(request, workspace)


def _unmix_each(
    request: pb.UnmixSpectraRequest,
    measured: Measured,
    palette: Palette,
    response: pb.UnmixSpectraResponse,
    workspace: Workspace,
) -> None:
    if len(measured.spectra) > MOST_SPECTRA:
        raise InputError(f"{measured.name}: has more than the limit of {MOST_SPECTRA:,} spectra")
    ground, bare, spectra = choices.ground_of(request.ground, measured.spectra, palette.nm)
    drawdowns, charts = drawdowns_of(spectra, palette.nm)
    if not drawdowns:
        raise InputError(f"{measured.name}: has no spectrum but the ground's")
    if charts:
        response.notes.append(
            f"Taken as the bare chart, and not unmixed: {choices.listed(charts)}."
        )
    drawdowns = [it.on(ground, bare) for it in drawdowns]
    for drawdown in drawdowns:
        choices.check_readings(drawdown, palette.nm, measured.name)
    known = choices.known_of(request, drawdowns, palette, response)
    is_linear = request.method == pb.UNMIXING_METHOD_LINEAR
    answers, fits = {}, []
    for done, drawdown in enumerate(drawdowns):
        workspace.report(0.1 + 0.8 * done / len(drawdowns), "unmixing")
        if is_linear:
            from intonaco_spectral.mixing.linear import unmix_linearly

            recipes = [unmix_linearly(drawdown, palette, known.gloss)]
        else:
            recipes = unmix(drawdown, palette, known)
        verdict = verdict_of(recipes[0], drawdown.readings, roughness(drawdown.readings))
        for answer in _answers(drawdown, recipes, verdict, palette, weighed=not is_linear):
            answers[answer.name] = answer
        fits.append((drawdown, recipes[0].modelled, _in_words(answer.recipe), verdict))
    response.spectra.extend(answers[it.name] for it in spectra if it.name in answers)
    workspace.report(0.9, "drawing")
    _write_tables(response, workspace)
    names = [as_text(name) for it in drawdowns for name in it.names]
    residuals = np.concatenate([it.readings - modelled for it, modelled, *_ in fits])
    choices.write_spectra(workspace.write("residuals.csv"), palette.nm, names, residuals)
    title = measured.name
    if len(fits) > plots.MOST_PANELS:
        fits.sort(key=lambda it: -np.nanmean((it[0].readings - it[1]) ** 2))
        title += f": the {plots.MOST_PANELS} worst fits of {len(fits)}"
    plots.draw_fits(workspace.write("fits.png"), title, palette.nm, fits[: plots.MOST_PANELS])


def _answers(
    drawdown: Drawdown, recipes: list[Recipe], verdict: str, palette: Palette, *, weighed: bool
) -> Iterator[pb.UnmixedSpectrum]:
    best, fitting = recipes[0], verdict != "unexplained"
    absorption, scattering = np.tensordot(best.fractions * best.thickness, palette.coefficients, 1)
    shows = best.ground != "opaque" and bool(layers.shows_ground(absorption, scattering))
    grounds = best.ground.split(" and ")
    for at, name in enumerate(drawdown.names):
        residual = drawdown.readings[at] - best.modelled[at]
        yield pb.UnmixedSpectrum(
            name=name,
            recipe=_recipe(best, palette, weighed=weighed and fitting),
            verdict=f"RECIPE_VERDICT_{verdict.upper()}",
            alternatives=[_recipe(it, palette, weighed=True) for it in rivals(recipes) if fitting],
            ground=grounds[at] if shows else "opaque",
            thickness=round(best.thickness, 3) if shows else None,
            residual_rms=round(float(np.sqrt(np.nanmean(residual**2))), 5),
            paired_with=drawdown.names[1 - at] if len(drawdown.names) == 2 else "",
        )


def _recipe(recipe: Recipe, palette: Palette, *, weighed: bool) -> pb.PaintRecipe:
    shares = [
        pb.PaintShare(
            paint=palette.paints[at],
            fraction=round(recipe.fractions[at], 5),
            deviation=round(recipe.spreads[at], 5) if weighed else None,
        )
        for at in np.argsort(-recipe.fractions)
        if round(recipe.fractions[at], 5)
    ]
    return pb.PaintRecipe(
        shares=shares, probability=round(recipe.probability, 3) if weighed else None
    )


def _in_words(recipe: pb.PaintRecipe) -> str:
    return ", ".join(f"{it.paint} {it.fraction:.1%}" for it in recipe.shares)


def _write_tables(response: pb.UnmixSpectraResponse, workspace: Workspace) -> None:
    shares = [
        (it.name, own.paint, own.fraction) for it in response.spectra for own in it.recipe.shares
    ]
    choices.write_fractions(workspace.write("fractions.csv"), shares)
    header = "spectrum verdict recipe probability ground thickness residual_rms also_fits"
    rows = [
        [
            as_text(it.name),
            pb.RecipeVerdict.Name(it.verdict).removeprefix("RECIPE_VERDICT_").lower(),
            as_text(_in_words(it.recipe)),
            str(it.recipe.probability) if it.recipe.HasField("probability") else "",
            it.ground,
            str(it.thickness) if it.HasField("thickness") else "",
            f"{it.residual_rms:.5f}",
            as_text("; or ".join(map(_in_words, it.alternatives))),
        ]
        for it in response.spectra
    ]
    write_table(workspace.write("recipes.csv"), header.split(), rows)
