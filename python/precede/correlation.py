"""Spearman's rho and Kendall's tau of values, and the test of a rho."""

import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import scipy
from numpy.typing import ArrayLike

from precede import _core
from precede._runtime.arguments import check_choice, check_count, check_number
from precede._runtime.arrays import Floats
from precede.errors import DataError

EXACT_UP_TO = 12


class RhoTest(NamedTuple):
    """The paper's t statistic for a rho, and its p-value."""

    t: float
    p: float


def spearman(x: ArrayLike, y: ArrayLike) -> Any:
    """Spearman's rho of values along the last axis. Other axes broadcast.

    Ties get mid-ranks, as in SciPy. A constant side, or a NaN, gives NaN.

    >>> spearman([[1, 2, 3], [3, 2, 1]], [10, 20, 30])
    array([ 1., -1.])
    """
    return _of_values(x, y, kendall=False)


def kendall(x: ArrayLike, y: ArrayLike) -> Any:
    """Kendall's tau-b, of the same things as `spearman`.

    >>> kendall([1, 2, 3], [0.1, 0.5, 0.7])
    1.0
    """
    return _of_values(x, y, kendall=True)


def rho_test(rho: float, n: int, alternative: str = "greater") -> RhoTest:
    """Test a rho between two untied orders of `n` items against chance.

    t is rho √((n - 2) / (1 - rho²)). Up to 12 items, p counts permutations; beyond, it comes from
    Student's distribution. `alternative` is "greater", "less" or "two-sided".

    >>> round(rho_test(1.0, 4).p * 24, 9)
    1.0
    """
    rho, n = check_number("rho", rho, -1, 1), check_count("n", n, least=3)
    check_choice("alternative", alternative, ("greater", "less", "two-sided"))
    t = rho * math.sqrt((n - 2) / (1 - rho**2)) if abs(rho) < 1 else rho * math.inf
    sign = {"greater": 1, "less": -1, "two-sided": math.copysign(1, rho)}[alternative]
    if n <= EXACT_UP_TO:
        squares = (1 - sign * rho) * (n**3 - n) / 6
        # A rho that was rounded, to as few as two places, stands for the one that orders can give.
        p = _share_by_squares(n)[: math.floor(squares + 0.005 * (n**3 - n) / 6) + 1].sum()
    else:
        p = scipy.special.stdtr(n - 2, -sign * t)
    return RhoTest(t, min(1.0, float(p) * (2 if alternative == "two-sided" else 1)))


@cache
def _share_by_squares(n: int) -> Floats:
    """The share of permutations with each sum of squared rank differences."""
    size = (n**3 - n) // 3 + 1
    ways = np.zeros((1 << n, size))  # by the set of ranks given to the first items
    ways[0, 0] = 1
    for used in range(1 << n):
        for rank in (rank for rank in range(n) if not used >> rank & 1):
            square = (rank - used.bit_count()) ** 2
            ways[used | 1 << rank, square:] += ways[used, : size - square]
    return ways[-1] / math.factorial(n)


def _of_values(x: ArrayLike, y: ArrayLike, kendall: bool) -> Any:
    x, y = _values(x, "x"), _values(y, "y")
    if x.shape != y.shape:
        try:
            if x.shape[-1] != y.shape[-1]:
                raise ValueError
            x, y = np.broadcast_arrays(x, y)
        except ValueError:
            raise DataError(f"x has the shape {x.shape} and y {y.shape}: they must match") from None
    rows = math.prod(x.shape[:-1]), x.shape[-1]
    x_rows, y_rows = (np.require(side, requirements=["C", "A"]).reshape(rows) for side in (x, y))
    result = _core.correlate_rows(x_rows, y_rows, kendall)
    return float(result[0]) if x.ndim == 1 else result.reshape(x.shape[:-1])


def _values(values: ArrayLike, name: str) -> Floats:
    try:
        array = np.asarray(values)
        if array.dtype.kind not in "biufO" or array.ndim == 0:
            raise ValueError(f"it holds {array.dtype} in {array.ndim} dimensions")
        if array.dtype.kind in "iu" and array.size and max(-int(array.min()), array.max()) > 2**53:
            array = np.unique(array, return_inverse=True)[1]  # as floats, neighbours would tie
        return array.astype(float, copy=False)
    except (TypeError, ValueError) as error:
        raise DataError(
            f"{name} must be an array of numbers ({error}); for orders of labels use rho or tau"
        ) from error
