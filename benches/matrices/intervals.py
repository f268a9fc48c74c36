"""How often 90% intervals hold the truth."""

from collections.abc import Iterable
from typing import Any

import numpy as np

import precede
from benches.matrices.tasks import COUNTS, RUNTIMES, Rows, Task, read, scattered, thirds
from precede._runtime.arrays import Flags, Floats, Positions

LEVEL = 0.9
DRAWS = 5
"""Of the known columns, for each count. One draw moves a small matrix's coverage by some points."""


def held_out_rows(chosen: list[Task], seed: int) -> Rows:
    """Held-out rows know 5 or 10 columns. The training rows are as they are, twice over, or twice
    with noise of a twentieth of a standard deviation. Last, the best tenth is held out together."""
    for task in chosen:
        values, random = task.values, np.random.default_rng(seed)
        near = values + random.normal(0, values.std(axis=0) / 20, values.shape)
        best = _best_tenth(values)
        splits = [
            *(
                [(np.vstack([each[~held] for each in copies]), values[held]) for held in task.folds]
                for copies in ([values], [values, values], [values, near])
            ),
            [(values[~best], values[best])],
        ]
        knowns = [task.known(count, seed + draw) for count in COUNTS for draw in range(DRAWS)]
        shown = [np.isin(np.arange(values.shape[1]), known) for known in knowns]
        yield (task.name, *(_coverage(each, shown) for each in splits))


def scattered_gaps(_: list[Task], seed: int) -> Rows:
    """A matrix's own gaps, as it is and with each row twice. Last, in its best tenth of rows,
    which the model has not seen. The hidden cells are drawn three times over."""
    for name in ("llm-frontier-sparse", *RUNTIMES):
        values = read(name).to_numpy()
        hide = scattered if name in RUNTIMES else thirds
        masks = [mask for draw in range(3) for mask in hide(values, seed + draw)]
        best = _best_tenth(-np.log1p(values) if name in RUNTIMES else values)
        every, rows = np.arange(len(values)), np.flatnonzero(best)
        splits = (every, every), (every.repeat(2), every), (every[~best], rows)
        yield (name, *(_gap_coverage(values, masks, train, test) for train, test in splits))


def widths(chosen: list[Task], seed: int) -> Rows:
    """The interval score, beside that of one width per column around the same predictions.

    That width is the conformal quantile of blend's absolute errors in an inner cross-validation,
    with the very columns known that the new rows know.
    """
    for task in chosen:
        inner, bounds = [Task("", task.values[~held]) for held in task.folds], []
        known = task.known(COUNTS[0], seed)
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
        yield (task.name, _interval_score(truth, *ends[:2]), _interval_score(truth, *ends[2:]))


def _best_tenth(values: Floats) -> Flags:
    scores = np.nanmean(
        (values - np.nanmean(values, axis=0)) / (np.nanstd(values, axis=0) + 1e-12), axis=1
    )
    return scores > np.quantile(scores, 0.9)


def _coverage(splits: Iterable[tuple[Floats, Floats]], shown: list[Flags]) -> str:
    models = ((precede.create("blend").fit(train), truth) for train, truth in splits)
    return _share(_held(model, truth, each) for model, truth in models for each in shown)


def _gap_coverage(values: Floats, masks: list[Flags], train: Positions, test: Positions) -> str:
    found = []
    for hidden in masks:
        model = precede.create("blend").fit(np.where(hidden, np.nan, values)[train])
        found.append(_held(model, values[test], ~hidden[test]))
    return _share(found)


def _held(model: Any, truth: Floats, shown: Flags) -> Flags:
    """Whether each measured cell that is not `shown` lies in its interval."""
    lower, upper = model.predict_interval(np.where(shown, truth, np.nan), LEVEL)
    return ((lower <= truth) & (truth <= upper)).to_numpy()[~shown & ~np.isnan(truth)]


def _share(flags: Iterable[Flags]) -> str:
    return f"{np.concatenate(list(flags)).mean():.1%}"


def _interval_score(truth: Floats, lower: Floats, upper: Floats) -> float:
    """Gneiting and Raftery's, in which lower is better."""
    miss = np.maximum(lower - truth, 0) + np.maximum(truth - upper, 0)
    return float(np.mean(upper - lower + 2 / (1 - LEVEL) * miss))
