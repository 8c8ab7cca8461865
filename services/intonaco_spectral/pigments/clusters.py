"""k-means, in float32 and without the import that scipy's costs."""

import numpy as np

from intonaco_io.arrays import Floats, Indices


def nearest(points: Floats, centres: Floats) -> Indices:
    closeness = points @ centres.T
    closeness -= 0.5 * np.einsum("ij,ij->i", centres, centres)
    return np.asarray(closeness.argmax(axis=1))


def means_by(labels: Indices, points: Floats, count: int) -> Floats:
    """(label, axis). A label that no point has gets zeros."""
    members = (labels == np.arange(count)[:, None]).astype(np.float32)
    return np.asarray(members @ points / np.maximum(members.sum(axis=1, keepdims=True), 1))


def cluster_centres(points: Floats, count: int, rng: np.random.Generator) -> Floats:
    """At most `count` centres. They start far apart, so that a small cluster gets its own."""
    chosen = [int(rng.integers(len(points)))]
    energy = np.einsum("ij,ij->i", points, points)
    distances = np.full(len(points), np.inf)
    for luck in rng.random(min(count, len(points)) - 1):
        last = chosen[-1]
        from_last = points @ points[last] * -2 + energy + energy[last]
        distances = np.minimum(distances, from_last)
        ladder = np.cumsum(np.maximum(distances, 0))
        chosen.append(int(np.searchsorted(ladder, luck * ladder[-1])))
    centres = points[chosen]
    for _ in range(3):
        labels = nearest(points, centres)
        centres = means_by(labels, points, len(centres))[np.unique(labels)]
    return centres
