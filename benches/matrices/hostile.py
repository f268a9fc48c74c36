"""The real matrices, made hard: few rows, a mistyped cell, and rows far out of range."""

import warnings

import numpy as np
import pandas as pd

import precede
from benches.matrices.tasks import RUNTIMES, Rows, Task, read, rms
from precede._runtime.arrays import Flags, Floats

DRAWS = 20
MEASURED = ("spec-cpu2006", "llm-base-models", "openml-weka", "llm-frontier-sparse", *RUNTIMES)


def few_rows(chosen: list[Task], seed: int) -> Rows:
    """RMSE after 3, 6 and 12 training rows, over that of row and column effects alone."""
    for task in chosen:
        ratios = (np.divide(*few_row_errors(task, count, seed)) for count in (3, 6, 12))
        yield (task.name, *(f"{ratio:.2f}" for ratio in ratios))


def few_row_errors(task: Task, count: int, seed: int) -> tuple[float, float]:
    """Those of blend and of the effects, in up to 30 new rows that know five columns."""
    random, ours, theirs = np.random.default_rng(seed), [], []
    for _ in range(DRAWS):
        train, truth = np.split(random.permutation(task.values)[: count + 30], [count])
        gaps = random.permutation(truth.shape[1]) >= 5
        new, means = np.where(gaps, np.nan, truth), train.mean(axis=0)
        ours.append((precede.create("blend").fit(train).predict(new).to_numpy() - truth)[:, gaps])
        theirs.append((means + np.nanmean(new - means, axis=1, keepdims=True) - truth)[:, gaps])
    return rms(np.array(ours)), rms(np.array(theirs))


def small(_: list[Task], seed: int) -> Rows:
    """RMSE in the gaps of made-up tables, over that of row and column effects on the true scale."""
    random, found = np.random.default_rng(seed), []
    for at in range(200):
        height, width, in_logs = random.integers(3, 9), random.integers(3, 9), at % 2
        spreads = random.uniform([0.5, 0.3, 0.02], [1.5, 1, 0.15])
        parts = zip(spreads, [(height, 1), width, (height, width)], strict=True)
        truth = sum(random.normal(0, spread, shape) for spread, shape in parts)
        truth, gaps = truth if in_logs else 60 + 10 * truth, np.zeros(truth.shape, bool)
        for row in random.permutation(height)[: height // 2]:
            gaps[row, random.integers(width)] = True
        shown = np.where(gaps, np.nan, truth)
        ours = precede.complete(np.exp(3 + shown) if in_logs else shown).to_numpy()
        ours = np.log(ours.clip(1e-3)) - 3 if in_logs else ours
        design = np.hstack([np.eye(height).repeat(width, 0), np.tile(np.eye(width), (height, 1))])
        effects = design @ np.linalg.lstsq(design[~gaps.ravel()], truth[~gaps])[0]
        noise = spreads[2] * (1 if in_logs else 10)
        errors = (rms((x.reshape(truth.shape) - truth)[gaps] / noise) ** 2 for x in (ours, effects))
        found.append(["multiplicative" if in_logs else "additive", height, *errors])
    for kind, tables in pd.DataFrame(found, columns=["kind", "rows", "ours", "its"]).groupby(
        "kind"
    ):
        sums = [*(each for _, each in tables.groupby("rows")), tables]
        yield (kind, *(f"{(x['ours'].sum() / x['its'].sum()) ** 0.5:.2f}" for x in sums))


def mistyped(_: list[Task], seed: int) -> Rows:
    """One cell is multiplied by 100, and a fifth of the others are hidden.

    The figures are how many cells are named in the clean matrix, how often the mistyped one is,
    and the mean error in its column over that without the typo: the usual case and the worst.
    """
    for name in MEASURED:
        values, random = read(name).to_numpy(), np.random.default_rng(seed)
        hidden = (random.random(values.shape) < 0.2) & ~np.isnan(values)
        shown = np.where(hidden, np.nan, values)
        clean, named = _completed(shown)
        cells = random.permutation(np.argwhere((shown > 0) & (hidden.sum(axis=0) >= 5)))[:DRAWS]
        caught, ratios = 0, []
        for row, column in cells:
            typed = shown.copy()
            typed[row, column] *= 100
            filled, doubted = _completed(typed)
            caught += doubted[row, column]
            errors = [
                np.mean(np.abs(each - values)[hidden[:, column], column])
                for each in (filled, clean)
            ]
            ratios.append((errors[0] + 1e-9) / (errors[1] + 1e-9))
        yield (
            name,
            named.sum(),
            f"{caught / len(cells):.0%}",
            f"{np.median(ratios):.2f}",
            f"{max(ratios):.2f}",
        )


def far_rows(_: list[Task], seed: int) -> Rows:
    """Held-out rows are multiplied by 3, 10 or 1,000, and know five columns.

    The figure is the share of their cells that 90% intervals hold, or whose row a warning names.
    """
    for name in ("spec-cpu2006", "llm-base-models", "openml-weka"):
        values, random = read(name).to_numpy(), np.random.default_rng(seed)
        held, shares = np.arange(len(values)) % 5 == 0, []
        model = precede.create("blend").fit(values[~held])
        for factor in (1, 3, 10, 1000):
            safe, warned = [], 0
            for truth in factor * values[held][:DRAWS]:
                gaps = random.permutation(len(truth)) >= 5
                with warnings.catch_warnings(record=True, action="always") as caught:
                    lower, upper = model.predict_interval(np.where(gaps, np.nan, truth)[None])
                is_named = any("far outside" in str(each.message) for each in caught)
                warned += is_named
                safe.append(((lower <= truth) & (truth <= upper)).to_numpy()[0, gaps] | is_named)
            shares.append(f"{np.mean(safe):.0%} ({warned / len(safe):.0%})")
        yield (name, *shares)


def _completed(shown: Floats) -> tuple[Floats, Flags]:
    """The filled matrix, and the cells that were named as mistyped."""
    model = precede.create("blend")
    filled = model.fit_transform(shown).to_numpy()
    doubted, measured = np.zeros(shown.shape, bool), ~np.isnan(shown)
    doubted[np.ix_(measured.any(axis=1), measured.any(axis=0))] = model.doubted(model.training_)
    return filled, doubted
