"""Tables of solvers' runtimes: filling them, passing their time limits, and choosing a solver."""

import time
from collections.abc import Callable

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesRegressor

import precede
from benches.matrices.tasks import SCENARIOS, Rows, Task, rms, scattered, scenario
from precede._runtime.arrays import Flags, Floats


def fills(_: list[Task], seed: int) -> Rows:
    """The median factor by which a filled runtime is wrong, over the runs that finished."""
    ways = (
        precede.complete,
        lambda shown: np.exp(precede.complete(np.log(shown.clip(lower=0.01)))),
        lambda shown: shown.fillna(shown.median()),
    )
    for name in SCENARIOS:
        yield (name, *(f"{runtime_factor(name, fill, seed):.2f}" for fill in ways))


def runtime_factor(name: str, fill: Callable[[pd.DataFrame], pd.DataFrame], seed: int) -> float:
    table = scenario(name)[0]
    logs = [
        np.log(fill(table.mask(hidden)) / table).to_numpy()[hidden & _finished(table)]
        for hidden in scattered(table.to_numpy(), seed)
    ]
    return float(np.exp(np.median(np.abs(np.concatenate(logs)))))


def censored(_: list[Task], seed: int) -> Rows:
    """The limit is lowered so that a quarter of the finished runs pass it. They are then scored.

    The runs that had timed out are gaps, or else are past the new limit too.
    """
    for name in SCENARIOS:
        table = scenario(name)[0]
        limit = np.quantile(table.to_numpy()[_finished(table)], 0.75)
        scored, is_out = (
            (table > limit).to_numpy() & _finished(table),
            table == table.max(axis=None),
        )
        given = table.astype(object).mask(table > limit, f">{limit}")
        for timeouts, shown in {"gaps": given.mask(is_out), "bounds": given}.items():
            model = precede.create("blend").fit(shown)
            lower, upper = model.predict_interval(shown)
            held = ((lower <= table) & (table <= upper)).to_numpy()[scored].mean()
            guesses = model.predict(shown), limit
            ours, bound = (rms(np.log10(each / table).to_numpy()[scored]) for each in guesses)
            yield (
                name,
                timeouts,
                f"{ours:.2f}",
                f"{bound:.2f}",
                f"{ours / bound:.2f}",
                f"{held:.0%}",
            )


def selection(_: list[Task], seed: int) -> Rows:
    """A solver is picked for each third of the instances from its features alone.

    The figure is the share of the gap that is closed, from the best single solver to the oracle.
    """
    for name in SCENARIOS:
        (costs, features), shares, seconds = penalised(name), [], np.zeros(len(PICKERS))
        in_turn = np.tile(np.arange(len(costs)) % 3, (5, 1))
        for folds in np.random.default_rng(seed).permuted(in_turn, axis=1):
            totals = np.zeros(len(PICKERS))
            for held in (folds == fold for fold in range(3)):
                for at, picker in enumerate(PICKERS):
                    start = time.perf_counter()
                    picked = picker(costs[~held], features[~held], features[held])
                    seconds[at] += (time.perf_counter() - start) / len(in_turn)
                    totals[at] += costs[held].to_numpy()[np.arange(held.sum()), picked].sum()
            shares.append((totals[0] - totals[1:]) / (totals[0] - costs.min(axis=1).sum()))
        yield (name, *(f"{x:.2f}" for x in [*np.mean(shares, axis=0), seconds[1], seconds[3]]))


def penalised(name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """With a timeout at ten times the limit, as one of the tables already has it."""
    costs, features = scenario(name)
    if costs[costs < (limit := costs.max(axis=None))].max(axis=None) > limit / 10:
        costs = costs.mask(costs == limit, 10 * limit)
    return costs, features


def _single(costs: pd.DataFrame, _: pd.DataFrame, new: pd.DataFrame) -> Floats:
    return np.full(len(new), costs.mean().argmin())


def _chosen(costs: pd.DataFrame, features: pd.DataFrame, new: pd.DataFrame) -> Floats:
    model = precede.create("blend").fit(costs, row_attributes=features)
    return costs.columns.get_indexer(model.choose(new[[]], "low", row_attributes=new))


def _least_fill(costs: pd.DataFrame, features: pd.DataFrame, new: pd.DataFrame) -> Floats:
    model = precede.create("blend").fit(costs, row_attributes=features)
    return model.predict(new[[]], row_attributes=new).to_numpy().argmin(axis=1)


def _forest(costs: pd.DataFrame, features: pd.DataFrame, new: pd.DataFrame) -> Floats:
    known, new = (each.fillna(features.median()).fillna(0) for each in (features, new))
    forest = ExtraTreesRegressor(max_features=1 / 3, random_state=0)
    return forest.fit(known, costs).predict(new).argmin(axis=1)


PICKERS = _single, _chosen, _least_fill, _forest


def _finished(table: pd.DataFrame) -> Flags:
    return ((table < table.max(axis=None)) & (table > 0)).to_numpy()
