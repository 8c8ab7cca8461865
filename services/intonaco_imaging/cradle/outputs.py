"""The cleaned radiograph, what was taken out of it, and the pictures that show both."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from intonaco_imaging.cradle.members import Member
from intonaco_imaging.cradle.radiograph import Radiograph
from intonaco_imaging.cradle.removal import Cradle, Progress
from intonaco_io.arrays import Flags, Floats
from intonaco_io.lettering import typeface
from intonaco_io.panels import PANEL_PX, save_sheet
from intonaco_io.planes import Window
from intonaco_io.rasters import Picture
from intonaco_io.tones import COLOUR_BANDS

OVERLAY_PX = 2000
_TILE_PIXELS = 2**20
_FAINTEST = 1e-5
_VERTICAL, _HORIZONTAL, _DOUBTFUL = "#ffb000", "#00c8ff", "#ff4fa0"


@dataclass(frozen=True)
class Parts:
    """In each colour band, the original's samples are `cleaned` plus `removed`."""

    cleaned: Picture
    removed: Picture
    changed_fraction: float
    burnt_out_fraction: float  # of what changed: the film was at its limit, and held no detail


def take_out(radiograph: Radiograph, cradle: Cradle, progress: Progress) -> Parts:
    picture = radiograph.picture
    cleaned = picture.blank(picture.width, picture.height, picture.frame)
    removed = picture.blank_layer(1, np.float32)
    # Tiles as wide as the picture, since a large one is read from its scratch file row by row.
    rows, changed, burnt_out = max(1, _TILE_PIXELS // picture.width), 0, 0
    windows = [
        Window(0, top, picture.width, min(rows, picture.height - top))
        for top in range(0, picture.height, rows)
    ]
    for done, window in enumerate(windows):
        progress(done / len(windows))
        samples = picture.samples(*window)
        colours = samples[..., : COLOUR_BANDS[picture.tones.space]]
        shares, is_burnt_out = _cradle_greys(radiograph, cradle, window)
        black, white = np.array([picture.tones.black, picture.tones.white], float)
        levels = shares * (white - black)
        if samples.dtype.kind != "f":
            levels = np.rint(levels)
        least, most = np.fmin(colours.max(axis=2), white) - white, colours.min(axis=2) - black
        levels = np.nan_to_num(levels.clip(least, np.fmax(most, 0)), posinf=0, neginf=0)
        colours[:] = colours - levels[..., None]
        cleaned.write_samples(window.left, window.top, samples)
        removed.write_samples(window.left, window.top, levels.astype(np.float32))
        changed += int(np.count_nonzero(levels))
        burnt_out += int(np.count_nonzero(is_burnt_out & (levels != 0)))
    area = picture.width * picture.height
    return Parts(cleaned, removed, changed / area, burnt_out / max(changed, 1))


def _cradle_greys(radiograph: Radiograph, cradle: Cradle, window: Window) -> tuple[Floats, Flags]:
    """What the cradle adds to the file's greys, and where those are at the film's limit."""
    xs = window.left + 0.5 + np.arange(window.width)[None]
    ys = window.top + 0.5 + np.arange(window.height)[:, None]
    attenuation = cradle.attenuation(xs, ys)
    is_under = (np.abs(attenuation) > _FAINTEST) & radiograph.coverage.known(*window)
    greys = radiograph.picture.greys(*window)
    greys = 1 - greys if radiograph.is_positive else greys
    seen = greys[is_under]
    bare = cradle.film.grey(cradle.film.attenuation(seen) - attenuation[is_under])
    if radiograph.surround_grey is not None:  # nothing is darker than bare film
        is_surround = np.abs(seen - radiograph.surround_grey) < 0.01
        bare = np.where(is_surround, seen, bare)
        if radiograph.surround_grey < np.mean(radiograph.limits):
            bare = np.maximum(bare, np.minimum(seen, radiograph.surround_grey))
    added = np.zeros(greys.shape)
    added[is_under] = bare - seen if radiograph.is_positive else seen - bare
    return added, greys > radiograph.limits[1] - 0.001


def write_overlay(
    path: Path,
    picture: Picture,
    preview: np.ndarray,
    members: Sequence[Member],
    doubtful: Sequence[Member],
) -> None:
    sheet = Image.fromarray(preview)
    pen, scale = ImageDraw.Draw(sheet), sheet.width / picture.width
    size = max(12, max(sheet.size) // 50)
    for number, member in enumerate([*members, *doubtful]):
        colour = _VERTICAL if member.vertical else _HORIZONTAL
        colour = colour if number < len(members) else _DOUBTFUL
        corners = member.corners(picture.width, picture.height) * scale - 0.5
        pen.polygon(corners.ravel().tolist(), outline=colour, width=max(1, size // 16))
        near, far = ([0, 1], [2, 3]) if member.vertical else ([0, 3], [1, 2])
        start, stop = corners[near].mean(axis=0), corners[far].mean(axis=0)
        # Upright members are named at the top and level ones at the right, so no names meet.
        share = min(0.5, 1.2 * size / float(np.linalg.norm(stop - start)))
        place = start + (stop - start) * (share if member.vertical else 1 - 2 * share)
        x, y = place.clip(size / 2, np.array(sheet.size) - size / 2).tolist()
        name = " ".join(member.name.split())[:20]
        font = typeface(size, "Semibold")
        pen.text((x, y), name, colour, font, "mm", stroke_width=size // 10, stroke_fill="black")
    sheet.save(path, compress_level=1)


def write_sheet(path: Path, preview: np.ndarray, parts: Parts) -> None:
    after = parts.cleaned.preview(PANEL_PX)
    size = after.shape[1], after.shape[0]
    before = np.asarray(Image.fromarray(preview).resize(size, Image.Resampling.BICUBIC))
    taken = np.abs(before.astype(np.int16) - after).astype(np.uint8)
    save_sheet(path, [[("The radiograph", before), ("Cleaned", after), ("Taken out", taken)]])
