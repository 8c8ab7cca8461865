"""Virtual phantoms: simulated paintings over a known drawing, in measured paints.

The IGRE set holds 120 paints, each measured over bare ground and over a drawing. The two readings
give the layer's Kubelka-Munk absorption and scattering, so paints can be mixed and laid at any
thickness. A real painting lends the composition and its texture.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from scipy.cluster.vq import kmeans2
from scipy.ndimage import gaussian_filter1d

from benchmarks.frescoes import IMAGING
from benchmarks.radiographs import noise
from intonaco_io.arrays import Floats
from intonaco_io.colorimetry import lab_of, linear_of, srgb_of, srgb_weights

IGRE = IMAGING / "painting-vis-nir-igre"
# The set states none. Its makers take 16 bands for 380 to 780 nm; the rest are assumed.
WAVELENGTHS_NM = np.r_[np.linspace(380, 780, 16), np.linspace(850, 2350, 16)].round()
_IN_REFLECTOGRAM = (WAVELENGTHS_NM > 900) & (WAVELENGTHS_NM < 1700)  # an InGaAs camera
_GROUND, _CARBON = 0.85, 0.08  # reflectances, assumed


@dataclass(frozen=True)
class Phantom:
    cube: Floats  # (height, width, 32) of reflectance
    photograph: np.ndarray  # 8-bit sRGB
    reflectogram: Floats  # linear, from 0 to 1
    drawing: Floats  # how much of each pixel a stroke covers
    showing: Floats  # the most by which a black ground would lower any band's reflectance


def phantom(picture: Path, side: int, paint_count: int, drawn_share: float, seed: int) -> Phantom:
    rng = np.random.default_rng(seed)
    rgb, shape = _square(picture, side), (side, side)
    shares, absorption, scattering = _paints(rgb, paint_count, rng)
    is_level = noise(shape, 25, 25, rng) > 0
    brushwork = np.where(is_level, noise(shape, 9, 1.2, rng), noise(shape, 1.2, 9, rng))
    thickness = rng.uniform(0.7, 1.4) * np.exp(0.2 * noise(shape, 30, 30, rng) + 0.1 * brushwork)
    shares *= thickness[..., None]
    ground = _GROUND * (0.95 + 0.015 * noise(shape, 1, 1, rng) + 0.015 * noise(shape, 20, 20, rng))
    drawing = _drawing(rgb, drawn_share, rng)
    pressure = (0.7 + 0.15 * noise(shape, 12, 12, rng) + 0.1 * noise(shape, 1, 1, rng)).clip(0, 1)
    backing = ground + (_CARBON - ground) * drawing * pressure

    cube, showing = np.empty((*shape, 32), np.float32), np.zeros(shape, np.float32)
    light, reflectogram = np.zeros((*shape, 3), np.float32), np.zeros(shape, np.float32)
    for band, weights in enumerate(srgb_weights(WAVELENGTHS_NM)):
        layer = shares @ absorption[:, band], shares @ scattering[:, band]
        seen = reflectance(*layer, backing)
        showing = np.maximum(showing, reflectance(*layer, ground) - reflectance(*layer, _CARBON))
        light += seen[..., None] * weights
        reflectogram += seen * _IN_REFLECTOGRAM[band] / _IN_REFLECTOGRAM.sum()
        depth = max(0, band - 15) / 16  # longer waves are blurrier, noisier, and further astray
        astray = rng.normal(0, 0.05 + 0.3 * depth, (2, 1, 1)) * np.ones(shape)
        cube[..., band] = _imaged(seen, 0.6 + 0.6 * depth, astray, 0.003 + 0.008 * depth**2, rng)
    lens: np.ndarray = cv2.GaussianBlur(light, (0, 0), 0.6)
    photograph = 255 * srgb_of(lens + 0.002 * rng.standard_normal(light.shape))
    reflectogram *= np.exp(0.05 * noise(shape, side / 4, side / 4, rng))  # uneven lamps
    astray = 0.5 * np.stack([noise(shape, 80, 80, rng) for _ in "xy"])
    imaged = _imaged(reflectogram, rng.uniform(0.7, 1.3), astray, 0.005, rng)
    return Phantom(cube, np.rint(photograph).astype(np.uint8), imaged, drawing, showing)


def reflectance(absorption: Floats, scattering: Floats, backing: Floats | float) -> Floats:
    """Kubelka's (1948) hyperbolic form. Both coefficients are times the layer's thickness."""
    a = 1 + absorption / scattering
    b = np.sqrt(a * a - 1)
    hiding = b / np.tanh(b * scattering)
    return np.asarray((1 - backing * (a - hiding)) / (a - backing + hiding))


@cache
def measured_paints() -> tuple[Floats, Floats]:
    """Absorption and scattering, (paint, band), that give back each paint's two readings."""
    bare, drawn = np.split(np.load(IGRE / "materials.npz")["firenze"][..., 0], 2)
    bare = bare.clip(0.02, _GROUND - 0.02)
    # The two readings are of neighbouring spots, so their difference is smoothed.
    drawn = bare - gaussian_filter1d(bare - drawn, 1).clip(0.001 * bare, 0.8 * bare)
    above = (_GROUND - _CARBON) * (1 + bare * drawn) - (bare - drawn) * (1 + _GROUND * _CARBON)
    a = (above / (2 * (drawn * _GROUND - bare * _CARBON))).clip(1.001)
    b = np.sqrt(a * a - 1)
    tanh = b * (_GROUND - bare) / (a * (bare + _GROUND) - bare * _GROUND - 1)
    scattering = np.arctanh(np.abs(tanh).clip(0.02, 0.9999)) / b
    return ((a - 1) * scattering).astype(np.float32), scattering.astype(np.float32)


def _square(picture: Path, side: int) -> Floats:
    with Image.open(picture) as image:
        shorter = min(image.size)
        left, top = ((it - shorter) // 2 for it in image.size)
        box = left, top, left + shorter, top + shorter
        square = image.convert("RGB").resize((side, side), Image.Resampling.LANCZOS, box)
    return np.asarray(square, np.float32) / 255


def _paints(rgb: Floats, count: int, rng: np.random.Generator) -> tuple[Floats, Floats, Floats]:
    """Each pixel's shares of the paints, and their coefficients. The last two light and shade."""
    absorption, scattering = measured_paints()
    spectra = reflectance(absorption, scattering, _GROUND)
    colours = lab_of((spectra @ srgb_weights(WAVELENGTHS_NM)).clip(0))
    lab = lab_of(linear_of(rgb))
    centres, _ = kmeans2(rng.choice(lab.reshape(-1, 3), 3000), count, minit="++", rng=rng)
    chosen: list[int] = []
    for centre in centres:  # any paint of about that colour, so look-alikes differ in the infrared
        nearest = np.square(colours - centre).sum(axis=1).argsort()
        chosen.append(rng.choice([it for it in nearest if it not in chosen][:6]))
    by_lightness = colours[:, 0].argsort()
    chosen += [rng.choice(by_lightness[-10:]), rng.choice(by_lightness[:25])]
    distances = np.stack([np.square(lab - it).sum(axis=2) for it in centres], axis=2)
    nearest = distances.min(axis=2, keepdims=True)
    shares = np.exp((nearest - distances) / nearest.mean())
    shares /= shares.sum(axis=2, keepdims=True)
    lighter = (lab[..., 0] - shares @ centres[:, 0]) / 40
    shares = np.dstack([shares, lighter.clip(0), (-0.3 * lighter).clip(0)]).astype(np.float32)
    return shares / shares.sum(axis=2, keepdims=True), absorption[chosen], scattering[chosen]


def _drawing(rgb: Floats, share: float, rng: np.random.Generator) -> Floats:
    """Contours that the paint follows or nearly does, abandoned ones, and hatching."""
    side = len(rgb)
    grey = cv2.GaussianBlur(rgb.mean(axis=2), (0, 0), 3)
    contours = [
        line[:, 0]
        for level in np.percentile(grey, [20, 40, 60, 80])
        for line in cv2.findContours((grey > level).view(np.uint8), cv2.RETR_LIST, 1)[0]
        if len(line) > 60
    ]
    sheet = np.zeros((2 * side, 2 * side), np.uint8)
    while cv2.mean(sheet)[0] < 255 * share:
        kind, start, angle = rng.random(), rng.uniform(0, side, 2), rng.uniform(0, 2 * np.pi)
        if kind < 0.5 and contours:
            line = contours[rng.integers(len(contours))]
            line = np.roll(line, rng.integers(len(line)), axis=0)[: rng.integers(40, 160)]
            strokes = [line + rng.normal(0, rng.choice([1, 6]), 2)]
        elif kind < 0.85:
            turns = (
                angle + gaussian_filter1d(rng.normal(0, 0.12, rng.integers(40, 200)), 4).cumsum()
            )
            strokes = [start + np.c_[np.cos(turns), np.sin(turns)].cumsum(axis=0)]
        else:
            along = np.array([np.cos(angle), np.sin(angle)])
            step = along[::-1] * [-1, 1] * rng.uniform(6, 10)
            stroke = start + np.outer([0, rng.uniform(15, 40)], along)
            strokes = [stroke + at * step + rng.normal(0, 0.7, (2, 2)) for at in range(7)]
        points = [np.rint(2 * it).astype(np.int32) for it in strokes]
        cv2.polylines(sheet, points, False, 255, int(rng.integers(3, 9)))
    return np.asarray(
        cv2.resize(sheet, (side, side), interpolation=cv2.INTER_AREA) / np.float32(255)
    )


def _imaged(
    seen: Floats, blur_px: float, astray_px: Floats, spread: float, rng: np.random.Generator
) -> Floats:
    rows, columns = (np.indices(seen.shape) + astray_px).astype(np.float32)
    blurred = cv2.GaussianBlur(seen.astype(np.float32), (0, 0), blur_px)
    moved = cv2.remap(blurred, columns, rows, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
    noisy: np.ndarray = moved + spread * rng.standard_normal(seen.shape, np.float32)
    return noisy.clip(0.001, 1)
