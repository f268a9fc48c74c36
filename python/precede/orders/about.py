"""What is known about each whole order: its context and its weight."""

from typing import Any

import numpy as np
import pandas as pd

from precede._runtime.arrays import Floats
from precede.errors import DataError, listed
from precede.tables.attributes import parse_numbers, typed
from precede.tables.frames import Table, as_frame, check_columns, column_names


def named_columns(frame: pd.DataFrame, context: Any, weights: Any) -> list[Any]:
    """The columns that `context` and `weights` name, where they are names and not data."""
    names = column_names(context) if is_names(context) else []
    names += [weights] if isinstance(weights, str) and weights not in names else []
    check_columns(frame, names, "the table")
    return names


def resolve(frame: pd.DataFrame, context: Any, weights: Any) -> dict[str, Any]:
    """`context` and `weights` as data, taken from `frame` where they are names."""
    named_columns(frame, context, weights)
    return {
        "context": frame[column_names(context)] if is_names(context) else context,
        "weights": frame[weights] if isinstance(weights, str) else weights,
    }


def checked_context(context: Table, count: int, categorical: list[Any]) -> pd.DataFrame | None:
    """A typed table with a row for each of `count` orders, or None if it has no columns."""
    frame = as_frame(context, "the context table")
    if not frame.shape[1]:
        return None
    if len(frame) != count:
        raise DataError(f"the context table has {len(frame)} rows, but there are {count} orders")
    return typed(frame, categorical).reset_index(drop=True)


def checked_weights(weights: Any, count: int) -> Floats:
    """A frequency for each of `count` orders."""
    if weights is None:
        return np.ones(count)
    given = np.asarray(pd.Series(weights) if isinstance(weights, list) and weights else weights)
    if given.shape != (count,):
        raise DataError(f"weights must be one number for each of {count} orders, not {given.shape}")
    numbers = given.astype(float) if given.dtype.kind in "biuf" else None
    numbers = parse_numbers(pd.Series(given).map(str))[0] if numbers is None else numbers
    # The bound keeps every sum of counts finite.
    if not (valid := (numbers >= 0) & (numbers < 1e100)).all():
        raise DataError(
            f"order {valid.argmin()} has the weight {listed([given[valid.argmin()]])}: a weight "
            "says how many times an order was given, so it is finite and not negative"
        )
    return numbers


def is_names(context: Any) -> bool:
    """Whether `context` names columns, rather than being a table."""
    if isinstance(context, list | tuple | pd.Index):
        return all(isinstance(name, str | int) for name in context)
    return isinstance(context, str | int)
