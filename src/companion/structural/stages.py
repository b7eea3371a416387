"""The analysis, in stages. Run as a program, it reads a model and reports each stage it ends."""

import faulthandler
import pickle
import random
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import flint
import sympy as sp
from flint import arb, fmpq

from .analytic import analytic_rank, check_domain
from .fibre import Fibre
from .model import Model
from .rational import Ratio, Summary, Values, combinations, is_rational, kernel
from .restrictions import factors_of_one_sign, one_value_within

RANK_CHOICES, SOLVE_CHOICES = 2**32, 2**16  # the values that a random coordinate may take
SEARCHES = 60  # points tried for a witness
OPEN = "at least local"


class Analysis:
    """Iterate over `stages()`; after each step, `result` holds all that is known so far."""

    def __init__(self, model: Model, seed: int) -> None:
        self.model, self.rng = model, random.Random(seed)
        self.verdicts: list[tuple[str, str]] = []  # for each parameter, with its reason
        self.result: dict[str, Any] = {"witnesses": {}}

    def _open(self) -> list[int]:
        return [i for i, (verdict, _) in enumerate(self.verdicts) if verdict == OPEN]

    def _settle(self, which: list[int], verdict: str, reason: str) -> None:
        for i in which:
            self.verdicts[i] = verdict, reason

    def _ranked(self, rank: int, moved: list[bool], why_open: str) -> None:
        self.result["rank"] = rank
        lost = "nonidentifiable", "it can move while the summary stays put"
        self.verdicts = [lost if m else (OPEN, why_open) for m in moved]

    def stages(self) -> Iterator[None]:
        model = self.model
        check_domain(model)
        if not all(map(is_rational, model.summary)):
            rank, moved, term = analytic_rank(model, self.rng)
            self._ranked(rank, moved, f"{term} is not rational, so solutions are not counted")
            yield
            return
        self.summary = summary = Summary(model)
        points = [summary.values(model.draw(self.rng, RANK_CHOICES)) for _ in range(2)]
        nulls = [kernel(summary.jacobian(at)) for at in points]
        moved, again = (
            [any(v[i] != 0 for v in null.values()) for i in range(summary.count)] for null in nulls
        )
        if nulls[0].keys() != nulls[1].keys() or moved != again:
            raise ZeroDivisionError("Two random points disagree.")
        self.fixed = list(nulls[0])
        self._ranked(summary.count - len(self.fixed), moved, "time ran out before the count")
        yield
        if self.fixed:
            more = len(summary.factors(summary.entries)) + summary.count
            points += [
                summary.values(model.draw(self.rng, RANK_CHOICES)) for _ in range(min(more, 8))
            ]
            self.result["combinations"] = tuple(combinations(summary, points))
            yield
        if self._open():
            yield from self._count()

    def _fibres(self, entries: list[Ratio], count: int) -> list[Fibre]:
        points = (
            self.summary.values(self.model.draw(self.rng, SOLVE_CHOICES)) for _ in range(count)
        )
        return [Fibre(self.summary, entries, self.fixed, at) for at in points]

    def _unique(self, fibres: list[Fibre]) -> list[int]:
        """The open parameters that have one value, provided that all the points agree."""
        counts = [
            [len(f), *(f.minimal_polynomial(i).degree() for i in self._open())] for f in fibres
        ]
        if any(count != counts[0] for count in counts):
            raise ZeroDivisionError("Two random points disagree.")
        return [i for i, degree in zip(self._open(), counts[0][1:]) if degree == 1]

    def _count(self) -> Iterator[None]:
        entries = self.summary.entries
        fibres = self._fibres(entries, 2)
        self._settle(self._unique(fibres), "global", "it has one value in all complex solutions")
        self.result["n_complex"] = None if self.fixed else len(fibres[0])
        self._settle(self._open(), OPEN, "time ran out in the search for a second solution")
        yield
        generic = len(fibres[0])
        for attempt in range(SEARCHES):
            if attempt == 3:  # a witness is cheaper than a proof, and rules one out
                yield from self._restrict(entries, fibres)
            if not self._open():
                return
            choices = 9 if attempt < 2 else 19 if attempt < 10 else 99
            step = sp.Rational(10) ** [0, -1, -2, 1, -3, -4][attempt % 6]
            with suppress(ZeroDivisionError):  # small numbers are often special; try others
                self._search(choices, step, generic)
            yield
        why = f"{SEARCHES} points gave no second real value within the bounds, but that is no proof"
        self._settle(self._open(), OPEN, why)
        yield

    def _restrict(self, entries: list[Ratio], fibres: list[Fibre]) -> Iterator[None]:
        """Add to the summary whatever the bounds make unique, and solve again, until no more is."""
        summary, reason = self.summary, "only one of its values is real and within the bounds"
        while self._open():
            fibres = fibres + self._fibres(entries, 3 - len(fibres))
            self._settle(self._unique(fibres), "global", reason)
            proved = [
                summary.ring.gen(i)
                for i in self._open()
                if one_value_within(
                    [f.minimal_polynomial(i) for f in fibres], self.model.bounds[summary.names[i]]
                )
            ]
            yield
            if not self._open() or not (proved := proved or factors_of_one_sign(summary, fibres)):
                return
            entries, fibres = entries + [Ratio.of(f) for f in proved], []

    def _search(self, choices: int, step: sp.Rational, generic: int) -> None:
        """Look for a witness with small numbers, and confirm that it is no accident of them."""
        at = self.summary.values(self.model.draw(self.rng, choices, step))
        if not (found := self._twins(at, generic)):
            return
        towards = self.summary.values(self.model.draw(self.rng, 997, step / 100))
        nearby = self._twins([x + (y - x) / 100 for x, y in zip(at, towards)], generic)
        for i in sorted(found.keys() & nearby.keys()):
            self._settle([i], "local", "a witness gives it two values")
            self.result["witnesses"][self.summary.names[i].name] = found[i]

    def _twins(self, at: Values, generic: int) -> dict[int, Any]:
        """For each open parameter, a second solution in the box in which it differs."""
        summary = self.summary
        found: dict[int, Any] = {}
        if list(kernel(summary.jacobian(at))) != self.fixed:
            return {}
        if len(fibre := Fibre(summary, summary.entries, self.fixed, at)) != generic:
            return {}
        solutions = fibre.real_solutions(self.rng)
        for other in sorted(solutions, key=lambda s: -sum(x != y for x, y in zip(s, at))):
            differ = [i for i in self._open() if i not in found and other[i] != at[i]]
            if differ and (witness := self._verified(at, other)):
                found |= dict.fromkeys(differ, witness)
        return found

    def _verified(self, at: Values, other: list[Any]) -> tuple[dict[str, Any], ...] | None:
        """The two points by name, if the second is in the box and has the first's summary."""
        model, names = self.model, self.summary.names
        for name, x in zip(model.parameters, other):
            low, high = (None if end is None else fmpq(end.p, end.q) for end in model.bounds[name])
            if not ((low is None or x > low) and (high is None or x < high)):
                return None
        first = {name: _number(x) for name, x in zip(names, at)}
        second = first | {name: _number(x) for name, x in zip(model.parameters, other)}
        for entry in model.summary:
            a, b = entry.xreplace(first), entry.xreplace(second)
            if not (a.is_finite and b.is_finite and abs(a - b) <= (1 + abs(a)) / 10**30):
                return None
        shown = model.parameters + model.known
        return tuple({name.name: point[name] for name in shown} for point in (first, second))


def _number(x: fmpq | arb) -> sp.Number:
    if isinstance(x, fmpq):
        return sp.Rational(int(x.p), int(x.q))
    mantissa, exponent = x.mid().man_exp()
    return sp.Float(int(mantissa) * sp.Integer(2) ** int(exponent), 50)


def main() -> None:
    model, seed, seconds = pickle.load(sys.stdin.buffer)
    # Should the parent die, this watchdog still ends the work, even in the middle of a FLINT call.
    faulthandler.dump_traceback_later(seconds + 1, exit=True)
    flint.ctx.prec = 400

    def send(message: Any) -> None:
        sys.stdout.buffer.write(pickle.dumps(message))
        sys.stdout.buffer.flush()

    for attempt in range(5):
        analysis = Analysis(model, seed + attempt)
        try:
            for _ in analysis.stages():
                send(analysis.result | {"verdicts": analysis.verdicts})
            return
        except ZeroDivisionError:  # an unlucky point: forget all, and start again
            send({})
        except ValueError as error:
            return send(error)
    send(ValueError("The summary has a division by zero at every point tried."))


if __name__ == "__main__":
    main()
