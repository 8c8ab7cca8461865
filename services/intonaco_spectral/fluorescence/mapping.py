"""A map of each element of an MA-XRF cube, which is read in strips."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from intonaco_io.arrays import Floats
from intonaco_io.errors import InputError
from intonaco_io.threads import on_one_thread
from intonaco_spectral.fluorescence.counting import NOT_COUNTS, counts_per_unit
from intonaco_spectral.fluorescence.elements import ElementFit, find_elements
from intonaco_spectral.fluorescence.filters import Lines, filters, lines_of
from intonaco_spectral.fluorescence.lines import atomic_number, symbol
from intonaco_spectral.fluorescence.screening import Screen, suspects
from intonaco_spectral.spectra import Scan, Spectrum

Progress = Callable[[float, str], None]
MOST_PIXELS = 50_000_000
_WORST_MISFIT = 20
_CLEAR_SIGMAS = 8  # an element's further groups are mapped if the sum shows them this clearly


@dataclass(frozen=True)
class CubeSum:
    spectrum: Spectrum  # in counts
    pixel_count: int  # of those with values
    counts_per_unit: float

    def fit(self, include: Collection[str] = ()) -> ElementFit:
        """Every pixel will lean on it, so a fit that has failed is refused."""
        fit, name = find_elements(self.spectrum, include), self.spectrum.name
        if fit.misfit > _WORST_MISFIT:
            raise InputError(
                f"{name}: its peaks do not lie on the lines of known elements (reduced chi-square "
                f"{fit.misfit:.0f}). Look at them with `intonaco spectra show`, then give "
                "--calibration, or name an unusual element with `xrf maps --elements`"
            )
        if self.counts_per_unit == 1:
            return fit
        return replace(fit, notes=list(dict.fromkeys([*fit.notes, f"{name} {NOT_COUNTS}"])))


@dataclass(frozen=True)
class ElementMap:
    element: str
    family: str
    significance: float | None  # in standard deviations; None if it was only asked for
    is_local: bool  # found in a few pixels, and not in the sum
    noise: float  # the standard deviation in a pixel of the mean spectrum
    shape: tuple[int, int]
    path: Path

    @property
    def name(self) -> str:
        return f"{self.element}-{self.family}"

    def values(self) -> Floats:
        """(row, column): net counts, in the cube's own units. Noise makes some negative."""
        return np.fromfile(self.path, np.float32).reshape(self.shape)


def cube_sum(scan: Scan, progress: Callable[[float], None]) -> CubeSum:
    """A pixel with a value missing is left out."""
    if scan.width * scan.height > MOST_PIXELS:
        raise InputError(f"{scan.name}: has more pixels than the limit of {MOST_PIXELS:,}")
    totals, pixel_count, scales = np.zeros(len(scan.axis)), 0, []
    for top, strip in scan.strips():
        progress(top / scan.height)
        pixels = strip.reshape(-1, len(totals))
        sums = np.ones(len(pixels), np.float32) @ pixels
        if not np.isfinite(sums).all():
            pixels = pixels[np.isfinite(pixels).all(axis=1)]
            sums = pixels.sum(axis=0)
        totals, pixel_count = totals + sums, pixel_count + len(pixels)
        if (some := pixels[:: len(pixels) // 8 + 1].ravel()).any():
            scales.append(counts_per_unit(some))
    if not pixel_count:
        raise InputError(f"{scan.name}: none of its pixels has a value in every channel")
    scale = float(np.median(scales)) if scales else 1.0
    counts = (totals * scale).round()
    spectrum = Spectrum(scan.name, scan.axis, counts, scan.axis_unit, "counts", scan.facts)
    return CubeSum(spectrum, pixel_count, scale)


@on_one_thread
def map_elements(
    scan: Scan, scratch: Path, asked: Collection[str] = (), progress: Progress = lambda *_: None
) -> tuple[ElementFit, list[ElementMap]]:
    """The fit of the cube's sum, and the maps: of the elements `asked` for, or of all found.

    All that are found are fitted either way, or they would leak into those that they overlap.
    """
    asked = {symbol(atomic_number(element)) for element in asked}
    total = cube_sum(scan, lambda done: progress(0.3 * done, "adding up the cube"))
    progress(0.3, "fitting the sum")
    fit = total.fit(asked)
    wanted = [
        lines_of(group)
        for group in fit.groups
        if group is fit.main_group(group.element) or group.counts > _CLEAR_SIGMAS * group.sigma
    ]
    suspected = suspects(fit)
    weights = filters(fit, total.pixel_count, wanted, suspected)
    mean = fit.fitted / total.pixel_count
    screen = Screen(suspected, weights[:, len(wanted) :], mean, total.pixel_count)

    def write(groups: Sequence[Lines], start: float, screen: Screen | None) -> None:
        with ExitStack() as stack:
            files = [stack.enter_context((scratch / it.name).open("wb")) for it in groups]
            for done, pixels in _pixels(scan, fit.channels):
                progress(start + 0.35 * done, "fitting each pixel")
                net = pixels @ weights
                for file, values in zip(files, net.T, strict=False):
                    file.write(values.tobytes())
                if screen is not None:
                    scale = np.float32(total.counts_per_unit)
                    screen.add(
                        pixels if scale == 1 else pixels * scale, net[:, len(files) :] * scale
                    )

    write(wanted, 0.3, screen)
    if local := screen.confirmed(total.spectrum, fit):
        wanted += [screen.lines(element) for element in local]
        weights = filters(fit, total.pixel_count, wanted)
        write(wanted, 0.65, None)

    significance: Mapping[str, float] = {**fit.significance, **local}
    noises = np.sqrt(mean @ weights**2) / total.counts_per_unit
    size = scan.height, scan.width
    maps = [
        ElementMap(
            element=lines.element,
            family=lines.family,
            significance=significance.get(lines.element),
            is_local=lines.element in local,
            noise=float(noise),
            shape=size,
            path=scratch / lines.name,
        )
        for lines, noise in zip(wanted, noises, strict=False)
        if not asked or lines.element in asked
    ]
    return fit, sorted(maps, key=lambda it: (atomic_number(it.element), it.family))


def _pixels(scan: Scan, channels: slice) -> Iterator[tuple[float, Floats]]:
    for top, strip in scan.strips():
        yield top / scan.height, strip.reshape(-1, strip.shape[2])[:, channels]
