"""PL, BT, ERR, boosted, auto and borda, from labels to a fitted model."""

from collections.abc import Iterator
from typing import Any

import choix
import evalica
import lightgbm
import numpy as np
import pandas as pd
import scipy
from sklearn.linear_model import Ridge
from xlogit import MultinomialLogit

import precede
from benches.speed.case import Case
from benches.speed.shapes import Made, made
from precede import Orders
from precede.orders.linear.losses import PlackettLuce

ORDERS = {"usual": 10_000, "large": 100_000}


def cases(size: str) -> Iterator[Case]:
    count = ORDERS[size]
    for shape in ("plain", "strings", "long"):
        yield _luce(made(shape, count // 5 if shape == "strings" else count))
    yield _luce_with_attributes(made("plain", count))
    for shape in ("plain", "strings", "ties", "weights"):
        yield _bradley_terry(made(shape, count))
    yield _bradley_terry(made("long", count))
    for shape in ("plain", "many items", "many values"):
        yield _expected_rank(made(shape, count))
        yield _beside_lightgbm("auto", made(shape, count))
    yield _beside_lightgbm("boosted", made("plain", count))
    yield _top_k(made("top-k", count))
    for shape in ("plain", "strings"):
        yield _borda(made(shape, count))


def _luce(data: Made) -> Case:
    size, rankings = len(data.codes), data.array.tolist()
    orders = data.orders(attributes=False)
    return Case(
        f"PL, {data.title}",
        lambda: precede.create("PL", penalty=0).fit(data.orders(attributes=False)),
        "choix",
        lambda: choix.ilsr_rankings(size, data.positions().tolist() if data.strings else rankings),
        lambda ours, peer: ours.loss_ <= PlackettLuce(orders)(peer).loss + 1e-6,
    )


def _luce_with_attributes(data: Made) -> Case:
    rng, (count, length) = np.random.default_rng(0), data.array.shape
    items = rng.normal(size=(len(data.codes), 10))
    array = np.take_along_axis(
        data.array,
        np.argsort(
            -(items @ np.linspace(-0.5, 0.5, 10))[data.array] - rng.gumbel(size=(count, length))
        ),
        1,
    )

    def theirs() -> Any:
        """Each place is a choice among the items that are left."""
        stage, option = np.divmod(np.tile(np.arange((length - 1) * length), count), length)
        columns = items[np.repeat(array, length - 1, axis=0).ravel()]
        model, ids = MultinomialLogit(), np.arange(len(stage)) // length
        model.fit(
            columns,
            stage == option,
            list("abcdefghij"),
            option,
            ids,
            avail=option >= stage,
            skip_std_errs=True,
            verbose=0,
        )
        return model

    return Case(
        f"PL, 10 numeric attributes, {data.title}",
        lambda: precede.create("PL", penalty=0, item_effects=False).fit(Orders(array, items)),
        "xlogit",
        theirs,
        lambda ours, peer: -1e-6 * ours.loss_ < ours.loss_ + peer.loglikelihood < 1e-6,
    )


def _bradley_terry(data: Made) -> Case:
    """evalica is handed the pairs ready made."""
    i, j = np.triu_indices(data.array.shape[1], 1)
    xs, ys = (data.labels[data.array[:, side].ravel()].tolist() for side in (i, j))
    outcomes = [
        evalica.Winner.X if data.places[a] < data.places[b] else evalica.Winner.Draw
        for a, b in zip(i, j, strict=True)
    ]
    weights = None if data.weights is None else np.repeat(data.weights, len(i)).tolist()
    winners = outcomes * len(data.array)
    return Case(
        f"BT, {data.title}",
        lambda: precede.create("BT", penalty=0).fit(data.orders(attributes=False)),
        "evalica",
        lambda: evalica.bradley_terry(xs, ys, winners, weights=weights),
        lambda ours, peer: (
            np.corrcoef(ours.model_.coefficients[:, 0], np.log(peer.scores[ours.labels_]))[0, 1]
            > 0.999
        ),
    )


def _expected_rank(data: Made) -> Case:
    def theirs() -> Any:
        codes = np.column_stack([data.codes, np.arange(len(data.codes))])
        columns = (codes + np.cumsum([0, *(codes.max(axis=0) + 1)[:-1]]))[data.array.ravel()]
        rows = scipy.sparse.csr_array(
            (np.ones(columns.size), columns.ravel(), np.arange(len(columns) + 1) * 6)
        )
        return Ridge().fit(rows, np.resize(data.places, len(columns)))

    return Case(
        f"ERR, tuned, {data.title}",
        lambda: precede.create("ERR").fit(data.orders()),
        "scikit-learn Ridge",
        theirs,
    )


def _beside_lightgbm(name: str, data: Made) -> Case:
    def theirs() -> Any:
        columns = np.column_stack([data.codes, np.arange(len(data.codes))])[data.array.ravel()]
        gains, groups = np.resize(data.places[::-1], len(columns)), np.full(len(data.array), 10)
        return lightgbm.LGBMRanker(verbose=-1).fit(
            columns, gains, group=groups, categorical_feature=list(range(6))
        )

    return Case(
        f"{name}, tuned, {data.title}",
        lambda: precede.create(name).fit(data.orders()),
        "LightGBM ranker",
        theirs,
    )


def _top_k(data: Made) -> Case:
    def loss(scores: Any) -> tuple[float, Any]:
        worth = np.exp(scores)
        listed = worth[data.array]
        fields = worth.sum() - listed.cumsum(axis=1) + listed
        hazard = (1 / fields).cumsum(axis=1)
        own = listed * (hazard - hazard[:, -1:]) - 1
        gradient = worth * hazard[:, -1].sum() + np.bincount(
            data.array.ravel(), own.ravel(), len(worth)
        )
        return np.log(fields / listed).sum() + scores @ scores / 2, gradient + scores

    return Case(
        f"PL, {data.title}",
        lambda: precede.create("PL", penalty=1).fit(data.orders(attributes=False)),
        "NumPy and L-BFGS",
        lambda: scipy.optimize.minimize(
            loss, np.zeros(len(data.codes)), jac=True, method="L-BFGS-B"
        ),
        lambda ours, peer: loss(ours.model_.coefficients[:, 0])[0] <= peer.fun + 1e-6,
    )


def _borda(data: Made) -> Case:
    def theirs() -> Any:
        labels = np.asarray(data.given, object if data.strings else None).ravel()
        return pd.Series(np.resize(0.5 - data.places / 9, len(labels))).groupby(labels).mean()

    return Case(
        f"borda, {data.title}",
        lambda: precede.create("borda").fit(data.orders(attributes=False)).scores_,
        "pandas groupby",
        theirs,
        lambda ours, peer: np.allclose(ours, peer),
    )
