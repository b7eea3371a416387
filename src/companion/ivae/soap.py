"""SOAP (Vyas et al. 2024): Adam in the eigenbasis of each layer's gradient covariances.

The libraries' versions take one network. This one takes a stack of them and keeps them apart.
"""

import torch
from torch import Tensor

MOMENTUM, MEMORY = 0.95, 0.99
REFRESH = 20  # steps between eigendecompositions
WIDEST = 128  # a longer side keeps its own axes, so that memory is not its square


class Soap:
    """The optimiser's state for one stack of matrices, of shape (seeds, rows, columns)."""

    def __init__(self, weights: Tensor) -> None:
        self.weights, self.steps = weights, 0
        self.mean, self.square = torch.zeros_like(weights), torch.zeros_like(weights)
        seeds, *sides = weights.shape
        self.covariances = {
            side: torch.zeros(seeds, size, size)
            for side, size in enumerate(sides)
            if size <= WIDEST
        }
        self.axes = {
            side: torch.eye(c.shape[1]).expand_as(c) for side, c in self.covariances.items()
        }

    def _rotate(self, matrix: Tensor, back: bool = False) -> Tensor:
        for side, axes in self.axes.items():
            axes = axes.mT if back else axes
            matrix = torch.bmm(matrix, axes) if side else torch.bmm(axes.mT, matrix)
        return matrix

    def _refresh(self) -> None:
        """Move to the current eigenvectors, carrying the running moments along."""
        mean = self._rotate(self.mean, back=True)
        for side, covariance in self.covariances.items():
            axes = torch.linalg.eigh(covariance.double()).eigenvectors.float()
            overlap = (self.axes[side].mT @ axes) ** 2
            self.square = self.square @ overlap if side else overlap.mT @ self.square
            self.axes[side] = axes
        self.mean = self._rotate(mean)

    @torch.no_grad()
    def step(self, gradient: Tensor, rate: float) -> None:
        for side, covariance in self.covariances.items():
            g = gradient.mT if side else gradient
            covariance.baddbmm_(g, g.mT, beta=MEMORY, alpha=1 - MEMORY)
        if self.steps % REFRESH == 0:
            self._refresh()
        self.steps += 1
        rotated = self._rotate(gradient)
        self.mean.lerp_(rotated, 1 - MOMENTUM)
        self.square.lerp_(rotated.square(), 1 - MEMORY)
        rate *= (1 - MEMORY**self.steps) ** 0.5 / (1 - MOMENTUM**self.steps)
        update = self.mean / self.square.sqrt().add_(1e-8)
        self.weights.sub_(self._rotate(update, back=True), alpha=rate)
