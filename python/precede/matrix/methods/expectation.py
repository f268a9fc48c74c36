"""The mean of a gap's value. A fill in logs is its median, which hides the chance of a timeout.

The mean is the smearing estimate of Duan (1983), from the errors in rows that showed no cell. A
forest of the rows' features then corrects the differences between the columns, as far as that picks
better ones for held-out rows.
"""

from functools import cached_property

import numpy as np

from precede._runtime.arrays import Floats
from precede.matrix.dataset import Matrix
from precede.matrix.models.factor_model import FactorModel
from precede.matrix.models.known import Known
from precede.tables.folds import FOLDS
from precede.tables.forest import ExtraTrees

_SHARES = (np.arange(50) + 0.5) / 50
_TRIED, _WEIGHTS = 1 / 3, (0.5, 0.75, 0.25, 1, 0)


class Expectation:
    """From `training` rows, and the standard scores that were guessed for them when `held_out`."""

    def __init__(self, training: Matrix, model: FactorModel, held_out: Floats) -> None:
        self._training, self._model, self._held_out = training, model, held_out
        errors = model.scale.scores(training.values) - held_out
        errors[:, np.isnan(errors).all(axis=0)] = 0
        self._errors = np.nanquantile(errors, _SHARES, axis=0)

    def __call__(self, rows: Matrix, filled: Floats, sign: int) -> Floats:
        """The mean of each cell of `rows`, given their fills. A `sign` of 1 seeks low ones."""
        scale, low_rank = self._model.scale, self._model.low_rank
        scores = np.vstack([scale.scores(rows.values), np.full(filled.shape[1], np.nan)])
        variances = low_rank.variances(low_rank.infer(*Known.of(scores))[0])
        left = (variances[:-1] / variances[-1]).clip(max=1)  # what known cells leave unexplained
        means = self._smeared(scale.scores(filled), np.sqrt(left))
        if not rows.row_features.size or len(self._held_out) < 2 * FOLDS:
            return means
        truth, unit, forest, held_out = self._forest
        smeared, rows_at = _centred(self._smeared(self._held_out)), np.arange(len(truth))

        def cost(weight: float) -> float:
            mixed = smeared + weight * (held_out - smeared)
            return float(sign * truth[rows_at, (sign * mixed).argmin(axis=1)].sum())

        change = unit * forest(rows.row_features) - _centred(means)
        return means + left * min(_WEIGHTS, key=cost) * change

    def _smeared(self, scores: Floats, sizes: Floats | float = 1.0) -> Floats:
        values = (self._model.values(scores + sizes * each) for each in self._errors)
        return sum(values, np.zeros(scores.shape)) / len(self._errors)

    @cached_property
    def _forest(self) -> tuple[Floats, float, ExtraTrees, Floats]:
        """Its targets, their unit, it, and its out-of-bag predictions."""
        model, values, features = self._model, self._training.values, self._training.row_features
        truth = _centred(model.values(model.low_rank.fill(model.scale.scores(values))))
        unit = float(truth.std()) or 1
        forest, held_out = ExtraTrees.grown(features, truth / unit, np.ones(len(truth)), 0, _TRIED)
        return truth, unit, forest, unit * held_out


def _centred(table: Floats) -> Floats:
    return table - table.mean(axis=1, keepdims=True)
