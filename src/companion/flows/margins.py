"""Column-by-column preparation: units, heavy tails and ties. It keeps a map triangular."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtr, ndtri

from .._inputs import Array


def spread_ties(x: Array, rng: np.random.Generator) -> Array:
    """Read repeated values as rounded: spread each over the gap to its nearest neighbour.

    A heavy atom among continuous values, such as a pile at zero, is spread wider, in proportion
    to its share of the rows. Otherwise it would be a spike that no two samples fit alike.
    """
    spread = x.copy()
    for column in spread.T:
        values, which, counts = np.unique(column, return_inverse=True, return_counts=True)
        gaps = np.pad(np.diff(values), 1, mode="edge")
        by_share = counts / len(column) * np.ptp(np.quantile(column, [0.1, 0.9])) / 2
        widths = np.maximum(np.minimum(gaps[:-1], gaps[1:]), by_share) * (counts > 1)
        column += widths[which] * rng.uniform(-0.5, 0.5, len(column))
    return spread


@dataclass(frozen=True)
class Warp:
    """u = (asinh((x - centre) / width) - shift) / scale, for each column.

    A large width is a plain change of units; a small one takes logarithms of the tails.
    """

    centre: Array
    width: Array
    shift: Array
    scale: Array

    @classmethod
    def fit(cls, x: Array) -> Self:
        """Choose the centre and width that make each column's normal quantile plot straightest."""
        scores = np.linspace(-1, 1, 41) * -ndtri(0.5 / len(x))
        weights = np.exp(-(scores**2) / 4)
        weights /= weights.sum()
        chosen = []
        for q in np.quantile(x, ndtr(scores), axis=0, method="hazen").T:
            middle = q[26] - q[14] or q[-1] - q[0]
            centres, widths = (
                grid.reshape(-1, 1)
                for grid in np.meshgrid(q[::4], middle * np.geomspace(1e-3, 30, 28))
            )
            u = np.arcsinh((q - centres) / widths)
            shifts = u @ weights
            scales = np.sqrt((u - shifts[:, None]) ** 2 @ weights)
            straightness = u @ (weights * scores) / scales
            straightness[widths[:, 0] == widths.max()] += 3 / len(x)  # bend only on evidence
            best = np.argmax(straightness.round(9))  # so that units cannot break a tie
            chosen.append([centres[best, 0], widths[best, 0], shifts[best], scales[best]])
        return cls(*np.array(chosen).T)

    def forward(self, x: Array) -> tuple[Array, Array]:
        t = (x - self.centre) / self.width
        log_det = -(np.log(np.hypot(1, t)) + np.log(self.width * self.scale)).sum(1)
        return (np.arcsinh(t) - self.shift) / self.scale, log_det

    def inverse(self, u: Array) -> Array:
        return self.centre + self.width * np.sinh(u * self.scale + self.shift)
