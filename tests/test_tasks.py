import numpy as np
import pytest

from companion.tasks import check_task

DOUBLE = {"double": (lambda z: 2 * z, lambda z: z / 2)}


def test_the_change_against_a_closed_form():
    check = check_task(lambda f, g, x: f(g(x) + 1), np.exp, np.log, [[3.0]], DOUBLE)
    assert check.changes["double"] == pytest.approx(3 * (np.e - np.e**0.5))


@pytest.mark.parametrize("unit", [1e-9, 1e10])
def test_units_do_not_change_the_verdict(unit):
    model = lambda z: unit * np.sinh(z), lambda x: np.arcsinh(x / unit), [[3 * unit]]
    assert check_task(lambda f, g, x: f(g(x)), *model, DOUBLE).survives["double"]
    assert not check_task(lambda f, g, x: f(g(x) + 1), *model, DOUBLE).survives["double"]


def test_a_random_task_and_a_wrong_inverse_are_refused():
    rng = np.random.default_rng(0)
    with pytest.raises(ValueError, match="two answers"):
        check_task(lambda f, g, x: rng.normal(), np.exp, np.log, [[3.0]], DOUBLE)
    with pytest.raises(ValueError, match="'bad' are not inverse"):
        check_task(lambda f, g, x: x, np.exp, np.log, [[3.0]], {"bad": (np.sinh, np.tanh)})
