"""The files of a virtual cleaning."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from matplotlib import colormaps
from pykdtree.kdtree import KDTree

from intonaco_io.arrays import Flags, Floats
from intonaco_io.colorimetry import ciede2000, lab_of, srgb_of
from intonaco_io.decoding import HYPOTHESIS
from intonaco_io.panels import save_sheet
from intonaco_io.planes import Plane, tiles
from intonaco_io.tables import write_table
from intonaco_restoration.cleaning.film import Film
from intonaco_restoration.cleaning.removal import Removal
from intonaco_restoration.cleaning.sampling import Marked, Overview, tiles_of
from intonaco_restoration.cleaning.views import Photograph, Tiles, View

UNLIKE_CIELAB = 10


@dataclass(frozen=True)
class Cleaned:
    file_name: str
    colours: Floats  # at the overview's size
    change_ciede2000: float
    clipped_fraction: float


def write_cleaned(
    view: View,
    overview: Overview,
    removal: Removal,
    path_of: Callable[[str], Path],
    progress: Callable[[float], None],
) -> Cleaned:
    colours, clipped_px = np.empty_like(overview.colours), 0

    def cleaned_tiles() -> Tiles:
        nonlocal clipped_px
        windows = tiles_of(view, overview.factor)
        for done, window in enumerate(windows):
            progress(done / len(windows))
            values = removal.read(window)
            overview.put(colours, window, values @ view.to_srgb)
            clipped_px += int(view.is_clipped(values).sum())
            yield window, values

    name = view.save(cleaned_tiles(), path_of, f"{HYPOTHESIS} The varnish was removed virtually.")
    colours = np.where(np.isnan(colours), overview.colours, colours)
    change = ciede2000(overview.colours[overview.known], colours[overview.known]).mean()
    return Cleaned(name, colours, float(change), clipped_px / (view.width * view.height))


def unrepresented(view: View, overview: Overview, removal: Removal) -> Flags:
    """Where the overview's colour is far from every sample that was learnt from."""
    learnt = KDTree(lab_of(removal.learnt_from @ view.to_srgb).astype(np.float32))
    colours = lab_of(overview.colours).reshape(-1, 3).astype(np.float32)
    distances, _ = learnt.query(colours, distance_upper_bound=UNLIKE_CIELAB)
    return np.asarray(np.isinf(distances).reshape(overview.known.shape) & overview.known)


def write_mask(path: Path, view: View, overview: Overview, flags: Flags, scratch: Path) -> None:
    plane, small = Plane(view.width, view.height, scratch), flags.astype(np.float32)
    for window in tiles(view.width, view.height, 1024):
        plane.write(window.left, window.top, overview.enlarged(small, window) > 0.5)
    plane.save_mask(path)


def write_transmittance(path: Path, view: View, film: Film) -> None:
    is_photograph = isinstance(view, Photograph)
    bands = ["red", "green", "blue"] if is_photograph else [f"{it:g}" for it in view.wavelengths_nm]
    rows = zip(bands, film.transmittance, film.haze, strict=True)
    write_table(
        path,
        ["band" if is_photograph else "wavelength_nm", "transmittance", "haze_reflectance"],
        ([band, f"{passed:.4f}", f"{haze:.4f}"] for band, passed, haze in rows),
    )


def write_sheet(
    path: Path,
    overview: Overview,
    marked: Marked,
    cleaned: Cleaned,
    unlike: Flags,
    thickness: Floats | None,
) -> None:
    def panel(srgb: Floats) -> np.ndarray:
        return np.asarray(np.rint(255 * np.where(overview.known[..., None], srgb, 1)), np.uint8)

    before, after = srgb_of(overview.colours), srgb_of(cleaned.colours)
    grey = 0.3 + 0.7 * after.mean(axis=2, keepdims=True)
    doubts = panel(np.where(unlike[..., None], grey * (1, 0.45, 0.9), grey))
    marks = marked.mask.shrunk(overview.factor, "max")
    outlines, _ = cv2.findContours(marks, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    cv2.drawContours(doubts, outlines, -1, (0, 170, 0), 2)
    below = [("Pink: colours unlike those marked", doubts)]
    if thickness is not None:
        shades = colormaps["YlOrBr"](thickness - 0.5)[..., :3]
        below.append(("Guessed thickness: 0.5 (pale) to 1.5", panel(shades)))
    save_sheet(path, [[("As it is", panel(before)), ("Virtually cleaned", panel(after))], below])
