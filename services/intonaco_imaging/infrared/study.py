"""Learning, on the painting itself, to tell what is hidden from what the paint explains."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from intonaco_imaging.infrared import levelling, strokes
from intonaco_imaging.infrared.network import BATCH, Network, Whitening
from intonaco_imaging.infrared.patches import Patch
from intonaco_imaging.infrared.prediction import Convolutional, Linear, Method, Predictor
from intonaco_io.arrays import Flags, Floats, Indices

REACH_PX = 16 + levelling.REACH_PX  # how far a pixel's score looks
_ROUNDS, _STEPS = 4, 300
_COMPONENTS = 6
_SMOOTHING_PX = 0.7
_LEAST_NOISE = 0.001  # a quarter of an 8-bit level: a perfect fit leaves no finding
_ABSORBING = 0.3  # of the brightest paint's infrared reflectance
_RETRIED = 0.03  # of what seems drawn is still learnt from, in case it is a rare paint
_SUSPECT, _WIDEST_PX = 1.5, 11


@dataclass(frozen=True)
class Reading:
    """Planes of one patch. All but `scores` are roots of light, and 1 on the brightest paint."""

    infrared: Floats  # the bands, weighted as the drawing darkens them
    predicted: Floats
    unexplained: Floats  # below zero where the infrared is darker than predicted
    noise: Floats
    scores: Floats  # what is unexplained and local, over the noise


@dataclass
class _Lesson:
    patch: Patch
    colours: Floats
    learnable: Flags
    lighting: Floats | float = 0
    lines: Flags | None = None


class Study:
    """Each round fits the predictor to pixels that seem undrawn, and then looks again."""

    def __init__(
        self, patches: list[Patch], method: Method, seed: int, progress: Callable[[float], None]
    ) -> None:
        self._rng = rng = np.random.default_rng(seed)
        self._predictor: Predictor = Convolutional(rng) if method == "cnn" else Linear()
        self._known = [it.known for it in patches]
        picks = self._picks(self._known, 30_000)
        self._colours = Whitening(_at([it.visible for it in patches], picks), 1e-3, _COMPONENTS)
        infrared = _at([it.infrared for it in patches], picks)
        self._white = np.percentile(infrared, 99, axis=0).clip(1e-6).astype(np.float32)
        self.signature = np.ones(len(self._white), np.float32) / len(self._white)
        lessons = [_Lesson(it, self._colours(it.visible), it.known) for it in patches]
        for done in range(_ROUNDS):
            progress(done / _ROUNDS)
            self._learn_paint(lessons, (done / _ROUNDS, (done + 1) / _ROUNDS))
            residuals = [self._residuals(it.patch, it.colours) for it in lessons]
            self._weigh_bands(lessons, residuals)
            self.readings = self._learn_noise(lessons, residuals)
            if done + 1 < _ROUNDS:
                self._set_drawing_aside(lessons, residuals)

    def read(self, patch: Patch) -> Reading:
        colours = self._colours(patch.visible)
        return self._scored(*self._levelled(patch, colours, self._residuals(patch, colours)))

    def sampled(self, plane: str) -> Floats:
        """One of a reading's planes, over all that was learnt from."""
        pairs = zip(self.readings, self._known, strict=True)
        return np.concatenate([getattr(it, plane)[known] for it, known in pairs])

    def _learn_paint(self, lessons: list[_Lesson], share_done: tuple[float, float]) -> None:
        picks = self._picks(self._trusted(lessons), _STEPS * BATCH)
        pairs = zip(lessons, picks, strict=True)
        inputs = np.concatenate([self._predictor.inputs(it.colours, at) for it, at in pairs])
        infrared = _at((it.patch.infrared / self._white - it.lighting for it in lessons), picks)
        order = self._rng.permutation(len(inputs))
        self._predictor.learn(inputs[order], infrared[order], share_done)

    def _residuals(self, patch: Patch, colours: Floats) -> Floats:
        return patch.infrared / self._white - self._predictor(colours)

    def _weigh_bands(self, lessons: list[_Lesson], residuals: list[Floats]) -> None:
        """A matched filter: it keeps what the lines do to the bands, and cancels all else."""
        rests = [_smoothed(it - own.lighting) for own, it in zip(lessons, residuals, strict=True)]
        sound = _at(rests, self._picks(self._trusted(lessons), 50_000))
        covariance = np.atleast_2d(np.cov(sound.T)) + np.eye(sound.shape[1]) * _LEAST_NOISE**2
        variances = np.diag(np.diag(covariance))
        drawn = [
            it[own.lines] for own, it in zip(lessons, rests, strict=True) if own.lines is not None
        ]
        if sum(map(len, drawn)):
            darkening = (sound.mean(axis=0) - np.concatenate(drawn).mean(axis=0)).clip(1e-9)
            self.signature = darkening / darkening.sum()
            weights = np.linalg.solve(covariance + 0.01 * variances, self.signature)
        else:
            weights = np.linalg.solve(variances, self.signature)
        weights *= (self.signature @ self.signature) / (weights @ self.signature)
        self._weights = weights.astype(np.float32)
        self._unit = float(weights @ covariance @ weights) ** 0.5

    def _levelled(self, patch: Patch, colours: Floats, residuals: Floats) -> tuple[Reading, Floats]:
        """A reading whose scores are not yet over the noise, and what foretells that noise."""
        infrared = np.tensordot(patch.infrared, self.signature / self._white, 1)
        predicted = infrared - np.tensordot(residuals, self.signature, 1)
        unexplained = _smoothed(np.tensordot(residuals, self._weights, 1))
        soft = _smoothed(predicted)
        slopes = [cv2.Sobel(soft, -1, *it, ksize=1, scale=14) for it in ((1, 0), (0, 1))]
        hues = [cv2.GaussianBlur(colours[..., it], (7, 7), 1) for it in range(colours.shape[2])[:4]]
        tone = 7 * (soft - 0.7)
        guides = [*slopes, tone, *(it / 2 for it in hues[:3])]
        local = levelling.levelled(unexplained, guides, patch.known, 1.5 * self._unit)
        edges = np.log(cv2.GaussianBlur(cv2.magnitude(*slopes), (9, 9), 1.5) + 0.1)
        around = [cv2.GaussianBlur(it, (19, 19), 4) for it in hues[:3]]
        signs = np.dstack([*hues, *around, tone, edges])
        return Reading(infrared, predicted, unexplained, np.zeros(0), local * patch.known), signs

    def _learn_noise(self, lessons: list[_Lesson], residuals: list[Floats]) -> list[Reading]:
        """Some paints and edges are predicted worse than others, and must not pass for drawing."""
        parts = [
            self._levelled(own.patch, own.colours, it)
            for own, it in zip(lessons, residuals, strict=True)
        ]
        picks = self._picks(self._trusted(lessons), _STEPS * BATCH)
        order = self._rng.permutation(_STEPS * BATCH)
        signs = _at((it for _, it in parts), picks)[order]
        local = _at((it.scores[..., None] for it, _ in parts), picks)[order]
        self._typical = float(np.median(np.abs(local))) + _LEAST_NOISE / 2
        squares = np.square(local / self._typical)
        self._noise = network = Network([signs.shape[1], 24, 1], self._rng)
        for step in range(_STEPS):  # the likelihood of Student's t, of three degrees
            batch = slice(step * BATCH, (step + 1) * BATCH)
            ratios = squares[batch] * np.exp(-network(signs[batch]).clip(-8, 12))
            network.descend(1 - 4 * ratios / (3 + ratios), 0.02 * (1 - step / _STEPS))
        return [self._scored(*it) for it in parts]

    def _scored(self, reading: Reading, signs: Floats) -> Reading:
        logs = np.concatenate(
            [
                self._noise(it.reshape(-1, it.shape[2]))
                for it in np.array_split(signs, -(-len(signs) // 64))
            ]
        )
        variances = np.exp(logs.clip(-8, 12)).reshape(signs.shape[:2]) + 0.75
        noise = np.sqrt(variances) * self._typical
        planes = reading.infrared, reading.predicted, reading.unexplained
        return Reading(*planes, noise, reading.scores / noise)

    def _set_drawing_aside(self, lessons: list[_Lesson], residuals: list[Floats]) -> None:
        """Only thin marks in bright surroundings: an absorbing paint set aside is never learnt."""
        strengths = []
        for lesson, reading, rest in zip(lessons, self.readings, residuals, strict=True):
            known = lesson.patch.known
            is_clear = known & (cv2.GaussianBlur(reading.infrared, (0, 0), 1.5) > _ABSORBING**0.5)
            darkness = strokes.thin_darkness(
                cv2.GaussianBlur(reading.scores, (0, 0), 1), _WIDEST_PX
            )
            is_suspect = is_clear & (darkness > 0.7 * _SUSPECT)
            lesson.learnable = known & (cv2.dilate(is_suspect.view(np.uint8), np.ones((3, 3))) == 0)
            lesson.lighting = levelling.lighting(rest * known[..., None], lesson.learnable)
            if len(self.signature) > 1:
                strengths.append(strokes.line_strengths(reading.scores)[0] * is_clear)
        if strengths:
            least = np.quantile(np.concatenate([it.ravel() for it in strengths]), 0.99)
            for lesson, strength in zip(lessons, strengths, strict=True):
                lesson.lines = strength > least

    def _trusted(self, lessons: list[_Lesson]) -> list[Flags]:
        return [
            it.learnable | (it.patch.known & (self._rng.random(it.learnable.shape) < _RETRIED))
            for it in lessons
        ]

    def _picks(self, masks: list[Flags], count: int) -> list[Indices]:
        """Pixels of each mask, counted row by row, that are an even sample of them all."""
        places = [np.flatnonzero(it) for it in masks]
        sizes = np.array([len(it) for it in places])
        counts = self._rng.multinomial(count, sizes / sizes.sum())
        return [np.sort(self._rng.choice(it, n)) for it, n in zip(places, counts, strict=True)]


def _at(stacks: Iterable[Floats], picks: list[Indices]) -> Floats:
    pairs = zip(stacks, picks, strict=True)
    return np.concatenate([it.reshape(-1, it.shape[2])[pixels] for it, pixels in pairs])


def _smoothed(planes: Floats) -> Floats:
    return cv2.GaussianBlur(planes, (5, 5), _SMOOTHING_PX).reshape(planes.shape)
