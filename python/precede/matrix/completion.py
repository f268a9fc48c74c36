"""Filling a matrix's own gaps in one call."""

from typing import Any

import pandas as pd

from precede.matrix.base import MatrixMethod
from precede.registry import unfitted
from precede.tables.frames import Table


def complete(
    matrix: Table, method: str | MatrixMethod = "blend", *, groups: Any = None, **tables: Table
) -> pd.DataFrame:
    """`matrix` with its gaps filled by `method`, and its known cells untouched.

    `method` is a name, or a model whose parameters are copied. The keywords are those of `fit`.

    >>> import precede
    >>> matrix = {"a": [1, 2, 3, 4, 5, 6, 7, 8], "b": [10, 20, 30, None, 50, 60, 70, 80]}
    >>> precede.complete(matrix).loc[3].round()
    a     4.0
    b    40.0
    Name: 3, dtype: float64
    """
    return unfitted(method, "matrix").fit_transform(matrix, groups=groups, **tables)
