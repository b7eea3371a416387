"""Two rivals to the iVAE that have no decoder: they fit the density of x directly.

Both minimise (negative log-likelihood) / weight + cross-entropy, and treat the noise as signal.
"""

import math

import numpy as np
import torch
from torch.nn.functional import cross_entropy, silu

from companion.ivae.networks import network
from companion.ivae.soap import Soap


def _affine(layer, x):
    return torch.addmm(layer[-1], x, layer[:-1])


def coupling_flow(d, rng, depth=12, width=24):
    """An invertible map: affine couplings between learned linear maps."""
    kept, moved = d - d // 2, d // 2
    conditioners = network([kept, width, width, 2 * moved], rng.spawn(depth))
    conditioners[-1].data *= 0.01
    turns = np.linalg.qr(rng.normal(size=(depth, d, d))).Q
    turns = np.concatenate([turns, np.linalg.multi_dot(turns).T[None]])  # start at the identity
    linear = torch.tensor(np.pad(turns, ((0, 0), (0, 1), (0, 0))), dtype=torch.float32)
    linear.requires_grad_()

    def encode(x):
        log_det = torch.linalg.slogdet(linear[:, :-1]).logabsdet.sum()
        weights, biases = zip(*((p[:, :-1].unbind(), p[:, -1].unbind()) for p in (linear, *conditioners)))
        for k in range(depth):
            a, b = torch.addmm(biases[0][k], x, weights[0][k]).split([kept, moved], 1)
            h = torch.addmm(biases[1][k], a, weights[1][k])
            for weight, bias in zip(weights[2:], biases[2:]):
                h = torch.addmm(bias[k], silu(h), weight[k])
            log_scale, shift = h.chunk(2, 1)
            log_scale = 0.5 * log_scale.tanh()
            x, log_det = torch.cat([a, b * log_scale.exp() + shift], 1), log_det + log_scale.sum(1)
        return torch.addmm(biases[0][-1], x, weights[0][-1]), log_det

    return encode, [linear, *conditioners]


def free_form(d, rng, width=32):
    """An ordinary network with its exact Jacobian. Nothing keeps it from folding."""
    layers = network([d, *[width] * 4, d], [rng])

    def encode(x):
        jacobian = torch.eye(d).expand(len(x), d, d)
        for depth, (layer,) in enumerate(layers):
            if depth:
                gate = x.sigmoid()
                x, jacobian = x * gate, jacobian * (gate * (1 + x * (1 - gate)))[:, None]
            x, jacobian = _affine(layer, x), jacobian @ layer[:-1]
        return x, torch.logdet(jacobian @ jacobian.mT + 0.01 * torch.eye(d)) / 2

    return encode, layers


def fit(design, x, environment, means, seed, steps, rate, batch=256, weights=(20, 10), **shape):
    """Train one design, and return its function from observations to codes."""
    rng, centre, scale = np.random.default_rng(seed), x.mean(0), x.std(0)
    encode, parameters = design(x.shape[1], rng, **shape)
    data, means = torch.tensor((x - centre) / scale).float(), torch.tensor(means).float()
    environment, optimisers = torch.tensor(environment), [Soap(p) for p in parameters]
    for step, weight in enumerate(np.geomspace(*weights, steps)):
        rows = rng.integers(len(data), size=batch)
        (z, log_det), labels = encode(data[rows]), environment[rows]
        misfit = ((z - means[labels]).square().sum(1) / 2 - log_det).mean()
        loss = misfit / weight + cross_entropy(z @ means.T - means.square().sum(1) / 2, labels)
        now = rate * min((step + 1) / 30, 1) * (1 + math.cos(math.pi * step / steps)) / 2
        for optimiser, gradient in zip(optimisers, torch.autograd.grad(loss, parameters)):
            optimiser.step(gradient, now)
    return lambda x: encode(torch.tensor((x - centre) / scale).float())[0].detach().numpy()
