"""Other tools for filling a matrix.

Each takes training rows with no gaps, and new rows that all know the same columns, and returns the
new rows' other columns.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import surprise
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.impute import KNNImputer
from sklearn.linear_model import RidgeCV
from sklearn.multioutput import MultiOutputRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from precede._runtime.arrays import Floats

Peer = Callable[[Floats, Floats], Floats]

ALPHAS = np.logspace(-3, 3, 13)


def by_rows(model: Any, train: Floats, new: Floats) -> Floats:
    gaps = np.isnan(new[0])
    return model.fit(train[:, ~gaps], train[:, gaps]).predict(new[:, ~gaps])


def by_columns(model: Any, train: Floats, new: Floats) -> Floats:
    gaps, mean, size = np.isnan(new[0]), train.mean(axis=0), train.std(axis=0).mean()
    train, new = (train - mean) / size, (new - mean) / size
    return model.fit(train.T[~gaps], new.T[~gaps]).predict(train.T[gaps]).T * size + mean[gaps]


def nearest(train: Floats, new: Floats, count: int) -> Floats:
    imputer = KNNImputer(n_neighbors=count, weights="distance")
    return imputer.fit(train).transform(new)[:, np.isnan(new[0])]


def soft_impute(train: Floats, new: Floats) -> Floats:
    """Mazumder, Hastie and Tibshirani's iteration, down to 1/50 of the largest singular value."""
    mean = train.mean(axis=0)
    table = np.vstack([train, new]) - mean
    gaps, filled = np.isnan(table), np.nan_to_num(table)
    for threshold in np.linalg.norm(filled, 2) * np.geomspace(0.5, 0.02, 40).repeat(3):
        left, sizes, right = np.linalg.svd(filled, full_matrices=False)
        filled[gaps] = (left * np.maximum(sizes - threshold, 0) @ right)[gaps]
    return (filled + mean)[len(train) :, np.isnan(new[0])]


def recommender(algorithm: Any, train: Floats, new: Floats) -> Floats:
    mean, size = train.mean(axis=0), train.std(axis=0).mean()
    cells = pd.DataFrame((np.vstack([train, new]) - mean) / size).stack().dropna()
    reader = surprise.Reader(rating_scale=(cells.min(), cells.max()))
    algorithm.fit(surprise.Dataset.load_from_df(cells.reset_index(), reader).build_full_trainset())
    gaps, rows = np.flatnonzero(np.isnan(new[0])), len(train) + np.arange(len(new))
    guesses = [[algorithm.predict(row, column).est for column in gaps] for row in rows]
    return np.array(guesses) * size + mean[gaps]


def standardised(model: Any) -> Any:
    scaled = TransformedTargetRegressor(model, transformer=StandardScaler(), check_inverse=False)
    return make_pipeline(StandardScaler(), scaled)


_NETWORK = MLPRegressor(
    hidden_layer_sizes=(32,), solver="lbfgs", alpha=1, max_iter=100, random_state=0
)
PEERS: dict[str, Peer] = {
    "row ridge": partial(by_rows, RidgeCV(ALPHAS)),
    "row SVR": partial(by_rows, standardised(MultiOutputRegressor(SVR()))),
    "row MLP": partial(by_rows, standardised(_NETWORK)),
    "transposed ridge": partial(by_columns, RidgeCV(ALPHAS, alpha_per_target=True)),
    "transposed SVR": partial(by_columns, MultiOutputRegressor(SVR())),
    "transposed MLP": partial(by_columns, _NETWORK),
    "ExtraTrees": partial(by_rows, ExtraTreesRegressor(random_state=0)),
    "ExtraTrees, leaves of 3": partial(
        by_rows, ExtraTreesRegressor(min_samples_leaf=3, random_state=0)
    ),
    "KNNImputer, 5": partial(nearest, count=5),
    "KNNImputer, 20": partial(nearest, count=20),
    "SoftImpute": soft_impute,
    "Surprise SVD": partial(recommender, surprise.SVD(random_state=0)),
}
