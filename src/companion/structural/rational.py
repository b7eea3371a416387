"""A rational summary in FLINT's polynomials: its Jacobian's rank, and what a deficiency spares."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import sympy as sp
from flint import fmpq, fmpq_mat, fmpq_mpoly, fmpq_mpoly_ctx

from .model import Model, Point

Values = list[fmpq]  # the parameters, then the known constants, then the inputs


@dataclass(frozen=True)
class Ratio:
    """A quotient of polynomials in lowest terms."""

    top: fmpq_mpoly
    bottom: fmpq_mpoly

    @classmethod
    def of(cls, top: fmpq_mpoly, bottom: Any = 1) -> "Ratio":
        bottom = top * 0 + bottom
        if bottom.is_zero():
            raise ZeroDivisionError
        common = top.gcd(bottom) * bottom.leading_coefficient()
        return cls(top / common, bottom / common)

    def __add__(self, other: "Ratio") -> "Ratio":
        return Ratio.of(
            self.top * other.bottom + other.top * self.bottom, self.bottom * other.bottom
        )

    def __mul__(self, other: "Ratio") -> "Ratio":
        return Ratio.of(self.top * other.top, self.bottom * other.bottom)

    def __pow__(self, n: int) -> "Ratio":
        return (
            Ratio.of(self.top**n, self.bottom**n)
            if n >= 0
            else Ratio.of(self.bottom**-n, self.top**-n)
        )

    def gradient(self, at: Values, count: int) -> Values:
        top, bottom = self.top(*at), self.bottom(*at)
        return [
            (self.top.derivative(i)(*at) - top / bottom * self.bottom.derivative(i)(*at)) / bottom
            for i in range(count)
        ]


def is_rational(expression: sp.Expr) -> bool:
    return all(
        node.is_Symbol or node.is_Rational or node.is_Add or node.is_Mul
        or (node.is_Pow and node.exp.is_Integer)
        for node in sp.preorder_traversal(expression)
    )  # fmt: skip


class Summary:
    """A model's summary as `entries`: ratios in which no input is left."""

    def __init__(self, model: Model) -> None:
        self.model, self.count = model, len(model.parameters)
        self.names = [*model.parameters, *model.known, *model.inputs]
        self.ring = fmpq_mpoly_ctx.get(("x", len(self.names)), "degrevlex")
        self.entries: list[Ratio] = []
        for number, entry in enumerate(model.summary, 1):
            try:
                self.entries += self._coefficients(self._ratio(entry))
            except ZeroDivisionError:
                message = f"Summary entry {number}, {entry!s:.80}, has a division by zero."
                raise ValueError(message) from None

    def _ratio(self, node: sp.Expr) -> Ratio:
        if node.is_Symbol:
            return Ratio.of(self.ring.gen(self.names.index(node)))
        if node.is_Rational:
            return Ratio.of(self.ring.constant(fmpq(node.p, node.q)))
        if node.is_Pow:
            return self._ratio(node.base) ** int(node.exp)
        return reduce(Ratio.__add__ if node.is_Add else Ratio.__mul__, map(self._ratio, node.args))

    def _coefficients(self, entry: Ratio) -> list[Ratio]:
        """What a function of the inputs reveals: its coefficients, over a leading one."""
        fixed, zeros = len(self.names) - len(self.model.inputs), (0,) * len(self.model.inputs)

        def split(polynomial: fmpq_mpoly) -> list[fmpq_mpoly]:
            groups: dict[Any, dict[Any, fmpq]] = {}
            for powers, c in polynomial.terms():
                groups.setdefault(powers[fixed:], {})[powers[:fixed] + zeros] = c
            return [self.ring.from_dict(group) for group in groups.values()]

        lead, *rest = split(entry.bottom)
        return [Ratio.of(part, lead) for part in split(entry.top) + rest]

    def values(self, point: Point) -> Values:
        return [fmpq(point[name].p, point[name].q) for name in self.names]

    def jacobian(self, at: Values, entries: Sequence[Ratio] | None = None) -> fmpq_mat:
        rows = [e.gradient(at, self.count) for e in (self.entries if entries is None else entries)]
        return fmpq_mat(rows or [[fmpq(0)] * self.count])

    def factors(self, entries: Sequence[Ratio]) -> list[fmpq_mpoly]:
        """The distinct irreducible factors that involve a parameter, simplest first."""
        found = {
            str(factor): factor
            for entry in entries
            for part in (entry.top, entry.bottom)
            for factor, _ in part.factor()[1]
            if any(degree > 0 for degree in factor.degrees()[: self.count])
        }
        return sorted(found.values(), key=len)

    def expression(self, polynomial: fmpq_mpoly) -> sp.Expr:
        terms = {
            tuple(map(int, powers)): sp.Rational(int(c.p), int(c.q))
            for powers, c in polynomial.terms()
        }
        return sp.Poly.from_dict(terms, self.names).as_expr()


def kernel(matrix: fmpq_mat) -> dict[int, Values]:
    """A basis of the null space, keyed by the free column at which each vector is 1."""
    reduced, rank = matrix.rref()
    columns = range(matrix.ncols())
    pivots = {next(j for j in columns if reduced[i, j] != 0): i for i in range(rank)}
    return {
        free: [-reduced[pivots[j], free] if j in pivots else fmpq(int(j == free)) for j in columns]
        for free in columns
        if free not in pivots
    }


def combinations(summary: Summary, points: list[Values]) -> list[sp.Expr]:
    """As many independent estimable functions as the rank, the simplest that can be found.

    The candidates are the products of powers of the parameters and of the summary's factors
    that no null vector of the Jacobian changes, and after those the summary's own entries.
    """
    gens = list(summary.ring.gens()[: summary.count])
    factors = gens + [f for f in summary.factors(summary.entries) if f not in gens]
    rows = []
    for at in points:
        relative = [[g / f(*at) for g in Ratio.of(f).gradient(at, summary.count)] for f in factors]
        null = fmpq_mat(list(kernel(summary.jacobian(at)).values()))
        rows += (null * fmpq_mat(relative).transpose()).tolist()
    candidates = []
    for vector in kernel(fmpq_mat(rows)).values():
        powers = [int(n) for n in fmpq_mat([vector]).numer_denom()[0].entries()]
        if max(map(abs, powers)) <= 12:
            candidates.append(
                reduce(Ratio.__mul__, (Ratio.of(f) ** n for f, n in zip(factors, powers)))
            )
    chosen: list[Ratio] = []
    at, rank = points[0], summary.jacobian(points[0]).rank()
    for entry in sorted(candidates + summary.entries, key=lambda e: len(e.top) + len(e.bottom)):
        adds = len(chosen) < rank and summary.jacobian(at, [*chosen, entry]).rank() > len(chosen)
        if adds and summary.jacobian(at, [*summary.entries, entry]).rank() == rank:
            chosen.append(entry)

    def factored(polynomial: fmpq_mpoly) -> sp.Expr:
        factors = polynomial.factor()[1]  # signed as on the box, so that 1 - p is not p - 1
        signed = [(-f if f(*at) < 0 < abs(f(*[0] * len(at))) else f, n) for f, n in factors]
        return sp.Mul(*(summary.expression(f) ** int(n) for f, n in signed))

    return [factored(entry.top) / factored(entry.bottom) for entry in chosen]
