"""How far each pixel is from what light, focus and a slight misalignment explain."""

from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from intonaco_imaging.change.light import FLOOR
from intonaco_io.arrays import Flags

MARGIN_PX = 64  # that the filters here reach
BLURS_PX = (0, 0.5, 0.7, 0.9, 1.2, 1.6, 2.1, 2.8)
_SHADE_PX = 21  # a shadow is wider than half of this
_SLIP_PX = 0.5
_LEAST_NOISE = 0.004  # about a level of 8 bits
_OPPONENT = np.array([[2, 3, 1, 6 * FLOOR], [4, -4, 0, 0], [2, 2, -4, 0]], np.float32) / 6
_LEVELS = np.linspace(13, 242, 7)


@dataclass(frozen=True)
class Differences:
    """Lightness and two colour axes, in sRGB's units, each (rows, columns)."""

    plain: np.ndarray  # of lightness alone
    unshaded: list[
        np.ndarray
    ]  # what is left when any wide darkening or brightening is laid to light
    slack: list[np.ndarray]  # what a slip or a tinted shadow could make of it
    level: np.ndarray  # the brightness, from 0 to 255
    shade: np.ndarray  # the natural logarithm of that darkening or brightening


def detail_mismatch(expected: np.ndarray, after: np.ndarray, blur_px: float) -> float:
    """From 0, where two bands' fine detail is alike after `_focused`, to about 1."""
    ours, theirs = (it - cv2.blur(it, (9, 9)) for it in _focused(expected, after, blur_px))
    return float(np.abs(ours - theirs).sum() / (np.abs(ours).sum() + np.abs(theirs).sum() + 1e-9))


def differences(
    expected: np.ndarray, light: np.ndarray, after: np.ndarray, usable: Flags, blur_px: float
) -> Differences:
    """`expected` and `light` are those of `Light.relit`."""
    if not usable.all():
        after = cv2.copyTo(after, usable.view(np.uint8), expected.copy())
    both = (cv2.split(cv2.transform(it, _OPPONENT)) for it in _focused(expected, after, blur_px))
    ours, theirs = both
    logs = cv2.log(theirs[0] / ours[0])
    coded = cv2.addWeighted(logs, 100, light, 100, 128, dtype=cv2.CV_8U)
    # The median keeps a shadow's edge. It is slow, and wide enough to be taken at half size.
    halved = cv2.medianBlur(cv2.blur(coded, (2, 2))[::2, ::2], _SHADE_PX // 2 | 1)
    doubled = cv2.pyrUp(halved.astype(np.float32))[: len(logs), : logs.shape[1]]
    shade = (doubled - 128) / 100 - light
    gain = cv2.exp(shade)
    tint = np.abs(shade) * theirs[0]
    unshaded: list[np.ndarray] = []
    slack: list[np.ndarray] = []
    for band, later in zip(ours, theirs, strict=True):
        shaded = band * gain
        unshaded.append(later - shaded)
        own = cv2.absdiff(shaded, cv2.blur(shaded, (7, 7)))
        own = cv2.addWeighted(
            own, 0.06, cv2.min(_steepness(shaded), _steepness(later)), _SLIP_PX, 0
        )
        # Colour is stored less sharply than lightness, and light from the side has another tint.
        slack.append(own + cv2.addWeighted(tint, 0.12, slack[0], 0.2, 0) if slack else own)
    level = cv2.convertScaleAbs(ours[0], alpha=255)
    return Differences(theirs[0] - ours[0], unshaded, slack, level, shade)


@dataclass(frozen=True)
class Noise:
    """One over the usual difference, by brightness: (3, 256), for pixels and for their means."""

    fine: np.ndarray
    coarse: np.ndarray

    @classmethod
    def of(cls, samples: list[tuple[Differences, Flags]]) -> Noise:
        level = np.concatenate([found.level[usable][::5] for found, usable in samples])
        nearest = np.abs(level[:, None] - _LEVELS).argmin(axis=1)
        tables = []
        for scale, band in product((np.asarray, _coarse), range(3)):
            sizes = np.concatenate(
                [scale(it.unshaded[band])[usable][::5] for it, usable in samples]
            )
            groups = [sizes[nearest == at] for at in range(len(_LEVELS))]
            typical = [np.quantile(np.abs(it if len(it) > 300 else sizes), 0.75) for it in groups]
            spreads = np.hypot(np.array(typical) / 1.15, _LEAST_NOISE)  # 1.15 spreads hold 75%
            tables.append(1 / np.interp(np.arange(256), _LEVELS, spreads))
        return cls(*np.array(tables, np.float32).reshape(2, 3, 256))

    def surprise(self, found: Differences) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """In spreads, beyond the slack: of pixels, of their means, and of the shade too."""

        def beyond(difference: np.ndarray, slack: np.ndarray, table: np.ndarray) -> np.ndarray:
            excess: np.ndarray = np.abs(difference)
            excess -= slack
            cv2.threshold(excess, 0, 0, cv2.THRESH_TOZERO, excess)
            excess *= cv2.LUT(found.level, table)
            return excess

        bands = list(zip(found.unshaded, found.slack, self.fine, self.coarse, strict=True))
        fine = [beyond(it, slack, table) for it, slack, table, _ in bands]
        coarse = [beyond(_coarse(it), slack / 2, table) for it, slack, _, table in bands]
        plain = beyond(found.plain, found.slack[0], self.fine[0])
        plain = cv2.max(plain, beyond(_coarse(found.plain), found.slack[0] / 2, self.coarse[0]))
        colour = cv2.magnitude(*fine[1:]), cv2.magnitude(*coarse[1:])
        return (
            cv2.magnitude(fine[0], colour[0]),
            cv2.magnitude(coarse[0], colour[1]),
            cv2.magnitude(plain, cv2.max(*colour)),
        )


def _focused(
    expected: np.ndarray, after: np.ndarray, blur_px: float
) -> tuple[np.ndarray, np.ndarray]:
    """Equally sharp: a positive blur is the earlier picture's, a negative one the later's."""
    ours, theirs = np.hypot(0.6, [max(blur_px, 0), min(blur_px, 0)]).tolist()
    return cv2.GaussianBlur(expected, (0, 0), ours), cv2.GaussianBlur(after, (0, 0), theirs)


def _coarse(band: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(band, (9, 9), 2.2)


def _steepness(band: np.ndarray) -> np.ndarray:
    across, down = cv2.Sobel(band, -1, 1, 0, scale=1 / 8), cv2.Sobel(band, -1, 0, 1, scale=1 / 8)
    return cv2.magnitude(across, down)
