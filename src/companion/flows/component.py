"""One component S of a triangular map, by penalised maximum likelihood.

S is linear in its coefficients t, so the negative log-likelihood, the sum over rows of
S²/2 - log S', is convex in t. The weight of each roughness penalty is estimated along the way
by the Fellner–Schall update (Wood & Fasiolo 2017), which is how the data choose the basis.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.linalg import block_diag, cholesky
from scipy.linalg.lapack import dpotri

from .._inputs import Array
from .splines import barrier, descend

RIDGE, BARRIER = 1e-4, 0.01
LEAST_WEIGHT, MOST_WEIGHT = 1e-2, 1e7
CAUTION = 1.5  # smooth a little more than the likelihood asks: small samples then agree better


@dataclass(frozen=True)
class Block:
    """The coefficients of one spline term: where they start, and their roughness penalties."""

    start: Array
    penalties: list[Array]


def _inverse(matrix: Array) -> Array:
    """The inverse of a positive definite matrix, at a third of the general routine's cost."""
    upper = dpotri(cholesky(matrix))[0]
    return upper + np.triu(upper, 1).T


def fit_component(
    gram: Array, slopes: sparse.csr_array, rises: Array, blocks: list[Block]
) -> tuple[Array, bool]:
    """Return the coefficients, and whether they converged.

    Args:
        gram: The Gram matrix of the design, so that the sum of S² is t' gram t.
        slopes: For each row, S' as a linear function of the leading coefficients.
        rises: Linear functions of the leading coefficients that keep S increasing if positive.
        blocks: The terms, those that hold the component's own variable first.
    """
    t, lead = np.concatenate([block.start for block in blocks]), slopes.shape[1]
    edges = np.cumsum([0] + [len(block.start) for block in blocks])
    spans = [slice(a, b) for a, b in pairwise(edges)]
    weights = [np.ones(len(block.penalties)) for block in blocks]
    stale = slopes @ t[:lead]

    def loss(t: Array) -> float:
        return (
            t @ quadratic @ t / 2 + barrier(slopes @ t[:lead]) + BARRIER * barrier(rises @ t[:lead])
        )

    for iteration in range(200):
        priors = [
            np.tensordot(w, block.penalties, 1) + RIDGE * np.eye(len(block.start))
            for w, block in zip(weights, blocks)
        ]
        quadratic = gram + block_diag(*priors)
        slope, walls = slopes @ t[:lead], rises / (rises @ t[:lead])[:, None]
        # The costliest product is redone only when the slopes have moved; it only steers.
        if iteration == 0 or iteration > 16 or np.abs(np.log(slope / stale)).mean() > 0.08:
            scaled, stale = sparse.diags_array(1 / slope) @ slopes, slope
            curvature = (scaled.T @ scaled).toarray()
        gradient, hessian = quadratic @ t, quadratic.copy()
        gradient[:lead] -= (1 / slope) @ slopes + BARRIER * walls.sum(0)
        hessian[:lead, :lead] += curvature + BARRIER * walls.T @ walls
        posterior = _inverse(hessian)
        step = posterior @ gradient
        t = descend(loss, t, gradient, step)
        if iteration >= 12 and gradient @ step < 1e-3:
            return t, True
        if 2 <= iteration < 12:
            for w, block, prior, span in zip(weights, blocks, priors, spans):
                shrinkage = _inverse(prior) - posterior[span, span]
                for j, penalty in enumerate(block.penalties):
                    roughness = max(t[span] @ penalty @ t[span], 1e-12)
                    w[j] *= CAUTION * (shrinkage * penalty).sum() / roughness
                w[:] = w.clip(LEAST_WEIGHT, MOST_WEIGHT)
    return t, False
