"""`read_orders`: from a file, through a layout and a constructor, to `Orders`."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from precede._runtime.arguments import check_choice
from precede._runtime.atomic import PathLike
from precede.errors import ParameterError, ReadError, are_few, listed
from precede.io.extras import Extras, FileOrders
from precede.io.formats import Files, open_source, side_source
from precede.io.grid import Grid
from precede.io.headers import shortened
from precede.io.items import read_items
from precede.io.layouts import detection, preflib
from precede.io.layouts.evidence import Hints
from precede.io.layouts.reading import Reading
from precede.io.layouts.vocabulary import COUNTS
from precede.io.sources import ROWS_APART, naming_files
from precede.orders.data.about import are_counts
from precede.orders.data.constructors import named_columns
from precede.orders.data.dataset import Orders
from precede.orders.statistics.places import check_shown_at_random
from precede.tables.cells import Missing, missing_codes, rank_of
from precede.tables.frames import Columns, Table, column_names
from precede.tables.words import vocabulary, words_in

_TIMES = {*vocabulary("date datum fecha tstamp timestamp season year")}


def read_orders(
    path: Files,
    items: Table | PathLike = None,
    *,
    context: Table | Columns = None,
    attributes: Columns | Mapping[str, tuple[str, str]] = None,
    weights: ArrayLike | str | None = None,
    respondent: ArrayLike | str | None = None,
    respondents: Table | PathLike = None,
    time: ArrayLike | str | None = None,
    weighting: str | None = None,
    unranked: str | None = None,
    categorical: Columns = (),
    groups: Columns = (),
    label: str | None = None,
    missing: Missing = (),
    invalid: str = "error",
    sheet: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    **hints: Any,
) -> Orders:
    """Read orders from a file in any format and layout of docs/input.md.

    Labels are text. The result's `source` says what the file was taken for, and which rows were
    used. A column or question may be named in any letter case, or by a part of its name. A file
    that can be read in several ways raises `AmbiguousError`, with the options for each.

    Args:
        path: A file, a list of files, or "-" for standard input.
        items: A table of item attributes, or a file of one.
        context: Columns that describe each order, or a table.
        attributes: Columns of a long table that describe the item; other questions of a survey
            that have a column per item; or for pairs, as in `Orders.from_pairs`.
        weights, respondent, time: A column, or a value for each order.
        respondents: A table or a file with a row per respondent, whose columns join the file's.
        unranked: By default "last" for a cast vote record, and "unseen" for any other file. It
            is asked for if a survey's items are listed unevenly, and its leader depends on it.
        groups: Columns to set aside for `by`, `cluster` or `groups`. No model learns from them.
        missing: Cell values that mean blank, such as 0 or 99.
        invalid: "error" stops at an invalid ballot; "skip" leaves it out and counts it.
        sheet, encoding, delimiter, decimal: Where the file leaves them open.
        weighting, categorical, label: As for `Orders`.
        hints: For a file that does not show its layout. `layout` names it, and `question` picks
            one of several. `columns` lists a question's columns, and `separator` parts the items
            in one cell. `design` is the file that says what each task showed, and `answers` says
            if picks are "positions" or "items". The rest are as for `Orders.from_long`,
            `from_choices` and `from_pairs`, except that `best` may also be the code for best.
            `advise=False` saves the time of trying out readings where no ranking is found.
    """
    if unknown := set(hints) - (Hints.__annotations__.keys() - {"guesses"}):
        raise ParameterError(f"read_orders has no {listed(sorted(unknown))}")
    told = Hints(attributes=attributes or None, **hints)
    skips = check_choice("invalid", invalid, ("error", "skip")) == "skip"
    check_choice("answers", told.answers or "items", ("positions", "items"))
    check_choice("decimal", decimal or ".", (".", ","))
    people = None if respondents is None else Grid(side_source(respondents, "the respondents"))
    source = open_source(path, sheet, encoding, delimiter)
    respondent_column = respondent if isinstance(respondent, str) else None
    grid = Grid(source, decimal, missing_codes(missing), people, respondent_column)
    options = {"context": context, "weights": weights, "respondent": respondent, "time": time}
    options |= {"attributes": told.attributes, "weighting": weighting, "unranked": unranked}
    options = {name: value for name, value in options.items() if value is not None}
    options["categorical"] = categorical

    with naming_files(source):
        reading, extras = _reading(grid, told, options, column_names(groups))
        total = reading.total
        # A ranking in some columns of each row. Bare lines may be matches or races.
        is_survey = bool(reading.used) and reading.constructor in ("from_ranks", "_from_listing")
        if extras is not None:
            reading, options = extras.joined(reading, skips)
        if isinstance(items, str | os.PathLike):
            items = read_items(items, reading.labels, label, categorical, grid)
            label = None  # that column is now the index
        if items is not None:
            options |= {"items": items, "label": label}
        orders = reading.construct(FileOrders, options, skips)
    unused = [] if extras is None else extras.set_aside(orders, reading)
    orders = _without_empty(orders, grid, reading)
    if unranked is None and is_survey:
        check_shown_at_random(orders)
    notes = [] if extras is None or not reading.used else grid.notes
    orders.source = "\n".join(
        _account(grid, reading, orders, total, notes) + _unused(unused, reading)
    )
    return orders


def _reading(
    grid: Grid, told: Hints, options: dict[str, Any], groups: list[str]
) -> tuple[Reading, Extras | None]:
    if told.layout == "preflib" or (not told.layout and preflib.is_preflib(grid.first.source)):
        plain = Hints(layout=told.layout, non_numeric=told.non_numeric, advise=told.advise)
        if named_columns(options) or told != plain:
            raise ReadError("a PrefLib file has no columns to name: give its items as a table")
        return preflib.read(grid), None
    extras = Extras.of(grid, options, groups)
    return detection.detect(grid, told, extras.taken), extras


def _without_empty(orders: FileOrders, grid: Grid, reading: Reading) -> FileOrders:
    if not orders.lengths.all():
        orders = orders[orders.lengths > 0]
    for offset, part in grid.parts.items():
        if not ((orders.rows >= offset) & (orders.rows < offset + ROWS_APART)).any():
            where = f" of {part.source.name}" if offset else ""
            raise ReadError(
                f"none of the rows{where} holds a valid order, read as {reading.description}"
            )
    return orders


def _account(
    grid: Grid, reading: Reading, orders: FileOrders, total: int, left_out: list[str]
) -> list[str]:
    """The lines that say what a file was taken for, and which of its rows were used."""
    what = reading.description
    used = len(orders)
    if reading.unit == "orders" and (unranked := len(reading.frame) - len(orders.row)):
        what += f"; {unranked:,} of {len(reading.frame):,} rows are unranked"
    elif reading.unit == "rows":
        used = int(np.count_nonzero(orders.rows[1:] != orders.rows[:-1])) + 1
        if orders.tied.any():
            has_ties = np.logical_or.reduceat(orders.tied, orders.offsets[:-1])
            what += f"; {np.count_nonzero(has_ties):,} rows have ties"
    skipped = f"; {reading.skipped:,} invalid rows were skipped" if reading.skipped else ""
    notes = [f"{grid.source.account} as {what}.", *left_out]
    notes.append(
        f"Used {used:,} of {total:,} {reading.unit}, over {len(orders.labels):,} items{skipped}."
    )
    if reading.skipped and not are_few(reading.skipped, total):
        notes.append("So many invalid rows suggest that this is the wrong reading.")
    notes += reading.notes
    if "wins" in reading.arguments and (orders.weights != 1).any():
        notes.append(f"The counts stand for {orders.weights.sum():,.0f} games.")
    if (who := reading.arguments.get("respondent")) and orders.respondent is not None:
        notes.append(f"Each {who!r} is one `respondent`, and so one unit of evidence.")
    are_rankings = reading.constructor != "from_pairs" and reading.unit != "tasks"
    if are_rankings and (orders.lengths < len(orders.labels)).any():
        meaning = "last" if orders.is_top_k else "unseen, not as last"
        notes.append(f"Items that an order leaves out count as {meaning} (see `unranked`).")
    if orders.weighting == "sampling":
        notes.append("The weights count as sampling weights, not as copies (see `weighting`).")
    if (folded := orders.labels.astype(str).str.casefold()).has_duplicates:
        alike = listed(orders.labels[folded.duplicated(keep=False)])
        notes.append(f"Labels that differ only in letter case are different items: {alike}.")
    return notes


def _unused(names: list[str], reading: Reading) -> list[str]:
    """Notes on the columns that nothing took, and on what some of them may be for."""
    if not names:
        return []
    notes = [f"Not used: {listed(map(shortened, names))}."]
    for name in filter(_is_tally, names):
        notes.append(f"If {name!r} says how often an order was given, name it with `weights`.")
    dates = [name for name in names if _TIMES & {*words_in(name)}]
    if dates and reading.constructor == "from_pairs":
        notes.append(f"If strengths change over time, name {dates[0]!r} with `time`.")
    return notes


def _is_tally(name: str) -> bool:
    """Whether a heading may count the people who gave an order, as "1st votes" does not."""
    words = words_in(name)
    is_counts = are_counts(name) or not set(COUNTS).isdisjoint(words)
    return is_counts and len(words) < 4 and not any(map(rank_of, name.split()))
