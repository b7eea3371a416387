"""What every flow promises."""

import numpy as np
import pytest
from sklearn.base import clone

from companion.datasets import mixture
from companion.flows import BrenierFlow, NeuralTriangularFlow, PermutedFlow, TriangularFlow

X = mixture(2000, 0).x * [2, 1] + [5, 0]
SHORT = {"steps": 100, "random_state": 0}
FLOWS = [
    TriangularFlow(),
    TriangularFlow(order=[1, 0], interactions="none"),
    NeuralTriangularFlow(**SHORT),
    NeuralTriangularFlow(order=[1, 0], prior="logistic", **SHORT),
    NeuralTriangularFlow(prior="learned", **SHORT),
    PermutedFlow(**SHORT),
    BrenierFlow(),
    BrenierFlow(weights=(1, 0.1)),
]


def jacobian(flow, x):
    steps = 1e-6 * np.eye(2)
    return np.stack([flow.transform(x + h) - flow.transform(x - h) for h in steps], -1) / 2e-6


@pytest.mark.parametrize("flow", FLOWS, ids=lambda flow: " ".join(repr(flow).split()))
def test_contract(flow):
    flow, rng = clone(flow).fit(X), np.random.default_rng(0)
    x = np.vstack([X[:100], X[:50] * 3])

    J = jacobian(flow, x)[:, flow.order_][:, :, flow.order_]
    if type(flow) in (TriangularFlow, NeuralTriangularFlow):
        assert np.abs(J[:, 0, 1]).max() < 1e-7
        assert J.diagonal(axis1=1, axis2=2).min() > 0
    else:
        assert np.abs(J[:, 0, 1]).max() > 0.01
    if type(flow) is BrenierFlow:
        hessian = np.diag(flow.weights) @ J
        assert hessian == pytest.approx(hessian.mT, abs=1e-6)
        assert np.linalg.eigvalsh(hessian).min() > 0

    log_det = flow.score_samples(x) - flow._prior_log_density(flow.transform(x)[:, flow.order_])
    assert log_det == pytest.approx(np.log(np.linalg.det(J)), abs=1e-4)

    far = rng.normal(size=(500, 2)) * 10
    assert flow.transform(flow.inverse_transform(far)) == pytest.approx(far, abs=1e-6)
    assert flow.inverse_transform(flow.transform(x)) == pytest.approx(x, abs=1e-6)

    axes = np.linspace(-11, 21, 320), np.linspace(-8, 8, 320)
    grid = np.stack(np.meshgrid(*axes), -1).reshape(-1, 2)
    mass = np.exp(flow.score_samples(grid)) * np.prod([axis[1] - axis[0] for axis in axes])
    assert mass.sum() == pytest.approx(1, abs=0.003)
    draws = flow.sample(20_000, random_state=0)
    for corner in [(5, 0), (3, 1), (7, -0.5)]:
        assert (draws < corner).all(1).mean() == pytest.approx(
            mass[(grid < corner).all(1)].sum(), abs=0.02
        )


def test_brenier_against_the_gaussian_closed_form():
    root, z = np.array([[2, 1], [1, 3]]), np.random.default_rng(0).normal(size=(6000, 2))
    codes = BrenierFlow().fit(z[1000:] @ root).transform(z[:1000] @ root)
    assert np.sqrt(np.mean((codes - z[:1000]) ** 2)) < 0.08


def test_the_neural_flow_is_triangular_in_more_dimensions():
    x = np.random.default_rng(0).normal(size=(300, 4))
    flow = NeuralTriangularFlow(order=[2, 0, 3, 1], steps=10, random_state=0).fit(x)
    moved = np.abs(flow.transform(x + np.eye(4)[3]) - flow.transform(x)).max(0) > 1e-12
    assert list(moved) == [False, True, False, True]
