"""Two-step kernel ridge regression: across rows by their features, and then across columns.

Stock, Pahikkala, Airola, De Baets and Waegeman, "A Comparative Study of Pairwise Learning Methods
Based on Kernel Ridge Regression" (2018).
"""

from dataclasses import replace

import numpy as np

from precede._runtime.arrays import Floats
from precede.matrix.base import MatrixMethod
from precede.matrix.dataset import Matrix
from precede.matrix.folds import MOST_ROWS, canonical
from precede.matrix.models.gaussian import Gaussian
from precede.matrix.models.imputation import factor_model, imputed
from precede.matrix.models.kernel_ridge import PENALTIES, Kernel, KernelRidge, Smoother, tune
from precede.matrix.models.low_rank import LowRank
from precede.matrix.models.scales import Scale
from precede.model_files import State, restored
from precede.registry import register

# The share of a column's variance that its features are not expected to explain.
NUGGET = 0.1


@register("two-step")
class TwoStep(MatrixMethod):
    """Predicts from attributes or similarities, for new rows, new columns or both.

    Nothing need be measured in them. Where a row does have known cells, their differences from the
    prediction are carried over to its gaps. Kernels and penalties are tuned in `fit`.

    >>> matrix = {"a": [1, 2, 3, 4], "b": [8, 6, 4, 2]}
    >>> model = TwoStep().fit(matrix, row_attributes={"size": [1, 2, 3, 4]})
    >>> model.predict({"a": None}, row_attributes={"size": 2.5}).round(2)
         a    b
    0  2.5  5.0
    """

    residuals_: LowRank | Gaussian
    """A model file of format 1 holds the second."""

    def learn(self, matrix: Matrix) -> None:
        filled = imputed(matrix.values)
        self.scale_ = Scale.of(matrix.values)
        scores = matrix.holding(self.scale_.scores(matrix.values))
        self.prior_, residuals = across_rows(scores, self.scale_.scores(filled))
        model = factor_model(residuals)
        self.residual_scale_, self.residuals_ = model.scale, model.low_rank
        self.extension_ = across_columns(matrix, filled)

    def fill(self, rows: Matrix) -> Floats:
        expected = self.prior_(rows.row_features)
        residuals = self.residual_scale_.scores(self.scale_.scores(rows.values) - expected)
        return self.scale_.values(
            expected + self.residual_scale_.values(self.residuals_.fill(residuals))
        )

    def extend(self, rows: Matrix, features: Floats) -> Floats:
        return rows.values @ self.extension_(features).T

    def get_state(self) -> State:
        scales, regressions = [self.scale_, self.residual_scale_], [self.prior_, self.extension_]
        return {"scales": scales, "regressions": regressions, "residuals": self.residuals_}

    def set_state(self, state: State) -> None:
        self.scale_, self.residual_scale_ = restored(list[Scale], state["scales"])
        self.prior_, self.extension_ = restored(list[KernelRidge], state["regressions"])
        self.residuals_ = restored(LowRank | Gaussian, state["residuals"])


def across_rows(matrix: Matrix, filled: Floats) -> tuple[KernelRidge, Floats]:
    """The regression from a row's features to its scores, and its leave-one-row-out residuals.

    Its results are smoothed across similar columns as far as that lowers those residuals.
    """
    measured = ~np.isnan(matrix.values)
    if not matrix.row_features.size:
        return _constant(filled.mean(axis=0)), matrix.values - filled.mean(axis=0)
    smoother, penalty = tune(matrix.row_features, filled, measured)
    ridge, held_out = smoother.fit(filled, penalty), smoother.held_out(filled, penalty)
    if matrix.column_features.size:
        columns, _ = _tune_columns(matrix, filled)

        def smoothed(table: Floats, penalty: float) -> Floats:
            return columns.fitted(table.T, penalty).T if penalty else table

        penalty = min(
            (0, *PENALTIES),
            key=lambda each: np.sum((smoothed(held_out, each) - filled) ** 2, where=measured),
        )
        held_out = smoothed(held_out, penalty)
        ridge = replace(
            ridge,
            coefficients=smoothed(ridge.coefficients, penalty),
            intercept=smoothed(ridge.intercept[None], penalty)[0],
        )
    return ridge, matrix.values - held_out


def across_columns(matrix: Matrix, filled: Floats) -> KernelRidge:
    """The regression from a new column's features to its weight on each training column."""
    width = filled.shape[1]
    if not matrix.column_features.size:
        return _constant(np.full(width, 1 / width))
    smoother, penalty = _tune_columns(matrix, filled)
    return smoother.fit(np.eye(width), penalty)


def column_kernel(matrix: Matrix) -> Floats | None:
    """The correlations between columns that their features suggest, if they have any."""
    features = matrix.column_features
    if not features.size:
        return None
    return (1 - NUGGET) * Kernel.exponential(features)(features) + NUGGET * np.eye(len(features))


def _tune_columns(matrix: Matrix, filled: Floats) -> tuple[Smoother, float]:
    rows = canonical(matrix.values)[0][:MOST_ROWS]
    return tune(matrix.column_features, filled[rows].T, ~np.isnan(matrix.values[rows].T))


def _constant(values: Floats) -> KernelRidge:
    return KernelRidge(np.zeros((0, 0)), 0.0, np.zeros((0, len(values))), values)
