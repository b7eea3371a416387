"""The time that each triangular flow needs to come within a given distance of the exact map.

Each climbs a ladder of effort, on three data sets, until its median error is within the target.
"""

import numpy as np
from _timing import timed

from companion.agreement import disagreement
from companion.datasets import mixture
from companion.flows import NeuralTriangularFlow, TriangularFlow

samples, test = [mixture(16_000, seed).x for seed in range(3)], mixture(10_000, 9)
LADDERS = {
    "spline": [TriangularFlow(n_splines=n) for n in (8, 10, 12, 14, None)],
    "neural": [NeuralTriangularFlow(steps=n, random_state=0) for n in (125, 250, 500, 1000, 2000)],
}
runs = {}
for name, ladder in LADDERS.items():
    timed(ladder[0].fit, samples[0])  # the first call pays for imports
    for flow in ladder:
        each = [
            (timed(flow.fit, x)[1], disagreement(flow.transform(test.x), test.z)) for x in samples
        ]
        seconds, error = np.median(each, axis=0)
        runs.setdefault(name, []).append((seconds, error))
        print(f"{flow}: {seconds:.2f} s, error {error:.3f}", flush=True)
for target in (0.05, 0.04, 0.035, 0.03):
    spline, neural = (
        min((s for s, e in runs[name] if e <= target), default=np.nan) for name in runs
    )
    print(f"to {target}: spline {spline:.2f} s, neural {neural:.1f} s, ratio {neural / spline:.0f}")
