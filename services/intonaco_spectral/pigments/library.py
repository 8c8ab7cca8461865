"""A user's reference spectra of reflectance, learnt on the spot beside the built-in families."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from intonaco_io.arrays import Flags, Floats, Indices
from intonaco_io.errors import InputError
from intonaco_spectral.pigments.bands import NM, Chance, levelled
from intonaco_spectral.pigments.candidates import pigment_name, softmax
from intonaco_spectral.pigments.features import planes_of
from intonaco_spectral.pigments.instruments import measured
from intonaco_spectral.pigments.model import PigmentModel
from intonaco_spectral.pigments.paints import absorption_of, painted, varied
from intonaco_spectral.pigments.resampling import NEEDED, is_enough, on_bands
from intonaco_spectral.spectra import Spectrum

_PAINTS_IN_ALL = 8000
_PAINTS_OF_A_FAMILY = 96
_FAVOUR = 5  # how much likelier a reference is than a built-in family, before the evidence


@dataclass(frozen=True)
class _Discriminant:
    weights: Floats  # (description, class)
    biases: Floats


class PaintLibrary:
    """Many paints are simulated from each reference, and Fisher's discriminant tells them apart."""

    def __init__(self, model: PigmentModel, references: Sequence[Spectrum]) -> None:
        self._model, values = model, on_bands(references)
        for reference, is_usable in zip(references, is_enough(values), strict=True):
            if not is_usable:
                raise InputError(f"the library's {reference.name!r} needs {NEEDED} nm")
        self._seen = ~np.isnan(values).any(axis=0)
        self.names = [pigment_name(it.name) for it in references]
        rng = np.random.default_rng(0)
        each = Chance(rng, int(np.clip(_PAINTS_IN_ALL // len(references), 8, 200)))
        self.paints = [_paints_like(it, each) for it in values]
        others = Chance(rng, _PAINTS_OF_A_FAMILY)
        rivals = [model.paints(at, others) for at in range(len(model.families))]
        classes = [*self.paints, *rivals]
        self._labels = np.repeat(np.arange(len(classes)), [len(it) for it in classes])
        self._lessons = measured(np.concatenate(classes), Chance(rng, len(self._labels)))
        self._learnt: dict[bytes, _Discriminant] = {}

    def probabilities(self, values: Floats) -> Floats:
        """(spectrum, reference). What a row lacks of 1 is the chance that it is none of them."""
        result = np.zeros((len(values), len(self.names)), np.float32)
        ranges, kinds = np.unique(~np.isnan(values) & self._seen, axis=0, return_inverse=True)
        for kind, seen in enumerate(map(_rounded_inwards, ranges)):
            shared = np.where(seen, values[kinds == kind], np.nan)
            if not is_enough(shared[:1])[0]:
                raise InputError(f"the spectra and all in the library must share {NEEDED} nm")
            if (key := seen.tobytes()) not in self._learnt:
                lessons = self._described(np.where(seen, self._lessons, np.nan))
                self._learnt[key] = _fitted(lessons, self._labels)
            logits = self._described(shared) @ self._learnt[key].weights + self._learnt[key].biases
            logits[:, : len(self.names)] += np.log(_FAVOUR)
            result[kinds == kind] = softmax(logits)[:, : len(self.names)]
        return result

    def _described(self, values: Floats) -> Floats:
        """The network overlooks what varies within a family, so the curves themselves go too."""
        curves = planes_of(values)[:, 2:, ::2].reshape(len(values), -1)
        return np.concatenate([self._model.embedding(values), curves], axis=1)


def _paints_like(reference: Floats, chance: Chance) -> Floats:
    """A third are the reference itself; the others are tints, glazes and varnished coats of it."""
    hiding = 1e3  # it is taken to hide its ground
    absorption = varied(absorption_of(reference, hiding, 0.9, chance), chance, 0.5)
    is_itself = (np.arange(chance.count) % 3 == 0)[:, None]
    return np.where(is_itself, levelled(reference[None]), painted(absorption, chance))


def _rounded_inwards(seen: Flags) -> Flags:
    """To whole twenties of nm, so that spectra of nearly one range share a discriminant."""
    marks = NM[seen & (NM % 20 == 0)]
    return np.asarray(seen & (marks.min(initial=2000) <= NM) & (marks.max(initial=0) >= NM))


def _fitted(lessons: Floats, labels: Indices) -> _Discriminant:
    """Every fourth lesson is kept back, to set how sure the discriminant may be."""
    is_kept = np.arange(len(labels)) % 4 == 1
    taught, taught_labels = lessons[~is_kept], labels[~is_kept]
    starts = np.searchsorted(taught_labels, np.arange(labels[-1] + 1))
    counts = np.bincount(taught_labels).astype(np.float32)
    means = np.add.reduceat(taught, starts) / counts[:, None]
    within = taught - means[taught_labels]
    scatter = (within.T @ within).astype(float) / len(within)
    variances = np.diag(scatter)
    shrinkage = variances * 0.02 + variances.mean() * 1e-3
    scatter += np.diag(shrinkage)
    weights = np.linalg.solve(scatter, means.T).astype(np.float32)
    biases = -0.5 * np.einsum("ij,ji->i", means, weights)

    logits = lessons[is_kept] @ weights + biases
    own = np.arange(len(logits)), labels[is_kept]
    temperatures = 1.5 ** np.arange(8)
    fits = [np.log(softmax(logits / float(it))[own] + 1e-6).mean() for it in temperatures]
    temperature = float(temperatures[np.argmax(fits)])
    return _Discriminant(weights / temperature, biases / temperature)
