"""The rules for methods that fill a matrix."""

from typing import Any

import numpy as np
import pandas as pd

from precede.datasets.matrices import low_rank_matrix
from precede.errors import PrecedeError, quietly
from precede.testing.contract import alike, check_contract, require


def check_matrix_method(method: type[Any]) -> None:
    """Check a method on a made-up matrix with gaps."""
    matrix = low_rank_matrix(50, 8, rank=2, gaps=0.15) + 10
    train, new = matrix[:40], matrix[40:].where(np.arange(80).reshape(10, 8) % 3 > 0)

    check_contract(method, train, lambda model: model.predict(new))
    model = method().fit(train)
    expected = model.predict(new)
    require(np.isfinite(expected).all(axis=None), method, "every gap gets a finite prediction")
    require(expected.where(new.notna()).equals(new), method, "known cells are untouched")
    require(model.score(matrix[40:]) > -1, method, "it is not far worse than the column means")
    alone = pd.concat([model.predict(row) for _, row in new.iterrows()])
    require(alike(alone, expected), method, "each row is filled on its own")
    same = alike(model.predict(new.iloc[::-1, ::-1]).iloc[::-1, ::-1], expected)
    require(same, method, "new rows and their columns may come in any order")
    require(alike(model.predict(new), expected), method, "predict leaves the model as it was")

    lower, upper = model.predict_interval(new)
    inside = ((lower <= expected) & (expected <= upper)).all(axis=None)
    require(inside, method, "intervals hold their predictions")

    awkward = {
        "a constant column": train.assign(c0=1.0),
        "two identical columns": train.assign(c0=train["c1"]),
        "one training row": train.dropna()[:1],
    }
    for name, table in awkward.items():
        try:
            with quietly():
                finite = np.isfinite(method().fit(table).predict(new)).all(axis=None)
        except PrecedeError:
            continue
        require(finite, method, f"{name} gives finite predictions, or a PrecedeError")

    if method.can_extend:
        described = pd.DataFrame({"mean": train.mean()})
        extended = method().fit(train.iloc[:, 1:], column_attributes=described).predict(new)
        require(np.isfinite(extended).all(axis=None), method, "extend fills a new column")
