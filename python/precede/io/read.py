"""`read_orders`: from a file's ballots to `Orders`, with an account of how it was read."""

import os
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from precede import _core
from precede._runtime.arguments import check_choice
from precede._runtime.arrays import Flags, Positions
from precede._runtime.atomic import PathLike
from precede.errors import ParameterError, ReadError, listed
from precede.io.extras import Extras
from precede.io.headers import Grid, Header, key, shortened
from precede.io.layouts import detection, preflib
from precede.io.layouts.ranks import COUNT_NAMES
from precede.io.layouts.reading import Ballots
from precede.io.read_items import read_items
from precede.io.sources import Sheet, open_sheet
from precede.orders import about
from precede.orders.dataset import Orders
from precede.orders.entries import Entries
from precede.tables.frames import Columns, Table, column_names


def read_orders(
    path: PathLike | Sheet,
    items: Table | PathLike = None,
    *,
    context: Table | Columns = None,
    attributes: Columns = None,
    weights: ArrayLike | str | None = None,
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
        attributes: Columns of a long table that describe the item; or other questions of a survey
            that have a column per item.
        weights: A column that says how many times each order was given, or those numbers.
        invalid: "error" stops at an invalid ballot; "skip" leaves it out and counts it.
        sheet, encoding, delimiter: Where the file leaves them open.
        unranked, categorical, label: As for `Orders`.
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
    source = path if isinstance(path, Sheet) else open_sheet(path, sheet, encoding, delimiter)
    named = column_names(context) if about.is_names(context) else []

    extras = None
    if told.layout == "preflib" or (told.layout is None and preflib.is_preflib(source)):
        if named or attributes or isinstance(weights, str):
            raise ReadError("a PrefLib file has no columns to name: give its items as a table")
        ballots = preflib.read(source)
    else:
        grid = Grid(source, Header.of(source))
        extras = Extras(grid, named, attributes, weights, categorical, told.decimal)
        ballots = detection.ballots(grid, told, extras.taken)

    entries, kept, faults = _entries(ballots, extras, skips)
    options: dict[str, Any] = {"context": None if about.is_names(context) else context}
    options["weights"] = weights
    options |= {"categorical": categorical} if extras is None else extras.options(ballots, kept)
    if ballots.weights is not None and weights is None:
        options["weights"] = ballots.weights[kept]
    if isinstance(items, str | os.PathLike):
        items = read_items(items, entries.labels, label, categorical, told.decimal)
        label = None
    label = ballots.column if items is None else label
    orders = Orders(entries, items, unranked=unranked, label=label, **options)
    spare = None if extras is None else extras.spare(ballots, kept)
    orders = orders._with(spare=spare)
    orders.source = _account(source, ballots, orders, faults, spare)
    return orders


def _entries(ballots: Ballots, extras: Extras | None, skips: bool) -> tuple[Entries, Flags, int]:
    """The valid orders that rank something, which those are, and how many were invalid."""
    faults, count = dict(ballots.faults), len(ballots.rows)
    entries = _arranged(ballots, np.ones(count, bool), None if faults else extras)
    if _core.first_repeat(entries.flat(), len(ballots.labels)):
        twice = pd.Index(ballots.order * len(ballots.labels) + ballots.item).duplicated()
        rows = ballots.rows[ballots.order] if ballots.entry_rows is None else ballots.entry_rows
        for row, item in zip(rows[twice].tolist(), ballots.item[twice], strict=True):
            faults.setdefault(row, f"lists {ballots.labels[item]!r} a second time in one order")
    if faults and not skips:
        more = f", and {len(faults) - 1:,} more rows are invalid" if len(faults) > 1 else ""
        raise ReadError(
            f"row {min(faults)} {faults[min(faults)]}{more}: mend it, or set `invalid` to skip"
        )

    kept = (np.diff(entries.offsets) > 0) & ~np.isin(ballots.rows, list(faults))
    if faults and ballots.entry_rows is not None:
        kept[ballots.order[np.isin(ballots.entry_rows, list(faults))]] = False
    if not kept.any():
        raise ReadError(f"none of the rows holds a valid order, read as {ballots.description}")
    if faults or not kept.all():
        entries = _arranged(ballots, kept, extras)
    return entries, kept, len(faults)


def _arranged(ballots: Ballots, kept: Flags, extras: Extras | None) -> Entries:
    chosen: Positions | slice = slice(None)
    if not kept.all() or (ballots.order[1:] < ballots.order[:-1]).any():
        by_order = np.argsort(ballots.order, kind="stable")
        chosen = by_order[kept[ballots.order[by_order]]]
    item, labels = ballots.item[chosen], ballots.labels
    if not kept.all():
        # What only an invalid ballot lists, such as a slip of the pen, is no item.
        before, after = (np.bincount(each, minlength=len(labels)) for each in (ballots.item, item))
        real = (after > 0) | (before == 0)
        item, labels = (np.cumsum(real, dtype=np.int32) - 1)[item], labels[real]
    lengths = np.bincount(ballots.order[chosen], minlength=len(kept))[kept]
    attributes = None if extras is None else extras.attributes(ballots, chosen)
    return Entries.from_keys(lengths, item, ballots.keys[chosen], labels, attributes)


def _account(source: Sheet, ballots: Ballots, orders: Orders, faults: int, spare: Any) -> str:
    notes = [f"{source.account} as {ballots.description}."]
    total = f"{len(ballots.rows):,} orders"
    if ballots.entry_rows is None:
        total = f"{len(ballots.rows) + (~np.isin(list(ballots.faults), ballots.rows)).sum():,} rows"
    skipped = f"; {faults:,} invalid rows were skipped" if faults else ""
    notes.append(f"Used {len(orders):,} of {total}, over {len(orders.labels):,} items{skipped}.")
    if (orders.lengths < len(orders.labels)).any():
        meaning = "tied last" if orders.unranked == "last" else "unseen, not as last"
        notes.append(f"Items that an order leaves out count as {meaning} (see `unranked`).")
    if spare is not None:
        notes.append(f"Not used: {listed(map(shortened, spare.columns))}.")
        for name in (name for name in spare.columns if key(name) in COUNT_NAMES):
            notes.append(f"If {name!r} says how often an order was given, name it with `weights`.")
    if (folded := orders.labels.astype(str).str.casefold()).has_duplicates:
        alike = listed(orders.labels[folded.duplicated(keep=False)])
        notes.append(f"Labels that differ only in letter case are different items: {alike}.")
    return "\n".join(notes)
