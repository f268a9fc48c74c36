"""The predictors that `blend` weighs. All take and give standard scores."""

from collections.abc import Collection, Iterator
from functools import cached_property

import numpy as np

from precede.arrays import Floats
from precede.data.matrix import Matrix
from precede.gaps.gaussian import Gaussian
from precede.gaps.neighbours import Neighbourhood
from precede.twoway.kernels import KernelRidge
from precede.twoway.twostep import column_kernel

FAMILIES = {
    "column means": ["means"],
    "row ridge": ["ridge"],
    "nearest rows": ["sharp", "sharp with ridge", "smooth", "smooth with ridge"],
    "transposed": ["transposed", "transposed in units"],
    "attributes": ["row features", "row features with ridge", "column features"],
}
NAMES = [name for names in FAMILIES.values() for name in names]

# The noise in the Gaussian processes, as a share of the signal: almost none, and about as much.
NOISES = {"sharp": 0.02, "smooth": 0.7}
TRANSPOSED_NOISE = 0.01
# A column whose spread is this far from the usual one is taken to have a unit of its own.
SAME_UNIT = 4


class Members:
    """The predictors that one set of training rows gives.

    `spread` is what a standard score is worth in each column. `described`, if rows have features,
    is the regression on those and the distribution of its residuals.
    """

    def __init__(
        self,
        matrix: Matrix,
        gaussian: Gaussian,
        spread: Floats,
        described: tuple[KernelRidge, Gaussian] | None,
    ):
        self.gaussian, self.described = gaussian, described
        self._neighbourhood = Neighbourhood(matrix.values, gaussian)
        self._centred = self._neighbourhood.filled - gaussian.mean
        self._spread, self._column_kernel = spread, column_kernel(matrix)

    def predict(
        self, rows: Matrix, wanted: Collection[str] = NAMES
    ) -> Iterator[tuple[str, Floats]]:
        """The name and the predictions of each `wanted` member that this matrix has."""
        scores, gaussian = rows.values, self.gaussian

        def with_ridge(name: str, means: Floats, around: Gaussian) -> Iterator[tuple[str, Floats]]:
            """A guess at whole rows, and the same corrected by how the known cells differ."""
            if name in wanted:
                yield name, means
            if f"{name} with ridge" in wanted:
                yield f"{name} with ridge", around.fill(scores, means)

        if "means" in wanted:
            yield "means", np.broadcast_to(gaussian.mean, scores.shape)
        if any(name in wanted for name in FAMILIES["nearest rows"]):
            near = self._neighbourhood.near(scores, list(NOISES.values()))
            for name, weights in zip(NOISES, near.weights, strict=True):
                yield from with_ridge(
                    name, gaussian.mean + near.combine(weights, self._centred), gaussian
                )
        if self.described:
            regression, residuals = self.described
            yield from with_ridge("row features", regression(rows.row_features), residuals)
        for name, kernel in self._kernels.items():
            if name in wanted:
                yield name, kernel.fill(scores)

    @cached_property
    def _kernels(self) -> dict[str, Gaussian]:
        """The members that are a kernel between columns."""
        products = self._centred.T @ self._centred / len(self._centred)
        ratios = self._spread / (np.median(self._spread) or 1)
        units = np.where((ratios < SAME_UNIT) & (ratios > 1 / SAME_UNIT), ratios, 1)
        kernels = {
            "ridge": self.gaussian,
            "transposed": self._transposed(products, np.ones(len(units))),
            "transposed in units": self._transposed(products, units),
        }
        if self._column_kernel is not None:
            kernels["column features"] = Gaussian(self.gaussian.mean, self._column_kernel)
        return kernels

    def _transposed(self, products: Floats, units: Floats) -> Gaussian:
        """Kernel ridge with columns as the examples, each described by its training values.

        The kernel is exp(-d / 2), where d is the root mean squared difference of two columns in
        these `units`. Columns that move in opposite ways are 2 apart.
        """
        scaling = np.outer(units, units)
        kernel = products * scaling
        squares = np.diag(kernel) / 2
        # In place, since with hundreds of columns these passes are most of the cost of a fit.
        kernel -= squares
        kernel -= squares[:, None]
        kernel *= -0.5
        np.sqrt(np.maximum(kernel, 0, out=kernel), out=kernel)
        np.exp(np.negative(kernel, out=kernel), out=kernel)
        np.fill_diagonal(kernel, 1 + TRANSPOSED_NOISE)
        kernel /= scaling
        return Gaussian(self.gaussian.mean, kernel)
