"""Times as numbers, in which a date is days since 1970 in UTC."""

import re
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from precede._runtime.arrays import Flags, Floats
from precede.errors import DataError, ParameterError
from precede.tables.cells import as_dates, as_numbers, days, distinct_values

_SEASON = re.compile(r"([0-9]{4}) ?[-/\N{EN DASH}] ?([0-9]{2}|[0-9]{4})")
_MOST_STRAYS = 3


def as_times(column: pd.Series) -> pd.Index:
    """Dates, or else finite numbers, with a blank for each cell that is neither.

    20240115 is a date, and a season is the year in which it starts.

    >>> as_times(pd.Series(["2005-06", "2006/07"])).tolist(), as_times(pd.Series([20240115]))[0]
    ([2005.0, 2006.0], Timestamp('2024-01-15 00:00:00'))
    """
    if column.dtype.kind not in "iufM":
        codes, values = distinct_values(column)
        if (years := _seasons(values)) is not None:
            return pd.Index(np.append(years, np.nan)[codes])
    if (dates := as_dates(column)) is not None:
        return pd.Index(dates).rename(None)
    numbers = as_numbers(column).numbers
    known = np.isfinite(numbers)
    if not known.any():  # some dates are at fault, and only those must be blank
        dates = pd.to_datetime(column.astype(str), errors="coerce", format="mixed", utc=True)
        return pd.Index(dates if dates.hasnans else numbers)
    if numbers[known].min() > 1800_00_00 and numbers[known].max() < 2200_00_00:
        codes, days = pd.factorize(numbers, use_na_sentinel=False)
        written = [f"{day:.0f}" for day in days]
        dates = pd.to_datetime(written, errors="coerce", format="%Y%m%d")[codes]
        if 2 * dates.notna().sum() > known.sum() and not (numbers[known] % 1).any():
            return dates
    return pd.Index(np.where(known, numbers, np.nan))


def _seasons(values: list[Any]) -> list[float] | None:
    """Each one's first year, if all are such as 2020/21. A lone 2005-06 is a month."""
    found = [_SEASON.fullmatch(str(value)) for value in values]
    years = [float(x[1]) for x in found if x and (int(x[1]) + 1 - int(x[2])) % 100 == 0]
    is_month = len(years) == 1 and "-" in values[0] and years[0] < 2012
    return years if years and len(years) == len(values) and not is_month else None


def stray_times(numbers: Floats) -> Flags:
    """The few that lie far before or after all the rest, as a mistyped year does.

    >>> stray_times(np.append(np.arange(200.0), 2000)).nonzero()[0]
    array([200])
    """
    values = np.sort(pd.unique(numbers[~np.isnan(numbers)]))
    if len(values) < 4 * _MOST_STRAYS:
        return np.zeros(len(numbers), bool)
    gaps, core = np.diff(values), values[_MOST_STRAYS:-_MOST_STRAYS]
    is_wide = gaps > max(10 * np.diff(core).max(), np.ptp(core) / 4)
    low = values[1:][:_MOST_STRAYS][is_wide[:_MOST_STRAYS]].max(initial=-np.inf)
    high = values[:-1][-_MOST_STRAYS:][is_wide[-_MOST_STRAYS:]].min(initial=np.inf)
    is_stray = (numbers < low) | (numbers > high)
    return is_stray & (100 * is_stray.sum() <= len(numbers))


@dataclass(frozen=True)
class Clock:
    """What kind of times some orders have, and the latest of them."""

    is_dated: bool
    latest: float

    @classmethod
    def of(cls, time: pd.Index) -> Self:
        """That of some orders' times."""
        clock = cls(time.dtype.kind == "M", np.nan)
        return cls(clock.is_dated, float(np.nanmax(clock.numbers(time), initial=-np.inf)))

    def numbers(self, time: pd.Index) -> Floats:
        """Times of this kind, as numbers."""
        if (time.dtype.kind == "M") != self.is_dated:
            raise DataError(f"training's times were {self._kind}, and these are not")
        return days(time.to_series()) if self.is_dated else time.to_numpy(float)

    def times(self, numbers: Floats) -> pd.Index:
        """The inverse of `numbers`."""
        if self.is_dated:
            return pd.Index(pd.to_datetime(np.rint(numbers * 86_400_000), unit="ms"))
        return pd.Index(numbers)

    def moment(self, at: Any) -> float:
        """The argument `at` as a number. None is the latest time.

        >>> Clock(is_dated=True, latest=99).moment("1970-02-01")
        31.0
        """
        if at is None:
            return self.latest
        try:
            number = self.numbers(as_times(pd.Series([at])))[0]
        except DataError:
            number = np.nan
        if not np.isfinite(number):
            example = self.spelled(self.latest)
            raise ParameterError(
                f"the times are {self._kind}: give `at` like {example}, not {at!r}"
            )
        return float(number)

    def spelled(self, number: float) -> str:
        """A time for people to read."""
        time = self.times(np.array([number]))[0]
        return str(time.floor("s")).removesuffix(" 00:00:00") if self.is_dated else f"{time:.10g}"

    @property
    def _kind(self) -> str:
        return "dates" if self.is_dated else "numbers"
