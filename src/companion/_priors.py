"""What the estimators with environments share: which priors are frozen, and do they fit?"""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from ._inputs import Array, Table, as_count, as_labels, check_order, row_names
from .environments import GaussianPriors, check_environments


@dataclass(frozen=True)
class Groups:
    """The rows' environments. Priors to be learned come last in `priors`, with means of zero."""

    priors: GaussianPriors
    learned: np.ndarray  # for each prior, whether its mean is to be learned
    rows: np.ndarray  # for each row, the position of its prior

    @property
    def counts(self) -> np.ndarray:
        return np.bincount(self.rows, minlength=len(self.learned))


def group_rows(
    X: Table,
    shape: tuple[int, ...],
    environment: Any,
    priors: Any,
    latent_dim: Any,
    learn_others: bool = False,
) -> Groups:
    """Match rows to priors, and warn if the frozen ones that have data leave directions free."""
    rows, columns = shape
    check_order(row_names(X), row_names(environment), "The rows of X and of environment")
    if priors is not None and not isinstance(priors, GaussianPriors):
        raise ValueError(
            f"priors must be GaussianPriors(means) or GaussianPriors.load(path), not {priors!r:.60}"
        )
    if priors is None and latent_dim is None:
        raise ValueError("Pass priors to freeze them, or latent_dim to learn them.")
    d = as_count(latent_dim, "latent_dim") if priors is None else priors.means.shape[1]
    if latent_dim not in (None, d):
        raise ValueError(f"latent_dim is {latent_dim}, but the priors have {d} dimensions.")
    if d > columns:
        raise ValueError(
            f"X has {columns} feature(s), fewer than the {d} latent dimensions, so no "
            "generator is one-to-one. Use fewer latent dimensions."
        )
    if environment is None:
        raise ValueError("fit needs each row's environment: fit(X, environment).")
    labels = as_labels(environment, rows)
    frozen = () if priors is None else priors.labels
    # Order of appearance, not sorted order, so that the labels' type cannot change the model.
    others = [e for e in dict.fromkeys(labels) if e not in frozen]
    if priors is not None and not learn_others:
        others = []
    if len(others) > rows / 2:
        raise ValueError(
            f"environment has {len(others)} different labels for {rows} rows. It should name "
            "groups of rows; bin it if it is a measurement."
        )
    means = np.zeros((len(frozen) + len(others), d))
    if priors is not None:
        means[: len(frozen)] = priors.means
    everyone = GaussianPriors(means, [*frozen, *others])
    groups = Groups(everyone, np.arange(len(means)) >= len(frozen), everyone.index(labels))
    if priors is not None:
        seen = means[~groups.learned & (groups.counts > 0)]
        strengths = check_environments(seen).strengths if len(seen) else np.zeros(d)
        # A direction weaker than the standard error of a mean is as good as free.
        if (rank := np.count_nonzero(strengths > 1 / np.sqrt(rows))) < d:
            warnings.warn(
                f"The frozen priors that have data pin {rank} of {d} latent directions at this "
                f"sample size, so two fits may disagree along the rest. Use {d + 1} or more "
                "environments whose differences span the space, or fewer latent dimensions.",
                stacklevel=4,
            )
    return groups


def warn_if_misfit(priors: GaussianPriors, codes: Array, groups: Groups, remedy: str) -> None:
    """Warn if an environment's codes miss its prior by much more than sampling explains."""
    mismatch = priors.mismatch(codes, [priors.labels[row] for row in groups.rows])
    counts = dict(zip(priors.labels, groups.counts))
    chance = {e: np.sqrt((codes.shape[1] + 5) / (4 * counts[e])) for e in mismatch}
    worst = max(mismatch, key=lambda e: mismatch[e] - 2 * chance[e])
    if mismatch[worst] > 0.25 + 2 * chance[worst]:
        warnings.warn(
            f"The codes of environment {worst!r} miss their prior by {mismatch[worst]:.2f} "
            f"standard deviations. {remedy}",
            ConvergenceWarning,
            stacklevel=4,
        )
