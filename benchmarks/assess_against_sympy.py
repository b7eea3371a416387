"""`assess` against SymPy's `Matrix.rank` and `solve`, on the test suite's 28 models.

Times are wall-clock seconds. `assess` pays for starting its process; SymPy does not.
"""

import json
import multiprocessing
import time
from pathlib import Path

import sympy as sp

from companion.structural import assess

LIMIT = 10
CASES = json.loads((Path(__file__).parents[1] / "tests/data/structural-cases.json").read_text())


def with_sympy(case, task):
    symbols = {n: sp.Symbol(n) for n in case["parameters"] + case["known"] + case["inputs"]}
    summary = [sp.sympify(entry, symbols, rational=True) for entry in case["summary"]]
    if inputs := [symbols[name] for name in case["inputs"]]:
        summary = [c for entry in summary for c in sp.Poly(entry, *inputs).coeffs()]
    unknowns = [symbols[name] for name in case["parameters"]]
    if task == "rank":
        return sp.Matrix(summary).jacobian(unknowns).rank() == case["rank"]
    point = {s: sp.Rational(sp.prime(k + 3), 101) for k, s in enumerate(symbols.values())}
    knowns = {s: value for s, value in point.items() if s not in unknowns}
    equations = [entry.subs(knowns) - entry.subs(point) for entry in summary]
    return len(sp.solve(equations, unknowns, dict=True)) == case["n_complex"]


def attempt(case, task):
    start = time.monotonic()
    if task == "assess":
        options = {key: case[key] for key in ("known", "inputs", "bounds")}
        result = assess(case["summary"], case["parameters"], **options, timeout=LIMIT)
        found = result.rank, result.n_complex, result.parameters
        return found == (
            case["rank"],
            case["n_complex"],
            case["verdicts"],
        ), time.monotonic() - start
    with multiprocessing.get_context("fork").Pool(1) as pool:
        try:
            right = pool.apply_async(with_sympy, (case, task)).get(LIMIT)
        except (multiprocessing.TimeoutError, NotImplementedError):
            right = None
    return right, time.monotonic() - start


for task in ("assess", "rank", "solve"):
    results = {c["name"]: attempt(c, task) for c in CASES if task != "solve" or c["n_complex"]}
    times = [seconds for right, seconds in results.values() if right]
    print(
        f"{task}: {len(times)} of {len(results)} right, {sum(t <= 2 for t in times)} within 2 s, "
        f"slowest {max(times):.1f} s, median {sorted(times)[len(times) // 2]:.2f} s; "
        f"wrong: {[name for name, (right, _) in results.items() if right is False]}; "
        f"unfinished: {[name for name, (right, _) in results.items() if right is None]}",
        flush=True,
    )
