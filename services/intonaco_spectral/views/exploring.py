"""One pass through a cube, for its pictures, its components' maps and its endmembers."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from intonaco_io.arrays import Floats
from intonaco_io.errors import InputError
from intonaco_io.pixel_store import PixelStore
from intonaco_spectral.spectra import Scan, strip_rows
from intonaco_spectral.views.colours import Colouring
from intonaco_spectral.views.components import Components, sound_pixels, without_gaps
from intonaco_spectral.views.endmembers import BLOCK_PX, Blocks
from intonaco_spectral.views.maps import SHOWN_SIDE_PX, map_by_rows

_SAMPLE_VALUES = 6_000_000
_MOST_STRIP_PX = 1 << 16


@dataclass(frozen=True)
class Overview:
    """Every n-th pixel."""

    picture: np.ndarray  # in the first colouring
    maps: Floats  # (component, row, column)


def sample_of(scan: Scan) -> Floats:
    count = int(np.clip(_SAMPLE_VALUES // len(scan.axis), 2000, 30_000))
    sample = sound_pixels(scan.sample(count))
    if len(sample) < 2:
        raise InputError(f"{scan.name}: has too few pixels with values to explore")
    return sample


def draw(
    scan: Scan,
    pictures: Mapping[Path, Colouring],
    components: Components,
    map_paths: list[Path],
    blocks: Blocks,
    scratch: Path,
    progress: Callable[[float], None],
) -> Overview:
    """Writes the pictures and the first components' maps, and gives `blocks` all the scores."""
    weights = np.hstack([*(it.weights for it in pictures.values()), components.weights])
    stores = [PixelStore(scan.width, scan.height, 3, np.uint8, scratch) for _ in pictures]
    step = max(1, max(scan.width, scan.height) // SHOWN_SIDE_PX)
    rows = BLOCK_PX * max(1, min(strip_rows(scan), _MOST_STRIP_PX // scan.width) // BLOCK_PX)
    shown_picture, shown_maps = [], []
    with ExitStack() as stack:
        maps = [stack.enter_context(map_by_rows(it, scan.width, scan.height)) for it in map_paths]
        for top in range(0, scan.height, rows):
            progress(top / scan.height)
            mixed = _mixed(scan.window(0, top, scan.width, min(rows, scan.height - top)), weights)
            for at, (colouring, store) in enumerate(zip(pictures.values(), stores, strict=True)):
                store.write(0, top, picture := colouring.picture(mixed[3 * at : 3 * at + 3]))
                if not at:
                    shown_picture.append(picture[-top % step :: step, ::step].copy())
            scores = mixed[3 * len(pictures) :]
            scores -= components.centre[:, np.newaxis, np.newaxis]
            for add_rows, plane in zip(maps, scores, strict=False):
                add_rows(plane)
            shown_maps.append(scores[: len(maps), -top % step :: step, ::step].copy())
            blocks.add(top, scores)
    for path, store in zip(pictures, stores, strict=True):
        store.as_vips().copy(interpretation="srgb").pngsave(
            bytes(path), compression=1, filter="sub"
        )
    return Overview(np.concatenate(shown_picture), np.concatenate(shown_maps, axis=1))


def _mixed(strip: Floats, weights: Floats) -> Floats:
    """(weight, row, column), without turning the strip about in memory."""
    with np.errstate(over="ignore", invalid="ignore"):
        mixed = np.matmul(weights.T, strip.swapaxes(1, 2)).swapaxes(0, 1)
        if (has_gaps := np.isnan(mixed[0])).any():
            mixed[:, has_gaps] = (without_gaps(strip[has_gaps]) @ weights).T
    return np.asarray(mixed)
