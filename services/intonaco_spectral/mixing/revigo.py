"""Fits the built-in palette: python -m intonaco_spectral.mixing.revigo FOLDER

FOLDER holds the two tables of github.com/fligt/revigo-spectra (CC0).
"""

import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from intonaco_spectral.mixing import layers
from intonaco_spectral.mixing.drawdowns import drawdowns_of
from intonaco_spectral.mixing.fitting import PaintOut, fit_palette
from intonaco_spectral.mixing.palette import BUILT_IN, Palette, write_palette
from intonaco_spectral.mixing.recipe_tables import name_key, read_recipes
from intonaco_spectral.spectra import Spectrum

SPECTRA_FILE = "revigo-aggregated-palette-spectral-data.txt"
RECIPES_FILE = "revigo-mixture-specifications.txt"
NM = np.arange(400.0, 701.0, 10)
_WITH_VARIANTS = "Eosin", "ZincWhite", "ChromeYellow"


def read_paint_outs(folder: Path) -> list[PaintOut]:
    rows = np.loadtxt(folder / SPECTRA_FILE, str, skiprows=1)
    spectra = [
        Spectrum(str(it[0]), NM, it[1:].astype(float) / 100, "nm", "reflectance") for it in rows
    ]
    recipes = read_recipes((folder / RECIPES_FILE).read_bytes(), RECIPES_FILE)
    return [PaintOut(it, recipes[name_key(it.stem)].shares) for it in drawdowns_of(spectra, NM)[0]]


def fit_revigo(paint_outs: Sequence[PaintOut]) -> Palette:
    paints = {paint for it in paint_outs for paint in it.recipe}
    pigments = {paint: it for paint in paints for it in _WITH_VARIANTS if paint.startswith(it)}
    return fit_palette(paint_outs, NM, layers.SURFACE, pigments)


if __name__ == "__main__":
    write_palette(BUILT_IN["revigo"], fit_revigo(read_paint_outs(Path(sys.argv[1]))))
