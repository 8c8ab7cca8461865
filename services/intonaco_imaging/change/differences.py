"""How far each pixel is from what light, focus and a slight misalignment explain."""

from dataclasses import dataclass

import cv2
import numpy as np

from intonaco_imaging.change.light import FLOOR
from intonaco_io.arrays import Flags, Floats

MARGIN_PX = 64  # that the filters here reach
BLURS_PX = (0, 0.5, 0.7, 0.9, 1.2, 1.6, 2.1, 2.8)
_SHADE_PX = 21  # a shadow is wider than half of this
_SLIP_PX = 0.5
_LEAST_NOISE = np.array([0.004, 0.004, 0.004], np.float32)  # about a level of 8 bits
_OPPONENT = np.array([[2, 3, 1], [4, -4, 0], [2, 2, -4]], np.float32) / 6
_LEVELS = np.linspace(0.05, 0.95, 7)


@dataclass(frozen=True)
class Differences:
    """(rows, columns, 3): lightness and two colour axes, in sRGB's units."""

    plain: Floats
    unshaded: Floats  # what is left when any wide darkening or brightening is laid to light
    slack: Floats  # what a slip or a tinted shadow could make of it
    level: Floats  # (rows, columns): the brightness
    shade: Floats  # (rows, columns): the natural logarithm of that darkening or brightening


def focused(expected: Floats, after: Floats, blur_px: float) -> tuple[Floats, Floats]:
    """Equally sharp: a positive blur is the earlier picture's, a negative one the later's."""
    sigmas = np.hypot(0.6, [max(blur_px, 0), min(blur_px, 0)])
    return cv2.GaussianBlur(expected, (0, 0), sigmas[0]), cv2.GaussianBlur(after, (0, 0), sigmas[1])


def detail_mismatch(expected: Floats, after: Floats, blur_px: float) -> float:
    """From 0, where their fine detail is alike after `focused`, to about 1."""
    greys = (np.ascontiguousarray(it[..., 1]) for it in (expected, after))
    ours, theirs = (it - cv2.GaussianBlur(it, (0, 0), 3) for it in focused(*greys, blur_px))  # type: ignore[call-arg]
    return float(np.abs(ours - theirs).sum() / (np.abs(ours).sum() + np.abs(theirs).sum() + 1e-9))


def differences(expected: Floats, after: Floats, usable: Flags, blur_px: float) -> Differences:
    after = cv2.copyTo(after, usable.view(np.uint8), expected.copy())
    ours, theirs = (cv2.transform(it, _OPPONENT) for it in focused(expected, after, blur_px))
    ours[..., 0] += FLOOR
    theirs[..., 0] += FLOOR
    logs = np.log(theirs[..., 0] / ours[..., 0])
    coded = cv2.medianBlur((logs * 100 + 128.5).clip(0, 255).astype(np.uint8), _SHADE_PX)
    shade = cv2.GaussianBlur((coded.astype(np.float32) - 128) / 100, (0, 0), 1)
    shaded = ours * np.exp(shade)[..., None]
    slack = _SLIP_PX * np.minimum(_steepness(shaded), _steepness(theirs))
    # Colour is stored less sharply than lightness, and light from the side has another tint.
    slack[..., 1:] += (0.12 * np.abs(shade) * theirs[..., 0] + 0.2 * slack[..., 0])[..., None]
    slack += 0.06 * np.abs(shaded - cv2.blur(shaded, (7, 7)))
    return Differences(theirs - ours, theirs - shaded, slack, ours[..., 0], shade)


@dataclass(frozen=True)
class Noise:
    """The usual difference, by brightness: (levels, 3) for single pixels and for their means."""

    fine: Floats
    coarse: Floats

    @classmethod
    def of(cls, samples: list[tuple[Differences, Flags]]) -> Noise:
        level = np.concatenate([found.level[usable][::5] for found, usable in samples])
        nearest = np.abs(level[:, None] - _LEVELS).argmin(axis=1)
        spreads = []
        for scale in (lambda it: it, _coarse):
            sizes = np.abs(
                np.concatenate([scale(it.unshaded)[usable][::5] for it, usable in samples])
            )
            groups = [sizes[nearest == at] for at in range(len(_LEVELS))]
            typical = [np.quantile(it if len(it) > 300 else sizes, 0.75, axis=0) for it in groups]
            spreads.append(np.hypot(np.array(typical) / 1.15, _LEAST_NOISE).astype(np.float32))
        return cls(*spreads)

    def surprise(self, found: Differences, difference: Floats) -> tuple[Floats, Floats]:
        """In spreads, beyond the slack: for single pixels, and for their means."""
        index = (found.level * 255).clip(0, 255).astype(np.uint8)
        index = cv2.merge([index] * 3)
        scores = []
        for spreads, scaled, slack in (
            (self.fine, difference, found.slack),
            (self.coarse, _coarse(difference), 0.5 * _coarse(found.slack)),
        ):
            table = np.stack(
                [np.interp(np.arange(256) / 255, _LEVELS, it) for it in spreads.T], axis=1
            )
            beyond = (np.abs(scaled) - slack).clip(0) / cv2.LUT(
                index, table[None].astype(np.float32)
            )
            scores.append(np.sqrt(cv2.transform(beyond * beyond, np.ones((1, 3)))))
        return scores[0], scores[1]


def _coarse(values: Floats) -> Floats:
    return cv2.GaussianBlur(values, (0, 0), 2)


def _steepness(values: Floats) -> Floats:
    across, down = (
        cv2.Sobel(values, -1, 1, 0, scale=1 / 8),
        cv2.Sobel(values, -1, 0, 1, scale=1 / 8),
    )
    return np.asarray(np.sqrt(across * across + down * down))
