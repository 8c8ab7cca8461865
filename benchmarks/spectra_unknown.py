"""Whether pigments that were left out of the model come back unknown. It trains five models."""

import numpy as np
import torch

from benchmarks.pigment_sets import scoring_sets
from benchmarks.report import at_least, figure, heading
from benchmarks.spectral_sets import SPECTRA
from intonaco_spectral.pigments.families import FAMILIES
from intonaco_spectral.pigments.identifying import Identifier
from intonaco_spectral.pigments.model import KINDS, PigmentModel
from intonaco_spectral.pigments.training.lessons import Lessons, Sample
from intonaco_spectral.pigments.training.network import Pupil
from intonaco_spectral.pigments.training.sources import open_samples

_FOLDS, _STEPS, _BATCH = 5, 400, 1024


def run() -> None:
    heading("Every fifth family left out in turn, on the three other labs")
    samples = open_samples(SPECTRA)
    labelled = [pair for it in scoring_sets().values() for pair in it if pair[0]]
    truth, spectra = np.array([it for it, _ in labelled]), [it for _, it in labelled]
    is_unknown, kept_matched = np.zeros(len(truth), bool), []
    for fold in range(_FOLDS):
        left_out = list(FAMILIES)[fold::_FOLDS]
        model = _trained([it for it in samples if it.family not in left_out])
        doubted = np.array([bool(it.doubt) for it in Identifier(model=model).identify(spectra, 3)])
        is_left_out = np.isin(truth, left_out)
        is_unknown[is_left_out] = doubted[is_left_out]
        kept_matched.append(1 - doubted[~is_left_out].mean())
    by_family = {str(it): float(is_unknown[truth == it].mean()) for it in np.unique(truth)}
    at_least(f"unknown, of {len(truth)} spectra", is_unknown.mean().item(), 0.8, ".2f")
    at_least(
        f"unknown, mean of {len(by_family)} families",
        np.mean([*by_family.values()]).item(),
        0.8,
        ".2f",
    )
    figure("matches among the families that stayed", f"{np.mean(kept_matched):.2f}")
    print("Mostly taken for another:", ", ".join(it for it in by_family if by_family[it] < 0.5))


def _trained(samples: list[Sample]) -> PigmentModel:
    torch.manual_seed(0)
    pupil = Pupil(Lessons(samples), _BATCH)
    for step in range(_STEPS):
        pupil.take_step(pupil.batch(step), step, _STEPS)
    # The graph has an output for every family. Those that were left out can never win.
    tensors, learnt = pupil.tensors(), pupil.lessons.families
    rows = [*(learnt.index(it) if it in learnt else 0 for it in FAMILIES), len(learnt)]
    is_learnt = [*(it in learnt for it in FAMILIES), True]
    tensors["head.weight"] = tensors["head.weight"][rows]
    tensors["head.bias"] = np.where(is_learnt, tensors["head.bias"][rows], -1e4)
    tensors[KINDS] = tensors[KINDS][rows[:-1]]
    return PigmentModel(list(FAMILIES), tensors)
