"""A set of paints with their absorption and scattering, and its file."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from intonaco_io.arrays import Flags, Floats
from intonaco_io.errors import InputError

FORMAT_VERSION = 1
BUILT_IN = {"revigo": Path(__file__).with_name("revigo.safetensors")}
MOST_PAINTS, MOST_BANDS = 48, 64
_RANGE_NM = 380, 1000
_MOST_CONSTANTS = 1500  # paints times bands: the fit's time grows as the cube of it
_MOST_BYTES = 16 << 20
_ARRAYS = "nm", "constants", "covariance", "uses", "white", "black"
_FACTS = "paints", "pigments", "gloss", "knows_hiding"


@dataclass(frozen=True)
class Palette:
    paints: list[str]
    pigments: list[str]  # for each paint; variants of one pigment share a name
    nm: Floats
    constants: Floats  # (paint, 2 * band): log K, then log S, for the thickness of a paint-out
    covariance: Floats  # (paint, 2 * band, 2 * band): what the paint-outs left unknown
    uses: Floats  # the number of recipes that each paint was in
    white: Floats  # the paint-outs' grounds, from within
    black: Floats
    gloss: float  # what the surface added to the paint-outs' readings
    knows_hiding: bool  # false if every paint-out was opaque

    @property
    def coefficients(self) -> Floats:
        """(paint, K or S, band)."""
        return np.exp(self.constants).reshape(len(self.paints), 2, -1)

    def within(self, bands: Flags) -> Palette:
        both = np.tile(bands, 2)
        return replace(
            self,
            nm=self.nm[bands],
            constants=self.constants[:, both],
            covariance=self.covariance[:, both][:, :, both],
            white=self.white[bands],
            black=self.black[bands],
        )

    def only(self, names: list[str]) -> Palette:
        places = {paint.casefold(): at for at, paint in enumerate(self.paints)}
        for name in names:
            if name.casefold() not in places:
                raise InputError(f"the palette has no {name!r}; it has {', '.join(self.paints)}")
        kept = sorted({places[name.casefold()] for name in names})
        return replace(
            self,
            paints=[self.paints[at] for at in kept],
            pigments=[self.pigments[at] for at in kept],
            constants=self.constants[kept],
            covariance=self.covariance[kept],
            uses=self.uses[kept],
        )


def bands_for(axis: Floats, paints: int) -> Floats:
    """Bands for a new palette: 10 nm apart, unless the readings or the paints call for fewer."""
    low, high = np.clip([axis[0] - 1, axis[-1] + 1], *_RANGE_NM)
    step = max(10, float(np.median(np.diff(axis))), float(high - low) * paints / _MOST_CONSTANTS)
    step = np.ceil(step / 5 - 0.1) * 5
    first = np.ceil(low / 5) * 5
    return np.arange(first, max(high, first + step) + 1e-6, step)


def write_palette(path: Path, palette: Palette) -> None:
    arrays = {key: np.ascontiguousarray(getattr(palette, key), np.float32) for key in _ARRAYS}
    facts = {"format_version": FORMAT_VERSION} | {key: getattr(palette, key) for key in _FACTS}
    path.write_bytes(save(arrays, {"palette": json.dumps(facts)}))


def built_in(name: str) -> Palette:
    if name.casefold() not in BUILT_IN:
        raise InputError(
            f"no palette {name!r}; give a palette's file, or one of: {', '.join(BUILT_IN)}"
        )
    return read_palette(BUILT_IN[name.casefold()], name)


def read_palette(path: Path, name: str) -> Palette:
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise ValueError("it is too large")
        with safe_open(path, "numpy") as file:
            facts = json.loads(file.metadata()["palette"])
            if facts["format_version"] > FORMAT_VERSION:
                raise InputError(f"{name}: made by a newer Intonaco; upgrade to read it")
            arrays = {key: file.get_tensor(key).astype(float) for key in _ARRAYS}
        palette = Palette(**arrays, **{key: facts[key] for key in _FACTS})
        _check(palette)
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{name}: not a palette that `intonaco spectra palette` wrote ({error})"
        ) from error
    return palette


def _check(palette: Palette) -> None:
    paints, bands = len(palette.paints), len(palette.nm)
    band, both = (bands,), (paints, 2 * bands)
    shapes = band, both, (*both, 2 * bands), (paints,), band, band
    arrays = [getattr(palette, key) for key in _ARRAYS]
    names = palette.paints + palette.pigments
    if not (
        0 < paints <= MOST_PAINTS
        and 1 < bands <= MOST_BANDS
        and tuple(array.shape for array in arrays) == shapes
        and all(np.isfinite(array).all() for array in arrays)
        and [type(name) for name in names] == [str] * 2 * paints
        and (np.diff(palette.nm) > 0).all()
        and np.abs(palette.constants).max() < 25
        and palette.uses.min() >= 0
        and 0 <= palette.gloss < 1
        and np.linalg.eigvalsh(palette.covariance).min() > -1e-4
    ):
        raise ValueError("its parts do not agree")
