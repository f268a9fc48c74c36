"""Hashes of content, which give rows an order as good as random that no listing can change."""

from typing import Any

import numpy as np
import pandas as pd

from precede._runtime.arrays import Positions


def mix(keys: Positions) -> Positions:
    """A quick hash of each integer."""
    keys = keys * 0x2545F4914F6CDD1D
    keys ^= keys >> 29
    return keys


def combine(first: Positions, second: Any) -> Positions:
    """A hash of each pair, strong enough that a sum of them can stand for a set."""
    return mix(mix(mix(first + 1) + second) + 1)


def hash_rows(frame: pd.DataFrame) -> Positions:
    """A hash of each row, whatever the order of the columns."""
    keys = np.zeros(len(frame), np.int64)
    for name in sorted(frame.columns):
        keys = combine(keys, pd.util.hash_array(frame[name].to_numpy()).view(np.int64))
    return keys
