"""Train the shipped network, on simulated spectra alone."""

import argparse
import multiprocessing
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from intonaco_nets.optimising import Optimiser, quick_floats, weights_of
from intonaco_spectral.xrf_pigments.models import SHIPPED, Model
from intonaco_spectral.xrf_pigments.training.network import Network, exposed
from intonaco_spectral.xrf_pigments.training.simulation import lesson


def pretrain(instrument_count: int, step_count: int, batch: int, workers: int) -> Iterator[Model]:
    """The model so far, now and then, and at the end."""
    with multiprocessing.get_context("fork").Pool(workers) as pool:
        lessons = pool.map(lesson, range(instrument_count), 16)
    print(f"simulated {instrument_count} instruments", flush=True)
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    network = Network(lessons[0][1].shape[1])
    optimiser = Optimiser(network, lambda _: 3e-3, 0.995)
    shapes, truths = (
        torch.from_numpy(np.concatenate(it)).to(optimiser.device, torch.float32)
        for it in zip(*lessons, strict=True)
    )
    priors = truths.mean(0).clamp(1e-3, 0.999)
    network.head.bias.data = priors.logit()
    losses, floats = [], quick_floats(optimiser.device)
    for step in range(step_count):
        rows = torch.randint(len(shapes), (batch,), device=optimiser.device)
        with torch.autocast(optimiser.device.type, floats, floats != torch.float32):
            logits = network(exposed(shapes[rows]))
        loss = binary_cross_entropy_with_logits(logits.float(), truths[rows])
        losses.append(optimiser.descend(loss * len(priors), step, step_count))
        if (step + 1) % 500 == 0 or step + 1 == step_count:
            print(f"step {step + 1}: loss {np.mean(losses[-500:]):.3f}", flush=True)
            weights = weights_of(optimiser.average.module) | {"head.prior": priors.cpu().numpy()}
            yield Model({name: it.astype(np.float16) for name, it in weights.items()})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--instruments", type=int, default=5000)
    parser.add_argument("--steps", type=int, default=3200)
    parser.add_argument("--batch", type=int, default=320)
    parser.add_argument("--workers", type=int, help="processes that simulate")
    parser.add_argument("--out", type=Path, default=SHIPPED)
    asked = parser.parse_args()
    for model in pretrain(asked.instruments, asked.steps, asked.batch, asked.workers):
        asked.out.write_bytes(model.file_bytes())
