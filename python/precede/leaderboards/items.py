"""One overall order of the items, with how sure it is."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from precede import _core
from precede._runtime.arrays import Flags, Floats, Positions
from precede.errors import DataError, DataWarning, UnusedWarning, quietly, warn
from precede.leaderboards import draws
from precede.leaderboards.adjustments import adjusted, adjustments, comparable, sentence, unknowns
from precede.leaderboards.scales import Scale
from precede.leaderboards.segments import By, segmentations
from precede.method import Method
from precede.orders.connectivity import diagnose
from precede.orders.dataset import Orders, informative
from precede.orders.idle import idle_since
from precede.orders.resampling import evidence, has_one_respondent
from precede.orders.times import Clock
from precede.registry import unfitted
from precede.tables.folds import freedom, splits_groups
from precede.tables.frames import Columns
from precede.tables.labels import Label, as_labels, require

_DRAWS, _REFITS = 1000, 200


def rank_items(
    orders: Orders, board: "Board", cluster: str | None, by: By, adjust: Columns, at: Any
) -> pd.DataFrame:
    """The table of `leaderboard`, or one for each segment under an outer index level."""
    moment, later = None, np.zeros(len(orders.labels), bool)
    if orders.time is not None and len(orders):
        clock = Clock.of(orders.time)
        moment = clock.moment(at) if at is not None or board.model.uses_time else clock.latest
    if at is not None and len(orders):
        later, orders = orders.appearances() > 0, until(orders, at)
        later &= (orders.appearances() == 0) & (not orders.is_top_k)
    columns = segmentations(orders, by)
    names = [column.name for column in columns]
    orders, adjust = clustered(orders, cluster), adjusted(orders, board.model, adjust)
    orders = comparable(orders, board.model, adjust, [cluster, *names], uses_time=at is not None)
    with quietly(UnusedWarning):
        if not columns or not informative(orders).any():
            return board.of(orders, moment, later)
        tables = {
            (column.name, value): board.of(part, moment, later)
            for column in columns
            for value, chosen in column
            if informative(part := orders[chosen]).any()
        }
    notes, found = [], []
    for (name, value), table in tables.items():
        notes += [f"{name} {value}: {each}" for each in table.attrs["notes"]]
        found += [{"by": name, "segment": value} | each for each in table.attrs["adjustments"]]
    table = pd.concat(tables, names=["by", "segment"])
    table = table if names[1:] else table.droplevel(0).rename_axis([*names, "item"])
    table.attrs = {"notes": notes, "adjustments": found}
    return table


def until(orders: Orders, at: Any) -> Orders:
    """The orders that a leaderboard for `at` draws on."""
    if at is None:
        return orders
    if orders.time is None:
        raise DataError("`at` needs orders with a `time`")
    return orders.until(Clock.of(orders.time).moment(at))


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


@dataclass(frozen=True)
class Board:
    """How to make a table from some orders."""

    model: Any
    scale: Scale
    reference: Label | None
    level: float
    resamples: int | None
    seed: int
    has_rank_intervals: bool = True
    """Their draws can be a third of a table's time."""

    @classmethod
    def asked(
        cls,
        method: str | Method | None,
        level: float,
        scale: str = "log-odds",
        reference: Label | None = None,
        resamples: int | None = None,
        seed: int = 0,
    ) -> Self:
        """From the arguments of `leaderboard`."""
        model = unfitted(method or "BT", "orders")
        return cls(model, Scale.named(scale, model), reference, level, resamples, seed)

    def of(self, orders: Orders, at: float | None, later: Flags) -> pd.DataFrame:
        """The table for a time, without the items that only come `later`."""
        counted = orders.weights if orders.weighting == "counts" else orders.weights > 0
        appearances, orders = orders.appearances(counted), evidence(orders)
        scores, covariance, effects = self.model.describe(orders, at, self.level)
        doubts, unmeasured = unknowns(orders, effects)
        if covariance is not None:
            covariance = covariance + (np.diag(doubts) if covariance.ndim == 2 else doubts)
        notes, compared, parts = diagnose(orders)
        if parts > 1:
            warn(
                f"the items fall into {parts} groups that never meet, so items of different groups "
                "can't be compared: see the notes",
                DataWarning,
            )
        if not (fixed := orders.item_table.fixed).columns.empty:
            compared = compared | fixed.notna().any(axis=1).to_numpy()
        table = self._rated(
            orders, np.flatnonzero(compared & ~later), scores, covariance, appearances
        )
        table = table.reindex(range(len(compared)))

        more = [_idle_notes(orders, at), unmeasured]
        if has_one_respondent(orders):
            # A segment of one cluster says nothing of how clusters differ.
            table.loc[:, table.columns.str.endswith(("lower", "upper"))] = np.nan
            more.append(["one cluster"] * len(notes))
        whole = (appearances % 1 == 0).all() and appearances.max() < 2**62
        table["appearances"] = appearances.astype(np.int64) if whole else appearances
        table["note"] = [", ".join(filter(None, each)) for each in zip(notes, *more, strict=True)]
        table.index = orders.labels.rename("item")
        table = table[~later].sort_values("score", ascending=False, kind="stable")

        found = adjustments(effects, orders.varying, self.scale.factor)
        said = [sentence(each, self.scale.unit, self.level) for each in found]
        if at is not None and orders.time is not None and self.model.uses_time:
            said.insert(
                0, f"Strengths drift, and these are for {Clock.of(orders.time).spelled(at)}."
            )
        table.attrs = {"notes": said, "adjustments": found}
        return table

    def _rated(
        self,
        orders: Orders,
        at: Positions,
        scores: Floats,
        covariance: Floats | None,
        appearances: Floats,
    ) -> pd.DataFrame:
        """The ranks and scores of the items at some positions, with their intervals."""
        # The draws go to the items by their standing, and so not by their names.
        rng, count = np.random.default_rng(self.seed), self.resamples
        if covariance is None:
            at = at[np.lexsort((appearances[at], scores[at]))]
            errors = draws.refitted(self.model, orders, scores[at], at, count or _REFITS, rng)
            sds = np.sqrt((errors**2).mean(axis=0))
        else:
            sds = np.sqrt((covariance.diagonal() if covariance.ndim == 2 else covariance).clip(0))
            scores[at] = draws.levelled(scores[at], sds[at])
            at = at[np.lexsort((sds[at].astype(np.float32), scores[at]))]
            covariance = covariance[np.ix_(at, at)] if covariance.ndim == 2 else covariance[at]
            sds = sds[at]
        scores, tail = scores[at], (1 + self.level) / 2
        quantile = _core.student_quantile(freedom(orders.weights, orders.units), tail)
        columns: dict[str, Any] = {"rank": pd.array(draws.ranks_of(scores), "Int64")}
        if self.has_rank_intervals:
            if covariance is not None:
                errors = draws.drawn(covariance, count or _DRAWS, rng)
            stretch = quantile / _core.student_quantile(np.inf, tail)
            columns |= draws.rank_intervals(scores, stretch * errors, stretch * sds, self.level)

        if self.reference is not None:
            wanted, where = as_labels([self.reference], "reference"), "the leaderboard"
            (own,) = require(wanted, orders.labels[at], where)
            if covariance is None:
                shared = errors[:, own] @ errors / len(errors)
            elif covariance.ndim == 2:
                shared = covariance[own]
            else:
                shared = np.where(np.arange(len(at)) == own, covariance, 0)
            scores = scores - scores[own]
            sds = np.sqrt((sds**2 + sds[own] ** 2 - 2 * shared).clip(0))
            sds[own] = 0
        ends = {"score": scores, "lower": scores - quantile * sds, "upper": scores + quantile * sds}
        return pd.DataFrame(columns | {name: self.scale.of(x) for name, x in ends.items()}, at)


def _idle_notes(orders: Orders, at: float | None) -> list[str]:
    if at is None or orders.time is None or orders.is_top_k:
        return [""] * len(orders.labels)
    clock = Clock.of(orders.time)
    times = orders.per_entry(clock.numbers(orders.time))
    since = idle_since(orders.item, times, len(orders.labels), at)
    return ["" if np.isnan(time) else f"idle since {clock.spelled(time)}" for time in since]
