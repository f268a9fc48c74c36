"""Charts as inline SVG. They stretch to any width while their text keeps its size."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from precede._runtime.arrays import Floats
from precede.report.page import Html, named, tag

_STYLES = [
    ("#123f73", "none"),
    ("#c4560c", "9 4"),
    ("#1b7a52", "2 3"),
    ("#8a2f8f", "12 3 2 3"),
    ("#1c2530", "5 5"),
    ("#b3243c", "16 4"),
]
"""Lines differ in their dashes as well, so that no one needs their colour."""
MOST_LINES = len(_STYLES)

_HEIGHT, _KEY_ROOM = 280, 5.0


def bars(table: pd.DataFrame, value: str, zero: bool = False) -> list[Html]:
    """For each row, a dot at its `value` on a bar from `lower` to `upper`, all on one scale."""
    ends = table[["lower", value, "upper"]].to_numpy(float)
    anchor = [0.0] if zero else []
    known = np.append(ends[np.isfinite(ends)], anchor)
    # One item that is hardly known must not squeeze all the others.
    dots, reach = ends[np.isfinite(ends[:, 1]), 1], np.ptp(known)
    reach = min(reach, np.ptp(dots) / 2 + np.nanmedian(np.append(ends[:, 2] - ends[:, 1], reach)))
    known = np.append(known.clip(dots.min() - reach, dots.max() + reach), anchor)
    origin, *places = 2 + 0.96 * _percents(np.append(0, ends), known.min(), known.max())

    def bar(lower: float, dot: float, upper: float) -> Html:
        parts = [_line("axis", origin, origin, -40, 140)] if zero else []
        if np.isfinite(lower + upper):
            parts.append(_line("bar", lower, upper, 50, 50))
        if np.isfinite(dot):
            parts.append(tag("circle", cx=f"{dot:.1f}%", cy="50%", r=3.5, class_="dot"))
        return tag("svg", *parts, aria_hidden="true")

    return [bar(*map(float, row)) for row in np.reshape(places, (-1, 3))]


def lines(
    table: pd.DataFrame,
    chosen: Sequence[Any],
    at: Floats,
    ticks: Sequence[str],
    levels: dict[str, float],
    description: str,
) -> Html:
    """A line for each row, through its cells. The `chosen` rows stand out, and have a key.

    The columns are `at` shares of the width, which the `ticks` divide evenly. `levels` are the
    labelled heights.
    """
    known = np.append(table.to_numpy(float), list(levels.values()))
    bounds = np.nanmax(known), np.nanmin(known)
    heights = pd.DataFrame(_percents(table.to_numpy(float), *bounds), table.index)

    def line(label: Any, **style: Any) -> Html:
        points = zip(100 * at, heights.loc[label], strict=True)
        return tag(
            "polyline", points=" ".join(f"{x:.1f},{y:.1f}" for x, y in points if y == y), **style
        )

    parts, legend, drawn = [], [], [line(x, class_="rest") for x in table.index if x not in chosen]
    for text, y in zip(levels, _percents(np.array([*levels.values()]), *bounds), strict=True):
        parts += [
            _line("rule", 0, 100, y, y),
            tag("text", text, x=-8, y=f"{y:.1f}%", text_anchor="end"),
        ]
    lasts = heights.loc[list(chosen)].ffill(axis=1).iloc[:, -1].sort_values()
    steps = _KEY_ROOM * np.arange(len(lasts))
    keys = zip(lasts.index, np.maximum.accumulate(lasts - steps) + steps, _STYLES, strict=False)
    for letter, (label, y, (colour, dashes)) in zip("ABCDEF", keys, strict=False):
        style = {"stroke": colour, "stroke_dasharray": dashes}
        drawn.append(line(label, **style))
        x = 100 * at[heights.loc[label].notna()].max()
        parts.append(tag("text", letter, x=f"{x:.1f}%", dx=8, y=f"{y:.1f}%", class_="key"))
        swatch = tag("svg", tag("polyline", points="0,5 32,5", **style))
        legend.append(tag("li", swatch, tag("span", f"{letter} {named(label)}")))

    stretched = tag("svg", *drawn, viewBox="0 0 100 100", preserveAspectRatio="none")
    plot = tag("svg", *parts, stretched, height=_HEIGHT, role="img", aria_label=description)
    below = tag("div", *(tag("span", each) for each in ticks), class_="ticks")
    return tag(
        "figure", tag("div", plot, below, class_="plot"), tag("ul", *legend, class_="legend")
    )


def round_levels(values: Any, most: int = 6) -> Floats:
    """Round numbers within the range of some values.

    >>> round_levels([-0.3, 1.9])
    array([0. , 0.5, 1. , 1.5])
    """
    low, high = np.nanmin(values), np.nanmax(values)
    steps = 10 ** np.floor(np.log10((high - low or 1) / most)) * np.array([1, 2, 5, 10])
    step = steps[np.argmax(steps * most >= high - low)]
    return np.arange(np.ceil(low / step), np.floor(high / step) + 1) * step + 0.0


def _percents(values: Floats, start: float, end: float) -> Floats:
    return (100 * (values - start) / (end - start or 1)).clip(0, 100)


def _line(kind: str, *ends: float) -> Html:
    places = zip(("x1", "x2", "y1", "y2"), ends, strict=True)
    return tag("line", class_=kind, **{name: f"{place:.1f}%" for name, place in places})
