"""The constructors of `Orders` that take a table. Files come in through these too."""

from collections.abc import Mapping
from typing import Any, Self, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from precede.errors import ParameterError
from precede.orders import pairs, reshaping
from precede.orders.entries import UNORDERED, Listing
from precede.orders.reshaping import Long, NonNumeric
from precede.tables.frames import (
    Columns,
    Table,
    as_frame,
    check_columns,
    column_names,
    names_columns,
)

_ONE_PER_ORDER = ("weights", "respondent", "time")


class Options(TypedDict, total=False):
    """The keywords of `Orders`. Beside a table, the first four may name its columns."""

    context: Table | Columns
    weights: ArrayLike | str | None
    respondent: ArrayLike | str | None
    time: ArrayLike | str | None
    weighting: str | None
    items: Table
    label: str | int | None
    unranked: str
    categorical: Columns


class Constructors:
    """A class method for each way in which a table may hold orders."""

    @classmethod
    def from_ranks(cls, table: Table, **options: Unpack[Options]) -> Self:
        """From a column per item and a row per order. 1 is best, and a blank is unranked.

        Columns that other keywords name are not items.

        >>> from precede import Orders
        >>> Orders.from_ranks({"tea": [1, 2], "milk": [2, None], "water": [3, 1]}).to_lists()
        [['tea', 'milk', 'water'], ['water', 'tea']]
        """
        frame = as_frame(table, "the table of ranks")
        listing = reshaping.from_ranks(frame.drop(columns=named_columns(options), errors="ignore"))
        return cls._made(listing, frame, options)

    @classmethod
    def from_long(
        cls,
        table: Table,
        order: Columns = "order",
        item: str | int = "item",
        rank: str | int | None = None,
        score: str | int | None = None,
        *,
        attributes: Columns = None,
        non_numeric: NonNumeric = "error",
        worst: str | int | None = None,
        **options: Unpack[Options],
    ) -> Self:
        """From a row per order and item. Orders come in the order of their first rows.

        Args:
            order: The column or columns that say which order a row belongs to.
            item: The column of labels.
            rank: The column in which lower is better. A blank, NA or -99 leaves the item out.
            score: In place of `rank`, a column in which higher is better.
            attributes: Columns that describe the item, and that may vary from order to order.
            non_numeric: What a word such as DNF in place of a number means: "error", "drop" or
                "last"; or a dict of those by word. "last" takes in blanks too, as does the key "".
            worst: A column with a 1 where the last item was picked as the worst.

        >>> from precede import Orders
        >>> race = {"race": [1, 1, 1], "car": ["b", "c", "a"], "place": ["2nd", "DNF", "1"]}
        >>> Orders.from_long(race, "race", "car", "place", non_numeric="last").to_lists()
        [['a', 'b', 'c']]
        """
        if (rank is None) == (score is None):
            raise ParameterError("give either rank (lower is better) or score (higher is better)")
        value, described = score if rank is None else rank, column_names(attributes)
        long = _long(table, order, [item, value, *described, *column_names(worst)])
        places = long.places(value, score is None, non_numeric)
        marks = np.uint8(UNORDERED) * (places == np.inf)
        if worst is not None:
            marks = long.marks_beside_worst(places, long.picked(worst))
        listing = long.listing(item, places, described, marks if marks.any() else None)
        return cls._made(listing, long, options, item)

    @classmethod
    def from_choices(
        cls,
        table: Table,
        order: Columns,
        item: str | int | None = None,
        best: str | int = "choice",
        worst: str | int | None = None,
        attributes: Columns = None,
        **options: Unpack[Options],
    ) -> Self:
        """From a row per option shown. The options that were not picked are left unordered.

        Args:
            order: The column or columns that say which task a row belongs to.
            item: The column of labels. With none, an option is known by its attributes alone,
                and one whose attributes are all blank is the choice of nothing.
            best: A column with a 1 for the option that was chosen, and 0 for the others.
            worst: The same for the option that was picked as the worst.
            attributes: Columns that describe the option.

        >>> from precede import Orders
        >>> task = {"task": 1, "drink": ["milk", "tea", "water"], "choice": [0, 1, 0]}
        >>> Orders.from_choices(task, "task", "drink").unordered
        array([False,  True,  True])
        """
        described = column_names(attributes)
        if item is None and not described:
            raise ParameterError("say what the options are, with `item` or `attributes`")
        if options.get("unranked") == "last":
            raise ParameterError(
                "a task says nothing of options that it did not show: drop `unranked`"
            )
        long = _long(table, order, [*column_names(item), best, *column_names(worst), *described])
        places, marks = long.choices(best, worst)
        return cls._made(long.listing(item, places, described, marks), long, options, item)

    @classmethod
    def from_pairs(
        cls,
        table: Table,
        left: str | int = "left",
        right: str | int = "right",
        winner: str | int = "winner",
        *,
        attributes: Mapping[str, tuple[str | int, str | int]] | None = None,
        **options: Unpack[Options],
    ) -> Self:
        """From a row per comparison. `winner` names an item, a side or a tie.

        A side is "left" or "right", "a" or "b", "model_a" or "model_b", or its column's name. A
        tie starts with "tie", "draw", "equal", "both" or "neither". A row with no winner is an
        empty order. For a table of winners and losers, name the winners' column as both `left`
        and `winner`. `attributes` gives each side a value: {"length": ("len_a", "len_b")}.

        >>> from precede import Orders
        >>> games = {"left": ["x", "x"], "right": ["y", "z"], "winner": ["right", "left"]}
        >>> Orders.from_pairs(games).to_lists()
        [['y', 'x'], ['x', 'z']]
        """
        frame = as_frame(table, "the table")
        listing = pairs.from_pairs(frame, left, right, winner, attributes or {})
        return cls._made(listing, frame, options)

    @classmethod
    def _made(cls: Any, listing: Listing, table: Any, options: Options, item: Any = None) -> Any:
        """Orders with the columns that `options` name, of a frame or a `Long`, in their place."""
        names, given = named_columns(options), dict[str, Any](options)
        check_columns(table.frame if isinstance(table, Long) else table, names, "the table")
        frame = table.per_order(names) if isinstance(table, Long) else table
        if names_columns(options.get("context")):
            given["context"] = frame[column_names(options["context"])]
        for key in (key for key in _ONE_PER_ORDER if isinstance(given.get(key), str)):
            given[key] = frame[given[key]]
        return cls(listing, **({"label": item} if options.get("items") is None else {}) | given)


def _long(table: Table, order: Columns, others: list[Any]) -> Long:
    frame, keys = as_frame(table, "the table"), column_names(order)
    check_columns(frame, [*keys, *others], "the table")
    return Long.of(frame, keys)


def named_columns(options: Mapping[str, Any]) -> list[Any]:
    """The columns that the keywords name."""
    names = column_names(options["context"]) if names_columns(options.get("context")) else []
    names += [options[key] for key in _ONE_PER_ORDER if isinstance(options.get(key), str)]
    return column_names(names)
