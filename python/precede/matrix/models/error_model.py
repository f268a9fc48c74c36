"""How large a prediction's error is likely to be, from features that exist for any method."""

from typing import NamedTuple

import numpy as np

from precede._runtime.arrays import MOST_PAIRED, Flags, Floats, Positions, sums_by
from precede.matrix.models.known import Known
from precede.matrix.models.low_rank import LowRank
from precede.matrix.models.neighbours import Neighbourhood

FLOOR = 0.03
"""Added to each feature before its log is taken: differences below this say nothing."""
COLUMN_PRIOR = 10
"""A column's own errors get half the say in its size once they come from this many rows."""
STRETCH = 1 / 3
"""Intervals widen by this share for each standard deviation past 1 that a row's mean lies out."""
FAR = 0.5
"""A row whose cells pass the training rows' by this many standard deviations is far out."""


class ErrorFeatures:
    """Predictors of an error's size, against training rows. All are in standard scores."""

    COUNT = 9

    def __init__(self, scores: Floats, low_rank: LowRank):
        self._low_rank, self._filled = low_rank, low_rank.fill(scores)
        self._neighbourhood = Neighbourhood(self._filled, ~np.isnan(scores))
        self._least, self._most = self._filled.min(axis=0), self._filled.max(axis=0)

    def of(self, rows: Floats, predicted: Floats) -> Floats:
        """For each cell of `rows`, its features along a last axis, and last its row's stretch."""
        low_rank, (known, scores) = self._low_rank, Known.of(rows)
        factors, _ = low_rank.infer(known, scores)
        errors = low_rank.residuals(known, scores, factors).errors
        squares = errors**2 * low_rank.precisions[known.columns]
        misfits = sums_by(known.rows, squares, len(rows)) + (factors.means**2).sum(axis=1)
        near = self._neighbourhood.near(rows, 1.0)
        weights = near.closeness**4 + 1e-300
        weights /= weights.sum(axis=1, keepdims=True)
        mean, square = near.combine(weights, self._filled), near.combine(weights, self._filled**2)
        sizes = (
            np.sqrt(low_rank.variances(factors)),  # what the known cells leave open
            np.sqrt(misfits / (known.by_row + 1))[:, None],  # how unusual the row is
            1 - near.closeness.max(axis=1, keepdims=True),  # how far its nearest neighbour is
            np.sqrt(np.maximum(square - mean**2, 0)),  # how much its neighbours differ
            np.abs(predicted - mean),  # how far the prediction is from theirs
            np.abs(predicted - factors.means @ low_rank.columns.means.T),  # and from a linear one
        )
        # Errors often grow towards one end of a scale, with the prediction or with the whole row.
        level = sums_by(known.rows, scores, len(rows)) / (known.by_row + 2)
        ends = np.clip(predicted, -3, 3), np.clip(level, -2, 2)[:, None]
        logs = (np.log(each + FLOOR) for each in sizes)
        return np.stack(np.broadcast_arrays(*logs, *ends, self._stretches(rows)[:, None]), axis=-1)

    def of_sums(self, rows: Floats, predicted: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """For each row's sum of cells times `weights`: their mean features, and a linear model's
        standard deviation."""
        shares = np.abs(weights) + 1e-100
        shares /= shares.sum(axis=1, keepdims=True)
        factors, _ = self._low_rank.infer(*Known.of(rows))
        sds = np.sqrt(self._low_rank.sum_variances(factors, weights))
        return np.einsum("ij,ijk->ik", shares, self.of(rows, predicted)), sds

    def _stretches(self, rows: Floats) -> Floats:
        """More than 1 for a row whose known cells are, together, among the highest or the lowest.

        No training row lies past the best one, so held-out errors are too small there.
        """
        known, centre = ~np.isnan(rows), self._filled.mean(axis=0)
        sds = (known @ self._filled[:MOST_PAIRED].T).std(axis=1) + 1e-9
        return 1 + STRETCH * np.clip(np.abs(np.nansum(rows - centre, axis=1)) / sds - 1, 0, 2)

    def far_out(self, rows: Floats) -> Flags:
        """Which rows' known cells lie, on average, `FAR` outside the training rows' range."""
        outside = np.maximum(np.maximum(rows - self._most, self._least - rows), 0)
        return np.asarray(np.nansum(outside, axis=1) > FAR * ((~np.isnan(rows)).sum(axis=1) + 2))


class HeldOutErrors(NamedTuple):
    """Errors in held-out cells, with each one's features, row and column."""

    features: Floats
    errors: Floats
    rows: Positions
    columns: Positions


class _Sizes:
    """A log-linear model of the absolute error, with an effect for each column.

    The last feature, the stretch, is not fitted: it multiplies the result.
    """

    def __init__(self, parts: list[HeldOutErrors], width: int, prior: float):
        features, errors, rows, columns = map(np.concatenate, zip(*parts, strict=True))
        self._centre = features[:, :-1].mean(axis=0)
        sizes, features = np.abs(errors) + 1e-9, features[:, :-1] - self._centre
        # Gamma regression with a log link, by Fisher scoring. The ridge is worth `prior` rows.
        ridge = prior * len(errors) / len(np.unique(rows)) * np.eye(features.shape[1])
        step, self._slopes = np.linalg.inv(features.T @ features + ridge), np.zeros(len(ridge))
        for _ in range(12):
            ratios = sizes / np.exp(features @ self._slopes)
            mean = ratios.mean()
            ratios /= mean
            gradient = features.T @ (ratios - 1) - ridge @ self._slopes
            self._slopes += np.clip(step @ gradient, -0.3, 0.3)
        # A column's effect is its mean ratio, shrunk towards 1. A cell that recurs counts once.
        cells, cell = np.unique(rows * width + columns, return_inverse=True)
        sums = sums_by(cells % width, np.bincount(cell, ratios) / np.bincount(cell), width)
        counts = np.bincount(cells % width, minlength=width)
        self._effects = mean * (sums + COLUMN_PRIOR) / (counts + COLUMN_PRIOR)

    def __call__(self, features: Floats, columns: Positions | slice = slice(None)) -> Floats:
        sizes = np.exp((features[..., :-1] - self._centre) @ self._slopes)
        return sizes * features[..., -1] * self._effects[columns]


class ErrorModel:
    """Half-widths of intervals, from the errors of several folds.

    Each fold's errors are measured in sizes that were learned from the other folds, since a model
    that had seen them would flatter them.
    """

    def __init__(self, folds: list[HeldOutErrors], width: int, prior: float = 1):
        folds = [each for each in folds if len(each.errors)]
        self._sizes = _Sizes(folds, width, prior) if len(folds) > 1 else None
        if self._sizes:
            ratios = []
            for at, fold in enumerate(folds):
                sizes = _Sizes(folds[:at] + folds[at + 1 :], width, prior)
                ratios.append(fold.errors / sizes(fold.features, fold.columns))
            self._ratios = np.concatenate(ratios)

    def half_widths(self, features: Floats, level: float) -> tuple[Floats, Floats]:
        """How far the lower and the upper bounds lie from predictions with these `features`."""
        if not self._sizes:
            return np.full(features.shape[:-1], -1e9), np.full(features.shape[:-1], 1e9)
        tail = (1 - level) / 2
        below, above = np.quantile(self._ratios, [tail, 1 - tail], method="weibull")
        sizes = self._sizes(features)
        return below * sizes, above * sizes

    def distribution(self, features: Floats) -> tuple[Floats, Floats] | None:
        """The size of each error, and the held-out errors in such units, if there are any."""
        return (self._sizes(features), self._ratios) if self._sizes else None
