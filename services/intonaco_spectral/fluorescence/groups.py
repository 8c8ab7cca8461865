"""The net counts of each group of lines in a finished fit, and how sure they are."""

from dataclasses import dataclass

import numpy as np

from intonaco_io.arrays import Floats
from intonaco_spectral.fluorescence.lines import FAMILIES, Family
from intonaco_spectral.fluorescence.model import BACKGROUND, Model


@dataclass(frozen=True)
class GroupCounts:
    """The net counts of an element's K, L or M lines."""

    element: str
    family: Family
    counts: float
    sigma: float  # one standard deviation, with overlaps and the model's own error
    shape: Floats  # of one count

    @property
    def name(self) -> str:
        return f"{self.element}-{self.family}"

    @property
    def curve(self) -> Floats:
        """Its part of the fit."""
        return self.counts * self.shape


def group_counts(model: Model, elements: list[str], counts_per_unit: float) -> list[GroupCounts]:
    found: list[tuple[str, Family, float]] = []
    shapes, ratios = [], []
    for element in elements:
        source, counts = model.sources[element], model.line_counts(element)
        response = model.detector.response(source.energies_kev, model.axis)
        for family in np.unique(source.families):
            own = source.families == family
            extremes = source.shapes[source.shapes[:, own].any(axis=1)][:, own]
            extremes /= extremes.sum(axis=1, keepdims=True)
            usual, total = extremes.mean(axis=0), float(counts[own].sum())
            shapes.append((counts[own] / total if total else usual) @ response[own])
            found.append((element, FAMILIES[family], total / counts_per_unit))
            # The ratios of its lines may be anywhere among the extremes.
            ratios += list(total * (extremes - usual) @ response[own] / np.sqrt(len(extremes)))
    others = [it for name, it in model.curves.items() if name not in (BACKGROUND, *elements)]
    noise = np.sqrt(model.variance)
    free = np.array([*shapes, *others, *model.broad[BACKGROUND]]) / noise
    norms = np.maximum(np.linalg.norm(free, axis=1), 1e-12)
    design = np.vstack([free / norms[:, None], np.reshape(ratios, (-1, len(noise))) / noise])
    firmness = np.concatenate([np.full(len(free), 1e-8), np.ones(len(ratios))])
    variances = np.diag(np.linalg.inv(design @ design.T + np.diag(firmness)))
    sigmas = np.sqrt(variances[: len(free)]) / norms / counts_per_unit
    return [
        GroupCounts(element, family, total, float(sigma), shape)
        for (element, family, total), sigma, shape in zip(found, sigmas, shapes, strict=False)
    ]
