"""The effects that `explain` reports, with their intervals and their spread across people."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from precede._runtime.arrays import Floats
from precede.orders.linear.design import LinearModel
from precede.orders.linear.summary import Summary, Tilts, reported, standard_deviations, tilts_under
from precede.orders.tastes.population import Population, Uncertainty
from precede.tables.csr import Csr


@dataclass(frozen=True)
class Effects:
    """A population, and how well its effects are known from so many respondents."""

    population: Population
    uncertainty: Uncertainty
    freedom: float

    @cached_property
    def tilts(self) -> Tilts:
        """Those that give each number the slope that it would have with no spline."""
        features = self.population.design.items
        columns = features.columns_of("number", "spline")
        root = self.uncertainty.root[columns]
        covariance = root @ root.T + np.diag(self.uncertainty.diagonal[columns])
        return tilts_under(features, features.term[columns], covariance)

    def coefficients(self) -> tuple[list[str], Csr]:
        """The name of each reported effect, and a sparse row that gives it from the design's."""
        found = reported(self.population.design.items, self.tilts)
        names = [
            f"{x.name}={value}" if value != "" else x.name for x in found for value in x.values
        ]
        return names, Csr.block_diagonal([each.rows for each in found])

    def covariance(self, rows: Csr, full: bool = False) -> Floats:
        """That of some sums of the mean's effects, or just its diagonal."""
        root = rows @ self.population.design.items.centre(self.uncertainty.root)
        if full:
            alone = rows.to_scipy() * np.sqrt(self.uncertainty.diagonal)
            return root @ root.T + (alone @ alone.T).toarray()
        return (root**2).sum(axis=1) + rows.squared() @ self.uncertainty.diagonal

    def table(self, level: float) -> pd.DataFrame:
        """The rows of `explain`."""
        population, uncertainty, design = self.population, self.uncertainty, self.population.design
        rows, loadings = self.coefficients()[1], population.loadings
        blocks = [each.rows for each in reported(design.context)]
        contexts = Csr.block_diagonal(blocks).toarray() if blocks else np.zeros((0, 0))
        contexts = design.context.centre_gradient(contexts.T)
        by_axis = np.einsum("ac,kab,bc->kc", contexts, uncertainty.shifts, contexts)
        of_shifts = (rows @ loadings @ uncertainty.axes) ** 2 @ by_axis
        errors = np.sqrt(np.column_stack([self.covariance(rows), of_shifts]))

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
        sds = standard_deviations(LinearModel(design, unshifted), variances(loadings) + own)
        model = LinearModel(design, effects)
        summary = Summary(model, errors.ravel(), self.freedom, sds, self.tilts)
        return summary.table(level, spread=spreads.ravel())
