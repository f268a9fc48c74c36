"""One overall order of the items, with how sure it is."""

from typing import Any

import numpy as np
import pandas as pd
import scipy

from precede._runtime.arguments import check_count, check_level
from precede._runtime.arrays import Floats, Positions
from precede._runtime.progress import track
from precede.errors import DataError, DataWarning, UnusedWarning, listed, quietly, warn
from precede.method import Method
from precede.orders.base import warn_of_unused
from precede.orders.connectivity import diagnose, groups
from precede.orders.dataset import Orders, checked, informative
from precede.orders.resampling import bootstrap, distinct, evidence, has_one_respondent
from precede.registry import unfitted
from precede.tables.cells import plain
from precede.tables.folds import copies, freedom, splits_groups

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
            one unit of evidence. By default each respondent is one, or else each order.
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
    model, level = unfitted(method, "orders"), check_level(level)
    seed = check_count("seed", seed, least=0)
    if resamples is not None:
        check_count("resamples", resamples, least=10)
    segments = None if by is None else checked(orders).column(by)
    orders = _comparable(clustered(checked(orders), cluster), model, [cluster, by])
    with quietly(UnusedWarning):
        if segments is None or not informative(orders).any():
            return _table(orders, model, level, resamples, seed)
        segment = segments.astype(object).map(plain, na_action="ignore")
        segment = segment.astype(object).fillna(BLANK)
        values = [plain(value) for value in segments.dropna().drop_duplicates().sort_values()]
        parts = {value: orders[(segment == value).to_numpy()] for value in (*values, BLANK)}
        tables = {
            value: _table(each, model, level, resamples, seed)
            for value, each in parts.items()
            if informative(each).any()
        }
    return pd.concat(tables, names=[by])


def clustered(orders: Orders, cluster: str | None) -> Orders:
    """The orders with the values of a column as their units of evidence."""
    if cluster is None:
        return orders
    grouped = orders.with_respondent(column := orders.column(cluster))
    if has_one_respondent(grouped):
        raise DataError(f"all orders have the {cluster} {column.iloc[0]}: one cluster is too few")
    if orders.respondent is not None and splits_groups(grouped.units, orders.units):
        message = f"some respondents' orders lie in several values of {cluster!r}"
        warn(f"{message}, and count as independent there", DataWarning)
    return grouped


def _comparable(orders: Orders, model: Any, named: list[str | None]) -> Orders:
    """The orders without what differs from order to order, which one overall order can't use."""
    if unused := [name for name in (*orders.varying, *orders.context) if name not in named]:
        message = f"a leaderboard is one order for all, and can't use {listed(unused)}"
        by = ", or name one with `by`" * any(name in orders.context for name in unused)
        warn(f"{message}: fit a model to learn from them{by}", UnusedWarning)
    orders = orders.plain().with_attributes(orders.item_table.fixed.columns).without_context()
    warn_of_unused(orders, [model])
    if has_one_respondent(orders):
        warn("all orders are one respondent's, so the intervals are about that person", DataWarning)
        return orders.with_respondent(None)
    return orders


def _table(orders: Orders, model: Any, level: float, resamples: int | None, seed: int) -> Any:
    counted = orders.weights if orders.weighting == "counts" else orders.weights > 0
    appearances = orders.reweighted(counted, "counts").appearances()
    orders = evidence(orders)
    scores, covariance = _described(model.fit(orders), orders)
    notes, compared, parts = diagnose(orders)
    if parts > 1:
        warn(
            f"the items fall into {parts} groups that never meet, so items of different groups "
            "can't be compared: see the notes",
            DataWarning,
        )
    rated = compared | (model.uses_attributes and orders.attributes.notna().any(axis=1).to_numpy())

    # The draws go to the items by their standing, and so not by their names.
    rng, at = np.random.default_rng(seed), np.flatnonzero(rated)
    if covariance is None:
        at = at[np.lexsort((appearances[at], scores[at]))]
        errors = _refitted(model, orders, scores := scores[at], at, resamples or _REFITS, rng)
        sds = np.sqrt((errors**2).mean(axis=0))
    else:
        sds = np.sqrt((covariance.diagonal() if covariance.ndim == 2 else covariance).clip(0))
        scores[at] = _levelled(scores[at], sds[at])
        at = at[np.lexsort((sds[at].astype(np.float32), scores[at]))]
        scores, sds = scores[at], sds[at]
        errors = _drawn(covariance[np.ix_(*[at] * covariance.ndim)], resamples or _DRAWS, rng)
    quantile = scipy.special.stdtrit(freedom(orders.weights, orders.units), (1 + level) / 2)
    stretch = quantile / scipy.special.ndtri((1 + level) / 2)

    columns = _rank_columns(scores, stretch * errors, stretch * sds, level)
    columns |= {"score": scores, "lower": scores - quantile * sds, "upper": scores + quantile * sds}
    table = pd.DataFrame(columns, index=at).reindex(range(len(rated)))
    if has_one_respondent(orders):
        # A segment of one cluster says nothing of how clusters differ.
        table.loc[:, ["rank_lower", "rank_upper", "lower", "upper"]] = np.nan
        notes = [", ".join(filter(None, [note, "one cluster"])) for note in notes]
    whole = (appearances % 1 == 0).all() and appearances.max() < 2**62
    table = table.assign(
        appearances=appearances.astype(np.int64) if whole else appearances, note=notes
    )
    table.index = orders.labels.rename("item")
    return table.sort_values("score", ascending=False, kind="stable")


def _described(model: Any, orders: Orders) -> tuple[Floats, Floats | None]:
    return model.describe(model.schema_.conform(model.visible(orders.all_items())))


def _levelled(scores: Floats, sds: Floats) -> Floats:
    """Scores that differ by no more than a fit's own imprecision, made equal."""
    rising = np.argsort(scores)
    apart = np.diff(scores[rising], prepend=-np.inf) > np.minimum(1e-4 * sds[rising], 1e-5)
    return scores[rising][apart][np.cumsum(apart) - 1][np.argsort(rising)]


def _drawn(covariance: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Errors from a normal distribution."""
    noise = rng.standard_normal((count, len(covariance)))
    if covariance.ndim == 1:
        return noise * np.sqrt(covariance.clip(0))
    # Centred scores have a singular covariance, which Cholesky's method can't quite stand.
    jitter = 1e-4 * covariance.diagonal() + 1e-9 * np.abs(covariance).max() + 1e-100
    return noise @ np.linalg.cholesky(covariance + np.diag(jitter)).T


def _refitted(
    model: Any,
    orders: Orders,
    scores: Floats,
    rated: Positions,
    count: int,
    rng: np.random.Generator,
) -> Floats:
    """Errors from a bootstrap of whole units."""
    orders, items = distinct(orders)[0], orders.all_items()
    with quietly():
        draws = [
            model.fit(bootstrap(orders, rng)).predict_scores(items)[rated]
            for _ in track(range(count), count, "resampling")
        ]
    # Resampling can't show what an item seldom met might have done: one that won its only game
    # wins in every resample. So each is in doubt by its lead and the field's standard deviation,
    # over the number of its orders and one.
    seen = orders.reweighted(copies(orders.weights), "counts").exposure()[rated]
    doubt = np.hypot(scores - scores.mean(), scores.std()) / (1 + seen)
    errors = np.array(draws) - scores + doubt * rng.standard_normal((count, len(scores)))
    # Nor can it show the levels of groups that never meet.
    group = pd.factorize(groups(orders)[rated])[0]
    levels = rng.normal(0, 2 * scores.std(), (count, group.max() + 1))[:, group]
    return errors + levels - levels.mean(axis=1, keepdims=True)


def _rank_columns(scores: Floats, errors: Floats, sds: Floats, level: float) -> dict[str, Any]:
    """Each item's draws, ranked among draws of the others that are shrunk by empirical Bayes.

    Noisy estimates with more noise added spread wider than the truth. Ranked among those, the true
    leader would seldom come first.
    """
    rank, variances = 1 + np.searchsorted(np.sort(-scores), -scores), sds**2 + 1e-100
    mean = np.average(scores, weights=1 / variances)
    between = max(0, np.average((scores - mean) ** 2 - variances, weights=1 / variances))
    kept, drawn = between / (between + variances), np.empty(errors.shape, np.int32)
    for ranks, error in zip(drawn, errors, strict=True):
        own, others = scores + error, mean + kept * (scores - mean) + np.sqrt(kept) * error
        ranks[:] = 1 + np.searchsorted(np.sort(-others), -own) - (others > own)
    drawn.sort(axis=0)
    tail = int((1 - level) / 2 * len(drawn))
    # Level items share the widest of their intervals.
    lower = np.minimum(pd.Series(drawn[tail]).groupby(rank).transform("min"), rank)
    upper = np.maximum(pd.Series(drawn[-1 - tail]).groupby(rank).transform("max"), rank)
    columns = {"rank": rank, "rank_lower": lower, "rank_upper": upper}
    return {name: pd.array(ranks, "Int64") for name, ranks in columns.items()}
