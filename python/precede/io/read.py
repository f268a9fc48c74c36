"""`read_orders`: from a file, through a layout and a constructor, to `Orders`."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from precede._runtime.arguments import check_choice
from precede._runtime.atomic import PathLike
from precede.errors import ParameterError, ReadError, listed
from precede.io.extras import Extras, FileOrders
from precede.io.headers import Grid, key, shortened
from precede.io.items import read_items
from precede.io.layouts import detection, preflib
from precede.io.layouts.ranks import COUNT_NAMES
from precede.io.layouts.reading import Reading
from precede.io.sources import Source, Text, open_source
from precede.orders.constructors import named_columns
from precede.orders.dataset import Orders
from precede.tables.frames import Columns, Table


def read_orders(
    path: PathLike | Source,
    items: Table | PathLike = None,
    *,
    context: Table | Columns = None,
    attributes: Columns | Mapping[str, tuple[str, str]] = None,
    weights: ArrayLike | str | None = None,
    respondent: ArrayLike | str | None = None,
    time: ArrayLike | str | None = None,
    weighting: str | None = None,
    unranked: str = "unseen",
    categorical: Columns = (),
    label: str | None = None,
    invalid: str = "error",
    sheet: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    **hints: Any,
) -> Orders:
    """Read orders from text, a workbook or Parquet, in any layout of docs/input.md.

    Labels are text. The result's `source` says what the file was taken for, and which rows were
    used. A column or question may be named in any letter case, or by a part of its name.

    Args:
        path: The file, or "-" for standard input.
        items: A table of item attributes, or a file of one.
        context: Columns that describe each order, or a table.
        attributes: Columns of a long table that describe the item; other questions of a survey
            that have a column per item; or for pairs, as in `Orders.from_pairs`.
        weights, respondent, time: A column, or a value for each order.
        invalid: "error" stops at an invalid ballot; "skip" leaves it out and counts it.
        sheet, encoding, delimiter: Where the file leaves them open.
        weighting, unranked, categorical, label: As for `Orders`.
        hints: For a file that can be read in several ways. `layout` is "lines", "positions",
            "ranks", "cell", "long", "pairs" or "preflib". `question` picks one of several, and
            `columns` lists its columns. `order`, `item`, `rank`, `score` and `non_numeric` are
            as for `Orders.from_long`; `left`, `right` and `winner` as for `Orders.from_pairs`.
            `decimal` is "." or ",".
    """
    if unknown := set(hints) - set(detection.Hints.__annotations__):
        raise ParameterError(f"read_orders has no {listed(sorted(unknown))}")
    told = detection.Hints(**hints)
    skips = check_choice("invalid", invalid, ("error", "skip")) == "skip"
    check_choice("layout", told.layout or "long", detection.LAYOUTS)
    check_choice("decimal", told.decimal or ".", (".", ","))
    source = path if isinstance(path, Source) else open_source(path, sheet, encoding, delimiter)
    attributes = attributes or None
    options = {"context": context, "weights": weights, "respondent": respondent, "time": time}
    options |= {"attributes": attributes, "weighting": weighting, "categorical": categorical}
    options = {name: value for name, value in options.items() if value is not None}

    extras, may_be_preflib = None, told.layout in (None, "preflib")
    if isinstance(source, Text) and may_be_preflib and (told.layout or preflib.is_preflib(source)):
        if named_columns(options) or attributes:
            raise ReadError("a PrefLib file has no columns to name: give its items as a table")
        reading = preflib.read(source)
    else:
        extras = Extras.of(Grid.of(source), options)
        reading, options = detection.detect(extras.grid, told, extras.taken), extras.options
    if isinstance(items, str | os.PathLike):
        items, label = read_items(items, reading.labels, label, categorical, told.decimal), None
    options |= {"unranked": unranked} | ({} if items is None else {"items": items, "label": label})
    total = reading.order().max(initial=-1) + 1 + reading.blank
    total += (~np.isin(list(reading.faults), reading.frame.index)).sum()

    if extras is not None:
        reading = extras.joined(reading, skips, told.decimal)
    orders = reading.construct(FileOrders, options, skips)
    if extras is not None and reading.used:
        orders.unused = extras.unused(reading)
    if not (ranks_any := orders.lengths > 0).any():
        raise ReadError(f"none of the rows holds a valid order, read as {reading.description}")
    orders = orders if ranks_any.all() else orders[ranks_any]
    orders.source = _account(source, reading, orders, total)
    return orders


def _account(source: Source, reading: Reading, orders: FileOrders, total: int) -> str:
    what, is_long = reading.description, reading.is_long
    if is_long and (left_out := len(reading.frame) - len(orders.row)):
        what += f"; {left_out:,} of {len(reading.frame):,} rows are unranked"
    elif not is_long and (tied := np.count_nonzero(orders.per_order(orders.tied))):
        what += f"; {tied:,} rows have ties"
    skipped = f"; {reading.skipped:,} invalid rows were skipped" if reading.skipped else ""
    used = f"{len(orders):,} of {total:,} {'orders' if is_long else 'rows'}"
    notes = [f"{source.account} as {what}."]
    notes.append(f"Used {used}, over {len(orders.labels):,} items{skipped}.")
    if (orders.lengths < len(orders.labels)).any():
        meaning = "last" if orders.is_top_k else "unseen, not as last"
        notes.append(f"Items that an order leaves out count as {meaning} (see `unranked`).")
    if orders.weighting == "sampling":
        notes.append("The weights count as sampling weights, not as copies (see `weighting`).")
    if len(unused := orders.unused.columns):
        notes.append(f"Not used: {listed(map(shortened, unused))}.")
    for name in (name for name in unused if key(name) in COUNT_NAMES):
        notes.append(f"If {name!r} says how often an order was given, name it with `weights`.")
    if (folded := orders.labels.astype(str).str.casefold()).has_duplicates:
        alike = listed(orders.labels[folded.duplicated(keep=False)])
        notes.append(f"Labels that differ only in letter case are different items: {alike}.")
    return "\n".join(notes)
