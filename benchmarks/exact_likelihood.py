"""Two rivals to the iVAE that have no decoder: they fit the density of x directly.

Both minimise (negative log-likelihood) / weight + cross-entropy, and treat the noise as signal.
"""

import math
from functools import reduce

import numpy as np
import torch
from torch.nn.functional import cross_entropy, silu

from companion.ivae.networks import network
from companion.ivae.soap import Soap


def coupling_flow(d, rng, copies=1, depth=12, width=24):
    """Invertible maps: affine couplings between learned linear maps. Copies are independent."""
    kept, moved = d - d // 2, d // 2
    conditioners = network([kept, width, width, 2 * moved], rng.spawn(depth * copies))
    conditioners[-1].data *= 0.01
    turns = np.linalg.qr(rng.normal(size=(depth, copies, d, d))).Q
    undo = reduce(np.matmul, turns).mT  # so that the whole starts at the identity
    turns = np.concatenate([turns, undo[None]]).reshape(-1, d, d)
    linear = torch.tensor(np.pad(turns, ((0, 0), (0, 1), (0, 0)))).float().requires_grad_()

    def encode(x):
        log_det = torch.linalg.slogdet(linear[:, :-1]).logabsdet.view(-1, copies, 1).sum(0)
        *layers, last = (
            zip(p[:, -1:].split(copies), p[:, :-1].split(copies)) for p in (*conditioners, linear)
        )
        mixers = list(last)
        for (bias, weight), *hidden in zip(mixers, *layers):
            h, b = torch.baddbmm(bias, x, weight).split([kept, moved], -1)
            a = h
            for k, (bias, weight) in enumerate(hidden):
                h = torch.baddbmm(bias, silu(h) if k else h, weight)
            log_scale, shift = h.chunk(2, -1)
            log_scale = 0.5 * log_scale.tanh()
            x = torch.cat([a, b * log_scale.exp() + shift], -1)
            log_det = log_det + log_scale.sum(-1)
        return torch.baddbmm(mixers[-1][0], x, mixers[-1][1]), log_det

    return encode, [linear, *conditioners]


def free_form(d, rng, copies=1, width=32):
    """An ordinary network with its exact Jacobian. Nothing keeps it from folding."""
    layers = network([d, *[width] * 4, d], rng.spawn(copies))

    def encode(x):
        jacobian = torch.eye(d).expand(*x.shape, d)
        for depth, layer in enumerate(layers):
            if depth:
                gate = x.sigmoid()
                x, jacobian = x * gate, jacobian * (gate * (1 + x * (1 - gate)))[..., None, :]
            x = torch.baddbmm(layer[:, -1:], x, layer[:, :-1])
            jacobian = (jacobian.flatten(1, 2) @ layer[:, :-1]).unflatten(1, (-1, d))
        return x, torch.logdet(jacobian @ jacobian.mT + 0.01 * torch.eye(d)) / 2

    return encode, layers


def fit(
    design, x, environment, means, seed, steps, rate, copies=1, batch=256, weights=(20, 5), **shape
):
    """Train a design, and return its function from observations to codes.

    The codes of several copies are averaged, which frozen priors make meaningful.
    """
    rng, centre, scale = np.random.default_rng(seed), x.mean(0), x.std(0)
    encode, parameters = design(x.shape[1], rng, copies, **shape)
    data, means = torch.tensor((x - centre) / scale).float(), torch.tensor(means).float()
    environment, optimisers = torch.tensor(environment), [Soap(p) for p in parameters]
    for step, weight in enumerate(np.geomspace(*weights, steps)):
        rows = torch.tensor(rng.integers(len(data), size=(copies, batch)))
        (z, log_det), labels = encode(data[rows]), environment[rows]
        misfit = ((z - means[labels]).square().sum(-1) / 2 - log_det).mean()
        logits = z @ means.T - means.square().sum(1) / 2
        loss = misfit / weight + cross_entropy(logits.mT, labels)
        now = rate * min((step + 1) / 30, 1) * (1 + math.cos(math.pi * step / steps)) / 2
        for optimiser, gradient in zip(optimisers, torch.autograd.grad(loss, parameters)):
            optimiser.step(gradient, now)

    @torch.no_grad()
    def codes(x):
        rows = torch.tensor((x - centre) / scale).float()
        return encode(rows.expand(copies, -1, -1))[0].mean(0).numpy()

    return codes
