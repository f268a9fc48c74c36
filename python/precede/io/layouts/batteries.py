"""Batteries: the survey questions that have a column per item."""

from typing import NamedTuple

import pandas as pd

from precede.errors import ReadError, listed
from precede.io.grid import Grid
from precede.io.layouts.evidence import Hints
from precede.io.layouts.vocabulary import COUNTS, ORDERS, PEOPLE
from precede.tables.words import key

_NOT_ITEMS = {*ORDERS, *PEOPLE, *COUNTS, "", "no", "row", "index"}


class Battery(NamedTuple):
    """Columns that may be one question, with an item in each."""

    columns: list[int]
    question: str = ""
    wording: str = ""


def batteries(grid: Grid, hints: Hints, free: list[int]) -> list[Battery]:
    """The questions that have a column per item. A plain table's other columns are one more."""
    if columns := grid.find_all(hints.columns):
        return [Battery(columns)] if set(columns) <= set(free) or hints.layout else []
    groups: dict[str, list[int]] = {}
    for at in free:
        name, question, *_ = grid.headings[at]
        if question or (grid.header.is_plain and key(name) not in _NOT_ITEMS):
            groups.setdefault(question, []).append(at)
    return [
        Battery(columns, name, grid.headings[columns[0]].wording if name else "")
        for name, columns in groups.items()
    ]


def items_of(grid: Grid, columns: list[int]) -> pd.Index:
    """The labels that some columns stand for. In an SPSS file they are the variables' labels."""
    headings = [grid.headings[at] for at in columns]
    if grid.header.is_plain:
        names = pd.Index([each.item or each.wording or each.name for each in headings])
    else:
        names = pd.Index([each.item or each.name for each in headings])
    if names.has_duplicates:
        raise ReadError(f"more than one column ranks {listed(names[names.duplicated()].unique())}")
    return names
