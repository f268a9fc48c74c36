"""Made-up matrices that several tests share."""

import numpy as np
import pandas as pd

import precede

METHODS = ["row", "transposed", "two-step", "blend"]


def hidden(matrix, known, seed=0):
    """`matrix` with `known` random cells left in each row."""
    draws = np.random.default_rng(seed).random(matrix.shape)
    return matrix.where(draws.argsort(axis=1) < known)


def rms(errors):
    return np.sqrt(np.nanmean(np.square(errors)))


def described(rows=60, columns=24, seed=0):
    """A matrix that its attributes explain, a table of those for its rows, and one for columns."""
    random = np.random.default_rng(seed)

    def side(name, size):
        table = {
            "x": random.normal(size=size),
            "y": random.normal(size=size),
            "kind": np.resize(list("abc"), size),
        }
        return pd.DataFrame(table, [f"{name}{at}" for at in range(size)])

    left, right = side("r", rows), side("c", columns)
    a, b = (pd.get_dummies(each, dtype=float) for each in (left, right))
    return a @ b.T + random.normal(0, 0.05, (rows, columns)), left, right


def fitted(name, matrix, **tables):
    return precede.create(name).fit(matrix, **tables)
