"""Times as numbers, in which a date is days since 1970 in UTC."""

from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd

from precede._runtime.arrays import Floats
from precede.errors import DataError, ParameterError
from precede.tables.cells import as_dates, days, number_of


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
        if self.is_dated and (dates := as_dates(pd.Series([at], name="at"))) is not None:
            number = days(dates)[0]
        else:
            given = float(at) if isinstance(at, Real) else number_of(str(at), ".")
            number = np.nan if self.is_dated else given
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
