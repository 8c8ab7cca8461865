"""Shitomi et al.'s physics-based autoencoder, trained on the cube that it unmixes.

The encoder gives each pixel's fractions and thickness. The decoder is Kubelka-Munk, with a
palette's K and S, or with ones that are learnt beside the encoder.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from intonaco_io.arrays import Floats
from intonaco_spectral.mixing import layers, tolerances
from intonaco_spectral.mixing.pixels import Unmixed, seen_thickness
from intonaco_spectral.mixing.trials import DARK, Mixer

STEPS = 3000
_BATCH, _WIDTH, _RATE = 256, 96, 6e-3
_SPARSITY = 6.0  # in log evidence, for each unit of the sum of the fractions' roots
_SMOOTHING = 1 / 300  # the prior on learnt constants counts as if against so many pixels


class _Layer(torch.autograd.Function):
    """`layers.reflect`, with its own derivatives."""

    @staticmethod
    def forward(context: Any, absorption: Tensor, scattering: Tensor, ground: Floats) -> Tensor:
        light = layers.reflect(absorption.detach().numpy(), scattering.detach().numpy(), ground)
        context.slopes = (
            torch.from_numpy(light.by_absorption),
            torch.from_numpy(light.by_scattering),
        )
        return torch.from_numpy(light.body)

    @staticmethod
    def backward(context: Any, *outer: Tensor) -> tuple[Tensor, Tensor, None]:
        return outer[0] * context.slopes[0], outer[0] * context.slopes[1], None


class Autoencoder(nn.Module):
    """With `learns`, the mixer's coefficients are only where the paints start."""

    def __init__(self, sample: Floats, mixer: Mixer, paints: list[str], *, learns: bool) -> None:
        super().__init__()
        self.paints, self._mixer = paints, mixer
        self._setting, bands = mixer.settings[0], len(mixer.nm)
        self._sample = torch.from_numpy(sample.astype(np.float32))
        roots = _root(self._sample)
        self._mean = roots.mean(dim=0)
        # Half whitened: faint features count for more, and noise does not drown the colour.
        variances, axes = torch.linalg.eigh(torch.cov(roots.T, correction=0))
        self._axes = axes * (variances.clamp(min=0) + 1e-5) ** -0.25 * 2
        self.encoder = nn.Sequential(
            nn.Linear(bands, _WIDTH), nn.SiLU(),
            nn.Linear(_WIDTH, _WIDTH), nn.SiLU(),
            nn.Linear(_WIDTH, len(paints) + 1),
        )  # fmt: skip
        self._first = torch.from_numpy(np.log(mixer.coefficients).astype(np.float32))
        # Constants move along the prior's own axes, which keeps them smooth.
        spread = np.linalg.cholesky(tolerances.of_paint(mixer.nm, tolerances.ANY_PAINT))
        self._spread = torch.from_numpy(spread.T.astype(np.float32))
        self.departures = nn.Parameter(torch.zeros(len(paints), 2 * bands), requires_grad=learns)
        strength = self._first[:, 0].exp().mean(dim=1)
        self._even = -(strength + strength.median()).log()

    def coefficients(self) -> Tensor:
        return (self._first + (self.departures @ self._spread).view_as(self._first)).exp()

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Fractions, log thickness in deviations from the usual, and the modelled pixels."""
        code = self.encoder((_root(pixels) - self._mean) @ self._axes)
        fractions, depth = (2 * code[:, 1:] + self._even).softmax(dim=1), code[:, 0].clamp(-8, 8)
        amounts = fractions * self._thickness(depth)[:, None]
        absorption, scattering = amounts @ self.coefficients().transpose(0, 1)
        ground = self._setting.grounds.astype(np.float32)
        body = _Layer.apply(absorption, scattering, ground)
        return fractions, depth, body + self._mixer.gloss

    def learn(self, progress: Callable[[float], None]) -> None:
        optimiser = torch.optim.Adam(self.parameters(), fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(
            optimiser, _RATE, total_steps=STEPS, pct_start=0.15
        )
        whitening = torch.from_numpy(self._mixer.whitening.T)
        for step in range(STEPS):
            if step % 100 == 0:
                progress(step / STEPS)
            pixels = self._sample[torch.randint(len(self._sample), (_BATCH,))]
            fractions, depth, modelled = self(pixels)
            errors = _root(pixels) - _root(modelled)
            # As in `trials`, the level comes before the shape, and sparsity last.
            fine = min(1, 3 * step / STEPS)
            squares = ((errors @ whitening) ** 2).sum(dim=1) * fine + (errors**2).sum(dim=1) * 900
            sparsity = (fractions + 1e-6).sqrt().sum(dim=1) * _SPARSITY * fine
            loss = (squares / 2 + depth**2 / 2 + sparsity).mean()
            optimiser.zero_grad()
            (loss + _SMOOTHING * (self.departures**2).sum() / 2).backward()
            nn.utils.clip_grad_norm_(self.parameters(), 10)
            optimiser.step()
            schedule.step()

    @torch.no_grad()
    def unmix(self, pixels: Floats) -> Unmixed:
        fractions, depth, modelled = self(torch.from_numpy(pixels))
        misfits = np.sqrt(np.mean((pixels - modelled.numpy()) ** 2, axis=1))
        amounts = (fractions.T * self._thickness(depth)).numpy()
        thickness = seen_thickness(amounts, self.coefficients().numpy())
        return Unmixed(fractions.numpy().T, thickness, misfits, np.zeros(len(pixels), bool))

    def _thickness(self, depth: Tensor) -> Tensor:
        return self._setting.thickness * (depth * self._setting.thickness_spread).exp()


def trained(
    sample: Floats,
    mixer: Mixer,
    paints: list[str],
    *,
    learns: bool,
    seed: int,
    progress: Callable[[float], None],
) -> Autoencoder:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        network = Autoencoder(sample, mixer, paints, learns=learns)
        network.learn(progress)
    return network


def first_paints(sample: Floats, count: int, gloss: float) -> Floats:
    """(paint, K or S, band) to start from: the pixels that are least like mixtures of others."""
    inner = np.clip(layers.within(sample, gloss), 0.01, None)
    ratios = (1 - inner) ** 2 / (2 * inner)
    left = np.log(ratios + 0.05)
    chosen = [int(np.argmin(ratios.mean(axis=1)))]  # the lightest is the white
    left = left - left[chosen[0]]
    while len(chosen) < count:  # successive projections
        chosen.append(int(np.argmax(np.vecdot(left, left))))
        direction = left[chosen[-1]] / (np.linalg.norm(left[chosen[-1]]) + 1e-9)
        left = left - np.outer(left @ direction, direction)
    scattering = np.full((count, sample.shape[1]), 1.5)
    scattering[0] = 4
    return np.stack([(ratios[chosen] + 1e-3) * scattering, scattering], axis=1)


def _root(reflectance: Tensor) -> Tensor:
    return (reflectance + DARK).clamp(min=DARK / 10).sqrt()
