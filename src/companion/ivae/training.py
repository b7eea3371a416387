"""The iVAE's loss and its training loop, on standardised data, for several seeds at once."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from tqdm import trange

from .._inputs import Array
from .._priors import Groups
from .networks import Network, forward, network
from .soap import Soap


@dataclass(frozen=True)
class Settings:
    """The training settings of `IVAE`, validated and with every default filled in."""

    hidden: tuple[int, ...]
    steps: int
    batch_size: int
    learning_rate: float
    elbo_weight: float
    classifier_weight: float
    anneal: bool
    progress: bool


def negative_elbo(
    x: Tensor, mean: Tensor, root: Tensor, prior: Tensor, decoder: Network, sd: Tensor, eps: Tensor
) -> Tensor:
    """For each row, up to a constant, under the posterior N(mean, root root').

    The expected reconstruction error is estimated at the two points mean ± root eps.
    """
    spread = (root * eps[..., None, :]).sum(-1)
    decoded = forward(decoder, torch.cat([mean + spread, mean - spread], dim=1))
    residual = (decoded.unflatten(1, (2, -1)) - x[:, None]) / sd
    log_det = root.diagonal(dim1=-2, dim2=-1).log().sum(-1)
    divergence = ((mean - prior).square().sum(-1) + root.square().sum((-2, -1))) / 2 - log_det
    return residual.square().sum((1, 3)) / 4 + divergence


def cross_entropy(z: Tensor, means: Tensor, log_shares: Tensor, environment: Tensor) -> Tensor:
    """For each row, minus the log probability of its environment by Bayes' rule on the priors."""
    offsets = log_shares[:, None] - means.square().sum(-1, keepdim=True) / 2
    logits = torch.baddbmm(offsets, means, z.mT)
    return torch.nn.functional.cross_entropy(logits, environment, reduction="none")


@torch.enable_grad()
def train(
    x: Array, groups: Groups, noise: Array, settings: Settings, rngs: Sequence[np.random.Generator]
) -> tuple[Network, Network, Array]:
    """Return the stacked encoders (their means only), decoders and prior means."""
    (n, columns), d, batch = x.shape, groups.priors.means.shape[1], settings.batch_size
    data, rows = torch.tensor(x, dtype=torch.float32), torch.tensor(groups.rows)
    log_shares = torch.tensor(groups.counts / n, dtype=torch.float32).log()
    log_noise = torch.tensor(noise, dtype=torch.float32).log()
    learned = torch.tensor(groups.learned)[:, None]
    # Codes are trained about the frozen means' centre, wherever the user has put that.
    frozen = groups.priors.means[~groups.learned]
    centre = frozen.mean(0) if len(frozen) else np.zeros(d)
    fixed = torch.tensor(groups.priors.means - centre, dtype=torch.float32)

    encoder = network([columns, *settings.hidden, d + d * d], rngs)
    decoder = network([d, *settings.hidden, columns], rngs)
    start = np.stack([rng.normal(0, 0.1, fixed.shape) for rng in rngs])
    free = torch.tensor(start, dtype=torch.float32, requires_grad=True)
    parameters = [*encoder, *decoder, *([free] if learned.any() else [])]
    optimisers = [Soap(parameter) for parameter in parameters]
    seeds, below = torch.arange(len(rngs))[:, None], torch.ones(d, d).tril(-1)

    for step in trange(settings.steps, disable=not settings.progress, desc="Training"):
        done = step / settings.steps
        log_sd = log_noise * (min(done / 0.8, 1) if settings.anneal else 1)
        scale = log_sd.mean().exp()
        pick = torch.tensor(np.stack([rng.integers(n, size=batch) for rng in rngs]))
        eps = torch.tensor(np.stack([rng.standard_normal((batch, d), np.float32) for rng in rngs]))
        observed, environment = data[pick], rows[pick]
        means = torch.where(learned, free if learned.any() else free.detach(), fixed)

        mean, raw = forward(encoder, observed).split([d, d * d], dim=-1)
        raw = raw.unflatten(-1, (d, d))
        diagonal = torch.nn.functional.softplus(raw.diagonal(dim1=-2, dim2=-1) + 0.5) + 1e-4
        root = scale * (raw * below + diagonal.diag_embed())
        prior = means[seeds, environment]
        loss = settings.elbo_weight * negative_elbo(
            observed, mean, root, prior, decoder, log_sd.exp(), eps
        ) + settings.classifier_weight * cross_entropy(mean, means, log_shares, environment)
        total = scale * loss.mean(1).sum()

        gradients = torch.autograd.grad(total, parameters)
        if not math.isfinite(total.item() + sum(g.norm().item() for g in gradients)):
            raise FloatingPointError(
                f"Training diverged at step {step}. Lower learning_rate, or raise noise."
            )
        rate = settings.learning_rate * min((step + 1) / 30, 1) * (1 + math.cos(math.pi * done)) / 2
        for optimiser, gradient in zip(optimisers, gradients):
            optimiser.step(gradient, rate)

    encoder, decoder = ([layer.detach().double() for layer in net] for net in (encoder, decoder))
    encoder[-1] = encoder[-1][..., :d].clone()
    encoder[-1][:, -1] += torch.tensor(centre)
    decoder[0][:, -1] -= torch.tensor(centre) @ decoder[0][:, :-1]
    final = np.where(groups.learned[:, None], free.detach().numpy() + centre, groups.priors.means)
    return encoder, decoder, final
