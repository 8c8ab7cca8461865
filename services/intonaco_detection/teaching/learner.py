"""A small network for each class, which corrects the large one's answer on this painting.

Strokes say what damage looks like but not how much there is, since people paint about as much
damage as sound paint. So the unpainted rest takes part: first as mostly sound, and then with the
labels that the first fit gave it.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from intonaco_detection.classes import CRACK
from intonaco_detection.teaching.features import LOGITS, Features
from intonaco_detection.teaching.lessons import PAINTED_SOUND, UNPAINTED, Lessons
from intonaco_io.arrays import Flags, Floats
from intonaco_io.threads import on_one_thread

HIDDEN = 32
_BATCH = 64  # places painted as the class, painted otherwise, and twice as many unpainted
_NOISE, _DECAY, _RATE = 0.5, 1e-2, 0.03
_LEAST_RELIANCE = 0.3  # on the large network's logit, which alone has every pixel
_CRACK_NARROWING = 1.2  # in logits: a place is 2 pixels wide, and would fatten a crack


@dataclass(frozen=True)
class Correction:
    """logit = reliance x the large network's + relu(features @ inner + bias) @ outer + offset"""

    inner: Floats
    bias: Floats
    outer: Floats
    scalars: Floats  # reliance and offset

    def applied(self, features: Features, chances: np.ndarray | None, *, is_crack: bool) -> Floats:
        """Probability x 255 at every pixel, given the large network's, if it knows the class."""
        reliance, offset = self.scalars.tolist()
        hidden = features.times(self.inner)
        hidden += self.bias
        change = np.maximum(hidden, 0, out=hidden).reshape(-1, HIDDEN) @ self.outer + offset
        change = np.clip(change, -8, 8).reshape(hidden.shape[:2])
        change = cv2.GaussianBlur(change, (0, 0), 0.5 if is_crack else 1)
        logits = cv2.resize(change, None, fx=2, fy=2)
        if chances is not None:
            logits += cv2.LUT(chances, LOGITS * np.float32(reliance))
        return (255.99 * _sigmoid(logits)).astype(np.uint8)


@on_one_thread
def learn(
    lessons: Lessons, classes: list[str], groups: list[tuple[int, float]]
) -> dict[str, Correction]:
    """A correction for each class on which the lessons have something to say."""
    features, labels = lessons.features.astype(np.float32), lessons.labels
    unpainted = features[labels == UNPAINTED]
    centre, spread = unpainted.mean(axis=0), unpainted.std(axis=0)
    counts, weights = zip(*groups, strict=True)
    # A feature that is even in this picture, such as hue in a grey one, must not be magnified.
    floor = [0.15 * part.mean() + 0.05 for part in np.split(spread, np.cumsum(counts)[:-1])]
    importance = np.repeat(weights, counts).astype(np.float32)
    scale = importance / (spread + np.repeat(floor, counts).astype(np.float32))
    scaled = (features - centre) * scale

    corrections = {}
    for index, name in enumerate(classes):
        is_known = index < counts[0]
        prior = features[:, index] if is_known else np.zeros(len(labels), np.float32)
        positive, negative = labels == index, _speaks_against(lessons, classes, index)
        if not positive.any() and not (negative & (prior > 0)).any():
            continue
        trust = is_known / (1 + (lessons.dab_count(index) / 4) ** 2)
        reliance = max(trust, _LEAST_RELIANCE) * is_known
        fit = _Fit(scaled, reliance * prior, importance)
        targets = np.where(labels == UNPAINTED, trust * _sigmoid(prior), positive)
        emphasis = lessons.weights.astype(float)
        steps = int(np.clip(1.7 * emphasis[positive | negative].sum(), 70, 400))
        for unpainted_weight in (0.3 + 0.7 * trust, 1)[: 1 + bool(positive.any())]:
            pools = (positive, 1.0), (negative, 1.0), (labels == UNPAINTED, unpainted_weight)
            fit.descend(targets.astype(np.float32), emphasis, pools, steps)
            logits = fit.logits()
            guessed = trust * _sigmoid(prior) + (1 - trust) * _sigmoid(2 * logits)
            targets = np.where(labels == UNPAINTED, guessed, positive)
            # A stroke that corrects a mistake must not be outvoted by those that it follows.
            emphasis *= 1 + ((logits > 0) != positive) * (labels != UNPAINTED)
        inner = fit.inner * scale[:, None]
        narrowing = _CRACK_NARROWING * (name == CRACK) * (1 - trust)
        scalars = np.array([reliance, fit.offset[0] - narrowing], np.float32)
        corrections[name] = Correction(inner, fit.bias - centre @ inner, fit.outer, scalars)
    return corrections


def _speaks_against(lessons: Lessons, classes: list[str], index: int) -> Flags:
    """Sound paint does. So do other kinds of area, unless the place was painted as both."""
    labels = lessons.labels
    against: Flags = labels == PAINTED_SOUND
    rivals = (labels >= 0) & (labels != index) & (labels != classes.index(CRACK))
    if classes[index] != CRACK and rivals.any():
        _, place = np.unique(lessons.places, axis=0, return_inverse=True)
        against |= rivals & ~np.isin(place, place[labels == index])
    return against


class _Fit:
    def __init__(self, features: Floats, prior: Floats, importance: Floats) -> None:
        self._features, self._prior, self._rng = features, prior, np.random.default_rng(0)
        count = features.shape[1]
        self._noise = self._normal(2048, count) * importance * _NOISE
        self._weights = np.zeros((count + 2) * HIDDEN + 1, np.float32)
        inner, self.bias, self.outer, self.offset = np.split(
            self._weights, np.cumsum([count * HIDDEN, HIDDEN, HIDDEN])
        )
        self.inner = inner.reshape(count, HIDDEN)
        self.inner[:], self.outer[:] = (
            self._normal(count, HIDDEN) / count**0.5,
            self._normal(HIDDEN),
        )
        self.outer *= 0.05
        self._mean, self._square = np.zeros((2, len(self._weights)), np.float32)
        self._step = 0

    def logits(self) -> Floats:
        hidden = np.maximum(self._features @ self.inner + self.bias, 0)
        return np.asarray(hidden @ self.outer + self.offset + self._prior)

    def descend(
        self, targets: Floats, emphasis: Floats, pools: tuple[tuple[Flags, float], ...], steps: int
    ) -> None:
        """Adam, on batches that draw evenly on the pools."""
        drawn, shares = [], []
        for (pool, weight), size in zip(pools, (_BATCH, _BATCH, 2 * _BATCH), strict=True):
            if len(places := np.flatnonzero(pool)):
                chances = emphasis[places] / emphasis[places].sum()
                drawn.append(self._rng.choice(places, (steps, size), p=chances))
                shares.append(np.full(size, weight / (2 * _BATCH), np.float32))
        share = np.concatenate(shares)
        for count, places in enumerate(np.hstack(drawn)):
            start = self._rng.integers(len(self._noise) - len(places))
            batch = self._features[places] + self._noise[start : start + len(places)]
            hidden = np.maximum(batch @ self.inner + self.bias, 0)
            said = _sigmoid(hidden @ self.outer + self.offset + self._prior[places])
            error = (said - targets[places]) * share
            back = np.outer(error, self.outer) * (hidden > 0)
            slope = np.concatenate(
                [
                    (batch.T @ back + _DECAY * self.inner).ravel(),
                    back.sum(axis=0),
                    error @ hidden + _DECAY * self.outer,
                    error.sum(keepdims=True),
                ]
            )
            self._step += 1
            self._mean += 0.1 * (slope - self._mean)
            self._square += 0.01 * (slope**2 - self._square)
            spread = np.sqrt(self._square / (1 - 0.99**self._step)) + 1e-6
            self._weights -= _RATE * (1 - count / steps) * self._mean / spread

    def _normal(self, *shape: int) -> Floats:
        return self._rng.standard_normal(shape, np.float32)


def _sigmoid(logits: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * logits))
