"""The base class of methods that learn from example orders."""

from abc import abstractmethod
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from precede._runtime.arguments import check_level
from precede._runtime.arrays import Floats, Positions, batches
from precede.errors import DataError, MethodError, UnusedWarning, listed, warn
from precede.method import Method
from precede.model_files import State
from precede.orders.agreement import against_ballots, agreement
from precede.orders.dataset import Orders, checked
from precede.orders.entries import arrange
from precede.orders.resampling import evidence, has_one_respondent
from precede.orders.schema import OrderSchema
from precede.registry import name_of
from precede.tables.frames import Table
from precede.tables.labels import Label, as_labels, locate

EFFECT_COLUMNS = ["attribute", "value", "context", "effect", "lower", "upper", "importance"]

_ENTRIES_AT_ONCE = 2_000_000


class OrderMethod(Method):
    """A rule for sorting items, learned from example orders.

    A method gives two hooks, `learn` and `rate`. It may add `effects` for `explain`,
    `rate_held_out` for a fast leave-one-out, `score_covariance` or `describe` for a fast
    leaderboard, `chances` for `predict_table`, and `get_state` and `set_state` for `save`.

    >>> class Wins(OrderMethod):
    ...     def learn(self, orders):
    ...         firsts = orders.per_entry(orders.weights) * (orders.rank == 1)
    ...         self.wins_ = np.bincount(orders.item, firsts, len(orders.labels))
    ...
    ...     def rate(self, sets):
    ...         return self.by_item(self.wins_, sets)
    >>> Wins().fit(Orders([["b", "a"], ["b", "c"], ["c", "a"]])).sort(["a", "b", "c"])
    ['b', 'c', 'a']
    """

    task = "orders"
    _units: Positions | None = None

    uses_attributes: ClassVar[bool] = True
    """If False, the hooks see no attributes, and bare labels can always be sorted."""
    uses_context: ClassVar[bool] = True
    """If False, the hooks see no context."""
    uses_time: ClassVar[bool] = False
    """Whether the hooks look at `time`."""
    uses_respondent: bool = False
    """Whether a score depends on the order's `respondent`."""
    effect_unit: ClassVar[str] = "the method's scores"
    """What the effects of `explain` are measured in."""

    @abstractmethod
    def learn(self, orders: Orders) -> None:
        """Hook: learn from orders that each have a positive weight and something to compare."""

    @abstractmethod
    def rate(self, sets: Orders) -> ArrayLike:
        """Hook: a score for each entry of `sets`. Higher is earlier, and equal scores tie.

        Each set is one tie, listed by label. Its attributes and context have training's columns
        and categories, with anything new made missing. Its labels may differ from `labels_`.
        """

    def effects(self, level: float) -> pd.DataFrame:
        """Optional hook: the rows of `explain`. Columns that it leaves out are blank."""
        raise MethodError(f"{type(self).__name__} has no effects to explain")

    def rate_held_out(self, orders: Orders) -> Floats | None:
        """Optional hook: rate each training order as if one copy of it had been left out.

        NaN marks the orders, and None all orders, for which only a new fit gives that answer.
        """
        return None

    def score_covariance(self, items: Orders, clusters: Positions | None) -> Floats | None:
        """Optional hook: the covariance of the scores of one set, or just its diagonal.

        The unit is a training order, or the orders that share one of `clusters`. With None, a
        leaderboard finds its intervals by fitting again to resamples.
        """
        return None

    def describe(self, items: Orders) -> tuple[Floats, Floats | None]:
        """Optional hook: a leaderboard's scores for one set of all items, and their covariance.

        By default they are those of `rate` and `score_covariance`. A method that shrinks gives
        scores here that it did not shrink.
        """
        return self._rate(items), self.score_covariance(items, self._units)

    def chances(self, sets: Orders, scores: Floats) -> Floats | None:
        """Optional hook: from the scores of `rate`, each entry's chance of coming first."""
        return None

    def pair_chances(self, items: Orders) -> Floats:
        """Optional hook: the table of `preference` for one set. By default, `chances` of pairs."""
        size = len(items.row)
        table, (first, second) = np.full((size, size), 0.5), np.triu_indices(size, 1)
        for part in batches(len(first), 2):
            pairs = np.column_stack([first[part], second[part]])
            chances = self._chances(items.subsets(pairs))
            table[first[part], second[part]] = chances[::2]
            table[second[part], first[part]] = chances[1::2]
        return table

    @property
    def schema_(self) -> OrderSchema:
        """The training data's items and columns."""
        if not hasattr(self, "_schema"):
            self._check_fitted()
        return self._schema

    @property
    def labels_(self) -> pd.Index:
        """The labels of the training data's items."""
        return self.schema_.items.labels

    def by_item(self, values: ArrayLike, sets: Orders, default: float = 0.0) -> Floats:
        """From a value for each of `labels_`, one for each entry; `default` for new items."""
        known = locate(sets.labels, self.labels_, "the model")
        return np.append(values, default)[known][sets.item]

    def fit(self, orders: Orders, y: None = None) -> Self:
        """Learn from `orders`. `y` is there for scikit-learn, and is ignored."""
        self._fitted = False
        warn_of_unused(checked(orders), [self])
        orders = evidence(self.visible(orders))
        if not len(orders):
            raise DataError(
                "no order with any weight compares two items: there is nothing to learn"
            )
        if has_one_respondent(orders) and not self.uses_respondent:
            orders = orders.with_respondent(None)  # the model is then of that one person
        self._schema, self._units = OrderSchema.of(orders), orders.units
        self.learn(self._schema.without_strays(orders))
        self._fitted = True
        return self

    def sort(
        self,
        items: Iterable[Label] | Table,
        context: Any = None,
        *,
        label: str | None = None,
        respondent: Label | None = None,
    ) -> list[Any]:
        """The labels of `items`, best first. Items that the model can't tell apart go by label.

        Args:
            items: Labels from the item table, or a table of items. In a table, a known label keeps
                what was learned about that item, and takes the table's attributes.
            context: A dict or one row. What it leaves out is taken to be average.
            label: The table's column of labels, if it is not the one that training used.
            respondent: Whose order it is. One whom the model doesn't know gets the population's.
        """
        whole, labels = self.one_set(items, context, label, respondent)
        return labels[np.argsort(-self._rate(whole), kind="stable")].tolist()

    def shares(
        self,
        items: Iterable[Label] | Table,
        context: Any = None,
        *,
        label: str | None = None,
        respondent: Label | None = None,
    ) -> pd.Series:
        """Each item's chance of being chosen first among these. The arguments are those of `sort`.

        The result is sorted by label.
        """
        whole, labels = self.one_set(items, context, label, respondent)
        return pd.Series(self._chances(whole), labels.rename("item"), name="share")

    def preference(
        self,
        items: Iterable[Label] | Table,
        context: Any = None,
        *,
        label: str | None = None,
        respondent: Label | None = None,
    ) -> pd.DataFrame:
        """The chance that the row's item precedes the column's. The arguments are those of `sort`.

        Rows and columns are sorted by label.
        """
        whole, labels = self.one_set(items, context, label, respondent)
        return pd.DataFrame(self.pair_chances(whole), labels, labels)

    def one_set(
        self, items: Any, context: Any, label: str | None, respondent: Label | None
    ) -> tuple[Orders, pd.Index]:
        """The arguments of `sort` as a set for the hooks, and the label of each entry."""
        whole, labels = self.schema_.one_set(items, context, label)
        if respondent is None:
            return whole, labels
        if not self.uses_respondent:
            message = f"this {name_of(type(self))} has one order for all, and can't use"
            warn(f"{message} the respondent {listed([respondent])}", UnusedWarning)
        return whole.with_respondent(as_labels([respondent], "respondent")), labels

    def predict(self, orders: Orders) -> Orders:
        """Each order's items as the model sorts them. Those that it can't tell apart stay tied."""
        if self._shares_one_order(orders):
            full = orders.completed()
            return full.sorted_by(self.predict_scores(orders.all_items())[full.item])
        orders = orders.completed()
        return orders.sorted_by(self.predict_scores(orders))

    def predict_scores(self, orders: Orders) -> Floats:
        """The model's score for each entry of `orders`, given without sight of the true orders.

        Entries are in each order's true order, and so not in that of a table's rows: to set scores
        beside those, use `predict_table`.
        """
        sets, moved = self.schema_.conform(self.visible(orders)).hidden()
        scores = np.empty(len(moved))
        scores[moved] = self._rate(sets)
        return scores

    def predict_table(self, orders: Orders) -> pd.DataFrame:
        """A row per entry: its order's position, its item, and the model's score and rank for it.

        `first` is the chance of coming first, a draw counting half, or NaN from a method that
        gives no chances. If the orders came from a table with a row per entry, the rows are in
        that table's order and have its index. Otherwise each order's are by label.
        """
        full, moved = self.visible(orders).completed().hidden()
        scores = self._rate(sets := self.schema_.conform(full))
        first = self.chances(sets, scores) if len(scores) else None
        ranks, by_score = np.empty(len(scores)), arrange(full.offsets, full.row, -scores)[0]
        ranks[by_score] = full.sorted_by(scores).rank
        columns = {"order": full.per_entry(np.arange(len(full))), "item": full.labels[full.item]}
        table = pd.DataFrame(columns).assign(score=scores, rank=ranks)
        table["first"] = np.nan if first is None else first
        if orders.origin is None:
            return table
        own = np.argsort(moved)
        if orders.is_top_k:
            own = orders.per_entry(full.offsets[:-1]) + orders.item
        source, index = orders.origin
        return table.take(own[np.argsort(source, kind="stable")]).set_axis(index[np.sort(source)])

    def score(self, orders: Orders, y: None = None) -> float:
        """The weighted mean of `score_each` over the orders that have one."""
        rhos = self.score_each(orders)
        weights = np.where(np.isnan(rhos), 0, orders.weights)
        return float(np.nan_to_num(rhos) @ weights / weights.sum()) if weights.any() else np.nan

    def score_each(self, orders: Orders) -> Floats:
        """Each order's rho: 0 if the prediction is all one tie, and NaN if the truth is."""
        if self._shares_one_order(orders):
            return against_ballots(orders, self.predict(orders.all_items()))
        parts = [agreement(part, self.predict_scores(part)) for part in _written_out(orders)]
        return np.concatenate(parts)

    def explain(self, level: float = 0.95) -> pd.DataFrame:
        """What drives the model's orders: a row per attribute, value and context.

        A higher `effect` is earlier. `lower` and `upper` bound it at `level`, where the method has
        intervals. `importance` is the attribute's share of the spread in scores. The table's
        `attrs["unit"]` says what the effects are measured in. A number's is for each of its units.
        """
        self._check_fitted()
        table = self.effects(check_level(level))
        table = table.reindex(columns=list(dict.fromkeys([*EFFECT_COLUMNS, *table.columns])))
        blanks = {name: table[name].astype(object).fillna("") for name in ("value", "context")}
        table = table.assign(**blanks).reset_index(drop=True)
        table.attrs["unit"] = self.effect_unit
        return table

    def visible(self, orders: Orders) -> Orders:
        """`orders` as the hooks see them: without what the method has no use for."""
        orders = checked(orders).plain()
        orders = orders if self.uses_context else orders.without_context()
        return orders if self.uses_attributes else orders.without_attributes()

    def _shares_one_order(self, orders: Orders) -> bool:
        """Top-k ballots all hold every item, so with no context they share one prediction."""
        if not checked(orders).is_top_k or self.schema_.context.columns:
            return False
        return not self.uses_respondent or orders.respondent is None

    def _chances(self, sets: Orders) -> Floats:
        chances = self.chances(sets, self._rate(sets)) if len(sets.row) else np.zeros(0)
        if chances is None:
            raise MethodError(f"{name_of(type(self))} gives no such chances: use BT, PL or mixed")
        return chances

    def _rate(self, sets: Orders) -> Floats:
        scores = np.asarray(self.rate(sets) if len(sets.row) else [], float)
        if scores.shape != sets.row.shape or np.isnan(scores).any():
            raise MethodError(f"{type(self).__name__}.rate must give a number for each entry")
        return scores

    def _try_out(self) -> None:
        few = self._schema.items.attributes[:2].rename_axis("item")
        self.sort(few.reindex(columns=list(self._schema.attributes.columns)))
        if not few.columns.symmetric_difference(list(self._schema.attributes.columns)).size:
            self.sort(few.index.tolist())
        with suppress(MethodError):
            self.explain()

    def _get_schema(self) -> State:
        return self._schema.to_state()

    def _set_schema(self, schema: State) -> None:
        self._schema = OrderSchema.from_state(schema)


def warn_of_unused(orders: Orders, models: list[OrderMethod], used: Collection[Any] = ()) -> None:
    """Name what the orders hold, but for context `used` elsewhere, that some models can't use."""
    given = {
        "uses_attributes": ("attributes", orders.item_table.columns),
        "uses_context": ("context", [name for name in orders.context if name not in used]),
        "uses_time": ("column", ["time"] * (orders.time is not None)),
    }
    for flag, (kind, columns) in given.items():
        names = dict.fromkeys(name_of(type(each)) for each in models if not getattr(each, flag))
        if columns and names:
            warn(f"{', '.join(names)} can't use the {kind} {listed(columns)}", UnusedWarning)


def _written_out(orders: Orders) -> Iterator[Orders]:
    """The orders with every item listed, in parts that fit in memory."""
    step = max(1, _ENTRIES_AT_ONCE // max(1, len(orders.labels)))
    if not orders.is_top_k or len(orders) <= step:
        yield orders.completed()
    else:
        yield from (orders[at : at + step].completed() for at in range(0, len(orders), step))
