"""Items that have stopped appearing."""

import numpy as np

from precede._runtime.arrays import Floats, Positions


def idle_since(item: Positions, time: Floats, size: int, at: float) -> Floats:
    """From when each of `size` items appeared: its last time if it is idle `at` a time, or NaN.

    It is idle after twice the wait that one in twenty of all waits exceed, and at least a twentieth
    of the whole span.

    >>> idle_since(np.array([0, 1, 0, 0, 0, 1]), np.array([0.0, 0, 1, 2, 9, 1]), 2, at=14)
    array([nan,  1.])
    """
    order = np.lexsort((time, item))
    item, time = item[order], time[order]
    last, waits = np.full(size, np.nan), np.diff(time)[np.diff(item) == 0]
    last[item] = time
    usual = np.quantile(waits[waits > 0], 0.95) if waits.any() else np.ptp(time)
    return np.where(at - last > max(2 * usual, np.ptp(time) / 20), last, np.nan)
