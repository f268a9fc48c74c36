"""How near the predictions come."""

import numpy as np
import pandas as pd

import precede
from benches.matrices.peers import PEERS, Peer
from benches.matrices.tasks import COUNTS, FOLDS, Rows, Task, read, rms, thirds
from precede._runtime.arrays import Floats, Positions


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
