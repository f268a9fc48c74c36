"""Sorting items that training never saw, and ranking labels by a context, beside the peers."""

import argparse
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.decomposition import TruncatedSVD
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold
from sklearn.preprocessing import scale

import precede
from benches import DATA
from benches.matrices.tasks import SCENARIOS, scenario
from benches.tables import markdown
from precede import Orders

LABEL_SETS = ("housing", "wine", "vehicle", "glass", "authorship")
EMBEDDING = Path(__file__).parents[1] / ".venv/embedding/arguments.parquet"


def timed(call: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    return call(), time.perf_counter() - start


def instances(name: str, seed: int) -> tuple[Orders, pd.DataFrame, pd.DataFrame]:
    """Orders of five known instances by a solver's runtime; the unseen third; and its runtimes."""
    (seconds, features), rng = scenario(name), np.random.default_rng(seed)
    known, new = np.split(rng.permutation(len(seconds)), [2 * len(seconds) // 3])
    sets = np.array([rng.choice(known, 5, replace=False) for _ in range(1500)])
    solvers = rng.integers(seconds.shape[1], size=(len(sets), 1))
    table = {"order": np.arange(sets.size) // 5, "item": seconds.index[sets.ravel()]}
    table["score"] = seconds.to_numpy()[sets, solvers].ravel()
    orders = Orders.from_long(table, score="score", items=features.iloc[known])
    return orders, features.iloc[new].sort_index(), seconds.iloc[new].sort_index()


def solvers() -> None:
    """Rho with the mean log runtime; and the worst gap of chance and share in a fifth of pairs."""
    rows = {}
    for name in SCENARIOS:
        rhos, pairs = [], []
        for seed in range(5):
            orders, new, seconds = instances(name, seed)
            models = {x: precede.create(x).fit(orders) for x in ("auto", "BT", "boosted")}
            found = {x: model.scores(new)[new.index] for x, model in models.items()}
            known = models["BT"].scores(orders.labels)[orders.labels]
            forest = ExtraTreesRegressor(random_state=0).fit(orders.attributes, known)
            found["ExtraTrees"] = forest.predict(new[orders.attributes.columns])
            truth = np.log(seconds.clip(lower=0.01)).mean(axis=1)
            rhos.append({x: precede.spearman(scores, truth) for x, scores in found.items()})
            won = (np.sign(seconds.to_numpy()[:, None] - seconds.to_numpy()).mean(axis=2) + 1) / 2
            chances = models["auto"].preference(new).loc[new.index, new.index].to_numpy()
            pairs.append(np.stack([chances, won], axis=-1)[~np.eye(len(new), dtype=bool)])
        ordered = (both := np.vstack(pairs))[np.argsort(both[:, 0])]
        gap = max(np.ptp(fifth.mean(axis=0)) for fifth in np.array_split(ordered, 5))
        rows[name] = {**pd.DataFrame(rhos).mean(), "miscalibration": gap}
    print(markdown(pd.DataFrame(rows).T, "instances"))


def label_folds(name: str, seed: int = 0) -> Iterator[tuple[pd.DataFrame, ...]]:
    """The context and the ranks to learn from, and the same to test on."""
    table = pd.read_csv(DATA / f"items/label-ranking/{name}.csv")
    x, y = table.filter(like="A"), table.filter(like="L")
    for train, test in KFold(3, shuffle=True, random_state=seed).split(x):
        yield x.iloc[train], y.iloc[train], x.iloc[test], y.iloc[test]


def our_labels(x: Any, y: Any, x_test: Any, y_test: Any) -> float:
    test = Orders.from_ranks(y_test, context=x_test)
    model = precede.create("auto").fit(Orders.from_ranks(y, context=x))
    return np.mean(precede.tau(model.predict(test), test))


def forest_labels(x: Any, y: Any, x_test: Any, y_test: Any) -> float:
    found = ExtraTreesRegressor(random_state=0).fit(x, y).predict(x_test)
    return np.nan_to_num(precede.kendall(found, y_test)).mean()


def labels() -> None:
    rows = {}
    for name in LABEL_SETS:
        folds = list(label_folds(name))
        for title, run in {"auto": our_labels, "ExtraTrees": forest_labels}.items():
            run(*folds[0])  # for its imports
            tau, seconds = np.mean([timed(partial(run, *fold)) for fold in folds], axis=0)
            rows[name] = rows.get(name, {}) | {title: tau, f"{title}, s": seconds}
    table = pd.DataFrame(rows).T
    table.loc["mean"] = table.mean()
    print(markdown(table, "set"))


def our_arguments(items: pd.DataFrame, train: pd.DataFrame, test: pd.DataFrame) -> float:
    sides = {"left": "left", "right": "right", "winner": "winner", "items": items}
    scores = precede.create("auto").fit(Orders.from_pairs(train, **sides)).scores(items.index)
    return accuracy(scores, test)


def logistic_arguments(items: pd.DataFrame, train: pd.DataFrame, test: pd.DataFrame) -> float:
    parts = [np.stack(items["meaning"])] if "meaning" in items else []
    if "text" in items:
        tfidf = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4), sublinear_tf=True)
        grams = TruncatedSVD(200, random_state=0).fit_transform(tfidf.fit_transform(items["text"]))
        parts += [grams, scale(np.log(items["text"].str.len()))[:, None]]
    table = pd.DataFrame(np.hstack(parts), items.index)
    gaps = table.loc[train["left"]].to_numpy() - table.loc[train["right"]].to_numpy()
    model = LogisticRegression(fit_intercept=False)
    model.fit(gaps, train["winner"] == train["left"])
    return accuracy(table @ model.coef_[0], test)


def accuracy(scores: pd.Series, pairs: pd.DataFrame) -> float:
    gaps = scores[pairs["left"]].to_numpy() - scores[pairs["right"]].to_numpy()
    return np.mean((np.sign(gaps) * np.where(pairs["winner"] == pairs["left"], 1, -1) + 1) / 2)


def arguments() -> None:
    pairs, rows = pd.read_csv(DATA / "items/argument-pairs.csv"), {}
    cases = {"the text": pd.read_csv(DATA / "items/arguments.csv", index_col=0)}
    if EMBEDDING.exists():
        both = pd.read_parquet(EMBEDDING)
        cases |= {"the embedding": both[["meaning"]], "both": both}
    folds = [(pairs[pairs["fold"] != at], test) for at, test in pairs.groupby("fold")]
    for case, items in cases.items():
        for title, run in {"auto": our_arguments, "logistic": logistic_arguments}.items():
            share, seconds = np.mean([timed(partial(run, items, *fold)) for fold in folds], axis=0)
            rows[case] = rows.get(case, {}) | {title: share, f"{title}, s": seconds}
    print(markdown(pd.DataFrame(rows).T, "attributes"))


if __name__ == "__main__":
    parts = {each.__name__: each for each in (solvers, labels, arguments)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}")
    warnings.simplefilter("ignore")
    for part in parser.parse_args().parts or parts:
        parts[part]()
