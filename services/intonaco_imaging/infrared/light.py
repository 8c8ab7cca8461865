"""Which bands are visible and which infrared, and both read together by windows."""

from dataclasses import dataclass

import numpy as np

from intonaco_imaging.infrared.sources import Photograph, Scan, Source
from intonaco_io.arrays import Flags, Floats, Indices
from intonaco_io.colorimetry import srgb_of, srgb_weights
from intonaco_io.errors import InputError
from intonaco_io.planes import Window

RED_END_NM, INFRARED_NM = 700, 760
_STRIP_VALUES = 1 << 22
_PROBED_ROWS = 48


@dataclass(frozen=True)
class Channels:
    """Weighted sums of a scan's bands, as shares of its white."""

    scan: Scan
    bands: Indices
    weights: Floats  # (band, channel)

    def read(self, window: Window) -> Floats:
        """NaN where there is no data, as where all the bands are zero."""
        left, top, width, height = window
        sums = np.empty((height, width, self.weights.shape[1]), np.float32)
        rows = max(1, _STRIP_VALUES // (width * len(self.scan.good_bands)))
        for row in range(0, height, rows):
            values = self.scan.read(left, top + row, width, min(rows, height - row))
            values = values.take(self.bands, axis=2)
            with np.errstate(invalid="ignore", over="ignore"):
                strip = np.tensordot(values, self.weights, 1)
                total = np.abs(values, out=values) @ np.ones(len(self.bands), np.float32)
                is_known = np.isfinite(total) & (total > 0)
            strip[~is_known] = np.nan
            sums[row : row + rows] = strip
        return sums


class Bands:
    """A scan's usable bands, in the order of their wavelengths, and its white."""

    def __init__(self, scan: Scan, visible_count: int | None) -> None:
        self.scan, self.notes = scan, list[str]()
        count = len(scan.good_bands)
        rows = np.unique(np.linspace(0, scan.height - 1, _PROBED_ROWS).astype(int)).tolist()
        step = -(-scan.width // 256)
        probe = np.concatenate([scan.read(0, row, scan.width, 1)[0, ::step].copy() for row in rows])
        probe[~np.isfinite(probe)] = 0
        is_good = scan.good_bands & probe.any(axis=0)
        if not is_good.any():
            raise InputError(f"{scan.name}: holds no data")
        if empty := int((scan.good_bands & ~is_good).sum()):
            self.notes.append(f"{scan.name}: {empty} of its bands hold no data, and are left out")
        brightest = float(np.percentile(probe[:, is_good], 99.9, axis=0).max())
        self.is_reflectance = bool(scan.white) or 0.05 < brightest < 1.5
        self.white = scan.white or (1 if self.is_reflectance else max(brightest, 1e-30))

        if scan.wavelengths_nm is not None:
            self.wavelengths_nm = scan.wavelengths_nm.astype(float)
            is_visible = self.wavelengths_nm <= RED_END_NM
        else:
            visible = count if visible_count is None else visible_count
            self.wavelengths_nm = np.full(count, np.inf)
            self.wavelengths_nm[:visible] = np.linspace(400, RED_END_NM, min(visible, count))
            is_visible = np.arange(count) < visible
        order = self.wavelengths_nm.argsort(kind="stable")
        if visible_count is not None:
            if visible_count > count:
                raise InputError(f"{scan.name}: has {count} bands, fewer than --visible-bands")
            is_visible[order] = np.arange(count) < visible_count
        self.visible = order[(is_good & is_visible)[order]]
        self.infrared = order[(is_good & ~is_visible)[order]]

    def means(self, bands: Indices, most: int) -> Channels:
        """Neighbouring bands are averaged until there are no more than `most`."""
        groups = np.arange(len(bands)) * min(most, len(bands)) // len(bands)
        weights = np.eye(groups[-1] + 1)[groups]
        weights /= weights.sum(axis=0) * self.white
        return Channels(self.scan, bands, weights.astype(np.float32))

    def colours(self) -> Channels:
        """Linear sRGB."""
        weights = srgb_weights(self.wavelengths_nm[self.visible]) / np.float32(self.white)
        return Channels(self.scan, self.visible, weights)


class Light:
    """A painting in visible light and in the infrared: one scan, or two aligned sources."""

    def __init__(
        self, painting: Source, infrared: Source | None, visible_count: int | None
    ) -> None:
        self.width, self.height, self.name = painting.width, painting.height, painting.name
        _check(painting, infrared, visible_count)
        self.visible = Bands(painting, visible_count) if isinstance(painting, Scan) else painting
        self.infrared = self.visible
        if isinstance(infrared, Scan):
            self.infrared = Bands(infrared, 0 if infrared.wavelengths_nm is None else None)
        elif infrared:
            self.infrared = infrared
        parts = painting, infrared, self.visible, self.infrared
        self.notes = list(dict.fromkeys(note for it in parts if it for note in it.notes))
        self.pictures = [it.picture for it in parts[:2] if isinstance(it, Photograph)]
        if isinstance(self.visible, Bands) and not len(self.visible.visible):
            raise InputError(
                f"{painting.name}: has no visible band; give a photograph, and this as --infrared"
            )
        if isinstance(bands := self.infrared, Bands):
            longest_nm = bands.wavelengths_nm[bands.infrared].max(initial=0)
            if longest_nm < INFRARED_NM:
                raise InputError(
                    f"{bands.scan.name}: has no infrared band; give a reflectogram as --infrared"
                )
        if isinstance(painting, Photograph) and painting.picture.is_grey:
            self.notes.append(
                f"{painting.name}: is grey. The photograph comes first, and the reflectogram "
                "after --infrared; are they the right way round?"
            )

    def srgb(self, window: Window) -> Floats:
        """The painting's colours from 0 to 1; NaN where there is no data."""
        if isinstance(self.visible, Bands):
            return srgb_of(self.visible.colours().read(window))
        return _where_known(self.visible, window, self.visible.picture.rgb_floats(*window))

    def greys(self, window: Window) -> Floats:
        """A reflectogram as its file has it, on one channel; NaN where there is no data."""
        assert isinstance(self.infrared, Photograph)
        return _where_known(self.infrared, window, self.infrared.picture.greys(*window)[..., None])


def known_in(*values: Floats) -> Flags:
    known: Flags = np.logical_and.reduce([~np.isnan(it[..., 0]) for it in values])
    return known


def _where_known(photograph: Photograph, window: Window, values: Floats) -> Floats:
    if not photograph.coverage.is_whole:
        values[~photograph.coverage.known(*window)] = np.nan
    return values


def _check(painting: Source, infrared: Source | None, visible_count: int | None) -> None:
    if isinstance(painting, Photograph):
        if infrared is None:
            raise InputError(
                f"{painting.name}: is one picture; give its reflectogram as --infrared, or a cube"
            )
        if visible_count is not None:
            raise InputError(f"{painting.name}: is a photograph; --visible-bands is for a cube")
    elif painting.wavelengths_nm is None and visible_count is None:
        raise InputError(
            f"{painting.name}: gives no wavelengths; say with --visible-bands how many of its "
            f"{len(painting.good_bands)} bands, from the first, lie below {RED_END_NM} nm"
        )
    if infrared and (infrared.width, infrared.height) != (painting.width, painting.height):
        raise InputError(
            f"{infrared.name}: is {infrared.width} x {infrared.height} pixels, but "
            f"{painting.name} is {painting.width} x {painting.height}; "
            "align them with `intonaco image register`"
        )
