"""The book's figures, in one style, with colours that colour-blind readers can tell apart."""

from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.ticker import LogLocator, NullFormatter

from ._inputs import Array
from .agreement import Scores

__all__ = ["boards", "clouds", "curves", "panels", "scores", "strips"]

# The palette of Okabe and Ito.
BLUE, ORANGE, GREEN, RED, PINK, SKY = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#CC79A7",
    "#56B4E9",
)
COLOURS, GREY, MARKERS = [BLUE, ORANGE, GREEN, RED, PINK, SKY], "#666666", "os^Dvp"
STYLE: Any = {
    "axes.prop_cycle": plt.cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "font.size": 9.5,
}


def panels(
    titles: Sequence[str],
    axes: Sequence[str] = ("$z_1$", "$z_2$"),
    *,
    columns: int | None = None,
    limit: float | None = None,
    height: float = 3.0,
) -> list[Any]:
    """A page-wide figure with a titled panel for each title; square if given a `limit`.

    Example:
        >>> left, right = panels(["before", "after"], limit=3)
    """
    columns = columns or len(titles)
    rows, width = -(-len(titles) // columns), 7.2 if columns > 1 else 5.6
    height = min(width / columns + 0.15, 3.4) if limit else height
    figure = plt.figure(figsize=(width, rows * height), dpi=120, layout="constrained")
    with plt.rc_context(STYLE):  # only now: it would undo the backend that a first figure sets up
        made = [figure.add_subplot(rows, columns, k + 1) for k in range(len(titles))]
        for ax, title in zip(made, titles):
            ax.set(title=title, xlabel=axes[0], ylabel=axes[1])
            ax.tick_params(labelsize=8.5)
            if limit:
                ax.set(xlim=(-limit, limit), ylim=(-limit, limit), aspect="equal")
                ax.locator_params(nbins=5, integer=True)
    return made


def clouds(points: Mapping[str, Array], groups: Any, **layout: Any) -> list[Any]:
    """A scatter plot of each set of points, its rows coloured by `groups`: 0, 1, ...

    Example:
        >>> z = np.random.default_rng(0).normal(size=(200, 2))
        >>> _ = clouds({"codes": z}, z[:, 0] > 0, limit=3)
    """
    made, colours = panels(list(points), **layout), np.array(COLOURS)[np.asarray(groups, int)]
    order = np.random.default_rng(0).permutation(len(colours))  # no group hides the others
    size = float(np.clip(9000 / len(order), 2, 16))
    for ax, z in zip(made, points.values()):
        ax.scatter(*z[order, :2].T, c=colours[order], s=size, linewidths=0)
    return made


def boards(codes: Mapping[str, Array], reference: Array, **layout: Any) -> list[Any]:
    """Each set of codes, coloured by a checkerboard drawn on the reference codes.

    The square between (0, 0) and (1, 1) is black, so that a turn or a mirror shows.

    Example:
        >>> z = np.random.default_rng(0).normal(size=(2000, 2))
        >>> _ = boards({"truth": z, "mirrored": z * [-1, 1]}, z)
    """
    squares = np.floor(reference[:, :2])
    made = clouds(codes, squares.sum(1) % 2, **{"limit": 3.5, **layout})
    for ax, z in zip(made, codes.values()):
        ax.scatter(*z[(squares == 0).all(1), :2].T, c="black", s=3, linewidths=0)
    return made


def strips(
    columns: Mapping[str, Mapping[str, Any]], axis: str = "agreement error", *, log: bool = True
) -> list[Any]:
    """A panel for each measure and a line for each method, with a dot for every value.

    Example:
        >>> _ = strips({"Between fits": {"frozen": [0.03, 0.04], "learned": [1.2, 1.5]}})
    """
    methods = list(dict.fromkeys(method for values in columns.values() for method in values))
    made = panels(list(columns), (axis, ""), height=0.36 * len(methods) + 1.0)
    everything = np.hstack([np.ravel(v) for values in columns.values() for v in values.values()])
    for ax, values in zip(made, columns.values()):
        for method, dots in values.items():
            row = (
                methods.index(method) + 0.3 * (np.arange(np.size(dots)) * 0.618 + 0.5) % 0.3 - 0.15
            )
            ax.plot(np.ravel(dots), row, "o", color=BLUE, alpha=0.6, markersize=4.5)
        ax.set_yticks(range(len(methods)), methods if ax is made[0] else [""] * len(methods))
        ax.set_ylim(len(methods) - 0.5, -0.5)
        ax.grid(color="0.9")
        if log:
            ax.set(
                xscale="log",
                xlim=(min(everything.min() / 1.5, 0.02), max(2.5, everything.max() * 1.3)),
            )
            ax.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
            ax.xaxis.set_major_formatter("{x:g}")
            ax.xaxis.set_minor_formatter(NullFormatter())
    return made


def scores(methods: Mapping[str, Scores]) -> list[Any]:
    """Agreement between fits beside distance to the truth, for each method.

    Example:
        >>> _ = scores({"frozen": Scores(np.array([0.03]), np.array([0.08, 0.09]))})
    """
    between = {name: score.between_fits for name, score in methods.items()}
    to_truth = {name: score.to_truth for name, score in methods.items()}
    return strips({"Between fits": between, "To the truth": to_truth})


def curves(ax: Any, x: Sequence[float], lines: Mapping[str, Any]) -> None:
    """On log-log axes, each line's median at every x, and a faint dot for every repeat.

    Example:
        >>> (ax,) = panels(["Error"], ("rows", "error"))
        >>> curves(ax, [100, 400], {"fit": [[0.2, 0.3], [0.1, 0.12]]})
    """
    for (name, repeats), colour, marker in zip(lines.items(), COLOURS, MARKERS):
        values = np.reshape(repeats, (len(x), -1))
        ax.loglog(x, values, ".", color=colour, alpha=0.3)
        ax.loglog(x, np.median(values, axis=1), marker=marker, color=colour, label=name)
    ax.set_xticks(x, [f"{value:,g}" for value in x])
    ax.yaxis.set_major_formatter("{x:g}")
    ax.yaxis.set_major_locator(LogLocator(subs=(1, 3)))
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_minor_formatter(NullFormatter())
    ax.legend(frameon=False, fontsize=9)
