"""One overall order of the items, with how sure it is."""

from typing import Any

import numpy as np
import pandas as pd
import scipy

from precede._runtime.arguments import check_count, check_level
from precede._runtime.arrays import Flags, Floats
from precede._runtime.progress import track
from precede.errors import DataError, DataWarning, quietly, warn
from precede.method import Method
from precede.orders.connectivity import diagnose
from precede.orders.dataset import Orders, checked, informative
from precede.orders.resampling import bootstrap, distinct
from precede.registry import unfitted
from precede.tables.cells import plain
from precede.tables.folds import copies, effective_size

BLANK = "(blank)"

_DRAWS, _REFITS = 1000, 200


def leaderboard(
    orders: Orders,
    method: str | Method = "BT",
    cluster: str | None = None,
    by: str | None = None,
    *,
    level: float = 0.95,
    resamples: int | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """A table of the items, best first, with intervals on their ranks and scores.

    Its columns are rank, rank_lower, rank_upper, score, lower, upper, appearances and note. Level
    items share a rank. The method sees the items' fixed attributes, and no context.

    Args:
        orders: The evidence.
        method: Any order method, by name or as a model whose parameters are used.
        cluster: A context column. Orders that share a value, such as a judge's or a prompt's, are
            one unit of evidence. By default each order is one.
        by: A context column. Each of its values gets a table, under an outer index level.
            Blanks form a segment called "(blank)".
        level: How often an interval should hold the truth.
        resamples: The draws behind the intervals: by default 1,000 for a method that gives the
            covariance of its scores, and 200 new fits for one that doesn't.
        seed: For the draws.

    >>> games = Orders([["a", "b"], ["a", "c"], ["b", "c"], ["c", "b"]])
    >>> leaderboard(games)[["rank", "appearances", "note"]]  # doctest: +NORMALIZE_WHITESPACE
          rank  appearances      note
    item
    a        1            2  unbeaten
    b        2            3
    c        2            3
    """
    model, named = unfitted(method, "orders"), [name for name in (cluster, by) if name is not None]
    orders = checked(orders).with_context(named)
    context = orders.context
    level, seed = check_level(level), check_count("seed", seed, least=0)
    if resamples is not None:
        check_count("resamples", resamples, least=10)
    fixed = set(orders.attributes.columns) - set(orders.varying)
    orders = orders.with_attributes(fixed).without_context()
    orders = orders if cluster is None else orders.with_respondent(context[cluster])
    if by is None:
        return _table(orders, model, level, resamples, seed)

    named = context[by].astype(object).map(plain, na_action="ignore")
    segment = named.astype(object).fillna(BLANK).to_numpy()
    values = [plain(value) for value in context[by].dropna().drop_duplicates().sort_values()]
    tables = {
        value: _table(orders[chosen], model, level, resamples, seed)
        for value in (*values, BLANK)
        if informative(orders)[chosen := segment == value].any()
    }
    return (
        pd.concat(tables, names=[by]) if tables else _table(orders, model, level, resamples, seed)
    )


def _table(orders: Orders, model: Any, level: float, resamples: int | None, seed: int) -> Any:
    appearances = orders.appearances()
    orders = orders if (teaches := informative(orders)).all() else orders[teaches]
    if orders.respondent is not None and not np.any(orders.units):
        raise DataError(
            f"all orders of a table are from {orders.respondent[0]!r}: one cluster is too few"
        )
    scores, items = _scores(model, orders)
    notes, compared, groups = diagnose(orders)
    if groups > 1:
        warn(
            f"the items fall into {groups} groups that never meet, so items of different groups "
            "can't be compared: see the notes",
            DataWarning,
        )
    rated = compared | (model.uses_attributes and orders.attributes.notna().any(axis=1).to_numpy())

    rng = np.random.default_rng(seed)
    covariance = model.score_covariance(items, orders.units)
    if covariance is None:
        errors = _refitted(model, orders, scores, rated, resamples or _REFITS, rng)
        errors_sd = np.sqrt((errors**2).mean(axis=0))
    else:
        errors, errors_sd = _drawn(covariance, resamples or _DRAWS, rng)
    units = effective_size(orders.weights, orders.units)
    quantile = scipy.special.stdtrit(max(units - 1, 2), (1 + level) / 2)
    stretch = quantile / scipy.special.ndtri((1 + level) / 2)

    columns = _rank_columns(scores[rated], scores[rated] + stretch * errors[:, rated], level)
    columns |= {"score": scores[rated]}
    columns |= {
        "lower": (scores - quantile * errors_sd)[rated],
        "upper": (scores + quantile * errors_sd)[rated],
    }
    table = pd.DataFrame(columns, index=np.flatnonzero(rated)).reindex(range(len(scores)))
    whole = (appearances % 1 == 0).all() and appearances.max() < 2**62
    table = table.assign(
        appearances=appearances.astype(np.int64) if whole else appearances, note=notes
    )
    table = table.set_axis(orders.labels.rename("item"))
    return table.take(np.argsort(np.where(rated, -scores, np.inf), kind="stable"))


def _scores(model: Any, orders: Orders) -> tuple[Floats, Orders]:
    """Fit the model, and score one set of all items."""
    items = orders.all_items()
    return model.fit(orders).predict_scores(items), items


def _drawn(covariance: Floats, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Errors from a normal distribution, and their standard deviations."""
    noise = rng.standard_normal((count, len(covariance)))
    if covariance.ndim == 1:
        return noise * np.sqrt(covariance), np.sqrt(covariance)
    # The symmetric root is unique, and unlike Cholesky's it stands a matrix that is singular.
    eigenvalues, eigenvectors = np.linalg.eigh(covariance)
    return noise @ eigenvectors * np.sqrt(eigenvalues.clip(0)) @ eigenvectors.T, np.sqrt(
        covariance.diagonal().clip(0)
    )


def _refitted(
    model: Any, orders: Orders, scores: Floats, rated: Flags, count: int, rng: np.random.Generator
) -> Floats:
    """Errors from a bootstrap of whole orders or clusters."""
    orders = distinct(orders)[0]
    with quietly():
        draws = [
            _scores(model, bootstrap(orders, rng))[0]
            for _ in track(range(count), count, "resampling")
        ]
    # Resampling can't show what an item seldom met might have done: one that won its only game
    # wins in every resample. So each is in doubt by its lead and the field's errors_sd, over the
    # number of its orders and one.
    seen = orders.reweighted(copies(orders.weights)).exposure()
    doubt = np.hypot(scores - scores[rated].mean(), scores[rated].std()) / (1 + seen)
    errors = np.array(draws) - scores
    return errors + doubt * rng.standard_normal(errors.shape)


def _rank_columns(scores: Floats, draws: Floats, level: float) -> dict[str, Any]:
    rank = 1 + np.searchsorted(np.sort(-scores), -scores)
    drawn = np.empty(draws.shape, np.int32)
    np.put_along_axis(
        drawn, np.argsort(-draws, axis=1), np.arange(1, len(scores) + 1)[None], axis=1
    )
    drawn.sort(axis=0)
    tail = int((1 - level) / 2 * len(drawn))
    bounds = np.minimum(drawn[tail], rank), np.maximum(drawn[-1 - tail], rank)
    names = "rank", "rank_lower", "rank_upper"
    return {
        name: pd.array(ranks, "Int64") for name, ranks in zip(names, (rank, *bounds), strict=True)
    }
