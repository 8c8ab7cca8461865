"""Other labs' reflectance spectra, each with its family, model-labelled from the set's own names.

A pigment of no family in the model has the family "". Mixtures are left out.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from benchmarks.spectral_sets import SPECTRA
from intonaco_spectral.pigments.paints import layer
from intonaco_spectral.pigments.training.sources import spectra_in
from intonaco_spectral.spectra import Spectrum

Labelled = list[tuple[str, Spectrum]]

_BY_NAME = {
    "linseed|mix|lines?$|over |applied|gold|buff|jenkins|permanent green|paynes": None,
    "greenish umber|with gypsum|with sinopia": None,
    "resed": "",
    "lead ?white": "lead white",
    "titanium ?white": "titanium white",
    "gypsum": "gypsum",
    "chalk": "chalk",
    "black|nero": "carbon black",
    "umber|ombra": "umber",
    "van d": "Van Dyke brown",
    "burnt ?sienna|siena bruciata|red ochre|red oxide": "red ochre",
    "ochre|ocra|sienna|siena": "yellow ochre",
    "green ?earth": "green earth",
    "redlead": "red lead",
    "alizarin|lacdye|red lake|garanza": "red lake",
    "vermilion|cinnabar": "vermilion",
    "rosso cadmio": "cadmium red",
    "quinacridone": "quinacridone",
    "pyrrole": "pyrrole red",
    "naphthol": "naphthol red",
    "naples|napoli": "Naples yellow",
    "leadtin": "lead-tin yellow",
    "orpiment": "orpiment",
    "cadmiumyellow|giallo di cadmio": "cadmium yellow",
    "hansa|diarylide": "Hansa yellow",
    "cobaltgreen": "cobalt green",
    "phthalo ?green": "phthalo green",
    "malachite": "malachite",
    "chromium oxide|ossido di cromo": "chromium oxide green",
    "cobalt ?blue": "cobalt blue",
    "cerule": "cerulean blue",
    "egyptian": "Egyptian blue",
    "phthalo ?blue": "phthalo blue",
    "ultramarine|lapis|oltremare": "ultramarine",
    "indigo": "indigo",
    "prussian": "Prussian blue",
    "anthraquinone blue": "indanthrone blue",
    "dioxazine": "dioxazine violet",
}
_BY_COLOUR_INDEX = {
    "PW6": "titanium white",
    "PBk(6|7|9)": "carbon black",
    "PBk11": "Mars black",
    "PY(42|43)|PBr6|PBr7 .*Raw Sienna": "yellow ochre",
    "PR101|PBr7 .*Burnt Sienna": "red ochre",
    "PBr7": "umber",
    "PR108|PO20": "cadmium red",
    "PV19|PR(122|206|209)": "quinacridone",
    "PR254|PO73": "pyrrole red",
    "PR(5|9|22|23|31|48|112|170)": "naphthol red",
    "PR149": "perylene red",
    "PY(35|37)": "cadmium yellow",
    "PY34": "chrome yellow",
    "PY(1|3|65|73|74|81|83|126|168|175)": "Hansa yellow",
    "PY53": "nickel titanate yellow",
    "PY184": "bismuth yellow",
    "PG18": "viridian",
    "PG17": "chromium oxide green",
    "PG(19|26|50)": "cobalt green",
    "PG(7|36)": "phthalo green",
    "PB29": "ultramarine",
    "PB28": "cobalt blue",
    "PB(35|36)": "cerulean blue",
    "PB27": "Prussian blue",
    "PB15": "phthalo blue",
    "PB60": "indanthrone blue",
    "PV14": "cobalt violet",
    "PV16": "manganese violet",
    "PV15": "ultramarine violet",
    "PV23(RS)?|PB23": "dioxazine violet",  # one row has PB for PV
    ".*": "",
}


def scoring_sets() -> dict[str, Labelled]:
    """Gamblin's own file is not read: `pigments.tsv` holds its single pigments again."""
    paints = SPECTRA / "retouching-paints"
    mock_ups = spectra_in(SPECTRA / "polychromy-mockups/spectra.csv")
    return {
        "chsos-fors-oil": list(_named(spectra_in(SPECTRA / "chsos-fors-oil/paints.csv"))),
        "retouching-paints": [
            *_labelled(spectra_in(paints / "pigments.tsv"), _BY_COLOUR_INDEX, r"^({})\b"),
            *_named(spectra_in(paints / "Divolo_Restauro.tsv")),
        ],
        "polychromy-mockups": [
            pair
            for it in mock_ups
            if it.facts["geometry"] == "45as45" and "Egyptian" not in str(it.facts["ground"])
            for pair in _named([replace(it, name=str(it.facts["pigment"]))])
        ],
    }


def development_set() -> Labelled:
    """Masstones and tints, computed from two more labs' fitted coefficients."""
    spectra = []
    for name in "okumura", "oilpaint":
        rows = spectra_in(SPECTRA / f"km-coefficients/{name}.tsv")
        coefficients = np.array([it.values for it in rows]).reshape(len(rows) // 2, 2, -1)
        for row, paint in zip(rows[::2], coefficients, strict=True):
            for share in 1, 0.3:
                k, s = np.maximum(share * paint + (1 - share) * coefficients[0], 1e-5)
                inner = layer(k / s, 1e4, 0)
                values = 0.01 + 0.384 * inner / (1 - 0.6 * inner)
                spectra.append(Spectrum(row.name[:-2], row.axis, values, "nm", "reflectance"))
    return list(_named(spectra))


def _named(spectra: list[Spectrum]) -> Iterator[tuple[str, Spectrum]]:
    return _labelled(spectra, _BY_NAME, "(?i){}")


def _labelled(
    spectra: list[Spectrum], families: Mapping[str, str | None], form: str
) -> Iterator[tuple[str, Spectrum]]:
    for spectrum in spectra:
        (family, *_) = (
            it for words, it in families.items() if re.search(form.format(words), spectrum.name)
        )
        if family is not None:
            yield family, spectrum
