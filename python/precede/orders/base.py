"""The base class of methods that learn from example orders."""

import copy
from abc import abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, ClassVar, NamedTuple, Self, TypedDict, TypeVar, Unpack

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from precede._runtime.arguments import check_choice, check_level
from precede._runtime.arrays import Floats, Positions, batches
from precede.errors import DataError, MethodError, UnusedWarning, listed, warn
from precede.method import Method
from precede.model_files import State
from precede.orders.agreement import against_ballots, agreement
from precede.orders.dataset import Orders, checked
from precede.orders.draws import draw_chances, log_losses
from precede.orders.entries import arrange
from precede.orders.resampling import evidence, has_one_respondent
from precede.orders.schema import OrderSchema
from precede.registry import name_of
from precede.tables.attributes import Schema
from precede.tables.frames import Table
from precede.tables.labels import Label, as_labels, locate

EFFECT_COLUMNS = ["attribute", "value", "context", "effect", "lower", "upper", "importance"]

_ENTRIES_AT_ONCE = 2_000_000

_T = TypeVar("_T")


class Asked(TypedDict, total=False):
    """The keywords of `sort`."""

    label: str | None
    respondent: Label | None
    at: Any


class Description(NamedTuple):
    """What a leaderboard needs of a method."""

    scores: Floats
    """One for each label."""
    covariance: Floats | None
    """Or just its diagonal; or None, for a bootstrap."""
    effects: pd.DataFrame | None = None
    """Rows of `explain` that include those of the attributes that vary by order."""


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
    _remembered: Any = None
    _naming: Sequence[str] = ()

    uses_attributes: ClassVar[bool] = True
    """If False, the hooks see no attributes, and bare labels can always be sorted."""
    uses_context: ClassVar[bool] = True
    """If False, the hooks see no context."""
    uses_time: bool = False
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

    def describe(self, orders: Orders, at: float | None, level: float) -> Description:
        """Optional hook, of a model that is not fitted: a leaderboard's scores for some orders.

        They are for the time `at`, with the attributes that vary held level. By default they are
        those of `rate` and `score_covariance`. A method that shrinks gives some that it did not.
        """
        items = self.fit(orders).schema_.conform(self.visible(orders.held_level()))
        if at is not None and self._schema.clock is not None:
            items = items.with_time(self._schema.clock.times(np.array([at])))
        has_effects = orders.varying and type(self).effects is not OrderMethod.effects
        effects = self.effects(level) if has_effects else None
        return Description(self._rate(items), self.score_covariance(items, self._units), effects)

    def chances(self, sets: Orders, scores: Floats) -> Floats | None:
        """Optional hook: from the scores of `rate`, each entry's chance of coming first."""
        return None

    def as_of(self, at: float) -> Self:
        """Optional hook: the model as it would be without the orders after a past time."""
        return self

    @property
    def even_draw_(self) -> float:
        """Optional hook: the chance that two even sides draw."""
        return 0.0

    def draws(self, sets: Orders, scores: Floats) -> Floats:
        """Optional hook: for each entry of a set of two, the chance of a draw.

        By default it follows from `chances` and `even_draw_`.
        """
        return draw_chances(np.asarray(self.chances(sets, scores)), self.even_draw_)

    def pair_chances(self, items: Orders) -> Floats:
        """Optional hook: the table of `preference` for one set. By default, `chances` of pairs."""
        return _of_pairs(items, self._chances, 0.5)

    def population(self) -> Self:
        """A copy that holds no respondent's label or answers, in memory or in its file."""
        self._check_fitted()
        if self._naming:
            raise DataError(f"the context {listed(self._naming)} names the respondents: drop it")
        other = copy.copy(self)
        other._units = None
        return other

    def holding(self, schema: OrderSchema, state: State) -> Self:
        """This model, fitted from its part of another's file."""
        self._schema, self._fitted = schema, True
        self.set_state(state)
        return self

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
        if sets.labels.is_(self.labels_):
            return np.asarray(values, float)[sets.item]
        known = locate(sets.labels, self.labels_, "the model")
        return np.append(values, default)[known][sets.item]

    def by_row(self, sets: Orders, work: Callable[[Orders], _T]) -> _T:
        """What `work` makes of the rows of `sets.attributes`, whichever of them the sets hold.

        `sort` gives known labels as a set among all of training's items, and for those it is
        remembered. So a model may have only one such `work`.
        """
        if sets.item_table is not self._schema.known.item_table:
            return work(sets)
        if self._remembered is None:
            self._remembered = work(self._schema.known)
        return self._remembered

    def fit(self, orders: Orders, y: None = None) -> Self:
        """Learn from `orders`. `y` is there for scikit-learn, and is ignored."""
        self._fitted, self._remembered = False, None
        warn_of_unused(checked(orders), [self])
        orders = evidence(self.visible(orders))
        if not len(orders):
            raise DataError(
                "no order with any weight compares two items: there is nothing to learn"
            )
        if has_one_respondent(orders) and not self.uses_respondent:
            orders = orders.with_respondent(None)  # the model is then of that one person
        self._schema, self._units = OrderSchema.of(orders), orders.units
        self._naming = _naming_respondents(orders)
        self.learn(orders)
        self._fitted = True
        return self

    def sort(
        self,
        items: Iterable[Label] | Table,
        context: Any = None,
        *,
        label: str | None = None,
        respondent: Label | None = None,
        at: Any = None,
    ) -> list[Any]:
        """The labels of `items`, best first. Items that the model can't tell apart go by label.

        Args:
            items: Labels from the item table, or a table of items. In a table, a known label keeps
                what was learned about that item, and takes the table's attributes. For matches, a
                value per side that is left out, such as the advantage, is held level.
            context: A dict or one row. What it leaves out is taken to be average.
            label: The table's column of labels, if it is not the one that training used.
            respondent: Whose order it is. One whom the model doesn't know gets the population's.
            at: A date or a number; by default training's latest. No later order has any say.
        """
        model, whole, labels = self._asked(items, context, label, respondent, at)
        return labels.take(np.argsort(-model._rate(whole), kind="stable")).tolist()

    def scores(
        self, items: Iterable[Label] | Table, context: Any = None, **asked: Unpack[Asked]
    ) -> pd.Series:
        """The scores by which `sort` goes, best first. It takes the same arguments."""
        model, whole, labels = self._asked(items, context, **asked)
        scores = pd.Series(model._rate(whole), labels.rename("item"), name="score")
        return scores.sort_values(ascending=False, kind="stable")

    def shares(
        self, items: Iterable[Label] | Table, context: Any = None, **asked: Unpack[Asked]
    ) -> pd.Series:
        """Each item's chance of being chosen first among these. The arguments are those of `sort`.

        The result is sorted by label.
        """
        model, whole, labels = self._asked(items, context, **asked)
        return pd.Series(model._chances(whole), labels.rename("item"), name="share")

    def preference(
        self,
        items: Iterable[Label] | Table,
        context: Any = None,
        *,
        outcome: str = "first",
        **asked: Unpack[Asked],
    ) -> pd.DataFrame:
        """The chance that the row's item precedes the column's, with a draw counting half.

        With `outcome`, the chance of a "win" alone, or of a "draw". The other arguments are those
        of `sort`. Rows and columns are sorted by label.
        """
        check_choice("outcome", outcome, ("first", "win", "draw"))
        model, whole, labels = self._asked(items, context, **asked)
        table = model.pair_chances(whole)
        if outcome != "first":
            draws = np.zeros_like(table)
            if even := model.even_draw_:
                draws = _of_pairs(whole, lambda pairs: model.draws(pairs, model._rate(pairs)), even)
            table = draws if outcome == "draw" else table - draws / 2
        return pd.DataFrame(table, labels, labels)

    def suggest(
        self,
        k: int = 5,
        respondent: Label | None = None,
        *,
        items: Any = None,
        context: Any = None,
        label: str | None = None,
    ) -> list[tuple[Any, Any]]:
        """The `k` pairs of labels whose next comparisons would most sharpen the order.

        They are among `items`: by default all that are not idle. The other arguments are those of
        `sort`.
        """
        raise MethodError(f"{name_of(type(self))} can't suggest pairs: use BT, PL or mixed")

    def history(self, level: float = 0.95) -> pd.DataFrame:
        """A row per item and time, from its first on: score, lower, upper and appearances.

        The scores are a leaderboard's, and draw on the orders both before and after each time.
        """
        raise MethodError(f"{name_of(type(self))} has no history: use BT or PL, with a `time`")

    def one_set(
        self, items: Any, context: Any, label: str | None, respondent: Label | None
    ) -> tuple[Orders, pd.Index]:
        """The arguments of `sort` as a set for the hooks, and the label of each entry."""
        whole, labels = self.schema_.one_set(items, context, label)
        if context is not None and len(context) and not self.schema_.context.columns:
            message = f"this {name_of(type(self))} was fitted with no context, and can't use any"
            warn(message, UnusedWarning)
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
        gives no chances. If training had draws, `draw` is the chance of one between two sides.
        If the orders came from a table with a row per entry, the rows are in that table's order
        and have its index. Otherwise each order's are by label.
        """
        full, moved = self.visible(orders).completed().hidden()
        scores = self._rate(sets := self.schema_.conform(full))
        first = self.chances(sets, scores) if len(scores) else None
        ranks, by_score = np.empty(len(scores)), arrange(full.offsets, full.row, -scores)[0]
        ranks[by_score] = full.sorted_by(scores).rank
        columns = {"order": full.per_entry(np.arange(len(full))), "item": full.labels[full.item]}
        table = pd.DataFrame(columns).assign(score=scores, rank=ranks)
        table["first"] = np.nan if first is None else first
        if first is not None and self.even_draw_:
            is_game = full.per_entry(full.lengths == 2)
            table["draw"] = np.where(is_game, self.draws(sets, scores), np.nan)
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
        parts = [agreement(part, self.predict_scores(part)) for part in _completed_parts(orders)]
        return np.concatenate(parts)

    def log_loss_each(self, orders: Orders) -> Floats:
        """Minus the log of each order's chance of starting as it did. A draw counts half.

        It is NaN from a method that gives no chances.
        """
        if type(self).chances is OrderMethod.chances:
            return np.full(len(checked(orders)), np.nan)
        if self._shares_one_order(orders):
            logs = self._log_chances(orders.all_items())
            return log_losses(orders, logs[orders.item])
        return np.concatenate(
            [log_losses(x, self._log_chances(x)) for x in _completed_parts(orders)]
        )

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
        is_personal = self.uses_respondent and orders.respondent is not None
        return not (is_personal or (self.uses_time and orders.time is not None))

    def _asked(
        self,
        items: Any,
        context: Any,
        label: str | None = None,
        respondent: Label | None = None,
        at: Any = None,
    ) -> tuple[Self, Orders, pd.Index]:
        """The model for the time `at`, and its `one_set` then."""
        clock = self.schema_.clock if self.uses_time else None
        if at is not None and clock is None:
            message = f"this {name_of(type(self))} was not fitted to times, and can't use `at`"
            warn(message, UnusedWarning)
        if clock is None or (at is None and clock.before_gap is None):
            return self, *self.one_set(items, context, label, respondent)
        model = self.as_of(moment) if (moment := clock.moment(at)) < clock.latest else self
        whole, labels = model.one_set(items, context, label, respondent)
        return model, whole.with_time(clock.times(np.array([moment]))), labels

    def _log_chances(self, orders: Orders) -> Floats:
        """Those of each entry's coming first, given without sight of the true orders."""
        sets, moved = self.schema_.conform(self.visible(orders)).hidden()
        chances = self.chances(sets, self._rate(sets)) if len(moved) else None
        logs = np.full(len(moved), np.nan)
        if chances is not None:
            logs[moved] = np.log(chances.clip(1e-300))
        return logs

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
        columns = list(self._schema.attributes.columns)
        self._rate(self.one_set(few.reindex(columns=columns), None, None, None)[0])
        if not few.columns.symmetric_difference(columns).size:
            self._rate(self.one_set(few.index.tolist(), None, None, None)[0])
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
        "uses_context": ("context", [name for name in orders.context_names if name not in used]),
        "uses_time": ("column", ["time"] * (orders.time is not None)),
    }
    for flag, (kind, columns) in given.items():
        if columns and (unable := [each for each in models if not getattr(each, flag)]):
            names = dict.fromkeys(name_of(type(each)) for each in unable)
            warn(f"{', '.join(names)} can't use the {kind} {listed(columns)}", UnusedWarning)


def _naming_respondents(orders: Orders) -> list[str]:
    """The columns of the context whose categories are the respondents' labels."""
    if orders.respondent is None or not orders.context_names:
        return []
    labels = set(map(str, orders.respondent.dropna().unique()))
    context = Schema.of(orders.context).columns
    return [name for name, values in context.items() if labels <= set(map(str, values or ()))]


def _of_pairs(items: Orders, ask: Callable[[Orders], Floats], diagonal: float) -> Floats:
    """A table of what is asked of each entry, against each other entry of one set."""
    size = len(items.row)
    table, (first, second) = np.full((size, size), diagonal), np.triu_indices(size, 1)
    for part in batches(len(first), 2):
        found = ask(items.subsets(np.column_stack([first[part], second[part]])))
        table[first[part], second[part]], table[second[part], first[part]] = found.reshape(-1, 2).T
    return table


def _completed_parts(orders: Orders) -> Iterator[Orders]:
    """The orders with every item listed, in parts that fit in memory."""
    step = max(1, _ENTRIES_AT_ONCE // max(1, len(orders.labels)))
    if not orders.is_top_k or len(orders) <= step:
        yield orders.completed()
    else:
        yield from (orders[at : at + step].completed() for at in range(0, len(orders), step))
