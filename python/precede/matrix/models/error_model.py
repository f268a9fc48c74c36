"""How large a prediction's error is likely to be, from features that exist for any method."""

import numpy as np

from precede._runtime.arrays import Floats, Positions
from precede.matrix.models.gaussian import Gaussian
from precede.matrix.models.neighbours import Neighbourhood

# Added to each feature before its log is taken: differences below this say nothing.
FLOOR = 0.03
# A column's own errors get half the say in its size once they come from this many rows.
COLUMN_PRIOR = 10


class ErrorFeatures:
    """Measures of doubt about predictions, against training rows. All are in standard scores."""

    def __init__(self, scores: Floats):
        self._gaussian = Gaussian.fit(scores)
        self._neighbourhood = Neighbourhood.of(scores, self._gaussian)

    def of(self, rows: Floats, predicted: Floats) -> Floats:
        """For each cell of `rows`, the logs of its features, along a last axis."""
        gaussian, filled = self._gaussian, self._neighbourhood.filled
        known = ~np.isnan(rows)
        misfits = (gaussian.misfits(rows) + 1) / (known.sum(axis=1) + 1)
        near = self._neighbourhood.near(rows, [])
        weights = near.closeness**4 + 1e-300
        weights /= weights.sum(axis=1, keepdims=True)
        first, second = near.combine(weights, filled), near.combine(weights, filled**2)
        features = np.broadcast_arrays(
            np.sqrt(gaussian.variances(known)),  # what the known columns leave open
            np.sqrt(misfits)[:, None],  # how unusual the row is
            1 - near.closeness.max(axis=1, keepdims=True),  # how far its nearest neighbour is
            np.sqrt(np.maximum(second - first**2, 0)),  # how much its neighbours differ
            np.abs(predicted - first),  # how far the prediction is from theirs
            np.abs(predicted - gaussian.fill(rows)),  # and from a linear one
        )
        return np.log(np.stack(features, axis=-1) + FLOOR)


class ErrorModel:
    """A log-linear model of the absolute error, with an effect for each column."""

    def __init__(self, features: Floats, errors: Floats, rows: Positions, columns: Positions):
        """Fit to the `errors` in held-out cells, which lie in these `rows` and `columns`."""
        self._centre = features.sum(axis=0) / max(len(features), 1)
        self._slopes, self._effects = np.zeros(features.shape[1]), np.ones(0)
        self._ratios = errors
        if not len(errors):
            return
        sizes, features = np.abs(errors) + 1e-9, features - self._centre
        # Gamma regression with a log link, by Fisher scoring. The ridge is worth a few rows.
        ridge = len(errors) / len(np.unique(rows)) * np.eye(features.shape[1])
        step = np.linalg.inv(features.T @ features + ridge)
        for _ in range(20):
            ratios = sizes / np.exp(features @ self._slopes)
            ratios /= ratios.mean()
            gradient = features.T @ (ratios - 1) - ridge @ self._slopes
            self._slopes += np.clip(step @ gradient, -0.3, 0.3)

        # A cell's own row is left out of its column's effect, which would flatter the errors.
        cells, cell = np.unique(np.stack([rows, columns]), axis=1, return_inverse=True)
        means = np.bincount(cell, ratios) / np.bincount(cell)
        sums = np.bincount(cells[1], means) + COLUMN_PRIOR
        counts = np.bincount(cells[1]) + COLUMN_PRIOR
        self._effects = sums / counts
        others = (sums[columns] - means[cell]) / (counts[columns] - 1)
        self._ratios = errors / (np.exp(features @ self._slopes) * others)

    def half_widths(self, features: Floats, level: float) -> tuple[Floats, Floats]:
        """How far the lower and the upper bounds lie from predictions with these `features`."""
        effects = np.append(self._effects, np.ones(features.shape[1] - len(self._effects)))
        sizes = np.exp((features - self._centre) @ self._slopes) * effects
        if not len(self._ratios):
            return 0 * sizes, 0 * sizes
        below, above = np.quantile(
            self._ratios, [(1 - level) / 2, (1 + level) / 2], method="weibull"
        )
        return below * sizes, above * sizes
