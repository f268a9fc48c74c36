"""`write_report`: the result, how sure it is, what drives it, and how well it predicts."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from precede._runtime.atomic import PathLike, replacing
from precede.errors import (
    DataWarning,
    ParameterError,
    PrecedeError,
    PrecedeWarning,
    UnusedWarning,
    quietly,
)
from precede.evaluation import compare
from precede.leaderboards import clustered, leaderboard
from precede.matrix.dataset import as_censored
from precede.matrix.suggestion import suggest
from precede.method import Method
from precede.orders.base import warn_of_unused
from precede.orders.counts import wins
from precede.orders.dataset import Orders
from precede.registry import name_of, title_of, unfitted
from precede.report import plots
from precede.report.page import Page
from precede.tables.frames import Table

_PLOTTED, _EFFECTS, _COLUMNS = 60, 40, 60


def write_report(
    data: Orders | Table,
    path: PathLike,
    method: str | Method | None = None,
    *,
    by: str | None = None,
    cluster: str | None = None,
    sides: Mapping[str, Table] | None = None,
    title: str = "Report",
) -> None:
    """Write one self-contained HTML page about some orders or a matrix, atomically.

    Args:
        data: `Orders`, or a matrix.
        path: The page.
        method: By default "BT" for orders, and "blend" for a matrix.
        by, cluster: For orders, as in `leaderboard`.
        sides: For a matrix, keywords for `fit`, such as `row_attributes`.
        title: The page's heading.
    """
    page = Page(title)
    if isinstance(data, Orders):
        _orders(page, data, unfitted(method or "BT", "orders"), by, cluster)
    elif by or cluster:
        raise ParameterError("`by` and `cluster` apply to orders, and this is a matrix")
    else:
        source = getattr(data, "attrs", {}).get("source", "")
        _matrix(page, data, source, unfitted(method or "blend", "matrix"), dict(sides or {}))
    with replacing(path) as file:
        file.write(page.html().encode())


def _orders(page: Page, orders: Orders, model: Any, by: str | None, cluster: str | None) -> None:
    unit = "a whole order" if orders.respondent is None else "a respondent"
    unit = unit if cluster is None else f"all orders with one {cluster}"
    with _warnings_on(page):
        # From here on the cluster is the respondent, so that it governs every part of the page.
        orders = clustered(orders, cluster)
        orders = orders.with_context([name for name in orders.context if name != cluster])
        warn_of_unused(orders, [model], [by])
        with quietly(UnusedWarning):
            board = leaderboard(orders, model)
    firsts, rivals = board.index[board["rank"].fillna(0) == 1], (board["rank_lower"] == 1).sum()
    doubt = "That lead is clear." if rivals == 1 else f"Any of {rivals} items could be first."
    lead = (
        f"{firsts[0]} comes first" if len(firsts) == 1 else f"{len(firsts)} items share first place"
    )
    count = orders.weights.sum() if orders.weighting == "counts" else len(orders)
    page.text(f"{lead}, of {len(board):,} items in {count:,.0f} orders. {doubt}", "lead")
    _how_read(page, orders.source)

    page.heading("The result, and how sure it is")
    page.text(
        f"Scores are from {name_of(type(model))}, and higher is better. Bars and ranges are 95% "
        f"intervals, with {unit} as one unit of evidence."
    )
    top = board.dropna(subset="score")[:_PLOTTED]
    if len(top) < len(board):
        page.text(f"The plots show the first {len(top)} items.")
    page.plot(partial(plots.leaderboard, top), len(top), "Scores with their intervals")
    page.table(_readable(board))
    if by is not None:
        with _warnings_on(page), quietly(UnusedWarning):
            segments = leaderboard(orders, model, by=by)
        for value, table in segments.groupby(level=0, sort=False):
            page.heading(f"{by}: {value}", 3)
            page.table(_readable(table.droplevel(0)))

    page.heading("Where each item was placed")
    page.plot(partial(plots.rank_distribution, orders, items=top.index), len(top), "Places by item")
    with _section(page, "Head to head"):
        page.plot(
            partial(plots.preference, _head_to_head(orders, top.index)), len(top), "Shares of wins"
        )
    with _section(page, "What drives it"):
        _drivers(page, orders if by is None else orders.with_context([*orders.context, by]), model)
    with _section(page, "How well it predicts"):
        page.text(
            "Each fifth of the orders was predicted from the rest. A rho of 1 is a perfect order, "
            "and 0 is chance. The baseline is mean rank."
        )
        with quietly(DataWarning):
            _held_out(page, compare(model, orders), "rho")


def _drivers(page: Page, orders: Orders, model: Any) -> None:
    if orders.attributes.columns.empty and orders.context.columns.empty:
        page.text(
            "No item attributes or context were given, so the items' scores are all there is."
        )
        return
    with _warnings_on(page), quietly(UnusedWarning):
        table = model.fit(orders).explain()
    importance = table.groupby("attribute", sort=False)["importance"].first()
    if len(importance) > 1:
        page.text(
            "Each attribute's share of the spread in scores, where item is what is left over:"
        )
        page.table((100 * importance).rename("importance (%)").reset_index())
    shifts = table["context"] != ""
    for rows, words in (
        (
            table[~shifts & (table["attribute"] != "item")],
            f"The largest effects, in {model.effect_unit}. A number's is per unit.",
        ),
        (table[shifts], "The clearest shifts with context. A bar that crosses 0 may be chance."),
    ):
        if len(rows):
            clarity = rows["effect"].abs() / (rows["upper"] - rows["effect"]).fillna(1)
            rows = rows.loc[clarity.nlargest(_EFFECTS).index.sort_values()]
            page.text(words)
            page.plot(partial(plots.effects, rows), len(rows), words)


def _matrix(page: Page, given: Table, source: str, model: Any, sides: dict[str, Table]) -> None:
    matrix = as_censored(given).measured
    with _warnings_on(page):
        filled = model.fit_transform(given, **sides)
    predicted = matrix.isna() & filled.notna()
    size = f"{len(matrix):,} rows by {matrix.shape[1]:,} columns"
    page.text(f"{predicted.to_numpy().sum():,} cells were predicted, in a table of {size}.", "lead")
    _how_read(page, source)

    page.heading("The result")
    page.text(f"Filled by {title_of(model)}. Predicted cells have a dot, or are shaded.")
    shown = filled.iloc[:500, :500]
    page.plot(partial(plots.completed_matrix, matrix, shown), len(shown) + 6, "The filled table")
    if filled.shape[1] > _COLUMNS:
        page.text(f"These are the first {_COLUMNS} of {filled.shape[1]:,} columns.")
    marks = pd.DataFrame(np.insert(predicted.to_numpy(), 0, False, axis=1))
    labelled = filled.iloc[:, :_COLUMNS].rename_axis(matrix.index.name or "row")
    page.table(labelled.reset_index(allow_duplicates=True), marks)

    with _section(page, "How sure it is"), quietly(DataWarning):
        lower, upper = model.predict_interval(matrix[:2000])
        widths = (upper - lower).where(predicted[:2000]).median()
        page.text(
            "For each column: the error on held-out rows that knew half of their cells, the share "
            "of variance explained, and the median width of the 90% intervals in its gaps."
        )
        page.table(model.explain().assign(width=widths).reset_index())
    with _section(page, "What drives it"), quietly(DataWarning):
        page.text(
            "These columns tell the most about the others, so measure them first in a new row:"
        )
        page.table(
            pd.DataFrame({"column": suggest(matrix, min(5, matrix.notna().any().sum() // 2))})
        )
    with _section(page, "How well it predicts"):
        page.text(
            "Each fifth of the rows was predicted from the rest, and from up to five of its own "
            "cells. Errors are in standard deviations of a column. The baseline is column means."
        )
        _held_out(page, compare(model, matrix, sides=sides), "rmse")


def _how_read(page: Page, source: str) -> None:
    if source:
        page.heading("How the file was read")
        page.text(source.replace("`", ""))


def _held_out(page: Page, result: Any, measure: str) -> None:
    page.plot(partial(plots.comparison, result, measure=measure), 2, "Held-out accuracy")
    page.table(result.summary.drop(columns="seconds").reset_index())


def _readable(board: pd.DataFrame) -> pd.DataFrame:
    ranges = board["rank_lower"].astype(str) + " to " + board["rank_upper"].astype(str)
    ranges = ranges.where(
        (board["rank_lower"] != board["rank_upper"]).fillna(False), board["rank"].astype(str)
    )
    table = board.assign(**{"likely ranks": ranges.where(board["rank"].notna())}).reset_index()
    names = ["rank", "item", "likely ranks", "score", "lower", "upper", "appearances", "note"]
    return table[names if board["note"].any() else names[:-1]]


def _head_to_head(orders: Orders, items: pd.Index) -> pd.DataFrame:
    at = orders.labels.get_indexer(items)
    counts = wins(orders)[np.ix_(at, at)]
    games = counts + counts.T
    return pd.DataFrame(counts / np.where(games > 0, games, np.nan), items, items)


@contextmanager
def _section(page: Page, heading: str) -> Iterator[None]:
    """A part that the data or the method may not allow, in which case the page says why."""
    page.heading(heading)
    try:
        yield
    except PrecedeError as error:
        page.text(f"Not shown: {error}.", "warning")


@contextmanager
def _warnings_on(page: Page) -> Iterator[None]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", PrecedeWarning)
        yield
    for message in dict.fromkeys(str(each.message) for each in caught):
        page.text(f"Warning: {message}.", "warning")
