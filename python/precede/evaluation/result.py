"""What a comparison found: means with intervals, and paired t-tests."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
import scipy

from precede._runtime.arrays import Floats, Positions
from precede.tables.means import mean


@dataclass(frozen=True, repr=False)
class Comparison:
    """Held-out scores of several methods. An example is an order, or a row of a matrix."""

    scores: pd.DataFrame
    """Each example's rho, a column per method. NaN where it was not tested, or is all one tie."""
    rmse: pd.DataFrame | None
    """For a matrix, each row's error, in units of the columns' standard deviations."""
    weights: Floats
    """How many times each example counts."""
    seconds: pd.Series
    """Each method's time in fitting and predicting, summed over the folds."""
    level: float
    units: Positions | None = None
    """The unit of evidence of each example, where that is not each copy of it."""
    held_out: str = "examples"
    """What each fold kept from training, such as "whole respondents"."""

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row per method: mean rho with its interval, the same for RMSE, examples and seconds."""
        rows: dict[str, dict[str, Any]] = {name: {} for name in self.scores.columns}
        for measure, table in self._measures().items():
            prefix = "" if measure == "rho" else f"{measure}_"
            for name, row in rows.items():
                value, error, count = mean(table[name].to_numpy(), self.weights, self.units)
                margin = error * scipy.special.stdtrit(count - 1, (1 + self.level) / 2)
                row |= {
                    measure: value,
                    f"{prefix}lower": max(value - margin, -1 if measure == "rho" else 0),
                    f"{prefix}upper": min(value + margin, 1 if measure == "rho" else np.inf),
                }
                tested = table[name].notna().to_numpy() & (self.weights > 0)
                count = count if self.units is None else tested.sum()
                row |= {"examples": max(int(count), row.pop("examples", 0))}
        table = pd.DataFrame.from_dict(rows, orient="index").assign(seconds=self.seconds)
        return table.rename_axis("method")

    @cached_property
    def t_tests(self) -> pd.DataFrame:
        """A paired t-test of first minus second, for each two methods and each measure.

        `p` is two-sided. `p_holm` is corrected, by Holm's method, for all tests of that measure.
        """
        rows = []
        for measure, table in self._measures().items():
            tests = []
            for first, second in combinations(table.columns, 2):
                gaps = (table[first] - table[second]).to_numpy()
                value, error, count = mean(gaps, self.weights, self.units)
                t = value / error if error else np.sign(value) * np.inf if value else 0.0
                tests.append(
                    [first, second, measure, value, t, 2 * scipy.special.stdtr(count - 1, -abs(t))]
                )
            corrected = _holm(np.array([test[-1] for test in tests]))
            rows += [[*test, p] for test, p in zip(tests, corrected, strict=True)]
        return pd.DataFrame(
            rows, columns=["first", "second", "measure", "difference", "t", "p", "p_holm"]
        )

    def __repr__(self) -> str:
        return f"{self.summary!r}\n\nHeld out: {self.held_out}."

    def _measures(self) -> dict[str, pd.DataFrame]:
        return {"rho": self.scores} | ({} if self.rmse is None else {"rmse": self.rmse})


def _holm(p: Floats) -> Floats:
    rising = np.argsort(p)
    corrected = np.maximum.accumulate(p[rising] * np.arange(len(p), 0, -1))
    return corrected.clip(max=1)[np.argsort(rising)]
