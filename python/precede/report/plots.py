"""Plots. Each draws on the axes that it is given, or on new ones, and returns them."""

import textwrap
from collections.abc import Iterable
from itertools import cycle, takewhile
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from precede._runtime.arguments import check_choice
from precede.evaluation import Comparison
from precede.leaderboards.tallies import places
from precede.matrix.dataset import as_censored
from precede.orders.data.dataset import Orders
from precede.tables.frames import Table
from precede.tables.labels import as_labels, require

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_INK, _GRID = "#1f5fa8", "#e3e6ea"
_CUT = "\N{HORIZONTAL ELLIPSIS}"
_MOST_NUMBERED, _MOST_LABELS, _LONGEST_LABEL = 20, 70, 44
_DASHES = "-", "--", "-.", ":", (0, (8, 2)), (0, (4, 1, 1, 1, 1, 1))
_AS_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False, "fontsize": 9}
"""Labels are the user's text, so a $ is not the start of a formula."""


def leaderboard(board: pd.DataFrame, ax: "Axes | None" = None) -> "Axes":
    """The scores of `precede.leaderboard` with their intervals, best at the top."""
    board = board.dropna(subset="score")
    names = [": ".join(map(str, key)) if isinstance(key, tuple) else key for key in board.index]
    return _intervals(names, board["score"], board["lower"], board["upper"], "score", ax)


def history(
    table: pd.DataFrame, ax: "Axes | None" = None, *, items: Iterable[Any] | None = None
) -> "Axes":
    """The rows of a model's `history`, as a line and a band for each of some `items`.

    By default they are the six that end highest. A line stops at its item's last game.
    """
    ax, paths = _axes(ax, 16), table.groupby("item", sort=False)
    items = list(paths["score"].last().nlargest(6).index if items is None else items)
    require(as_labels(items, "item"), pd.Index(table["item"].unique()), "the history")
    lines = []
    for item, dashes in zip(items, cycle(_DASHES)):
        path = paths.get_group(item)
        path = path[path["time"] <= path["time"][path["appearances"] > 0].max()]
        lines += ax.plot(path["time"], path["score"], linestyle=dashes)
        colour = lines[-1].get_color()
        ax.fill_between(path["time"], path["lower"], path["upper"], color=colour, alpha=0.08, lw=0)
    legend = ax.legend(lines, _short(items), loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    for text in legend.get_texts():
        text.set(**_AS_TEXT)
    ax.set(ylabel="score", axisbelow=True)
    ax.grid(color=_GRID)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def effects(table: pd.DataFrame, ax: "Axes | None" = None) -> "Axes":
    """The rows of a model's `explain`, with their intervals."""
    values = table.groupby("attribute")["value"].transform(lambda values: _short(values, 34))
    parts = zip(table["attribute"].replace("item", ""), values, table["context"], strict=True)
    names = [
        " | ".join(filter(None, (": ".join(filter(None, part[:2])), part[2]))) for part in parts
    ]
    ax = _intervals(
        names, table["effect"], table["lower"], table["upper"], "effect (higher is earlier)", ax
    )
    ax.axvline(0, color="gray", linewidth=0.8)
    return ax


def comparison(result: Comparison, ax: "Axes | None" = None, *, measure: str = "rho") -> "Axes":
    """Each method's mean held-out "rho", or for a matrix "rmse", with its interval."""
    table, prefix = result.summary, "" if measure == "rho" else f"{measure}_"
    check_choice("measure", measure, [name for name in ("rho", "rmse") if name in table])
    bounds = table[f"{prefix}lower"], table[f"{prefix}upper"]
    return _intervals(table.index, table[measure], *bounds, f"held-out {measure}", ax)


def rank_distribution(
    orders: Orders, ax: "Axes | None" = None, *, items: Iterable[Any] | None = None
) -> "Axes":
    """How often each item took each place, a tie being shared among its places.

    `items` picks and orders the rows.
    """
    table = places(orders)
    middle = table.to_numpy() @ np.arange(table.shape[1])
    if items is None:
        table = table.take(np.argsort(middle))
    else:
        table = table.take(require(as_labels(list(items), "item"), table.index, "the data"))
    ax = _heat(table, "share of the item's orders", ax, cmap="Blues", vmin=0)
    ax.set_xlabel("place")
    return ax


def preference(table: pd.DataFrame, ax: "Axes | None" = None) -> "Axes":
    """A square table, such as `model.preference`, of the chance that a row precedes a column."""
    numbered = [f"{label} ({at})" for at, label in enumerate(_short(table.index), 1)]
    table = table.loc[:, table.index].set_axis(numbered).set_axis(range(1, len(table) + 1), axis=1)
    return _heat(table, "how often the row precedes the column", ax, cmap="RdBu", vmin=0, vmax=1)


def completed_matrix(matrix: Table, filled: pd.DataFrame, ax: "Axes | None" = None) -> "Axes":
    """A filled matrix, each column on its own scale, with a dot on each predicted cell."""
    matrix = as_censored(matrix).measured.reindex_like(filled)
    scaled = (filled - matrix.mean()) / matrix.std(ddof=0).replace(0, 1)
    ax = _heat(
        scaled,
        "standard deviations from the column's mean",
        ax,
        False,
        cmap="RdBu",
        vmin=-3,
        vmax=3,
    )
    rows, columns = np.nonzero((matrix.isna() & filled.notna()).to_numpy())
    size = min(14, 9000 / max(filled.shape) ** 2 + 0.5)
    ax.scatter(
        columns, rows, size, "black", linewidths=0, label="predicted", rasterized=len(rows) > 2000
    )
    return ax


def _axes(ax: "Axes | None", rows: int) -> "Axes":
    if ax is not None:
        return ax
    from matplotlib import pyplot

    inches = 9, 1.1 + 0.24 * min(max(rows, 5), _MOST_LABELS)
    return pyplot.subplots(figsize=inches, layout="constrained")[1]


def _intervals(
    names: Any, values: Any, lower: Any, upper: Any, title: str, ax: "Axes | None"
) -> "Axes":
    ax, rows = _axes(ax, len(values)), np.arange(len(values))
    ax.hlines(rows, lower, upper, _INK, linewidth=2, alpha=0.55)
    ax.plot(np.asarray(values), rows, "o", color=_INK, markersize=5)
    _label(ax.yaxis, _short(names, _LONGEST_LABEL + 16))
    ax.set(xlabel=title, ylim=(max(len(rows), 1) - 0.4, -0.6), axisbelow=True)
    ax.grid(color=_GRID)
    ax.spines[["top", "right", "left"]].set_visible(False)
    return ax


def _heat(
    table: pd.DataFrame, title: str, ax: "Axes | None", numbers: bool = True, **style: Any
) -> "Axes":
    """With `numbers`, a small one has its cells in percent."""
    ax = _axes(ax, len(table))
    image = ax.imshow(table.to_numpy(float), aspect="auto", interpolation="nearest", **style)
    ax.figure.colorbar(image, ax=ax, shrink=min(1, 15 / max(1, len(table))), aspect=15).set_label(
        textwrap.fill(title, 24)
    )
    if numbers and max(table.shape) <= _MOST_NUMBERED:
        for (row, column), value in np.ndenumerate(table.to_numpy(float)):
            ink = "black" if sum(image.to_rgba(value)[:3]) > 1.5 else "white"
            text = "" if np.isnan(value) else f"{value:.0%}"
            ax.text(column, row, text, color=ink, ha="center", va="center", **_AS_TEXT)
    columns = _short(table.columns, 24)
    _label(ax.yaxis, _short(table.index, _LONGEST_LABEL + 8))
    _label(ax.xaxis, columns, 45, rotation=90 * (sum(len(name) + 1 for name in columns) > 60))
    return ax


def _label(axis: Any, names: list[str], most: int = _MOST_LABELS, **style: Any) -> None:
    step = 1 + (len(names) - 1) // most or 1
    axis.set_ticks(range(0, len(names), step), names[::step], **style, **_AS_TEXT)
    axis.set_tick_params(length=0)


def _short(labels: Iterable[Any], longest: int = _LONGEST_LABEL) -> list[str]:
    """Where labels are too long, drop the words that all start or end with, and then the middle."""
    texts = ["".join(c if c.isprintable() else " " for c in str(label)) for label in labels]
    if len(set(texts)) > 1 and max(map(len, texts)) > longest:
        words = [text.split(" ") for text in texts]
        start = _shared([each[:-1] for each in words])
        end = _shared([each[:start:-1] for each in words])
        kept = (" ".join(each[start : len(each) - end]) for each in words)
        texts = [_CUT * bool(start) + text + _CUT * bool(end) for text in kept]
    half = longest // 2
    return [t if len(t) <= longest else t[: half - 1] + _CUT + t[-half:] for t in texts]


def _shared(lists: list[list[str]]) -> int:
    """How many words all the lists start with."""
    return len(list(takewhile(lambda words: len(set(words)) == 1, zip(*lists, strict=False))))
