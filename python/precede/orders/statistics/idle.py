"""Items that have stopped appearing."""

import numpy as np

from precede._runtime.arrays import Codes, Floats, Positions
from precede.orders.data.times import span


def idle_since(item: Positions | Codes, time: Floats, size: int, at: float) -> Floats:
    """From when they played: the last time of each of `size` items if it is idle, or else NaN.

    It is idle after twice the wait that one in twenty of all waits exceed, and at least a twentieth
    of the whole span.

    >>> idle_since(np.array([0, 1, 0, 1, 0, 0]), np.array([0.0, 0, 1, 1, 2, 3]), 2, at=4)
    array([nan,  1.])
    """
    last = np.full(size, np.nan)
    order = np.lexsort((time, item))
    item, time = item[order], time[order]
    last[item], waits = time, np.diff(time)[np.diff(item) == 0]
    usual = np.quantile(waits[waits > 0], 0.95) if waits.any() else np.ptp(time)
    return np.where(at - last > max(2 * usual, span(time) / 20), last, np.nan)
