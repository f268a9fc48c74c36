"""The base class of methods that learn from example orders."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from precede._runtime.arguments import check_level
from precede._runtime.arrays import Floats, Positions
from precede.errors import DataError, MethodError
from precede.method import Method
from precede.model_files import State
from precede.orders.agreement import against_ballots, agreement
from precede.orders.dataset import Orders, checked, informative
from precede.orders.resampling import normalised
from precede.orders.schema import OrderSchema
from precede.tables.frames import Table
from precede.tables.labels import Label, locate

EFFECT_COLUMNS = ["attribute", "value", "context", "effect", "lower", "upper", "importance"]

_ENTRIES_AT_ONCE = 2_000_000


class OrderMethod(Method):
    """A rule for sorting items, learned from example orders.

    A method gives two hooks, `learn` and `rate`. It may add `effects` for `explain`,
    `rate_held_out` for a fast leave-one-out, `score_covariance` for a fast leaderboard, and
    `get_state` and `set_state` for `save`.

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

    uses_attributes: ClassVar[bool] = True
    """If False, the hooks see no attributes, and bare labels can always be sorted."""
    uses_context: ClassVar[bool] = True
    """If False, the hooks see no context."""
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
        self._fitted, orders = False, self.visible(orders)
        teaches = informative(orders)
        if not teaches.any():
            raise DataError(
                "no order with any weight compares two items: there is nothing to learn"
            )
        orders = normalised(orders if teaches.all() else orders[teaches])
        self._schema = OrderSchema.of(orders)
        self.learn(orders)
        self._fitted = True
        return self

    def sort(
        self, items: Iterable[Label] | Table, context: Any = None, *, label: str | None = None
    ) -> list[Any]:
        """The labels of `items`, best first. Items that the model can't tell apart go by label.

        Args:
            items: Labels from the item table, or a table of items. In a table, a known label keeps
                what was learned about that item, and takes the table's attributes.
            context: A dict or one row. What it leaves out is taken to be average.
            label: The table's column of labels, if it is not the one that training used.
        """
        whole, labels = self.schema_.one_set(items, context, label)
        return labels[np.argsort(-self._rate(whole), kind="stable")].tolist()

    def predict(self, orders: Orders) -> Orders:
        """Each order's items as the model sorts them. Those that it can't tell apart stay tied."""
        if self._shares_one_order(orders):
            full = orders.completed()
            return full.sorted_by(self.predict_scores(orders.all_items())[full.item])
        orders = orders.completed()
        return orders.sorted_by(self.predict_scores(orders))

    def predict_scores(self, orders: Orders) -> Floats:
        """The model's score for each entry of `orders`, given without sight of the true orders."""
        sets, moved = self.schema_.conform(self.visible(orders)).hidden()
        scores = np.empty(len(moved))
        scores[moved] = self._rate(sets)
        return scores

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
        table = self.effects(check_level(level)).reindex(columns=EFFECT_COLUMNS)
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
        return checked(orders).is_top_k and not self.schema_.context.columns

    def _rate(self, sets: Orders) -> Floats:
        scores = np.asarray(self.rate(sets) if len(sets.row) else [], float)
        if scores.shape != sets.row.shape or np.isnan(scores).any():
            raise MethodError(f"{type(self).__name__}.rate must give a number for each entry")
        return scores

    def _try_out(self) -> None:
        few = self._schema.items.attributes[:2].rename_axis("item")
        self.sort(few.reindex(columns=list(self._schema.attributes.columns)))
        with suppress(MethodError):
            self.explain()

    def _get_schema(self) -> State:
        return self._schema.to_state()

    def _set_schema(self, schema: State) -> None:
        self._schema = OrderSchema.from_state(schema)


def _written_out(orders: Orders) -> Iterator[Orders]:
    """The orders with every item listed, in parts that fit in memory."""
    step = max(1, _ENTRIES_AT_ONCE // max(1, len(orders.labels)))
    if not orders.is_top_k or len(orders) <= step:
        yield orders.completed()
    else:
        yield from (orders[at : at + step].completed() for at in range(0, len(orders), step))
