"""Learning, on the painting itself, to tell what is hidden from what the paint explains."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import cv2
import numpy as np

from intonaco_imaging.infrared import levelling, strokes
from intonaco_imaging.infrared.network import BATCH, Whitening
from intonaco_imaging.infrared.noise import LEAST_NOISE, Noise
from intonaco_imaging.infrared.patches import Patch
from intonaco_imaging.infrared.prediction import Convolutional, Linear, Method, Predictor
from intonaco_io.arrays import Flags, Floats, Indices

REACH_PX = 16 + levelling.REACH_PX  # how far a pixel's score looks
_ROUNDS, _STEPS = 5, 250
_COMPONENTS = 6
_ABSORBING = 0.3  # of the brightest paint's infrared reflectance
_RETRIED = 0.03  # of what seems drawn is still learnt from, in case it is a rare paint
_SUSPECT, _WIDEST_PX = 1.2, 11


@dataclass
class Reading:
    """Planes of one patch. All but `scores` are roots of light, and 1 on the brightest paint."""

    infrared: Floats  # the bands, weighted as the drawing darkens them
    predicted: Floats
    unexplained: Floats  # below zero where the infrared is darker than predicted
    local: Floats  # that, levelled
    signs: Floats  # (row, column, sign) of what foretells the noise
    noise: Floats = field(init=False)

    @property
    def scores(self) -> Floats:
        return self.local / self.noise


@dataclass
class _Lesson:
    patch: Patch
    colours: Floats
    learnable: Flags
    lines: Flags
    lighting: Floats
    residuals: Floats = field(init=False)
    reading: Reading = field(init=False)


class Study:
    """Each round fits the predictor, weighs the bands, and looks again.

    Dark marks are set aside only once lines have been found without doing so, since whatever is
    set aside stays unexplained: that alone would make a drawing out of brushwork.
    """

    def __init__(
        self, patches: list[Patch], method: Method, seed: int, progress: Callable[[float], None]
    ) -> None:
        self._rng = rng = np.random.default_rng(seed)
        self._predictor: Predictor = Convolutional(rng) if method == "cnn" else Linear()
        picks = self._picks([it.known for it in patches], 30_000)
        self._colours = Whitening(_at([it.visible for it in patches], picks), 1e-3, _COMPONENTS)
        infrared = _at([it.infrared for it in patches], picks)
        self._white = np.percentile(infrared, 99, axis=0).clip(1e-6).astype(np.float32)
        clearer = np.linspace(0, 2, len(self._white) + 1, dtype=np.float32)[1:].clip(None, 1) ** 2
        self._likely: Floats = clearer / clearer.sum()  # paint clears as waves lengthen
        self._signature: Floats = self._likely
        self.found: strokes.Evidence | None = None
        self._lessons = [
            _Lesson(
                it,
                self._colours(it.visible),
                it.known,
                np.zeros_like(it.known),
                np.zeros_like(it.infrared),
            )
            for it in patches
        ]
        for done in range(_ROUNDS):
            progress(done / _ROUNDS)
            if done:
                self._look_for_lines()
            self._learn_paint((done / _ROUNDS, (done + 1) / _ROUNDS))
            self._weigh_bands()
            self._learn_noise()

    def read(self, patch: Patch) -> Reading:
        colours = self._colours(patch.visible)
        reading = self._levelled(patch, colours, self._residuals(patch, colours))
        reading.noise = self._noise(reading.signs)
        return reading

    def sampled(self, plane: Callable[[Reading], Floats]) -> Floats:
        """Its values over all that was learnt from."""
        return np.concatenate([plane(it.reading)[it.patch.known] for it in self._lessons])

    def _learn_paint(self, share_done: tuple[float, float]) -> None:
        lessons, picks = self._lessons, self._trusted(_STEPS * BATCH)
        pairs = zip(lessons, picks, strict=True)
        inputs = np.concatenate([self._predictor.inputs(it.colours, at) for it, at in pairs])
        infrared = _at((it.patch.infrared / self._white - it.lighting for it in lessons), picks)
        order = self._rng.permutation(len(inputs))
        self._predictor.learn(inputs[order], infrared[order], share_done)
        for it in lessons:
            it.residuals = self._residuals(it.patch, it.colours)

    def _residuals(self, patch: Patch, colours: Floats) -> Floats:
        return patch.infrared / self._white - self._predictor(colours)

    def _weigh_bands(self) -> None:
        """A matched filter: it keeps what the lines do to the bands, and cancels all else."""
        rests = [_smoothed(it.residuals - it.lighting) for it in self._lessons]
        sound = _at(rests, self._trusted(50_000))
        drawn = _at(rests, [np.flatnonzero(it.lines) for it in self._lessons])
        covariance = np.atleast_2d(np.cov(sound.T)) + np.eye(sound.shape[1]) * LEAST_NOISE**2
        variances = np.diag(np.diag(covariance))
        if len(drawn):
            darkening = (sound.mean(axis=0) - drawn.mean(axis=0)).clip(1e-9)
            doubt = 0 if self.found else 0.6
            self._signature = (1 - doubt) * darkening / darkening.sum() + doubt * self._likely
        signature = self._signature
        weights = np.linalg.solve(
            covariance + 0.01 * variances if len(drawn) else variances, signature
        )
        weights *= (signature @ signature) / (weights @ signature)
        self._weights = weights.astype(np.float32)
        lit = [it.lighting[::8, ::8] @ weights for it in self._lessons]
        variance = float(weights @ covariance @ weights)
        of_lamps = float(np.mean([np.square(it).mean() for it in lit]))
        self._spreads = (variance + of_lamps) ** 0.5, variance**0.5

    def _levelled(self, patch: Patch, colours: Floats, residuals: Floats) -> Reading:
        infrared = np.tensordot(patch.infrared, self._signature / self._white, 1)
        predicted = infrared - np.tensordot(residuals, self._signature, 1)
        unexplained = _smoothed(np.tensordot(residuals, self._weights, 1))
        # The factors give each guide a spread of about 1.
        soft = _smoothed(predicted)
        slopes = [cv2.Sobel(soft, -1, *it, ksize=1, scale=14) for it in ((1, 0), (0, 1))]
        hues = [cv2.GaussianBlur(it, (7, 7), 1) for it in colours.transpose(2, 0, 1)[:4]]
        tone = 7 * (soft - 0.7)
        guides: list[np.ndarray] = [*slopes, tone, *(it / 2 for it in hues[:3])]
        local = levelling.levelled(
            unexplained, guides, patch.known, self._spreads, is_drawn=bool(self.found)
        )
        edges = np.log(cv2.GaussianBlur(np.hypot(*slopes), (9, 9), 1.5) + 0.1)
        around = [cv2.GaussianBlur(it, (19, 19), 4) for it in hues[:3]]
        signs = np.dstack([*hues, *around, tone, edges])
        return Reading(infrared, predicted, unexplained, local * patch.known, signs)

    def _learn_noise(self) -> None:
        for it in self._lessons:
            it.reading = self._levelled(it.patch, it.colours, it.residuals)
        readings = [it.reading for it in self._lessons]
        picks, order = self._trusted(_STEPS * BATCH), self._rng.permutation(_STEPS * BATCH)
        signs = _at((it.signs for it in readings), picks)
        errors = _at((it.local[..., None] for it in readings), picks)
        self._noise = Noise(signs[order], errors[order], self._rng)
        for reading in readings:
            reading.noise = self._noise(reading.signs)

    def _look_for_lines(self) -> None:
        """Only thin marks in bright surroundings: an absorbing paint set aside is never learnt."""
        evidence, strengths, suspects = strokes.Evidence(), [], []
        for lesson in self._lessons:
            known, scores = lesson.patch.known, lesson.reading.scores
            dark, light = strokes.line_strengths(scores)
            evidence.add(dark, light, known)
            brightness = _blurred(lesson.reading.infrared, 1.5)
            is_clear = known & (brightness > _ABSORBING**0.5)
            strengths.append(dark * is_clear)
            darkness = strokes.thin_darkness(_blurred(scores, 1), _WIDEST_PX)
            suspects.append((is_clear & (darkness > _SUSPECT)).view(np.uint8))
        if self.found is None and evidence.finding == "found":
            self.found = evidence
        least = np.quantile(np.concatenate([it.ravel() for it in strengths]), 0.99)
        for it, strength, suspect in zip(self._lessons, strengths, suspects, strict=True):
            it.lines = strength > least
            if self.found:
                it.learnable = it.patch.known & (cv2.dilate(suspect, np.ones((3, 3))) == 0)
            rest = (it.residuals - it.lighting) * it.patch.known[..., None]
            it.lighting += levelling.lighting(rest, it.learnable)

    def _trusted(self, count: int) -> list[Indices]:
        masks = [
            it.learnable | (it.patch.known & (self._rng.random(it.learnable.shape) < _RETRIED))
            for it in self._lessons
        ]
        return self._picks(masks, count)

    def _picks(self, masks: list[Flags], count: int) -> list[Indices]:
        """Pixels of each mask, counted row by row, that are an even sample of them all."""
        places = [np.flatnonzero(it) for it in masks]
        sizes = np.array([len(it) for it in places])
        counts = self._rng.multinomial(count, sizes / sizes.sum())
        return [np.sort(self._rng.choice(it, n)) for it, n in zip(places, counts, strict=True)]


def _at(stacks: Iterable[Floats], picks: list[Indices]) -> Floats:
    pairs = zip(stacks, picks, strict=True)
    return np.concatenate([it.reshape(-1, it.shape[2])[pixels] for it, pixels in pairs])


def _blurred(plane: Floats, spread_px: float) -> np.ndarray:
    return cv2.GaussianBlur(plane, (0, 0), spread_px)


def _smoothed(planes: Floats) -> np.ndarray:
    return cv2.GaussianBlur(planes, (5, 5), 0.8).reshape(planes.shape)
