"""Infrared false colour: infrared, red and green, shown as red, green and blue."""

from collections.abc import Callable

import numpy as np

from intonaco_imaging.infrared.light import INFRARED_NM, Bands, Light, known_in
from intonaco_io.arrays import Floats, Indices
from intonaco_io.colorimetry import srgb_of
from intonaco_io.errors import InputError
from intonaco_io.planes import tiles
from intonaco_io.rasters import Picture
from intonaco_io.tones import rescaled

_SILICON_END_NM = 1000  # published false colours are of film, or of silicon cameras
_NEAR_NM = 100


def shown_bands(bands: Bands, wavelength_nm: float | None, number: int | None) -> Indices:
    """Those whose mean is shown as red. `number` counts all the scan's bands from 1."""
    infrared: Indices = bands.infrared
    name = bands.scan.name
    if number is not None:
        if number - 1 not in infrared:
            raise InputError(f"{name}: band {number} is not among its usable infrared bands")
        return np.array([number - 1])
    if bands.scan.wavelengths_nm is None:
        if wavelength_nm is not None:
            raise InputError(f"{name}: gives no wavelengths; choose with --infrared-band")
        return infrared[len(infrared) // 4 :][:1]
    nm: Floats = bands.wavelengths_nm[infrared]
    if wavelength_nm is None:
        usual = (nm >= INFRARED_NM) & (nm <= _SILICON_END_NM)
        return infrared[usual] if usual.any() else infrared[nm >= INFRARED_NM][:1]
    distances = np.abs(nm - wavelength_nm)
    if not distances.min() <= _NEAR_NM:
        raise InputError(f"{name}: has no infrared band within {_NEAR_NM} nm of {wavelength_nm:g}")
    return infrared[[distances.argmin()]]


def write_false_colour(
    light: Light, shown: Indices, result: Picture, progress: Callable[[float], None]
) -> None:
    """Pictures keep their own tones, and a scan's reflectance gets sRGB's. No data is black."""
    red = light.infrared.means(shown, 1) if isinstance(light.infrared, Bands) else None
    parts = tiles(light.width, light.height, 1024)
    for done, tile in enumerate(parts):
        progress(done / len(parts))
        infrared = srgb_of(red.read(tile)) if red else light.greys(tile)
        visible = light.srgb(tile)
        colours = np.dstack([infrared, visible[..., :2]])
        colours[~known_in(infrared, visible)] = 0
        result.write_samples(tile.left, tile.top, rescaled(colours, 0, 1, np.uint16))
