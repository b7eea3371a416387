"""A model as `assess` takes it: a summary, the role of each name, and an open box of values."""

import random
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import sympy as sp

from .formulas import NAME, Vocabulary, exact, read_formula

MAX_NAMES, MAX_ENTRIES = 200, 5000
Interval = tuple[sp.Rational | None, sp.Rational | None]
Point = dict[sp.Symbol, sp.Rational]


@dataclass(frozen=True)
class Model:
    summary: list[sp.Expr]
    parameters: list[sp.Symbol]
    known: list[sp.Symbol]
    inputs: list[sp.Symbol]
    bounds: dict[sp.Symbol, Interval]  # for every name
    positive: dict[sp.Expr, str]  # what must be positive, and the term that needs it

    def draw(self, rng: random.Random, choices: int, scale: Any = 1) -> Point:
        """A point in the box, each coordinate one of `choices` values; `scale` is their step."""
        point = {}
        for name, (low, high) in self.bounds.items():
            k = sp.Integer(rng.randint(1, choices))
            if low is not None and high is not None:
                point[name] = low + (high - low) * k / (choices + 1)
            elif low is None and high is None:
                point[name] = rng.choice([-1, 1]) * k * scale
            else:
                point[name] = high - k * scale if low is None else low + k * scale
        return point

    def on_orthant(self, expression: sp.Expr) -> sp.Expr:
        """The expression in coordinates in which each bounded name is any positive number."""
        change = {}
        for name in expression.free_symbols:
            (low, high), y = self.bounds[name], sp.Dummy(positive=True)
            if low is not None and high is not None:
                change[name] = (low + high * y) / (1 + y)
            elif low is None and high is None:
                change[name] = sp.Dummy(real=True)
            else:
                change[name] = high - y if low is None else low + y
        return sp.cancel(expression.xreplace(change))


def _listed(items: Any, what: str) -> list[Any]:
    keyed = isinstance(items, str | Mapping) or hasattr(items, "columns")
    if keyed or not isinstance(items, Iterable | sp.MatrixBase):
        raise ValueError(f"{what} must be a list, even of one entry; got {items!r:.60}.")
    return list(items)


def _name(item: Any) -> str:
    name = item.name if isinstance(item, sp.Symbol) else item
    if not isinstance(item, sp.Symbol) and not (isinstance(name, str) and re.fullmatch(NAME, name)):
        raise ValueError(f"{item!r:.60} is not a name: use letters, digits and underscores.")
    return name


def _bound(end: Any) -> sp.Rational:
    """Unlike a coefficient, a bound loses nothing that matters by being rounded."""
    try:
        return exact(end)
    except ValueError:
        return exact(Fraction(f"{float(end):.12g}"))


def _interval(name: str, pair: Any) -> Interval:
    try:
        low, high = (
            None if end is None or end == side * float("inf") else _bound(end)
            for end, side in zip(pair, (-1, 1), strict=True)
        )
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"The bounds of {name!r} must be (low, high), with None for no limit. {error}"
        ) from None
    if low is not None and high is not None and low >= high:
        raise ValueError(f"The bounds of {name!r} are empty: {low} is not below {high}.")
    return low, high


def read_model(summary: Any, parameters: Any, known: Any, inputs: Any, bounds: Any) -> Model:
    """Check the arguments of `assess`, and name the culprit if one is wrong."""
    given = {"parameters": parameters, "known": known, "inputs": inputs}
    roles = [_listed(() if items is None else items, role) for role, items in given.items()]
    names = [_name(item) for role in roles for item in role]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"The name {repeated[0]!r} is declared twice.")
    entries = _listed(summary, "summary")
    if not entries or not roles[0]:
        raise ValueError("Give at least one summary entry and one parameter.")
    if len(names) > MAX_NAMES or len(entries) > MAX_ENTRIES:
        raise ValueError(f"The limits are {MAX_NAMES} names and {MAX_ENTRIES} summary entries.")
    symbols = {name: sp.Symbol(name) for name in names}
    if not isinstance(bounds or {}, Mapping):
        raise ValueError("bounds must map names to (low, high), as {'b': (0, None)} does.")
    box: dict[sp.Symbol, Interval] = dict.fromkeys(symbols.values(), (None, None))
    for key, pair in (bounds or {}).items():
        if (name := _name(key)) not in symbols:
            raise ValueError(f"bounds has the name {name!r}, which is not declared.")
        box[symbols[name]] = _interval(name, pair)
    formulas, words = [], Vocabulary(symbols)
    for number, entry in enumerate(entries, 1):
        try:
            formulas.append(read_formula(entry, words))
        except ValueError as error:
            quoted = f", {entry!r:.80}," if isinstance(entry, str) else ""
            raise ValueError(f"Summary entry {number}{quoted} cannot be used. {error}") from None
    p, k, i = ([symbols[_name(item)] for item in role] for role in roles)
    return Model(formulas, p, k, i, box, words.positive)
