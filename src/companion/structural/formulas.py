"""Formulas as SymPy expressions over declared names. Text is parsed, never run."""

import math
import re
from collections.abc import Callable
from fractions import Fraction
from numbers import Rational, Real
from typing import Any

import sympy as sp

MAX_LENGTH, MAX_DEPTH, MAX_POWER, MAX_DIGITS = 100_000, 50, 1000, 100
FUNCTIONS: dict[str, Callable[..., sp.Expr]] = {
    name: getattr(sp, name)
    for name in ("exp", "log", "sqrt", "sin", "cos", "sinh", "cosh", "tanh", "atan")
}
NAME = r"[^\W\d]\w*"
NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"


def exact(number: Any) -> sp.Rational:
    """The fraction that a number stands for: 0.1 is a tenth, and 1/3.0 a third."""
    if isinstance(number, Rational):
        return sp.Rational(number.numerator, number.denominator)
    if not isinstance(number, Real | sp.Float) or not math.isfinite(value := float(number)):
        raise ValueError(f"{number!r:.60} is not a finite number.")
    for guess in (Fraction(f"{value:.12g}"), Fraction(value).limit_denominator(10**5)):
        if math.isclose(guess, value, rel_tol=1e-15):
            return exact(guess)
    raise ValueError(
        f"The number {value!r} looks rounded, and rounding can change a rank. Write it as a "
        "fraction or in a string, or declare it as a known constant."
    )


def _size(expression: sp.Expr) -> Any:
    """How many times nested powers multiply the length of what they enclose."""
    if expression.is_Rational:
        return max(1, max(abs(expression.p), expression.q).bit_length() // 64)
    inner = max(map(_size, expression.args), default=1)
    return (
        inner * abs(expression.exp) if expression.is_Pow and expression.exp.is_Rational else inner
    )


class Vocabulary:
    """The declared names, and the operations that need a guard.

    `positive` collects every argument of a logarithm or a root as it is written, because SymPy
    may simplify the term away, and with it the limit on its domain.
    """

    def __init__(self, symbols: dict[str, sp.Symbol]) -> None:
        self.symbols = symbols
        self.positive: dict[sp.Expr, str] = {}

    def symbol(self, name: str) -> sp.Symbol:
        if name not in self.symbols:
            raise ValueError(f"The name {name!r} is not declared in parameters, known or inputs.")
        return self.symbols[name]

    def power(self, base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
        constant = exponent.as_coeff_Add()[0]
        if max(abs(constant.p), constant.q) * _size(base) > MAX_POWER:
            raise ValueError(f"An exponent is too large: nested ones may multiply to {MAX_POWER}.")
        if base == 0 and constant < 0:
            raise ValueError("It has a division by zero.")
        if not exponent.is_Integer:
            self.positive[base] = str(sp.Pow(base, exponent, evaluate=False))
        return base**exponent

    def call(self, name: str, argument: sp.Expr) -> sp.Expr:
        if name not in FUNCTIONS:
            known = ", ".join(FUNCTIONS)
            raise ValueError(f"The function {name}({argument}) is not one of {known}.")
        # SymPy would turn exp(n * log(x)) into a power of any size.
        if name == "exp" and any(abs(n) > MAX_POWER for n in argument.atoms(sp.Rational)):
            raise ValueError(f"An exponent is too large: numbers in exp may reach {MAX_POWER}.")
        if name in ("log", "sqrt"):
            self.positive[argument] = f"{name}({argument})"
        return FUNCTIONS[name](argument)


def _check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise ValueError(f"It is nested more than {MAX_DEPTH} deep.")


class _Parser:
    """Recursive descent over sums, products, signs, powers and calls."""

    def __init__(self, text: str, words: Vocabulary) -> None:
        if len(text) > MAX_LENGTH:
            raise ValueError(f"It is longer than {MAX_LENGTH:,} characters.")
        text = text.replace("**", "^").replace("−", "-")
        self.tokens = ["", *re.findall(rf"{NAME}|{NUMBER}|\S", text)[::-1]]
        self.words = words

    def take(self, *options: str) -> str | None:
        return self.tokens.pop() if self.tokens[-1] in options else None

    def sum(self, depth: int, closer: str) -> sp.Expr:
        terms = [self.product(depth)]
        while self.tokens[-1] in ("+", "-"):
            terms.append(self.product(depth))
        if self.take(closer) is None:
            found = repr(self.tokens[-1]) if self.tokens[-1] else "the end"
            raise ValueError(f"An operator or a bracket is missing before {found}.")
        return sp.Add(*terms)

    def product(self, depth: int) -> sp.Expr:
        factors = [self.factor(depth)]
        while operator := self.take("*", "/"):
            factor = self.factor(depth)
            factors.append(
                factor if operator == "*" else self.words.power(factor, sp.S.NegativeOne)
            )
        return sp.Mul(*factors)

    def factor(self, depth: int) -> sp.Expr:
        _check_depth(depth)
        if sign := self.take("+", "-"):
            return self.factor(depth + 1) * (1 if sign == "+" else -1)
        base = self.atom(depth)
        return self.words.power(base, self.factor(depth + 1)) if self.take("^") else base

    def atom(self, depth: int) -> sp.Expr:
        token = self.tokens.pop()
        if token == "(":
            return self.sum(depth + 1, ")")
        if re.fullmatch(NUMBER, token):
            if (
                len(token) > MAX_DIGITS
                or abs(int(token.lower().partition("e")[2] or 0)) > MAX_DIGITS
            ):
                raise ValueError(f"A number has more than {MAX_DIGITS} digits.")
            return exact(Fraction(token))
        if not re.fullmatch(NAME, token):
            raise ValueError(
                f"It has {token!r} where a term belongs." if token else "It ends early."
            )
        if token not in self.words.symbols and self.take("("):
            return self.words.call(token, self.sum(depth + 1, ")"))
        return self.words.symbol(token)


def _rebuild(node: Any, words: Vocabulary, depth: int) -> sp.Expr:
    """A user's SymPy expression, under the same rules as text."""
    _check_depth(depth)
    if node is sp.zoo or node is sp.nan:
        raise ValueError("It has a division by zero.")
    if node.is_Symbol:
        return words.symbol(node.name)
    if node.is_Number:
        return exact(node)
    if not node.args:
        raise ValueError(f"The constant {node} is not a fraction. Declare a symbol for it.")
    parts = [_rebuild(part, words, depth + 1) for part in node.args]
    if node.is_Add or node.is_Mul:
        return node.func(*parts)
    return words.power(*parts) if node.is_Pow else words.call(node.func.__name__, parts[0])


def read_formula(formula: Any, words: Vocabulary) -> sp.Expr:
    """One entry of a summary: a string, a SymPy expression or a number."""
    if isinstance(formula, str):
        expression = _Parser(formula, words).sum(0, "")
    else:
        expression = _rebuild(formula, words, 0) if isinstance(formula, sp.Expr) else exact(formula)
    if expression.has(sp.zoo, sp.nan, sp.oo, -sp.oo, sp.I):
        raise ValueError("It has a division by zero, or a value that is not real.")
    return expression
