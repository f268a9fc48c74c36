"""Prediction intervals for any matrix method, from its errors on held-out training rows.

This is conformal prediction with a learned scale. A small regression predicts the size of each
cell's error, and the bounds are quantiles of the held-out errors in units of that size.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from precede._runtime.arrays import Flags, Floats, Positions
from precede.errors import DataError
from precede.matrix.dataset import Matrix
from precede.matrix.masking import FOLDS, Trials, canonical
from precede.matrix.models.error_model import Clues, ErrorSizes
from precede.matrix.models.gaussian import batches
from precede.matrix.models.scales import Scale
from precede.matrix.models.tuning import check_width

if TYPE_CHECKING:
    from precede.matrix.base import MatrixMethod

REPEATS = 1000
# Trials share patterns of known cells, since some methods fit a model for each pattern.
SHARING = 8


@dataclass(frozen=True)
class _Fold:
    """A copy of the method that learned without one fold, from the columns that had a value."""

    model: "MatrixMethod"
    columns: Positions
    clues: Clues


class Intervals:
    """Calibrates a method for rows with about 0, 1, 2, 4, 8, ... known cells, each on demand."""

    def __init__(self, model: "MatrixMethod", matrix: Matrix):
        if len(matrix.values) < FOLDS:
            raise DataError(f"errors are measured on held-out rows, so train on at least {FOLDS}")
        check_width(matrix.values)
        rows, self._order = canonical(matrix.values)
        self._model, self._sample = model, matrix.part(rows)
        self._values = self._sample.values[:, self._order]
        self._scale = Scale.of(matrix.values[:, self._order])
        self._floor, self._ceiling = _walls(matrix.values)
        # A few equal cells say nothing of how a column varies.
        few = (~np.isnan(matrix.values)).sum(axis=0) < FOLDS
        self._lone = few & (self._scale.spread == 0)[np.argsort(self._order)]
        self._clues = Clues(self._scale.scores(self._values))
        self._fold_of = {_key(row): at % FOLDS for at, row in enumerate(self._values)}
        self._sizes: dict[int, ErrorSizes] = {}

    def around(self, rows: Floats, filled: Floats, level: float) -> tuple[Floats, Floats]:
        """The lower and upper bounds around the predictions `filled` for `rows`."""
        bounds = np.empty((2, *rows.shape))
        bands = np.ceil(np.log2(np.maximum((~np.isnan(rows)).sum(axis=1), 0.5))).astype(int)
        for band in np.unique(bands).tolist():
            if band not in self._sizes:
                self._sizes[band] = self._calibrate(band)
            members = np.flatnonzero(bands == band)
            for batch in batches(len(members), rows.shape[1]):
                cells = np.ix_(members[batch], self._order)
                clues = self._clues_of(rows[cells], filled[cells])
                below, above = self._sizes[band].reaches(clues, level)
                bounds[0][cells] = filled[cells] + below * self._scale.spread
                bounds[1][cells] = filled[cells] + above * self._scale.spread
        lower, upper = np.clip(bounds, self._floor, self._ceiling)
        lower[:, self._lone], upper[:, self._lone] = -np.inf, np.inf
        return np.minimum(lower, filled), np.maximum(upper, filled)

    def column_errors(self) -> Floats:
        """Each column's root mean squared error, on held-out rows that know half their cells."""
        half = int(np.median((~np.isnan(self._values)).sum(axis=1))) // 2
        trials = Trials.draw(self._values, [half], REPEATS, SHARING)
        errors = np.vstack([filled for _, _, filled in self._held_out(trials)])
        errors -= self._values[trials.rows]
        scored = trials.hidden & ~np.isnan(errors)
        squares = np.sum(errors**2, axis=0, where=scored)
        counts = np.where(scored.any(axis=0), scored.sum(axis=0), np.nan)
        return np.sqrt(squares / counts)[np.argsort(self._order)]

    def new_column_reaches(self, blank: Flags, level: float) -> Floats:
        """How far the bounds lie from predictions for new columns, in rows `blank` or not."""
        if not self._new_column_errors[0].size:
            return np.array([[[-np.inf]], [[np.inf]]])
        tails = np.quantile(self._new_column_errors, [(1 - level) / 2, (1 + level) / 2], axis=1)
        reaches = np.array([np.minimum(tails[0], 0), np.maximum(tails[1], 0)])
        return reaches[:, blank.astype(int), None]

    def _clues_of(self, rows: Floats, filled: Floats) -> Floats:
        """A training row would vouch for itself, so its clues come from the fold that lacks it."""
        folds = np.array([self._fold_of.get(_key(row), -1) for row in rows])
        rows, filled, clues = self._scale.scores(rows), self._scale.scores(filled), []
        for fold in np.unique(folds):
            source = self._clues if fold < 0 else self._folds[fold].clues
            clues.append(source.of(rows[folds == fold], filled[folds == fold]))
        return np.vstack(clues)[np.argsort(np.argsort(folds, kind="stable"))]

    def _calibrate(self, band: int) -> ErrorSizes:
        """The sizes of errors in rows that know over half of 2 ** `band` cells, and no more."""
        most = int(2.0**band)
        counts = np.unique(np.linspace(min(most // 2 + 1, most), most, 4).astype(int))
        trials = Trials.draw(self._values, counts.tolist(), REPEATS // len(counts), SHARING)
        shown = self._scale.scores(trials.shown(self._values))
        truth = self._scale.scores(self._values[trials.rows])
        clues, errors = [], []
        for fold, run, filled in self._held_out(trials):
            predicted = self._scale.scores(filled)
            clues.append(fold.clues.of(shown[run], np.nan_to_num(predicted)))
            errors.append(truth[run] - predicted)
        scored = trials.hidden & ~np.isnan(np.vstack(errors)) & (self._scale.spread > 0)
        at, columns = np.nonzero(scored)
        return ErrorSizes(
            np.vstack(clues)[scored], np.vstack(errors)[scored], trials.rows[at], columns
        )

    def _held_out(self, trials: Trials) -> Iterator[tuple[_Fold, slice, Floats]]:
        """Each fold's predictions for its trials, with the columns in canonical order."""
        asked = self._sample.part(trials.rows)
        asked = asked.holding(trials.shown(self._values)[:, np.argsort(self._order)])
        for _, run in trials.folds(len(self._values)):
            fold = self._folds[trials.rows[run.start] % FOLDS]
            filled = np.full(asked.values[run].shape, np.nan)
            filled[:, fold.columns] = fold.model._filled(asked.part(run, fold.columns))
            yield fold, run, filled[:, self._order]

    @cached_property
    def _folds(self) -> list[_Fold]:
        folds = []
        for fold in range(FOLDS):
            kept = np.arange(len(self._values)) % FOLDS != fold
            columns = np.flatnonzero(~np.isnan(self._sample.values[kept]).all(axis=0))
            model = self._model._refitted(self._sample.part(kept, columns))
            folds.append(_Fold(model, columns, Clues(self._scale.scores(self._values[kept]))))
        return folds

    @cached_property
    def _new_column_errors(self) -> Floats:
        """Errors in held-out columns of held-out rows, known in full and then not at all."""
        errors = [np.zeros((2, 0))]
        for fold, trained in enumerate(self._folds):
            held = np.isin(np.arange(len(self._order)), self._order[fold::FOLDS])
            columns = np.setdiff1d(trained.columns, np.flatnonzero(held))
            training = self._sample.part(np.arange(len(self._values)) % FOLDS != fold, columns)
            training = training.part(~training.blank)
            if held.any() and training.values.size:
                model = self._model._refitted(training)
                known, new = (
                    self._sample.part(slice(fold, None, FOLDS), at) for at in (columns, held)
                )
                blank = known.holding(np.full(known.values.shape, np.nan))
                guesses = [model._extended(rows, new.column_features) for rows in (known, blank)]
                errors.append((new.values - guesses)[:, ~np.isnan(new.values)])
        return np.hstack(errors)


def _key(row: Floats) -> bytes:
    return np.where(np.isnan(row), np.inf, row).tobytes()


def _walls(values: Floats) -> tuple[Floats, Floats]:
    """Bounds on each column. An extreme that many cells share, such as 0 or 100, is a limit."""
    least, most = np.nanmin(values, axis=0), np.nanmax(values, axis=0)
    floor = np.where((values == least).sum(axis=0) >= 3, least, np.where(least >= 0, 0, -np.inf))
    return floor, np.where((values == most).sum(axis=0) >= 3, most, np.inf)
