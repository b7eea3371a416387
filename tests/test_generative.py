import numpy as np
import pytest
from scipy.stats import lognorm, norm

from companion.generative import Model, transport_gap, two_sample_test


def test_densities_against_closed_forms():
    x = np.linspace(0.2, 5, 20)[:, None]
    assert Model(np.exp, np.log, norm()).log_density(x) == pytest.approx(lognorm(1).logpdf(x[:, 0]))
    line = Model(lambda z: z * [3, 4], lambda x: x[:, :1] / 3, norm())
    assert line.log_density([[3, 4], [3, 5]]) == pytest.approx([norm(0, 5).logpdf(5), -np.inf])


def test_the_gap_against_a_closed_form():
    a, b = Model(lambda z: z, lambda x: x, norm()), Model(lambda z: 2 * z, lambda x: x / 2, norm())
    z = np.linspace(-2, 2, 9)
    assert transport_gap(a, b, z[:, None]) == pytest.approx(np.abs(3 * z**2 / 8 - np.log(2)))


def test_p_values_are_uniform_under_the_null_and_small_otherwise():
    rng = np.random.default_rng(0)
    p = [
        two_sample_test(rng.normal(size=(9, 2)), rng.normal(size=(30, 2)), 99, rng)
        for _ in range(1000)
    ]
    assert np.quantile(p, [0.1, 0.5, 0.9]) == pytest.approx([0.1, 0.5, 0.9], abs=0.04)
    assert two_sample_test(rng.normal(size=(80, 2)), rng.normal(0, 3, (80, 2)), 99, rng) == 0.01


def test_a_huge_test_is_refused():
    with pytest.raises(ValueError, match="at most 10,000"):
        two_sample_test(np.zeros((6000, 1)), np.zeros((6000, 1)))
