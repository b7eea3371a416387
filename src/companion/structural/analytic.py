"""The rank of a summary with exp, log and the like, when it can be pinned between two bounds.

A minor that is not zero in ball arithmetic bounds the rank from below. Treating each such term
as an unrelated unknown bounds it from above. If the bounds meet, the rank is known.
"""

import random
from collections.abc import Callable
from functools import cache
from math import prod
from typing import Any

import flint
import sympy as sp
from flint import arb, fmpq, fmpq_mat

from .model import Model, Point


def _terms(expression: sp.Expr) -> list[sp.Expr]:
    """The parts that are not rational, outermost first."""
    return [
        node
        for node in sp.preorder_traversal(expression)
        if node.is_Function or node.is_NumberSymbol or (node.is_Pow and not node.exp.is_Integer)
    ]


def _evaluate(node: sp.Expr, point: Point, number: Any, other: Callable[[sp.Expr], Any]) -> Any:
    """The value in `number`s, with `other` giving that of each part that is not rational."""
    if node.is_Symbol or node.is_Rational:
        value = point.get(node, node)
        return number(fmpq(value.p, value.q))
    if node.is_Add or node.is_Mul:
        values = [_evaluate(part, point, number, other) for part in node.args]
        return sum(values) if node.is_Add else prod(values)
    if node.is_Pow and node.exp.is_Integer:
        return _evaluate(node.base, point, number, other) ** int(node.exp)
    return other(node)


def _ball(node: sp.Expr, point: Point) -> arb:
    def other(term: sp.Expr) -> arb:
        if term.is_NumberSymbol:
            return {sp.E: arb.const_e, sp.pi: arb.pi}[term]()
        first, *rest = (_ball(part, point) for part in term.args)
        return first ** rest[0] if term.is_Pow else getattr(first, term.func.__name__)()

    return _evaluate(node, point, arb, other)


def _free(node: sp.Expr, point: Point, unknown: Callable[[Any], fmpq]) -> fmpq:
    """The value if terms were unrelated unknowns, but for the laws of exponents."""

    def own(term: sp.Expr) -> fmpq:
        return unknown((term, *(point[name] for name in sp.ordered(term.free_symbols))))

    def other(term: sp.Expr) -> fmpq:
        base, exponent = term.as_base_exp()
        if exponent == 1:
            return own(term)
        value = fmpq(1)
        for part in sp.Add.make_args(sp.expand(exponent)):
            count, rest = part.as_coeff_Mul()
            whole, numerator = divmod(count.p, count.q) if rest == 1 else (0, count.p)
            value *= own(sp.Pow(base, rest / count.q, evaluate=False)) ** numerator
            value *= _free(base, point, unknown) ** whole if whole else 1
        return value

    return _evaluate(node, point, fmpq, other)


def _certain_rank(rows: list[list[arb]]) -> int:
    """The number of pivots that are certainly not zero, in Gaussian elimination."""
    rank = 0
    while pivots := [
        (abs(x).lower(), i, j) for i, row in enumerate(rows) for j, x in enumerate(row) if x != 0
    ]:
        _, i, j = max(pivots)
        pivot, rank = rows[i], rank + 1
        rows = [
            [x - row[j] / pivot[j] * y for k, (x, y) in enumerate(zip(row, pivot)) if k != j]
            for row in rows[:i] + rows[i + 1 :]
        ]
    return rank


def check_domain(model: Model) -> None:
    """One point speaks for the whole box only if the summary is real and analytic across it."""
    needs = dict(model.positive)
    for term in (term for entry in model.summary for term in entry.atoms(sp.atan)):
        if (bottom := sp.denom(sp.together(term.args[0]))).free_symbols:  # it jumps at a pole
            needs[-bottom if model.on_orthant(bottom).is_negative else bottom] = str(term)
    for inner, term in needs.items():
        if not model.on_orthant(inner).is_positive:
            raise ValueError(
                f"The term {term} needs {inner} > 0, which does not follow from the bounds. "
                "Add bounds, or reparameterise."
            )


def analytic_rank(model: Model, rng: random.Random) -> tuple[int, list[bool], str]:
    """The rank, whether each parameter is nonidentifiable, and the first term not rational."""
    terms = list(dict.fromkeys(term for entry in model.summary for term in _terms(entry)))
    jacobian, count = sp.Matrix(model.summary).jacobian(model.parameters), len(model.parameters)
    base, *others = (model.draw(rng, 2**32, sp.Rational(1, 2**31)) for _ in range(count + 1))
    points = [base | {name: other[name] for name in model.inputs} for other in others]
    points = points if model.inputs else [base]
    unknown = cache(lambda key: fmpq(rng.randint(1, 2**32)))
    with flint.ctx.workprec(2000):
        balls = [[_ball(x, point) for x in row] for point in points for row in jacobian.tolist()]
        if not all(x.is_finite() for row in balls for x in row):
            raise ValueError(f"The summary has a division by zero or overflows, near {terms[0]}.")
        free = [[_free(x, p, unknown) for x in row] for p in points for row in jacobian.tolist()]

        def rank(without: int | None) -> int:
            kept = [j for j in range(count) if j != without]
            lower = [[row[j] for j in kept] for row in balls]
            upper = [[row[j] for j in kept] for row in free]
            if (certain := _certain_rank(lower)) != fmpq_mat(upper).rank():
                raise ValueError(
                    f"The rank may rest on an identity among {', '.join(map(str, terms[:6]))}. "
                    "Simplify the summary, or give such a term a parameter of its own."
                )
            return certain

        full = rank(None)
        return full, [full < count and rank(j) == full for j in range(count)], str(terms[0])
