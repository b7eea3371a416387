"""What a notebook says about its results: claims that can fail, tables and formulas."""

import os
import re
import sys
from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

import numpy as np

from ._display import about

__all__ = ["ClaimFailed", "book_seed", "claim", "formula", "measured", "say", "table"]


class ClaimFailed(AssertionError):
    """Raised by `claim` when the value misses its bound.

    Example:
        >>> claim("Two fits agree", 0.3, at_most=0.1)
        Traceback (most recent call last):
        companion.claims.ClaimFailed: Two fits agree: got ≈0.300, needs ≤ 0.1
    """


def book_seed() -> int:
    """The seed of this run of the book: the variable BOOK_SEED, or 0.

    Example:
        >>> rng = np.random.default_rng(book_seed())
    """
    return int(os.environ.get("BOOK_SEED") or 0)


def _show(text: str, kind: str, rich: str, **metadata: Any) -> None:
    """Display the rich form in a notebook, and print the text anywhere else."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if shell is None:
        print(text)
    else:
        shell.display_pub.publish({"text/plain": text, kind: rich}, metadata)


def _is_measured(value: Any) -> bool:
    return isinstance(value, float | np.floating)


def _exact(value: Any) -> str:
    """An exact result as text, with SymPy's powers and products made readable."""
    return str(value).replace("**", "^").replace("*", "·").replace("'", "")


def measured(value: float) -> str:
    """A number for `say`, marked as one whose last digits may differ between processors.

    Example:
        >>> measured(0.03125)
        '<span class="measured">0.031</span>'
    """
    return f'<span class="measured">{about(value)[1:].replace("-", "−")}</span>'


def claim(
    label: str,
    value: Any,
    *,
    at_most: float | None = None,
    at_least: float | None = None,
    equals: Any = None,
) -> None:
    """Show a result beside its bound, and raise `ClaimFailed` if it misses.

    Give bounds for one number, or `equals` for an exact result.

    Example:
        >>> claim("Two fits agree", 0.03, at_most=0.1)
        holds: Two fits agree: got ≈0.030, needs ≤ 0.1
    """
    if (equals is None) == (at_most is None and at_least is None):
        raise TypeError("A claim needs either equals, or at_most and/or at_least.")
    value = value.item() if isinstance(value, np.generic) else value
    if equals is not None:
        holds, bound = bool(value == equals), f"= {_exact(equals)}"
    else:
        low = -np.inf if at_least is None else at_least
        holds = bool(low <= value <= (np.inf if at_most is None else at_most))
        sides = [("≥", at_least), ("≤", at_most)]
        bound = " and ".join(f"{sign} {limit:g}" for sign, limit in sides if limit is not None)
    plain = about(value) if _is_measured(value) else _exact(value)
    rich = measured(value) if _is_measured(value) else escape(plain)
    lead = label if label.endswith("?") else f"{label}:"
    text, verdict = f"{lead} got {plain}, needs {bound}", "holds" if holds else "fails"
    anchor = "claim-" + "-".join(re.findall("[a-z0-9]+", label.lower()))
    html = (
        f'<div class="claim {verdict}" id="{anchor}"><b>{"✓" if holds else "✗"} {verdict}</b> '
        f"<span>{escape(lead)} <b>{rich}</b> <small>(needs {escape(bound)})</small></span></div>"
    )
    kept = value if _is_measured(value) and np.isfinite(value) else plain
    record = {"label": label, "value": kept, "bound": bound, "holds": holds, "anchor": anchor}
    _show(f"{verdict}: {text}", "text/html", html, claim=record)
    if not holds:
        raise ClaimFailed(text)


def say(markdown: str) -> None:
    """Show the author's own Markdown, for a sentence that quotes a computed number.

    Example:
        >>> say(f"There are {2**3} maps.")
        There are 8 maps.
    """
    _show(markdown, "text/markdown", markdown)


def formula(name: str, expression: Any) -> None:
    """Show `name = expression`, where the name is TeX and the expression is SymPy's.

    Example:
        >>> from sympy import sqrt
        >>> formula("r", sqrt(8))
        r = 2*sqrt(2)
    """
    from sympy import latex

    _show(f"{name} = {expression}", "text/markdown", f"$$\n{name} = {latex(expression)}\n$$")


def table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Show a table. Floats are marked as measured, and text is escaped.

    Example:
        >>> table(["fit", "error"], [["a", 0.25]])
        fit | error
        a | ≈0.250
    """
    lines = [list(header), *map(list, rows)]
    text = [" | ".join(about(c) if _is_measured(c) else str(c) for c in line) for line in lines]

    def row(line: list[Any], tag: str) -> str:
        cells = (measured(c) if _is_measured(c) else escape(str(c)) for c in line)
        return "<tr>" + "".join(f"<{tag}>{cell}</{tag}>" for cell in cells) + "</tr>"

    body = row(lines[0], "th") + "".join(row(line, "td") for line in lines[1:])
    _show("\n".join(text), "text/html", f'<div class="report"><table>{body}</table></div>')
