"""Telling a file of orders from a table of scores, for the commands that take either."""

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import precede
from precede._runtime.arguments import check_unused
from precede.cli.reading import AsMatrix, AsOrders, Dialect
from precede.errors import Advice, AmbiguousError, ParameterError, PrecedeError, quietly

if TYPE_CHECKING:
    import pandas as pd

    from precede.io.sources import Source
    from precede.orders.data.dataset import Orders

_DIRECTIONS = ("high", "low")


def read_either(
    source: "Source", dialect: Dialect, orders: AsOrders, matrix: AsMatrix
) -> "Orders | pd.DataFrame":
    """Orders, if the file holds any, and else a matrix."""
    from precede.io.layouts.reading import NoRanking

    if orders.layout == "matrix" or matrix != AsMatrix():
        return matrix.read(source, dialect)
    if replace(orders, group_columns=()) != AsOrders():
        return orders.read(source, dialect)
    with suppress(NoRanking):
        return orders.read(source, dialect, advise=False)
    try:
        return matrix.read(source, dialect)
    except PrecedeError as error:
        as_matrix = error if isinstance(error, AmbiguousError) else AmbiguousError(str(error))
    try:  # again, and this time work out the readings to offer
        return orders.read(source, dialect)
    except NoRanking as error:
        cause = f"{error.cause}. Nor is it a matrix as it stands: {as_matrix.cause}"
        raise AmbiguousError(cause, as_matrix.readings or error.readings) from None


def orders_unless_scores(
    source: "Source", dialect: Dialect, reading: AsOrders, matrix: AsMatrix
) -> "Orders | None":
    """The orders in a file, or None if the options say that it is a table of scores.

    `best` may be a direction, or a choice file's column or code. It is the latter if that works.
    """
    from precede.io.layouts.reading import NoRanking

    best = reading.best or []
    if reading.layout == "matrix" or matrix != AsMatrix():
        return None
    if reading.layout or reading.worst:
        return reading.read(source, dialect)
    is_direction = any(text in _DIRECTIONS or "=" in text for text in best)
    try:
        return reading.read(source, dialect, advise=not is_direction)
    except PrecedeError as error:
        if is_direction and not (len(best) == 1 and _is_flags(source, dialect, best[0])):
            return None
        if not (best or isinstance(error, NoRanking)) or not _is_numbers(source, dialect):
            raise
        found = error if isinstance(error, AmbiguousError) else AmbiguousError(str(error))
    ways = [Advice(f"a table of scores, where {end} is best", {"best": end}) for end in _DIRECTIONS]
    if is_direction:
        ways = [Advice("a table of scores", {"layout": "matrix"})]
    raise AmbiguousError(found.cause, [*ways, *found.readings], found.otherwise) from None


def scores_to_rank(
    source: "Source", dialect: Dialect, reading: AsOrders, matrix: AsMatrix
) -> "tuple[pd.DataFrame, dict[str, Any]]":
    """A table of scores, and the keywords with which `leaderboard` ranks its rows."""
    taken = ("layout", "best", "weights")
    given = {name: value not in (None, ()) for name, value in vars(reading).items()}
    check_unused("a table of scores", **{name: given[name] for name in given if name not in taken})
    if reading.layout not in (None, "matrix"):
        raise ParameterError(f"the layout {reading.layout} takes no option for reading a matrix")
    table = matrix.read(source, dialect)
    if not reading.best:
        raise ParameterError(
            "say which scores are good: add --best high or --best low, or --best COLUMN=low for "
            "a column that differs"
        )
    best, weights = (_by_column(each, table.columns) for each in (reading.best, reading.weights))
    try:
        numbers = {name: float(text) for name, text in weights.items()}
    except ValueError:
        typed = " ".join(reading.weights or ())
        raise ParameterError(f"`weights` takes COLUMN=NUMBER, not {typed!r}") from None
    return table.rename_axis(table.index.name or "row"), {"best": best, "weights": numbers}


def _is_flags(source: "Source", dialect: Dialect, name: str) -> bool:
    """Whether the file has such a column, and it could mark what was chosen."""
    from precede.io.grid import Grid

    with suppress(PrecedeError):
        grid = Grid(source, dialect.decimal)
        return grid.is_flags(grid.find(name))
    return False


def _is_numbers(source: "Source", dialect: Dialect) -> bool:
    """Whether the file could be a table of scores, perhaps with more options."""

    try:
        with quietly():
            precede.read_table(
                source, text="drop", missing=dialect.missing, decimal=dialect.decimal
            )
    except PrecedeError as error:
        return isinstance(error, AmbiguousError)
    return True


def _by_column(texts: list[str] | None, columns: "pd.Index") -> dict[str, str]:
    """From COLUMN=VALUE. A value with no name holds for all columns that have none of their own."""
    # A comma parts two of them, unless it is in a column's name.
    names, stated = columns.astype(str), dict[str, str]()
    lists = (
        [text] if text.rpartition("=")[0] in names else text.split(",") for text in texts or ()
    )
    for name, _, value in (text.strip().rpartition("=") for each in lists for text in each):
        if stated.setdefault(name, value) != value:
            raise ParameterError(
                f"{repr(name) if name else 'every column'} is given both {stated[name]!r} and "
                f"{value!r}: keep one"
            )
    return (dict.fromkeys(names, stated.pop("")) if "" in stated else {}) | stated
