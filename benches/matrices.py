"""Accuracy of the matrix methods on real data, beside their peers. Prints Markdown tables."""

import argparse
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

import precede
from benches import DATA
from benches.matrix_peers import PEERS
from benches.tables import markdown
from precede._runtime.arrays import Flags, Floats, Positions

FOLDS = 5
COUNTS = (5, 10)
LEVEL = 0.9

Rows = Iterator[tuple[object, ...]]


def read(name: str) -> pd.DataFrame:
    return pd.read_csv(DATA / "matrices" / f"{name}.csv", index_col=0)


@dataclass
class Task:
    """A matrix with no gaps, and the fold of each row."""

    name: str
    values: Floats
    groups: Positions | None = None

    @cached_property
    def folds(self) -> list[Flags]:
        groups = np.arange(len(self.values)) if self.groups is None else self.groups
        return [groups % FOLDS == fold for fold in range(FOLDS)]

    @cached_property
    def blends(self) -> list[Any]:
        return [precede.create("blend").fit(self.values[~held]) for held in self.folds]

    def known(self, count: int, seed: int) -> Positions:
        return np.random.default_rng(seed).choice(self.values.shape[1], count, replace=False)

    def splits(self, known: Positions) -> Iterator[tuple[Floats, Floats, Floats]]:
        """For each fold: the training rows, the new rows with their gaps, and their whole truth."""
        shown = np.isin(np.arange(self.values.shape[1]), known)
        for held in self.folds:
            yield self.values[~held], np.where(shown, self.values[held], np.nan), self.values[held]

    def blend_errors(self, known: Positions) -> Floats:
        pairs = zip(self.blends, self.splits(known), strict=True)
        return np.vstack(
            [model.predict(new).to_numpy() - truth for model, (_, new, truth) in pairs]
        )


def tasks() -> list[Task]:
    spec, water = np.log(read("spec-cpu2006")), read("water-quality")
    processors = pd.factorize(read("spec-cpu2006-machines").loc[spec.index, "processor_id"])[0]
    return [
        Task("SPEC machines", spec.to_numpy(), processors),
        Task("SPEC programs", spec.to_numpy().T),
        Task("water-quality", ((water - water.mean()) / water.std(ddof=0)).to_numpy()),
        *(
            Task(name, read(name).to_numpy())
            for name in ("llm-base-models", "openml-weka", "davis")
        ),
    ]


def rms(errors: Floats) -> float:
    return float(np.sqrt(np.mean(np.square(errors))))


def show(headings: tuple[str, ...], rows: Iterable[tuple[object, ...]]) -> None:
    cells = [[f"{cell:#.4g}" if isinstance(cell, float) else cell for cell in row] for row in rows]
    print(markdown(pd.DataFrame(cells, columns=headings).set_index(headings[0]), headings[0]))


def accuracy(chosen: list[Task], seed: int) -> Rows:
    """RMSE over the other cells of held-out rows that know k columns."""
    ratios = []
    for task in chosen:
        for count in COUNTS:
            known = task.known(count, seed)
            ours = rms(np.delete(task.blend_errors(known), known, axis=1))
            theirs = {
                name: rms(
                    np.vstack(
                        [
                            peer(train, new) - np.delete(truth, known, axis=1)
                            for train, new, truth in task.splits(known)
                        ]
                    )
                )
                for name, peer in PEERS.items()
            }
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


def intervals(chosen: list[Task], seed: int) -> Rows:
    """Coverage and interval score, beside one width per column around the same predictions.

    That width is the conformal quantile of blend's absolute errors in an inner cross-validation,
    with the very columns known that the new rows know.
    """
    for task in chosen:
        inner = [Task("", task.values[~held]) for held in task.folds]
        for count in COUNTS:
            known, bounds = task.known(count, seed), []
            for model, within, (train, new, truth) in zip(
                task.blends, inner, task.splits(known), strict=True
            ):
                share = min(LEVEL * (1 + 1 / len(train)), 1)
                width = np.quantile(np.abs(within.blend_errors(known)), share, axis=0)
                guess = model.predict(new).to_numpy()
                bounds.append(
                    [truth, *model.predict_interval(new, LEVEL), guess - width, guess + width]
                )
            truth, *ends = np.delete(np.concatenate(bounds, axis=1), known, axis=2)
            yield (task.name, count, *_judge(truth, *ends[:2]), *_judge(truth, *ends[2:]))


def _judge(truth: Floats, lower: Floats, upper: Floats) -> tuple[str, float]:
    """Coverage, and Gneiting and Raftery's interval score, in which lower is better."""
    miss = np.maximum(lower - truth, 0) + np.maximum(truth - upper, 0)
    return f"{np.mean(miss == 0):.1%}", float(np.mean(upper - lower + 2 / (1 - LEVEL) * miss))


def sparse(_: list[Task], seed: int) -> Rows:
    """Each third of every row's cells is hidden in turn, and the matrix is completed."""
    values, random = read("llm-frontier-sparse").to_numpy(), np.random.default_rng(seed)
    measured = ~np.isnan(values)
    thirds = np.where(measured, random.random(values.shape), 2).argsort(axis=1).argsort(axis=1) % 3
    for name in ("blend", "row", "transposed"):
        errors, covered = [], []
        for third in range(3):
            hidden = measured & (thirds == third)
            shown = np.where(hidden, np.nan, values)
            model = precede.create(name).fit(shown)
            errors.append(np.abs(model.predict(shown).to_numpy() - values)[hidden])
            lower, upper = model.predict_interval(shown, LEVEL)
            covered.append(((lower <= values) & (values <= upper)).to_numpy()[hidden])
        # A cell whose whole column was hidden has no prediction, and counts as the worst error.
        error = np.median(np.nan_to_num(np.concatenate(errors), nan=np.inf))
        yield (name, f"{error:.2f}", f"{np.concatenate(covered).mean():.1%}")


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


PARTS = {
    "accuracy": (
        accuracy,
        ("matrix", "k", "blend", "row ridge", "ratio", "best peer", "its RMSE", "ratio"),
    ),
    "intervals": (
        intervals,
        ("matrix", "k", "coverage", "score", "one width: coverage", "one width: score"),
    ),
    "sparse": (sparse, ("method", "median absolute error", "coverage")),
    "unmeasured": (unmeasured, ("new", "two-step", "blend", "baseline", "its RMSE")),
    "suggestions": (
        suggestions,
        ("matrix", "suggested", "mean of random", "random choices beaten"),
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--match", default="", help="only the matrices whose names hold this text")
    parser.add_argument("--seed", type=int, default=0, help="draws the known and the hidden cells")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    chosen = [task for task in tasks() if options.match in task.name]
    for part, headings in map(PARTS.get, options.parts):
        show(headings, part(chosen, options.seed))


if __name__ == "__main__":
    main()
