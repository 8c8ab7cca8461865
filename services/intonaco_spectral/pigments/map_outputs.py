"""The files of a pigment map."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import tifffile
from matplotlib.colors import to_rgb
from matplotlib.patches import Patch

from intonaco_io.charts import chart, plain, save
from intonaco_io.colorimetry import lab_of, linear_of, srgb_weights
from intonaco_io.tables import as_text, write_table
from intonaco_spectral.pigments.bands import NM
from intonaco_spectral.pigments.candidates import SURE
from intonaco_spectral.pigments.identifying import Identifier
from intonaco_spectral.pigments.mapping import NOTHING, PigmentMap
from intonaco_spectral.views.maps import write_map

_SHOWN_SIDE_PX = 900
_UNKNOWN, _NO_SPECTRUM, _RARER = "0.62", "white", "#ff00ff"
# Easily told apart. Each pigment takes the free one that is nearest to its own colour.
_COLOURS = (
    "#111111 #fff3d6 #f5e216 #d9a441 #ff8400 #e3211c #8f1d2c #f28cb1 #5c3a1a #b5653a "
    "#9bd045 #1e9e4a #5a6b2f #00655f #63dccd #7fb8f5 #1457d9 #1b1f73 #7b3294 #c9b3e6"
)


@dataclass(frozen=True)
class Area:
    pigment: str
    code: int
    matched_fraction: float
    likeliest_fraction: float


def write_pigment_map(
    path_of: Callable[[str], Path], title: str, found: PigmentMap, identifier: Identifier
) -> list[Area]:
    """In the TIFFs, a pigment's code is its place among the names plus one, and 0 is unknown."""
    names = identifier.names
    likeliest = (found.likeliest - NOTHING).astype(np.uint16)
    matched = likeliest * (found.confidence >= SURE)
    shares = []
    for name, codes in ("pigments", matched), ("likeliest", likeliest):
        tifffile.imwrite(path_of(f"{name}.tif"), codes, photometric="minisblack", metadata=None)
        parts = np.array_split(codes.ravel(), 1 + codes.size // 2**20)  # bincount widens its input
        counts = np.array([np.bincount(it, minlength=len(names) + 1) for it in parts])
        shares.append(counts.sum(axis=0) / codes.size)
    write_map(path_of("confidence.tif"), found.confidence)
    areas = [
        Area(name, code, float(shares[0][code]), float(shares[1][code]))
        for code, name in enumerate(names, start=1)
        if shares[1][code]
    ]
    areas.sort(key=lambda it: (-it.matched_fraction, -it.likeliest_fraction))
    write_table(
        path_of("pigments.csv"),
        ["pigment", "code", "matched_fraction", "likeliest_fraction"],
        (
            [
                as_text(it.pigment),
                str(it.code),
                f"{it.matched_fraction:.6g}",
                f"{it.likeliest_fraction:.6g}",
            ]
            for it in areas
        ),
    )
    _draw(path_of("pigments.png"), title, matched, likeliest, areas, identifier)
    return areas


def _colours(areas: Sequence[Area], identifier: Identifier) -> list[tuple[Area, str]]:
    """For as many as there are colours, the most widespread first."""
    colours, weights = _COLOURS.split(), srgb_weights(NM)
    named = sorted(areas, key=lambda it: -it.matched_fraction - it.likeliest_fraction)
    named = named[: len(colours)]
    paints = [np.quantile(identifier.paints_of(it.code - 1, 30), 0.65, axis=0) for it in named]
    offered = lab_of(linear_of(np.array([to_rgb(it) for it in colours])))
    distances = np.linalg.norm(lab_of(np.array(paints) @ weights)[:, None] - offered, axis=2)
    chosen = {}
    for _ in named:
        area, colour = divmod(int(distances.argmin()), len(colours))
        chosen[area] = colours[colour]
        distances[area], distances[:, colour] = np.inf, np.inf
    return [(it, chosen[at]) for at, it in enumerate(named)]


def _draw(
    path: Path,
    title: str,
    matched: np.ndarray,
    likeliest: np.ndarray,
    areas: Sequence[Area],
    identifier: Identifier,
) -> None:
    height, width = matched.shape
    step = max(1, max(height, width) // _SHOWN_SIDE_PX)
    palette = np.tile(255 * np.array(to_rgb(_RARER), np.uint8), (len(identifier.names) + 1, 1))
    palette[0] = 255 * np.array(to_rgb(_UNKNOWN))
    keys = []
    for area, colour in _colours(areas, identifier):
        palette[area.code] = 255 * np.array(to_rgb(colour))
        share = f"{area.matched_fraction:.1%} / {area.likeliest_fraction:.1%}"
        keys.append(Patch(color=colour, label=plain(f"{area.pigment[:26]}  {share}")))
    keys += [Patch(color=_RARER, label="rarer: see pigments.csv")] * (len(areas) > len(keys))
    keys.append(Patch(color=_UNKNOWN, label="unknown"))
    keys.append(Patch(facecolor=_NO_SPECTRUM, edgecolor="0.5", label="no spectrum"))

    is_wide = width > 1.6 * height
    tall_in = 9 if is_wide else float(np.clip(1.2 + 5 * height / width, 5.6, 9))
    figure, panels = chart(title, 1 + is_wide, 2 - is_wide, (14, tall_in))
    figure.set_layout_engine(None)
    figure.subplots_adjust(0.04, 0.05, 0.75, 0.89, 0.1, 0.2)
    headings = "Matches", "The likeliest pigment, however unsure"
    for panel, codes, heading in zip(panels, (matched, likeliest), headings, strict=True):
        picture = palette[codes[::step, ::step]]
        picture[likeliest[::step, ::step] == 0] = 255
        panel.imshow(picture, extent=(-0.5, width - 0.5, height - 0.5, -0.5), interpolation="none")
        panel.set_title(heading, size=11, loc="left", y=1)
        panel.tick_params(labelsize=7)
    figure.legend(handles=keys, loc="center right", title="matched / likeliest", fontsize=9)
    save(figure, path)
