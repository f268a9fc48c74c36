"""The distribution from which respondents' effects are drawn.

A respondent's effects are `mean + loadings @ tastes`. Tastes are normal with unit covariance, about
their segment's centre plus `shifts @ context`. Among many items the loadings are of low rank, and
each respondent also has an independent effect of each item, their own.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from precede import _core
from precede._runtime.arrays import Codes, Floats, Positions
from precede.orders.linear.design import Design
from precede.orders.mixed.answers import Answers, noise_variance
from precede.tables.covariance import LowRank
from precede.tables.hashing import combine
from precede.tables.sparse import Sparse


@dataclass(frozen=True)
class Rows:
    """The population's distribution of the utilities of some rows of attributes."""

    means: Floats
    loadings: Floats
    items: Codes
    """Each row's position among the items that have own effects, or -1."""

    @property
    def keys(self) -> Positions:
        """A hash of each row."""
        keys = combine(self.means.view(np.int64), self.items)
        return combine(keys, self.loadings.view(np.int64).sum(axis=1))

    def take(self, chosen: Any) -> Self:
        """Some of the rows."""
        return type(self)(self.means[chosen], self.loadings[chosen], self.items[chosen])

    def joined(self, other: Self) -> Self:
        """These rows, and then others."""
        parts = zip(vars(self).values(), vars(other).values(), strict=True)
        return type(self)(*map(np.concatenate, parts))


class Moments(NamedTuple):
    """What the extension finds of some respondents. Its `Moments` describes each part."""

    means: Floats
    covariances: Floats
    traces: Floats
    evidence: Floats
    gradient: Floats
    curvature: Floats
    own: Floats
    shift_gradient: Floats
    loading_gradient: Floats
    covariance: Floats
    information: Floats
    margin: Floats


@dataclass(frozen=True)
class Population:
    """`mean` and `loadings` have a row for each column of the design, and are centred."""

    design: Design
    mean: Floats
    loadings: Floats
    shifts: Floats
    context_covariance: Floats
    centres: Floats
    sizes: Floats
    """Each segment's share of the population. With no segments there is one."""
    own_variance: float
    margin: float
    """The least difference in noisy utility that is no tie."""

    @property
    def rank(self) -> int:
        """The number of tastes."""
        return self.loadings.shape[1]

    @cached_property
    def own_columns(self) -> Positions:
        """The design's columns for the items, if those have own effects."""
        if self.own_variance > 0:
            return self.design.items.columns_of("label")
        return np.zeros(0, np.int64)

    @property
    def covariance(self) -> Floats:
        """That of the tastes over all segments and contexts."""
        between = self.centres.T @ (self.centres * self.sizes[:, None])
        return np.eye(self.rank) + between + self.shifts @ self.context_covariance @ self.shifts.T

    @property
    def even_draw(self) -> float:
        """The chance that two equal utilities differ by less than the margin, with their noise."""
        return math.erf(self.margin / np.sqrt(4 * noise_variance(2)))

    def rows(self, attributes: pd.DataFrame) -> Rows:
        """Those of a table of attributes."""
        return self.rows_of(self.design.items.rows(attributes))

    def rows_of(self, x: Sparse) -> Rows:
        """Those of a sparse matrix with the design's columns."""
        return Rows(x @ self.mean, x @ self.loadings, item_codes(x, self.own_columns))

    def moments(
        self,
        answers: Answers,
        rows: Rows,
        segment: int,
        sites: Floats | None = None,
        weights: Floats | None = None,
        *,
        sweeps: tuple[int, float] = (300, 1),
        covariances: bool = False,
        evidence: bool = False,
    ) -> Moments:
        """The posteriors of respondents, were they in one segment, about their prior means.

        Expectation propagation goes on from the `sites`, if there are any, and updates them.
        `sweeps` has the most that it may take, and a rate that damps them if it is below 1.
        """
        shifts = np.zeros((len(answers.context), 0))
        if self.shifts.size or len(self.sizes) > 1:
            shifts = answers.context @ self.shifts.T + self.centres[segment]
        orders = answers.offsets, answers.row, answers.flags, answers.copies
        found = _core.taste_moments(
            (orders, answers.starts, answers.signs, answers.noises),
            (rows.means, rows.loadings, rows.items),
            shifts,
            (len(self.own_columns), self.own_variance),
            self.margin,
            fresh_sites(answers) if sites is None else sites,
            np.ones(len(answers.starts) - 1) if weights is None else weights,
            sweeps,
            evidence or len(self.sizes) > 1,
            covariances,
        )
        vector = (self.rank,)
        shapes = {
            "means": vector,
            "covariances": (self.rank, self.rank),
            "own": (2,),
            "shift_gradient": vector,
            "loading_gradient": vector,
            "covariance": vector,
            "information": vector,
        }
        parts = zip(Moments.__annotations__, found, strict=True)
        return Moments(*(part.reshape(-1, *shapes.get(name, ())) for name, part in parts))

    def memberships(self, found: list[Moments]) -> tuple[Floats, Floats]:
        """From the moments in each segment: the chances of being there, and the log evidence."""
        joint = np.column_stack([each.evidence for each in found]) + np.log(self.sizes)
        evidence = np.logaddexp.reduce(joint, axis=1)
        return np.exp(joint - evidence[:, None]), evidence


@dataclass(frozen=True)
class Uncertainty:
    """The approximate posterior covariance of a population's effects."""

    of_mean: LowRank
    """That of its uncentred coefficients."""
    axes: Floats
    shifts: Floats
    """That of the shifts along each of the `axes` of the tastes."""


def fresh_sites(answers: Answers) -> Floats:
    """Those from which expectation propagation starts: for each entry, 3 sites of 2 parameters."""
    return np.zeros(6 * len(answers.row))


def item_codes(x: Sparse, columns: Any) -> Codes:
    """Which of some one-hot columns each row of a design has, or -1."""
    numbers = np.zeros(x.shape[1])
    numbers[columns] = np.arange(len(columns)) + 1
    return (x @ numbers).astype(np.int32) - 1
