"""What every layout is given, and what it gives back: the ways in which it could read a file."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import scipy

from precede._runtime.arrays import Flags, Floats
from precede._runtime.atomic import PathLike
from precede.io.grid import SAMPLE
from precede.io.layouts.reading import Reading
from precede.orders.data.long import NonNumeric
from precede.tables.frames import Columns, Table


@dataclass(frozen=True, kw_only=True)
class Hints:
    """What the user says of the layout. `read_orders` documents each."""

    layout: str | None = None
    question: str | None = None
    columns: Columns = None
    separator: str | None = None
    order: Columns = None
    item: str | None = None
    rank: str | None = None
    score: str | None = None
    non_numeric: NonNumeric = "error"
    left: str | None = None
    right: str | None = None
    winner: str | None = None
    scores: Sequence[str] | None = None
    wins: Sequence[str] | None = None
    outcomes: Mapping[Any, Any] | None = None
    advantage: bool | None = None
    neutral: str | None = None
    best: str | int | None = None
    worst: str | int | None = None
    answers: str | None = None
    design: Table | PathLike = None
    attributes: Any = None
    advise: bool = True
    guesses: bool = False
    """Whether to look for readings that have no evidence too, so as to offer them."""


@dataclass(frozen=True)
class Found:
    """One way to read a file."""

    meaning: str
    read: Callable[[], Reading]
    is_sure: bool
    """Whether there is positive evidence for it. If not, it is only offered."""
    columns: Sequence[int] = ()
    """Those that no later layout may look at, if it is sure."""
    options: dict[str, Any] = field(default_factory=dict)
    """What picks it among its layout's readings, beside its question."""
    question: str = ""
    wording: str = ""


def beyond_chance(table: Floats, holds: Callable[[Floats], Flags], level: float) -> bool:
    """Whether a rule holds in more rows than it would if the columns were unrelated.

    This is a one-sided binomial test. The rule's chance under the null hypothesis is estimated by
    resampling each column on its own.
    """
    rng = np.random.default_rng(0)
    drawn = np.resize(table, (SAMPLE, table.shape[1]))
    for column, cells in zip(drawn.T, table.T, strict=True):
        if (given := ~np.isnan(column)).any():
            column[given] = rng.choice(cells[~np.isnan(cells)], given.sum())
    chance = (holds(drawn).sum() + 1) / (SAMPLE + 1)
    return bool(scipy.special.bdtrc(holds(table).sum() - 1, len(table), chance) < level)


def has_no_repeat(table: Floats) -> Flags:
    """The rows in which no value stands twice."""
    return np.asarray((np.diff(np.sort(table, axis=1)) != 0).all(axis=1))
