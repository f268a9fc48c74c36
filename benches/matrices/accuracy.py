"""How near the predictions come."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesRegressor

import precede
from benches.matrices.peers import PEERS, Peer
from benches.matrices.tasks import COUNTS, FOLDS, RUNTIMES, Rows, Task, read, rms, scattered, thirds
from precede._runtime.arrays import Flags, Floats, Positions


def accuracy(chosen: list[Task], seed: int) -> Rows:
    """RMSE over the other cells of held-out rows that know k columns."""
    ratios = []
    for task in chosen:
        for count in COUNTS:
            known = task.known(count, seed)
            ours = rms(np.delete(task.blend_errors(known), known, axis=1))
            theirs = {name: _peer_error(peer, task, known) for name, peer in PEERS.items()}
            ridge, best = theirs["row ridge"], min(theirs, key=theirs.__getitem__)
            ratios.append((ours / ridge, ours / theirs[best]))
            yield (
                task.name,
                count,
                ours,
                ridge,
                f"{ratios[-1][0]:.3f}",
                best,
                theirs[best],
                f"{ratios[-1][1]:.3f}",
            )
    to_ridge, to_best = np.exp(np.log(ratios).mean(axis=0))
    yield ("geometric mean", "", "", "", f"{to_ridge:.3f}", "", "", f"{to_best:.3f}")


def _peer_error(peer: Peer, task: Task, known: Positions) -> float:
    errors = [
        peer(train, new) - np.delete(truth, known, axis=1)
        for train, new, truth in task.splits(known)
    ]
    return rms(np.vstack(errors))


def sparse(_: list[Task], seed: int) -> Rows:
    """Each third of every row's cells is hidden in turn, and the matrix is completed."""
    return ((name, f"{sparse_error(name, seed):.2f}") for name in ("blend", "row", "transposed"))


def sparse_error(method: str, seed: int) -> float:
    values = read("llm-frontier-sparse").to_numpy()
    errors = [
        (precede.complete(np.where(hidden, np.nan, values), method).to_numpy() - values)[hidden]
        for hidden in thirds(values, seed)
    ]
    # A cell whose whole column was hidden has no prediction, and counts as the worst error.
    return float(np.median(np.nan_to_num(np.abs(np.concatenate(errors)), nan=np.inf)))


def runtimes(_: list[Task], seed: int) -> Rows:
    """The median factor by which a filled runtime is wrong, over the runs that finished."""
    fills = (
        precede.complete,
        lambda shown: precede.complete(shown, precede.create("blend", scale="logs")),
        lambda shown: shown.fillna(shown.median()),
    )
    for name in RUNTIMES:
        yield (name, *(f"{runtime_factor(name, fill, seed):.2f}" for fill in fills))


def runtime_factor(name: str, fill: Callable[[pd.DataFrame], pd.DataFrame], seed: int) -> float:
    table = read(name)
    finished = ((table < table.max(axis=None)) & (table > 0)).to_numpy()
    logs = [
        np.log(fill(table.mask(hidden)) / table).to_numpy()[hidden & finished]
        for hidden in scattered(table.to_numpy(), seed)
    ]
    return float(np.exp(np.median(np.abs(np.concatenate(logs)))))


def selection(_: list[Task], seed: int) -> Rows:
    """A solver is picked for each held-out instance from its features. A timeout costs tenfold.

    The figure is the share of the gap that is closed, from the best single solver to the oracle.
    It is a mean over twenty draws of three folds.
    """
    for name in RUNTIMES:
        costs, features, shares = read(name), read(f"{name}-features"), []
        limit = costs.max(axis=None)
        # One of the tables already holds a timeout at ten times its limit.
        if costs[costs < limit].max(axis=None) > limit / 10:
            costs = costs.mask(costs == limit, 10 * limit)
        features, in_turn = features.loc[costs.index], np.tile(np.arange(len(costs)) % 3, (20, 1))
        for folds in np.random.default_rng(seed).permuted(in_turn, axis=1):
            totals = sum(_picked(costs, features, folds == fold) for fold in range(3))
            shares.append((totals[0] - totals[1:]) / (totals[0] - costs.min(axis=1).sum()))
        yield (name, *(f"{share:.2f}" for share in np.mean(shares, axis=0)))


def _picked(costs: pd.DataFrame, features: pd.DataFrame, held: Flags) -> Floats:
    """The cost of the `held` rows under the best single solver, blend, and the two forests."""
    train, filled = costs[~held], features.fillna(features[~held].median()).fillna(0)
    model = precede.create("blend").fit(train, row_attributes=features)
    forest = ExtraTreesRegressor(60, random_state=0)
    guesses = [
        np.tile(train.mean(), (held.sum(), 1)),
        model.predict(costs[held] * np.nan).to_numpy(),
        *(
            forest.fit(filled[~held], each).predict(filled[held])
            for each in (train, np.log1p(train))
        ),
    ]
    truth = costs[held].to_numpy()
    return np.array([truth[np.arange(len(truth)), each.argmin(axis=1)].sum() for each in guesses])


def unmeasured(_: list[Task], seed: int) -> Rows:
    """RMSE on davis for drugs, kinases or both that have a similarity but no measured cell."""
    davis = read("davis")
    sides = {
        "row_similarity": read("davis-drug-similarity"),
        "column_similarity": read("davis-kinase-similarity"),
    }
    for new, baseline, axis in (
        ("drug", "column means", 0),
        ("kinase", "row means", 1),
        ("both", "overall mean", None),
    ):
        errors: dict[str, list[Floats]] = {"two-step": [], "blend": [], baseline: []}
        for fold in range(FOLDS):
            rows, columns = (np.arange(size) % FOLDS == fold for size in davis.shape)
            train = davis.loc[~rows | (new == "kinase"), ~columns | (new == "drug")]
            truth = davis.loc[rows | (new == "kinase"), columns | (new == "drug")]
            for name in ("two-step", "blend"):
                guess = precede.create(name).fit(train, **sides).predict(truth * np.nan)
                errors[name].append(np.ravel(guess[truth.columns] - truth))
            errors[baseline].append(
                np.ravel(train.to_numpy().mean(axis, keepdims=True) - truth.to_numpy())
            )
        two_step, blend, trivial = (rms(np.concatenate(each)) for each in errors.values())
        yield (new, two_step, blend, baseline, trivial)


def suggestions(chosen: list[Task], seed: int) -> Rows:
    """RMSE on one half of the columns, given five of the other: suggested, or 30 random choices."""
    for task in chosen:
        random = np.random.default_rng(seed)
        allowed, scored = np.array_split(random.permutation(task.values.shape[1]), 2)
        errors = []
        for model, held in zip(task.blends, task.folds, strict=True):
            known = precede.suggest(task.values[~held], 5, allowed.tolist())
            guess = model.predict(pd.DataFrame(task.values[held])[known]).to_numpy()
            errors.append((guess - task.values[held])[:, scored])
        ours = rms(np.vstack(errors))
        others = np.array(
            [
                rms(task.blend_errors(random.choice(allowed, 5, replace=False))[:, scored])
                for _ in range(30)
            ]
        )
        yield (task.name, ours, others.mean(), f"{np.mean(ours < others):.0%}")
