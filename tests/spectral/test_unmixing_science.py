from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.mixed_paintings import reflectance
from intonaco_io.errors import InputError
from intonaco_spectral.mixing import layers, revigo
from intonaco_spectral.mixing.drawdowns import (
    Drawdown,
    band_weights,
    drawdowns_of,
    on_bands,
    roughness,
)
from intonaco_spectral.mixing.judging import likelier_gloss, rivals, verdict_of
from intonaco_spectral.mixing.palette import built_in
from intonaco_spectral.mixing.recipe_tables import read_recipes
from intonaco_spectral.mixing.recipes import Known, notable_pigments, unmix
from intonaco_spectral.spectra import Spectrum

PALETTE = built_in("revigo")
NM = PALETTE.nm
quick = settings(max_examples=40, derandomize=True, deadline=None)
constants = st.floats(-4, 3).map(np.exp)


def mixed(recipe, ground=0.0, thickness=1000.0):
    shares = np.array([recipe.get(paint, 0) for paint in PALETTE.paints])
    return reflectance(*np.tensordot(shares * thickness, PALETTE.coefficients, 1), ground)


def shares_of(recipe, palette=PALETTE):
    return {paint: it for paint, it in zip(palette.paints, recipe.fractions, strict=True) if it}


@quick
@given(constants, constants, st.floats(0.01, 0.95))
def test_a_layer_and_its_slopes_agree_with_the_textbook(absorption, scattering, ground):
    point = np.array([absorption, scattering, ground])
    light = layers.reflect(*point[:, None])
    assert light.body[0] + 0.04 == pytest.approx(float(reflectance(*point)), abs=1e-9)
    for slope, step in zip(light[1:], np.eye(3) * 1e-6, strict=True):
        expected = (reflectance(*point + step) - reflectance(*point - step)) / 2e-6
        assert slope[0] == pytest.approx(expected, rel=0.01, abs=1e-5)


def test_a_layer_of_no_paint_reads_as_its_ground():
    chart = np.array([0.05, 0.4, 0.85])
    light = layers.reflect(np.zeros(3), np.zeros(3), layers.within(chart, 0.04))
    assert light.body + 0.04 == pytest.approx(chart)


@quick
@given(st.floats(0.3, 10), st.floats(350, 450))
def test_a_straight_spectrum_stays_straight_at_any_step(step, start):
    axis = np.arange(start, 760, step)
    values = on_bands(axis / 1000, band_weights(axis, NM))
    assert values[start <= NM] == pytest.approx(NM[start <= NM] / 1000, abs=2e-4)
    assert np.isnan(values[start - 3 > NM]).all()


def test_noise_is_told_from_the_paints_own_shape():
    noisy = mixed({"CobaltBlue": 1}) + np.random.default_rng(0).normal(0, 0.01, (50, 31))
    assert roughness(noisy) == pytest.approx(0.01, rel=0.2)
    assert roughness(mixed({"CobaltBlue": 1})) < 0.001


def test_readings_pair_by_their_names_alone():
    names = "a_OB", "sky over white", "a_w", "a_ow", "Sky (over black)", "lead white", "shadow"
    spectra = [
        Spectrum(it, NM, np.full(31, at), "nm", "reflectance") for at, it in enumerate(names)
    ]
    drawdowns, charts = drawdowns_of(spectra, NM)
    assert [(it.names, it.grounds) for it in drawdowns] == [
        (("a_ow", "a_OB"), ("white", "black")),
        (("sky over white", "Sky (over black)"), ("white", "black")),
        (("lead white",), ("unknown",)),
        (("shadow",), ("unknown",)),
    ]
    assert charts == ["a_w"]
    assert drawdowns[0].bare[0] == pytest.approx(2)


def test_a_green_of_blue_yellow_and_white_is_not_taken_for_a_green_pigment():
    recipe = {"ZincWhite": 0.6, "CobaltBlue": 0.3, "ChromeYellow": 0.1}
    best = unmix(Drawdown.alone("", mixed(recipe)), PALETTE, Known())[0]
    assert notable_pigments(best.fractions, PALETTE) == set(recipe)
    assert shares_of(best)["CobaltBlue"] == pytest.approx(0.3, abs=0.07)


@pytest.mark.parametrize("ground", ["white", "black"])
def test_the_ground_and_thickness_of_a_thin_coat_are_inferred(ground):
    reading = mixed({"EmeraldGreen": 1}, getattr(PALETTE, ground), 0.5)
    best = unmix(Drawdown.alone("", reading), PALETTE, Known())[0]
    assert (best.ground, shares_of(best)) == (ground, {"EmeraldGreen": 1})
    assert best.thickness == pytest.approx(0.5, rel=0.25)


def test_paint_that_the_palette_lacks_is_unexplained():
    drawdown = Drawdown.alone("", mixed({"CobaltBlue": 0.5, "ZincWhite": 0.5}))
    lacking = PALETTE.only([it for it in PALETTE.paints if it != "CobaltBlue"])
    assert verdict_of(unmix(drawdown, lacking, Known())[0], drawdown.readings, 0) == "unexplained"


def test_two_paints_that_look_the_same_are_both_offered():
    palette = PALETTE.only(["ZincWhite", "Vermillion", "Minium"])
    twins = replace(
        palette, constants=palette.constants[[0, 2, 2]], covariance=palette.covariance[[0, 2, 2]]
    )
    drawdown = Drawdown.alone("", mixed({"Vermillion": 0.2, "ZincWhite": 0.8}))
    recipes = unmix(drawdown, twins, Known())
    assert verdict_of(recipes[0], drawdown.readings, 0) == "ambiguous"
    offered = {paint for it in (recipes[0], rivals(recipes)[0]) for paint in shares_of(it, twins)}
    assert offered == {"ZincWhite", "Vermillion", "Minium"}


@pytest.mark.parametrize(("taken_off", "gloss"), [(0, layers.SURFACE), (0.04, layers.STRAY)])
def test_the_geometry_is_judged_from_dark_paint(taken_off, gloss):
    reading = mixed({"Cochineal": 0.6, "ZincWhite": 0.4}) - taken_off
    assert likelier_gloss([Drawdown.alone("", reading)], PALETTE, Known()) == gloss


@pytest.mark.parametrize(
    "text",
    [
        "name,Lead white,Smalt\nsky,3,1\nsea,,2\n",
        "My tints\n\nSample;Lead white (g);Smalt (g);Notes\nsky;1,5;0,5;thin\nsea;-;2;\n",
        "paint-out\tpaint\tparts\nsky\tLead white\t3\n\tSmalt\t1\nSEA\tsmalt\t1\n",
        "id,pigment 1,% 1,pigment 2,% 2\nsky,Lead white,75%,Smalt,25%\nsea,Smalt,100%,,\n",
        ",Lead white,Smalt\nsky,0.75,0.25\nsea,0,1\n",
        "sky\tLead white-Smalt|75-25\nsea\tLead white-Smalt|0-100\n",
    ],
)
def test_recipes_read_the_same_however_they_are_laid_out(text):
    recipes = read_recipes(text.encode(), "r.csv")
    assert {name: it.shares for name, it in recipes.items()} == {
        "sky": {"Lead white": 0.75, "Smalt": 0.25},
        "sea": {"Smalt": 1},
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,A,B\nx,1,-2\n", "line 2: the amount of B is '-2'"),
        ("name,A,B\nx,1,2\nx,2,1\n", "line 3: x has an amount of A already"),
        ("name,A,B\nx,1 g,2 mg\n", "line 2: give all of x's amounts in one unit"),
        ("name,A (g),B (mg)\nx,1,2\n", "line 2: give all of x's amounts in one unit"),
        ("name,A,B\nx,0,\n", "line 2: x has no paint in it"),
        ("name,A,B\nx,1,5,2,5\n", "line 2: 5 cells under 3 headings"),
        ("x\tA-B|100\n", "line 1: 2 paints, but 1 amounts"),
        ("nothing here\n", "no recipes found"),
    ],
)
def test_a_faulty_recipe_is_refused_with_its_place(text, message):
    with pytest.raises(InputError, match=message):
        read_recipes(text.encode(), "r.csv")


@quick
@given(st.text(",;\t|-\n 10.namepaint%", max_size=60))
def test_any_text_gives_whole_recipes_or_a_refusal(text):
    try:
        recipes = read_recipes(f"name,{text}".encode(), "r.csv")
    except InputError:
        return
    assert all(sum(it.shares.values()) == pytest.approx(1) for it in recipes.values())


def test_the_built_in_palette_is_what_its_script_fits(real_spectra):
    fitted = revigo.fit_revigo(revigo.read_paint_outs(real_spectra / "revigo-oil-mixtures"))
    assert fitted.paints == PALETTE.paints
    assert fitted.constants == pytest.approx(PALETTE.constants, abs=0.01)
