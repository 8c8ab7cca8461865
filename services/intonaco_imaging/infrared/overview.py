"""The sheet that a person looks at first."""

from pathlib import Path

import cv2
import numpy as np

from intonaco_imaging.infrared.light import Bands, Light
from intonaco_imaging.infrared.revealing import Layers
from intonaco_imaging.infrared.strokes import Finding
from intonaco_io.colorimetry import srgb_of
from intonaco_io.panels import save_sheet
from intonaco_io.planes import Window

_PANEL_PX = 800
_LINE_COLOUR, _UNSEEN_COLOUR = (200, 30, 30), (70, 130, 220)
_TITLES: dict[Finding, str] = {
    "found": "Hidden lines found. Retouching and cracks show too: compare with the painting",
    "uncertain": "Uncertain: there are hardly more dark lines than chance gives",
    "none_seen": "No hidden lines stand out: there are no more dark lines than chance gives",
}


def write_overview(path: Path, light: Light, layers: Layers, finding: Finding) -> None:
    small = {name: layer.preview(_PANEL_PX) for name, layer in vars(layers).items()}
    marked = small["underdrawing"].astype(np.float32)
    marked += (_UNSEEN_COLOUR - marked) * (small["unseen"] / 400)
    marked += (_LINE_COLOUR - marked) * (small["lines"] / 128).clip(0, 1)
    rows = [
        [
            ("Visible light", _colours(light, marked.shape[1], len(marked))),
            ("Infrared", small["infrared"]),
            ("Infrared, as the paint predicts it", small["predicted"]),
        ],
        [
            ("Underdrawing", small["underdrawing"]),
            ("All that is unexplained", small["unexplained"]),
            ("Red: lines. Blue: cannot see", marked.astype(np.uint8)),
        ],
    ]
    save_sheet(path, rows, _TITLES[finding])


def _colours(light: Light, width: int, height: int) -> np.ndarray:
    if not isinstance(light.visible, Bands):
        return light.visible.picture.preview(_PANEL_PX)
    channels = light.visible.colours()
    tops = (np.arange(height) + 0.5) * light.height // height
    rows = [channels.read(Window(0, int(top), light.width, 1)) for top in tops]
    linear = np.nan_to_num(np.concatenate(rows))
    small = cv2.resize(linear, (width, height), interpolation=cv2.INTER_AREA)
    return np.rint(255 * srgb_of(small)).astype(np.uint8)
