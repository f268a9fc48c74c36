"""The rows of `explain`."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from precede.tables.components import attribute_of

Rows: TypeAlias = dict[str, Any]
"""Columns by name."""


def effect_rows(attribute: str, values: Sequence[Any], effects: ArrayLike, **more: Any) -> Rows:
    """A row for each value of one attribute."""
    names, cells = np.full(len(values), attribute, object), np.fromiter(values, object, len(values))
    return {"attribute": names, "value": cells, "effect": effects, **more}


def with_importance(parts: Sequence[tuple[Rows, float]]) -> pd.DataFrame:
    """Join each attribute's rows, given with its standard deviation in scores, largest first."""
    if not parts:
        return pd.DataFrame()
    tables, sds = zip(*sorted(parts, key=lambda part: -part[1]), strict=True)
    columns = {name: np.concatenate([rows[name] for rows in tables]) for name in tables[0]}
    columns["value"] = pd.Series(columns["value"], dtype=object, copy=False)
    shares = np.repeat(sds, [len(rows["value"]) for rows in tables]) / (sum(sds) or 1.0)
    return pd.DataFrame(columns | {"importance": shares}, copy=False)


def as_one(table: pd.DataFrame, name: str) -> pd.DataFrame:
    """With one row for all the components of an attribute, whose own effects mean nothing."""
    is_own = table["attribute"].map(attribute_of) == name
    share = table[is_own].groupby("attribute")["importance"].first().sum(min_count=1)
    table = pd.concat([table[~is_own], pd.DataFrame({"attribute": [name], "importance": share})])
    return table.sort_values("importance", ascending=False, kind="stable")
