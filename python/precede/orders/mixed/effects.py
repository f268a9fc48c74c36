"""The effects that `explain` reports, with their intervals and their spread across people."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from precede._runtime.arrays import Floats
from precede.orders.linear.summary import (
    SplineWeights,
    Summary,
    contrasts,
    spline_weights,
    standard_deviations,
)
from precede.orders.mixed.population import Population, Uncertainty
from precede.tables.covariance import LowRank
from precede.tables.sparse import Sparse


@dataclass(frozen=True)
class Effects:
    """A population, and how well its effects are known from so many respondents."""

    population: Population
    uncertainty: Uncertainty
    freedom: float

    @cached_property
    def splines(self) -> SplineWeights:
        """Those that give each number the slope that it would have with no spline."""
        return spline_weights(self.population.design.items, self.uncertainty.of_mean)

    @property
    def contrasts(self) -> Sparse:
        """A row for each reported effect, that gives it from the design's."""
        return contrasts(self.population.design.items, self.splines)

    def covariance(self, rows: Sparse) -> LowRank:
        """That of some sums of the mean's effects."""
        of_mean, features = self.uncertainty.of_mean, self.population.design.items
        return LowRank(of_mean.own, features.centre(of_mean.loadings)).of_sums(rows)

    def table(self, level: float) -> pd.DataFrame:
        """The rows of `explain`."""
        population, uncertainty, design = self.population, self.uncertainty, self.population.design
        rows, loadings = self.contrasts, population.loadings
        contexts = design.context.centre_gradient(contrasts(design.context).toarray().T)
        by_axis = np.einsum("ac,kab,bc->kc", contexts, uncertainty.shifts, contexts)
        of_shifts = (rows @ loadings @ uncertainty.axes) ** 2 @ by_axis
        errors = np.sqrt(np.column_stack([self.covariance(rows).variances, of_shifts]))

        own = np.zeros(design.items.size)
        own[population.own_columns] = population.own_variance

        def variances(loadings: Floats) -> Floats:
            return np.vecdot(loadings @ population.covariance, loadings)

        spreads = np.full(errors.shape, np.nan)
        spreads[:, 0] = np.sqrt(variances(rows @ loadings) + rows @ own)
        effects = np.column_stack([population.mean, loadings @ population.shifts])
        # The variance across people already holds that of their shifts with context.
        unshifted = effects.copy()
        unshifted[:, 1:] = 0
        sds = standard_deviations(design, unshifted, variances(loadings) + own)
        summary = Summary(design, effects, errors, self.freedom, sds, self.splines)
        return summary.table(level, spread=spreads)
