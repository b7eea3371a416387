"""Five designs on swirls with 3 and 5 latent dimensions, two independent fits of each.

The settings were tuned on data seed 0. This run uses other data, and keeps every fit.
"""

import sys
import warnings

import exact_likelihood
import numpy as np
from _timing import timed
from exact_likelihood import coupling_flow, free_form

from companion.agreement import score_fits
from companion.datasets import swirled
from companion.environments import GaussianPriors
from companion.ivae import IVAE


def ivae(**settings):
    def fit(x, environment, means, seed):
        model = IVAE(GaussianPriors(means), noise=0.05, random_state=seed, **settings)
        return model.fit(x, environment).transform

    return fit


def exact(design, **settings):
    return lambda *data: exact_likelihood.fit(design, *data, **settings)


DESIGNS = {
    "IVAE, defaults": ivae(),
    "IVAE, deeper and longer": ivae(hidden=(32,) * 5, steps=12_000, learning_rate=0.006),
    "free-form network": exact(free_form, steps=6000, rate=0.01),
    "coupling flow": exact(coupling_flow, steps=7000, rate=0.007),
    "mean of four coupling flows": exact(coupling_flow, steps=6000, rate=0.007, copies=4),
}

warnings.simplefilter("ignore")
for d in map(int, sys.argv[1:] or [3, 5]):
    means, twist = np.vstack([2 * np.eye(d), -2 * np.eye(d)]), {3: 0.75, 5: 0.6}[d]
    train = swirled(means, 4000, twist=twist, random_state=2026)
    test = swirled(means, 2000, twist=twist, random_state=2027)
    for name, design in DESIGNS.items():
        fits, seconds = zip(*(timed(design, train.x, train.environment, means, s) for s in (1, 2)))
        between, to_truth = score_fits([fit(test.x) for fit in fits], test.z)
        print(
            f"d = {d}, {name}: between {between[0]:.3f}, to truth {to_truth.round(3)}, "
            f"{max(seconds):.0f} s a fit",
            flush=True,
        )
