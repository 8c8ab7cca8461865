"""The open sets of spectra, read as samples of pigments."""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from intonaco_io.arrays import Floats
from intonaco_io.cube_headers import parse_fields
from intonaco_io.spectral_files import axes_beside, header_and_data
from intonaco_spectral.files.axes import listed_axis
from intonaco_spectral.files.opening import open_measured
from intonaco_spectral.files.saved import File, Given
from intonaco_spectral.pigments.bands import NM
from intonaco_spectral.pigments.paints import layer
from intonaco_spectral.pigments.resampling import on_bands
from intonaco_spectral.pigments.training.kremer import FAMILY_OF
from intonaco_spectral.pigments.training.lessons import Sample
from intonaco_spectral.spectra import Spectrum

_WHITE = 0.92
_USGS = {  # by a pattern in the file's name
    "Lead_White": "lead white",
    "Zinc": "zinc white",
    "Titanium": "titanium white",
    "Calcite|Dolomite": "chalk",
    "Gypsum|Anhydrite|Bassanite": "gypsum",
    "Bone_b|Carbon": "carbon black",
    "Mars": "Mars black",
    "nat_sienna|Yellow_ochre|Goethite|Jarosite": "yellow ochre",
    "4820|burnt_sienna|Pozzuoli|Venetian|Hematite": "red ochre",
    "umber": "umber",
    "Glauconite": "green earth",
    "Vermil|Cinnabar": "vermilion",
    "Cadmium_(red|orange)": "cadmium red",
    "Alizarin|Madder": "red lake",
    "Cadmium_yellow": "cadmium yellow",
    "Naples": "Naples yellow",
    "Lead-tin": "lead-tin yellow",
    "Hansa": "Hansa yellow",
    "Malachite": "malachite",
    "Verdigris": "verdigris",
    "Viridian": "viridian",
    "of_chromium": "chromium oxide green",
    "Cobalt_green": "cobalt green",
    "Azurite": "azurite",
    "Lazurite|Ultramarine": "ultramarine",
    "Cobalt_blue": "cobalt blue",
    "Cerulean": "cerulean blue",
    "Prussian": "Prussian blue",
    "Phthalo": "phthalo blue",
    "Cobalt_violet": "cobalt violet",
    "Manganese": "manganese violet",
}
_REVIGO = {  # masstones, and tints with white
    "lead white": "08A",
    "zinc white": "07A 07B",
    "chalk": "17A",
    "carbon black": "07D 07E 07F 08C",
    "vermilion": "06A 06B",
    "red lead": "05A 05B 05C",
    "red lake": "04A 04B 04F 16D 17D",
    "eosin": "01A 01B 01C 02A 02B 02C 03A 03B 03C",
    "chrome yellow": "14A 14B 14F 15A 15B 15C",
    "emerald green": "10A 10C",
    "viridian": "09A 09B 16E",
    "ultramarine": "11A 11B",
    "cobalt blue": "12A 12C 16F 17F",
    "Prussian blue": "13A 13B 13C 13G",
}


def open_samples(folder: Path) -> list[Sample]:
    """`folder` holds ntnu-kremer, usgs-splib07 and revigo-oil-mixtures."""
    return [
        *_ntnu(folder / "ntnu-kremer"),
        *_usgs(folder / "usgs-splib07"),
        *_revigo(folder / "revigo-oil-mixtures"),
    ]


def spectra_in(path: Path) -> list[Spectrum]:
    header, data = header_and_data(path)
    beside = [(it.name, listed_axis(File(it, it.name))) for it in axes_beside(data)]
    file = File(data, data.name, File(header, header.name) if header else None)
    with tempfile.TemporaryDirectory() as scratch:
        return open_measured(file, Given(axes_beside=beside), Path(scratch)).spectra


def _ntnu(folder: Path) -> Iterator[Sample]:
    """Each patch is one coat over four grounds, from near black to the white of the paper."""
    header = folder / "__speclib_averages.hdr"
    numbers = np.array(re.findall(r"\d+", parse_fields(header.read_bytes(), "")["pnumber"])[::4])
    shades = on_bands(spectra_in(header)).reshape(len(numbers), 4, -1)
    shades[..., NM < 415] = np.nan
    shades = np.take_along_axis(shades, np.nanmean(shades, 2, keepdims=True).argsort(1), 1)

    # Cadmium reds are level below 500 nm, so what rises there is the camera's stray light.
    red = shades[np.isin(numbers, ["21120", "21130", "21140"]), 3].mean(axis=0)
    stray = np.where(NM < 500, red - red[NM == 500], 0)
    brightness = np.nanmean(shades, 2, keepdims=True)
    share = (brightness / np.nanmean(red)) ** 0.5 * (brightness / 0.2).clip(max=1)
    shades -= stray * share
    # Lemon yellows are clear above 570 nm, so what shows there is the paper.
    yellows = np.isin(numbers, ["21010", "21020", "21030", "23300", "23850", "43910"])
    paper = np.median(shades[yellows, 3], axis=0)
    shades *= _WHITE / np.where(NM > 570, paper, paper[NM == 570])
    for number, (dark, _, _, light) in zip(numbers, shades, strict=True):
        if number in FAMILY_OF:
            yield Sample(FAMILY_OF[number], "NTNU", number, light, _hiding(light, dark, 0.15), 0.95)


def _usgs(folder: Path) -> Iterator[Sample]:
    for path in sorted(folder.glob("*/*_AREF.txt")):
        family = next((it for name, it in _USGS.items() if re.search(name, path.name)), None)
        if family is None:
            continue
        (values,) = on_bands(spectra_in(path))
        if family.endswith(("white", "chalk", "gypsum")):
            values *= _WHITE / np.nanmax(values)
        elif path.parent.name == "pigments":
            values *= 1.25  # these powders read low: titanium white reaches only 0.6
        elif family.endswith("ochre") and np.nanmax(values) < 0.2:
            continue  # a coarse ore, which is no paint
        yield Sample(family, "USGS", path.stem, values)


def _revigo(folder: Path) -> Iterator[Sample]:
    spectra = spectra_in(folder / "revigo-aggregated-palette-spectral-data.txt")
    by_name = dict(zip((it.name for it in spectra), on_bands(spectra), strict=True))
    for family, codes in _REVIGO.items():
        for code in codes.split():
            light, dark = by_name[f"{code}_ow"], by_name[f"{code}_ob"]
            yield Sample(family, "REVIGO", code[:2], light, _hiding(light, dark, 0.01), 0.95)


def _hiding(over_white: Floats, over_dark: Floats, dark_ground: float) -> float:
    """S times the thickness, from how much of the ground shows at the clearest band."""
    band = np.nanargmax(over_white)
    body = np.array([over_white[band], over_dark[band]]) - 0.03
    light, dark = body / (0.58 + 0.4 * body)
    hidings, absorptions = np.geomspace(0.15, 30, 30)[:, None], np.geomspace(1e-5, 3e3, 600)
    fitting = np.abs(layer(absorptions, hidings, 0.93) - light).argmin(axis=1)
    misses = np.abs(layer(absorptions[fitting], hidings[:, 0], dark_ground) - dark)
    return float(hidings[misses.argmin(), 0])
