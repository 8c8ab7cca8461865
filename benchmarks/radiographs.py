"""Simulated radiographs of real paintings: no registered pair of real ones is to be had."""

import cv2
import numpy as np

from intonaco_io.arrays import Floats

_PAINT_COUNT = 8


def simulated_xray(rgb: np.ndarray, rng: np.random.Generator) -> Floats:
    """Attenuation from 0 to 1, of an 8-bit picture's size.

    Lead white makes light paint dense. Each other paint is as dense as chance has it, so no
    function of the grey value gives the radiograph. Thickness, brushwork, support, losses and a
    changed design are in the radiograph alone.
    """
    shape = rgb.shape[:2]
    lab = cv2.cvtColor(rgb.astype(np.float32) / 255, cv2.COLOR_RGB2Lab)
    chroma = np.hypot(lab[..., 1], lab[..., 2])
    white = (lab[..., 0] / 100) ** rng.uniform(1.2, 2.5) * np.exp(chroma / -80)
    paints = lab.reshape(-1, 3)[rng.integers(0, lab[..., 0].size, _PAINT_COUNT)]
    distances = np.stack([np.square(lab - paint).sum(axis=2) for paint in paints])
    shares = np.exp((distances.min(axis=0) - distances) / 250)
    densities = rng.random(_PAINT_COUNT, np.float32) ** 2
    others = np.tensordot(densities, shares / shares.sum(axis=0), 1)
    paint = white / white.std() * rng.uniform(0.5, 1) + others * rng.uniform(1, 2.5) + 0.3
    paint *= np.exp(0.2 * noise(shape, 40, 40, rng) + 0.07 * _brushwork(shape, rng))

    shift = rng.integers(-25, 26, 2).tolist()
    was_changed = cv2.GaussianBlur((noise(shape, 50, 50, rng) > 1.1).astype(np.float32), (0, 0), 6)
    paint += 0.3 * was_changed * np.roll(paint, shift, (0, 1))
    paint[noise(shape, 4, 4, rng) > 2.8] = 0
    support = _wood(shape, rng) if rng.random() < 0.5 else _canvas(shape, rng)
    xray = paint + paint.std() * (
        rng.uniform(0.08, 0.2) * support + 0.15 * noise(shape, 70, 70, rng)
    )
    xray = cv2.GaussianBlur(xray.astype(np.float32), (0, 0), rng.uniform(0.6, 1.1))
    xray += 0.04 * xray.std() * rng.standard_normal(shape, np.float32)
    darkest, brightest = np.percentile(xray, [0.1, 99.9]).tolist()
    scaled: Floats = (xray - darkest) / (brightest - darkest)
    return scaled.clip(0, 1)


def noise(shape: tuple[int, ...], across: float, down: float, rng: np.random.Generator) -> Floats:
    """Of unit spread, and smooth over these many pixels."""
    height, width = shape
    steps = max(1, int(across / 2)), max(1, int(down / 2))
    coarse = rng.standard_normal((height // steps[1] + 2, width // steps[0] + 2), np.float32)
    smooth = cv2.GaussianBlur(coarse, (0, 0), across / steps[0], sigmaY=down / steps[1])
    field = cv2.resize(smooth, (width, height), interpolation=cv2.INTER_CUBIC)
    return np.asarray((field - field.mean()) / field.std())


def _brushwork(shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
    is_level = noise(shape, 25, 25, rng) > 0
    return np.where(is_level, noise(shape, 9, 1.2, rng), noise(shape, 1.2, 9, rng))


def _wood(shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
    return noise(shape, 1.2, 90, rng) if rng.random() < 0.5 else noise(shape, 90, 1.2, rng)


def _canvas(shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
    rows, columns = np.indices(shape, np.float32) * (2 * np.pi / rng.uniform(4, 7))
    warp = np.sin(columns + 2 * noise(shape, 30, 30, rng))
    weft = np.sin(rows + 2 * noise(shape, 30, 30, rng))
    return np.asarray(warp + weft)
