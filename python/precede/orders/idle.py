"""Items that have stopped appearing."""

import numpy as np

from precede._runtime.arrays import Floats
from precede.orders.dataset import Orders
from precede.orders.times import Clock


def idle_since(orders: Orders, at: float) -> Floats:
    """For each item, its last time if it is idle `at` a time, and otherwise NaN.

    It is idle after twice the wait that one in twenty of all waits exceed, and at least a twentieth
    of the whole span.

    >>> idle_since(Orders([["a", "b"]] * 2 + [["a", "c"]] * 2, time=[0, 1, 2, 3]), at=4)
    array([nan,  1., nan])
    """
    last = np.full(len(orders.labels), np.nan)
    if orders.time is None or orders.is_top_k:
        return last
    item, time = orders.item, orders.per_entry(Clock.of(orders.time).numbers(orders.time))
    order = np.lexsort((time, item))
    item, time = item[order], time[order]
    last[item], waits = time, np.diff(time)[np.diff(item) == 0]
    usual = np.quantile(waits[waits > 0], 0.95) if waits.any() else np.ptp(time)
    return np.where(at - last > max(2 * usual, np.ptp(time) / 20), last, np.nan)
