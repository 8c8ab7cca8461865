"""Fine-tuning on a lab's spectra, mixed with simulated ones so that nothing is forgotten."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from intonaco_io.arrays import Floats
from intonaco_nets.optimising import weights_of
from intonaco_spectral.xrf_pigments.bands import UNMEASURED
from intonaco_spectral.xrf_pigments.models import Model
from intonaco_spectral.xrf_pigments.naming import bands_of
from intonaco_spectral.xrf_pigments.signatures import Signature, names_in
from intonaco_spectral.xrf_pigments.training.examples import Example
from intonaco_spectral.xrf_pigments.training.network import Network, exposed
from intonaco_spectral.xrf_pigments.training.simulation import lesson

_BATCH, _REHEARSED_INSTRUMENTS = 24, 12
_TRUNK_RATE, _HEAD_RATE = 2e-4, 4e-3
_NEW_PRIOR = 0.04  # about that of a shipped pigment


def tune(
    base: Model,
    added: tuple[Signature, ...],
    examples: Sequence[Example],
    step_count: int,
    seed: int,
    progress: Callable[[float], None],
) -> Model:
    signatures = base.signatures + added
    names, weights = names_in(signatures), _widened(base, len(added))
    priors = weights.pop("head.prior")
    network = Network(len(names))
    network.load_state_dict({name: torch.tensor(it) for name, it in weights.items()})
    for layer in network.modules():
        if isinstance(layer, torch.nn.Conv1d):  # peaks look alike in any lab, and these are slow
            layer.requires_grad_(False)
    bands = torch.tensor(np.array([bands_of(it.fit) for it in examples]))
    truths, stated = _targets(examples, signatures)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        rehearsed = exposed(torch.tensor(_rehearsal()))
        with torch.no_grad():
            remembered = network(rehearsed).sigmoid()
        remembered[:, len(base.names) :] = 0
        optimiser = torch.optim.Adam(
            [{"params": it.parameters()} for it in (network.trunk, network.head)], fused=True
        )
        for step in range(step_count):
            progress(step / step_count)
            share = min((step + 1) / 10, 1, 2 * (1 - step / step_count))
            for group, rate in zip(optimiser.param_groups, (_TRUNK_RATE, _HEAD_RATE), strict=True):
                group["lr"] = rate * share
            own, old = (torch.randint(len(it), (_BATCH,)) for it in (bands, rehearsed))
            logits = network(torch.cat([_recounted(bands[own]), rehearsed[old]]))
            loss = cross_entropy(logits[:_BATCH], truths[own], stated[own])
            loss += cross_entropy(logits[_BATCH:], remembered[old])
            optimiser.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            optimiser.step()
    tuned = weights_of(network) | {"head.prior": priors}
    taught = base.taught.union(*(it.label.pigments for it in examples)).intersection(names)
    halved = {name: it.astype(np.float16) for name, it in tuned.items()}
    return Model(halved, base.added + added, taught)


def _widened(base: Model, count: int) -> dict[str, Floats]:
    """The weights, with room for more names."""
    weights = dict(base.weights)
    for part, start in (("weight", 0), ("bias", np.log(_NEW_PRIOR)), ("prior", _NEW_PRIOR)):
        old = weights[f"head.{part}"]
        weights[f"head.{part}"] = np.concatenate([old, np.full((count, *old.shape[1:]), start)])
    return weights


def _targets(
    examples: Sequence[Example], signatures: tuple[Signature, ...]
) -> tuple[Tensor, Tensor]:
    """(example, name): what is present, and whether the labels say. They say nothing of a
    signature that they never use, which may be the ground of every sample."""
    place = {name: at for at, name in enumerate(names_in(signatures))}
    truths, stated = torch.zeros(2, len(examples), len(place))
    for signature in signatures:
        names = {signature.name, *signature.pigments}
        if not any(names & it.label.pigments for it in examples):
            continue
        for row, example in enumerate(examples):
            present = names & example.label.pigments
            only_the_group = present == {signature.name}
            stated[row, [place[it] for it in (present if only_the_group else names)]] = 1
            if present:
                truths[row, [place[it] for it in (signature.name, *present)]] = 1
    return truths, stated


def _recounted(bands: Tensor) -> Tensor:
    """As if measured for less time, and through a little more or less of something."""
    tilt = torch.randn(len(bands), 1) * 0.3 * torch.linspace(-1, 0, bands.shape[1]) ** 3
    exposure = 10 ** -torch.rand(len(bands), 1)
    counts = torch.poisson(bands.clamp(min=0) * exposure * tilt.exp())
    counts = torch.where(torch.rand(len(bands), 1) < 0.4, bands, counts)
    return torch.where(bands < 0, UNMEASURED, counts)


@cache
def _rehearsal() -> Floats:
    return np.concatenate([lesson(seed)[0] for seed in range(_REHEARSED_INSTRUMENTS)])
