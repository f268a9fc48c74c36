"""The real matrices, and the ways in which their cells are held out."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

import precede
from benches import DATA
from precede._runtime.arrays import Flags, Floats, Positions

FOLDS = 5
COUNTS = (5, 10)
SCENARIOS = ("sat", "mip", "asp", "qbf", "bnsl")
RUNTIMES = ("mip-runtimes", "sat-runtimes")

Rows = Iterator[tuple[object, ...]]


def read(name: str) -> pd.DataFrame:
    return pd.read_csv(DATA / "matrices" / f"{name}.csv", index_col=0)


def scenario(name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The seconds of some solvers on some instances, and the instances' features."""
    if f"{name}-runtimes" in RUNTIMES:
        seconds, features = read(f"{name}-runtimes"), read(f"{name}-runtimes-features")
    else:
        paths = (DATA / "scenarios" / f"{name}-{part}.csv" for part in ("runtimes", "features"))
        seconds, features = (pd.read_csv(path, index_col=0) for path in paths)
    return seconds, features.loc[seconds.index]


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


def thirds(values: Floats, seed: int) -> list[Flags]:
    """Three sets of cells to hide, each a third of every row's."""
    measured, lots = ~np.isnan(values), np.random.default_rng(seed).random(values.shape)
    places = np.where(measured, lots, 2).argsort(axis=1).argsort(axis=1)
    return [measured & (places % 3 == third) for third in range(3)]


def scattered(values: Floats, seed: int) -> list[Flags]:
    """Five sets of cells to hide, each 30% of all, at random."""
    return list(np.random.default_rng(seed).random((5, *values.shape)) < 0.3)
