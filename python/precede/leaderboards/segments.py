"""Orders in segments, by the values of a column or by bands of a number."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd

from precede._runtime.arrays import Flags, Floats, Positions, sums_by
from precede.errors import ParameterError, listed
from precede.orders.data.dataset import Orders
from precede.orders.data.times import Clock
from precede.tables.attributes import as_categories, is_category
from precede.tables.cells import as_dates, as_numbers, days, number_of
from precede.tables.frames import Columns, column_names

By: TypeAlias = Columns | Mapping[str, Sequence[Any] | None]
"""Columns of the context; or for each, the numbers or dates at which a new band starts."""

BLANK, OTHER = "(blank)", "(other)"

_MOST_VALUES, _BANDS = 12, 4
_MINUS = r"(?<![\w%-])(?<![\d%k] )-"  # and not the dash of a range
_NUMBER = re.compile(rf"((?:{_MINUS})?\d[\d,]*\.?\d*) ?(k\b|m\b|million|hour|day|week|month|year)?")
_UNITS = {"k": 1e3, "m": 1e6, "million": 1e6, "hour": 1 / 24, "day": 1, "week": 7, "month": 30}
_UNITS |= {"year": 360, "": 1}
_BELOW = re.compile(r"under|below|before|less|fewer|younger|up to|<")
_ABOVE = re.compile(r"over|above|after|more|older|\+|>")


@dataclass(frozen=True)
class Segmentation:
    """One column's segments, and the segment of each order."""

    name: str
    values: list[Any]
    segment: Positions
    steps: int
    """How many of the values, from the first, are steps on a scale, as age groups are."""

    @classmethod
    def of(cls, orders: Orders, name: str, cuts: Sequence[Any] | None = None) -> Self:
        """A number or a date with many values is cut at about its quartiles, or at the `cuts`."""
        column = orders.column(name)
        is_coded = is_category(column) and name in orders.context_names
        numbers, clock = _on_a_scale(column) if cuts is not None or not is_coded else (None, None)
        if cuts is not None and (np.ndim(cuts) != 1 or not len(cuts)):
            raise ParameterError(f"the cuts of {name!r} must be a list, such as [30, 50]")
        if cuts is not None and numbers is None:
            raise ParameterError(f"to be cut into bands, {name!r} needs numbers or dates")
        values, segment = list[Any](), np.full(len(orders), -1)
        if numbers is not None and clock is not None:
            is_number = ~np.isnan(numbers)
            if cuts is not None or len(pd.unique(numbers[is_number])) > _MOST_VALUES:
                values, segment = _bands(numbers, clock, cuts, orders.weights)
                column = column.mask(is_number)
        words = as_categories(column)
        found = words.categories.tolist()
        rising, steps = _rising(found)
        place = len(values) + np.append(np.argsort(rising), len(found))
        steps = len(values) or steps
        values = [*values, *(found[at] for at in rising), BLANK]
        return cls(str(name), values, np.where(segment < 0, place[words.codes], segment), steps)

    def __iter__(self) -> Iterator[tuple[Any, Flags]]:
        """Each value that some orders have, and which they are."""
        present = np.unique(self.segment).tolist()
        return ((self.values[at], self.segment == at) for at in present)

    def labels(self) -> pd.Categorical:
        """Each order's segment, as a column of context."""
        return as_categories(pd.Series(self.values, dtype=object))[self.segment]

    def pooled(self, orders: Orders, fewest: int) -> Self:
        """With no more than the 12 largest segments, each of the `fewest` units or more.

        The others are pooled, or left in none if they are still too few.
        """
        sizes = np.array([base(orders, self.segment == at) for at in range(len(self.values))])
        is_kept = (sizes >= fewest) & (np.argsort(np.argsort(-sizes, kind="stable")) < _MOST_VALUES)
        is_other, values = ~is_kept[self.segment], [*self.values, OTHER]
        segment = np.where(is_other, len(self.values), self.segment)
        if base(orders, is_other) < fewest:
            values[-1] = None
        return type(self)(self.name, values, segment, self.steps)


def segmentations(orders: Orders, by: By) -> list[Segmentation]:
    """One for each column."""
    cuts = by if isinstance(by, Mapping) else dict.fromkeys(column_names(by))
    return [Segmentation.of(orders, name, each) for name, each in cuts.items()]


def base(orders: Orders, chosen: Flags | slice = slice(None)) -> int:
    """How many respondents gave some orders; or if that is not known, how many orders they are."""
    weights = orders.weights[chosen]
    if orders.units is None:
        return round(weights.sum())
    return int(np.count_nonzero(sums_by(orders.units[chosen], weights)))


def _on_a_scale(column: pd.Series) -> tuple[Floats | None, Clock | None]:
    """A column's dates, or its numbers if it mostly holds those."""
    if (dates := as_dates(column)) is not None:
        return days(dates), Clock(True, 0.0)
    if not (cells := as_numbers(column)).mostly_numbers:
        return None, None
    return cells.numbers, Clock(False, 0.0)


def _bands(
    numbers: Floats, clock: Clock, cuts: Sequence[Any] | None, weights: Floats
) -> tuple[list[Any], Positions]:
    """Their names, and the band of each number, or -1."""
    seen = ~np.isnan(numbers)
    is_whole = clock.is_dated or not (numbers[seen] % 1).any()
    if cuts is None:
        shares, weights = np.arange(1, _BANDS) / _BANDS, weights[seen] + 1e-100
        edges = np.quantile(numbers[seen], shares, weights=weights, method="inverted_cdf")
        digits = 1 - int(np.floor(np.log10(np.ptp(edges) or np.ptp(numbers[seen]))))
        edges = edges.round(0 if clock.is_dated else min(digits, 0) if is_whole else digits)
        edges = np.unique(edges[edges > numbers[seen].min()])
        edges = edges if len(edges) else np.unique(numbers[seen])[1:2]
    else:
        try:
            edges = np.unique([clock.moment(cut) for cut in cuts])
        except ParameterError:
            kind = "dates" if clock.is_dated else "numbers"
            raise ParameterError(f"the cuts {listed(cuts)} must be {kind}") from None
    spelled, is_whole = clock.spelled, is_whole and not (edges % 1).any()
    ends = ("before {}", "from {}") if clock.is_dated else ("under {}", "{} and over")
    inner = [
        f"{spelled(low)} to {spelled(high - 1) if is_whole else f'under {spelled(high)}'}"
        for low, high in pairwise(edges)
    ]
    names = [ends[0].format(spelled(edges[0])), *inner, ends[1].format(spelled(edges[-1]))]
    return names, np.where(seen, np.searchsorted(edges, numbers, "right"), -1)


def _rising(values: list[Any]) -> tuple[list[int], int]:
    """The positions that put some values in their natural order, and how many then make a scale.

    Those are numbers, or ranges that don't overlap. Store 7 and Store 31 are only put in order.
    """
    ranges = list(map(_range, values))
    rising = sorted(range(len(values)), key=lambda at: ranges[at] or (np.inf, np.inf))
    steps = [each for at in rising if (each := ranges[at])]
    are_numbers = all(np.isfinite(number_of(str(values[at]), ".")) for at in rising[: len(steps)])
    are_ranges = 2 * sum(low < high for low, high in steps) > len(steps)
    are_apart = all(before[1] <= after[0] for before, after in pairwise(steps))
    return rising, len(steps) * (are_apart and (are_numbers or are_ranges))


def _range(value: Any) -> tuple[float, float] | None:
    """The ends of a value such as 7, "under 18" or "$50-100k", if it has any.

    >>> _range("$50-100k"), _range("Under 6 months")
    ((50000.0, 100000.0), (-inf, 180.0))
    >>> _range("-10 to -5"), _range("18 -24"), _range("Store-7")
    ((-10.0, -5.0), (18.0, 24.0), (7.0, 7.0))
    """
    if not isinstance(value, str):
        return value, value
    text = value.casefold().replace("\N{MINUS SIGN}", "-")
    if not (found := _NUMBER.findall(text)):
        return None
    ends = [float(x.replace(",", "")) * _UNITS[unit or found[-1][1]] for x, unit in found]
    if len(ends) > 1:
        return ends[0], ends[-1]
    return -np.inf if _BELOW.search(text) else ends[0], np.inf if _ABOVE.search(text) else ends[0]
