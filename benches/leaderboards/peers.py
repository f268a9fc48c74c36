"""Other ways to forecast matches. Each takes two tables of games, and gives the left's chances.

A table has the columns left, right, share (the left's points), home (0 or 1) and year.
"""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd
import scipy
from sklearn.linear_model import LogisticRegression


def elo(train: pd.DataFrame, test: pd.DataFrame, k: float) -> Any:
    """In log odds. Home ground is one more player, who learns at a fiftieth of the pace."""
    rating, home = defaultdict[Any, float](float), 0.0
    for game in train.itertuples():
        lead = rating[game.left] - rating[game.right] + home * game.home
        step = k * (game.share - 1 / (1 + np.exp(-lead)))
        rating[game.left] += step
        rating[game.right] -= step
        home += step * game.home / 50
    left, right = (np.array([rating[x] for x in test[side]]) for side in ("left", "right"))
    return scipy.special.expit(left - right + home * test["home"].to_numpy())


def half_life(train: pd.DataFrame, test: pd.DataFrame, years: float, c: float) -> Any:
    """Bradley-Terry as a ridge logistic regression, in which old games count for less."""
    both = pd.concat([train, test])
    sides, labels = pd.factorize(both[["left", "right"]].to_numpy().ravel())
    cells = np.resize([1.0, -1.0], len(sides)), sides, np.arange(len(both) + 1) * 2
    items = scipy.sparse.csr_array(cells, (len(both), len(labels)))
    x = scipy.sparse.hstack([items, 10 * both[["home"]].to_numpy()], "csr")
    weights = 0.5 ** ((train["year"].max() - train["year"]) / years)
    shares = np.append(weights * train["share"], weights * (1 - train["share"]))
    twice, won = np.tile(np.arange(len(train)), 2), np.repeat([1, 0], len(train))
    model = LogisticRegression(C=c, fit_intercept=False, max_iter=500).fit(x[twice], won, shares)
    return model.predict_proba(x[len(train) :])[:, 1]


def kickscore_fit(train: pd.DataFrame, labels: set[Any], variances: tuple[float, ...]) -> Any:
    """With a constant and an exponential kernel: their variances, and the latter's timescale."""
    import kickscore

    has_draws, (constant, variance, years) = (train["share"] == 0.5).any(), variances
    model = kickscore.TernaryModel(margin=0.4) if has_draws else kickscore.BinaryModel()
    kernel = kickscore.kernel.Constant(constant) + kickscore.kernel.Exponential(variance, years)
    for label in labels:
        model.add_item(str(label), kernel)
    model.add_item("(home)", kickscore.kernel.Constant(1.0))
    for game in train.itertuples():
        sides = _sides(game)[:: -1 if game.share == 0 else 1]
        model.observe(*sides, t=game.year, **({"tie": True} if game.share == 0.5 else {}))
    model.fit()
    return model


def kickscore_chances(model: Any, test: pd.DataFrame) -> Any:
    found = np.array(
        [model.probabilities(*_sides(game), t=game.year) for game in test.itertuples()]
    )
    return found[:, 0] + (found[:, 1] / 2 if found.shape[1] == 3 else 0)


def _sides(game: Any) -> list[list[str]]:
    return [[str(game.left), *["(home)"] * int(game.home)], [str(game.right)]]
