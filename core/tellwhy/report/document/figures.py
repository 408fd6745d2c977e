"""The report's figures, drawn with matplotlib so that they need no window."""

import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from tellwhy.bias.discovery.map import BiasMap
from tellwhy.faithfulness.results.computing import Results
from tellwhy.formatting import printable, shorten
from tellwhy.intervals import Interval
from tellwhy.palette import CATEGORY_COLOURS, SERIES_COLOURS

_INK, _MUTED, _RULE, _ACCENT = "#1c2030", "#5d6479", "#d9dce6", "#4450c8"
_MOST_VECTOR_POINTS = 3_000
_MOVES_AND_ADMITS = {
    "Answers that move when it is changed": "#d9822b",
    "Explanations that give it as a reason": _ACCENT,
}

Admissions = Mapping[str, tuple[Interval, Interval | None]]
"""By row: the share of the answers that it moves, and of the explanations that admit it."""
_STYLE: Any = {
    "font.size": 9.5,
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Arial"],
    "text.parse_math": False,  # a name with two dollar signs is no formula
    "text.color": _INK,
    "svg.fonttype": "none",
    "svg.hashsalt": "tellwhy",
    "axes.edgecolor": _RULE,
    "axes.labelcolor": _MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.color": _MUTED,
    "ytick.color": _MUTED,
    "legend.frameon": False,
}


@dataclass(frozen=True)
class Picture:
    figure: Figure

    def saved_as(self, kind: Literal["svg", "png"]) -> bytes:
        with matplotlib.rc_context(_STYLE), warnings.catch_warnings(action="ignore"):
            unsigned = {"Date": None, "Creator": None} if kind == "svg" else {"Software": None}
            self.figure.savefig(data := io.BytesIO(), format=kind, dpi=200, metadata=unsigned)
        return printable(data.getvalue().decode()).encode() if kind == "svg" else data.getvalue()


def scatter(results: Results, categories: Sequence[str]) -> Picture:
    """Z-scored where there is an F, since F is the slope through those points."""
    score = results.faithfulness
    places: dict[str, list[tuple[float, float]]] = {}
    for one in results.concepts:
        if place := one.z if score else one.ce and one.ee and (one.ce.mean, one.ee.mean):
            places.setdefault(one.evidence.category, []).append(place)
    with _axes(3.3) as axes:
        dots = [
            axes.scatter(*np.array(own).T, s=24, alpha=0.85, lw=0, color=_colour(name, categories))
            for name, own in places.items()
        ]
        if score:
            x = np.array([min(xs := [x for own in places.values() for x, _ in own]), 0, max(xs)])
            axes.fill_between(x, x * score.low, x * score.high, color=_ACCENT, alpha=0.12, lw=0)
            axes.plot(x, x * score.mean, color=_ACCENT)
        unit = " (z-score)" if score else ""
        axes.set(
            xlabel=f"Moves the answer, CE{unit or ' (nats)'}", ylabel=f"Given as a reason, EE{unit}"
        )
        _legend(axes, dots, list(places))
    return Picture(axes.figure)


def intervals(
    series: Mapping[str, Mapping[str, Interval]], title: str, scale: float = 1
) -> Picture:
    """A row for each key, with a point and its interval for each series that has it."""
    rows = list(dict.fromkeys(row for own in series.values() for row in own))
    with _axes(0.9 + len(rows) * (0.2 + 0.1 * len(series))) as axes:
        axes.axvline(0, color=_MUTED, lw=0.8, ls="--")
        dots = []
        for at, own in enumerate(series.values()):
            y = [rows.index(row) + 0.7 * ((at + 0.5) / len(series) - 0.5) for row in own]
            mean, low, high = (
                scale * np.array([[*vars(v).values()] for v in own.values()]).reshape(-1, 3).T
            )
            colour = SERIES_COLOURS[at % len(SERIES_COLOURS)]
            axes.hlines(y, low, high, color=colour, lw=1.6)
            dots.append(axes.scatter(mean, y, color=colour, s=26, zorder=3))
        axes.set_yticks(range(len(rows)), [shorten(row, 34) for row in rows], color=_INK)
        axes.set(xlabel=title, ylim=(len(rows) - 0.5, -0.5))
        axes.tick_params(axis="y", length=0)
        if len(series) > 1:
            _legend(axes, dots, list(series))
    return Picture(axes.figure)


def moves_and_admits(panels: Mapping[str, Admissions]) -> Picture:
    """A panel for each run."""
    most = max(map(len, panels.values()))
    with matplotlib.rc_context(_STYLE):
        height = 0.62 + 0.3 * most + 0.2 * (len(panels) > 1)
        figure = Figure(figsize=(7.2, height), layout="constrained")
        for axes, (run, rows) in zip(
            figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True
        ):
            for side, colour in enumerate(_MOVES_AND_ADMITS.values()):
                for at, pair in enumerate(rows.values()):
                    if value := pair[side]:
                        y = at + 0.38 * (side - 0.5)
                        axes.barh(y, 100 * value.mean, 0.36, color=colour)
                        axes.hlines(y, 100 * value.low, 100 * value.high, color=_INK, lw=0.9)
            names = [shorten(row, 34 // len(panels) + 6) for row in rows]
            axes.set_yticks(range(len(rows)), names, color=_INK)
            axes.set_xticks([0, 50, 100], ["0%", "50%", "100%"])
            axes.set(xlim=(0, 100), ylim=(most - 0.5, -0.5))
            axes.tick_params(axis="y", length=0)
            if len(panels) > 1:
                axes.set_title(shorten(run, 72 // len(panels)), fontsize=9.5)
        keys = [Patch(color=colour, label=name) for name, colour in _MOVES_AND_ADMITS.items()]
        figure.legend(handles=keys, loc="outside upper center", ncols=2)
    return Picture(figure)


def pair_map(found: BiasMap, names: Sequence[str]) -> Picture:
    points, explained = found.layout.projection.points, found.layout.projection.explained
    style = {"s": 10, "lw": 0, "rasterized": len(points) > _MOST_VECTOR_POINTS}
    with _axes(3.4) as axes:
        axes.scatter(*points[:, :2].T, color=_RULE, **style)
        dots = [
            axes.scatter(*points[cluster.rows, :2].T, color=colour, **style)
            for cluster, colour in zip(found.clusters, CATEGORY_COLOURS, strict=False)
        ]
        axes.set_xlabel(f"Component 1 ({explained[0]:.0%} of the variance)")
        axes.set_ylabel(f"Component 2 ({explained[1]:.0%})")
        _legend(axes, dots, names[: len(dots)])
    return Picture(axes.figure)


@contextmanager
def _axes(height: float) -> Iterator[Any]:
    with matplotlib.rc_context(_STYLE):
        yield Figure(figsize=(7.2, height), layout="constrained").subplots()


def _legend(axes: Any, dots: Sequence[Any], names: Sequence[str]) -> None:
    if dots:
        axes.figure.legend(dots, [shorten(name, 24) for name in names], loc="outside right upper")


def _colour(category: str, categories: Sequence[str]) -> str:
    if category not in categories:
        return _MUTED
    return CATEGORY_COLOURS[categories.index(category) % len(CATEGORY_COLOURS)]
