"""The two radiographs as pictures, whose samples add up to the original's."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from intonaco_imaging.separation.views import View
from intonaco_io.arrays import Floats
from intonaco_io.panels import PANEL_PX, save_sheet
from intonaco_io.planes import Window, tiles
from intonaco_io.rasters import Picture

_TILE_PX = 1024


def split_picture(
    xray: Picture, part_in: Callable[[Window], Floats], progress: Callable[[float], None]
) -> tuple[Picture, Picture]:
    """The part that `part_in` gives as greys, and the rest."""
    first, second = (xray.blank(xray.width, xray.height, xray.frame) for _ in range(2))
    windows = tiles(xray.width, xray.height, _TILE_PX)
    for index, tile in enumerate(windows):
        progress(index / len(windows))
        share = part_in(tile) / xray.greys(*tile).clip(1e-9)
        parts = split_samples(xray.samples(*tile), share, xray.tones.black, xray.has_alpha)
        for picture, samples in zip((first, second), parts, strict=True):
            picture.write_samples(tile.left, tile.top, samples)
    return first, second


def split_samples(
    samples: np.ndarray, share: Floats, black: float, has_alpha: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Of the samples' own type. Neither is darker than black, and both keep the alpha."""
    whole = np.nan_to_num(samples.astype(float), posinf=0, neginf=0)
    wanted = share.clip(0, 1)[..., None] * (whole - black) + black / 2
    first = (wanted if samples.dtype.kind == "f" else np.rint(wanted)).astype(samples.dtype)
    second = samples - first
    if samples.dtype.kind == "f":  # taking back the rounded difference leaves no rounding
        np.subtract(samples, second, out=first, where=np.isfinite(samples))
    if has_alpha:
        first[..., -1] = second[..., -1] = samples[..., -1]
    return first, second


def write_sheet(
    path: Path, xray: Picture, photographs: dict[str, View], parts: dict[str, Picture]
) -> None:
    """Each part beneath its photograph. Only here is their contrast stretched."""
    shown = []
    for name, view in photographs.items():
        flipped = "" if view.flip == "none" else ", flipped"
        shown.append((f"Photograph of the {name}{flipped}", view.picture.preview(PANEL_PX)))
    found = [(f"{name.capitalize()}, stretched", _stretched(it)) for name, it in parts.items()]
    save_sheet(path, [[*shown, ("Radiograph", _stretched(xray))], found])


def _stretched(picture: Picture) -> np.ndarray:
    """From all of the samples' bits, since a part may use few of their levels."""
    reduction = max(1, max(picture.width, picture.height) / PANEL_PX)
    small = picture.shrunk(int(reduction))
    greys = small.greys(0, 0, small.width, small.height)
    shown = greys[greys > 0]
    darkest, lightest = np.percentile(shown, [0.2, 99.8]).tolist() if shown.size else (0, 1)
    levels = (greys - darkest) / max(lightest - darkest, 1e-6)
    return Picture.from_array(levels.clip(0, 1), picture.name).preview(PANEL_PX)
