"""Small networks, one for each seed, stacked on a leading axis so that they train together."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

Network = list[Tensor]  # each layer has shape (seeds, inputs + 1, outputs); the last row is bias


def network(sizes: Sequence[int], rngs: Sequence[np.random.Generator]) -> Network:
    """Random layers of the given sizes, each seed's drawn from its own generator."""
    layers = [
        np.stack([rng.uniform(-1, 1, (inputs + 1, outputs)) for rng in rngs]) / np.sqrt(inputs)
        for inputs, outputs in pairwise(sizes)
    ]
    return [torch.tensor(layer, dtype=torch.float32, requires_grad=True) for layer in layers]


def forward(layers: Network, x: Tensor) -> Tensor:
    """Apply each seed's network to its own rows; `x` has shape (seeds, rows, inputs)."""
    for depth, layer in enumerate(layers):
        weights, bias = layer.split([layer.shape[1] - 1, 1], dim=1)
        x = torch.baddbmm(bias, torch.nn.functional.silu(x) if depth else x, weights)
    return x
