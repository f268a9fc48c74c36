"""The rows of `explain`."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike


def effect_rows(attribute: str, values: Sequence[Any], effects: ArrayLike, **more: Any) -> Any:
    """A row for each value of one attribute."""
    values = pd.array(list(values), object)
    return pd.DataFrame({"attribute": attribute, "value": values, "effect": effects, **more})


def with_importance(parts: Sequence[tuple[pd.DataFrame, float]]) -> pd.DataFrame:
    """Join each attribute's rows, given with its standard deviation in scores, largest first."""
    total = sum(sd for _, sd in parts) or 1.0
    widest = sorted(parts, key=lambda part: -part[1])
    tables = [rows.assign(importance=sd / total) for rows, sd in widest]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
