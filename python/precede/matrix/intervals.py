"""Prediction intervals for any matrix method, from its errors on held-out training rows.

This is normalised conformal prediction (Papadopoulos, Gammerman and Vovk, 2008). A small regression
predicts the size of each cell's error, and the bounds are quantiles of the held-out errors in units
of that size.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from precede._runtime.arrays import Flags, Floats, Positions, batches
from precede.errors import DataError
from precede.matrix.dataset import Matrix
from precede.matrix.masking import Masking, canonical, squared_errors
from precede.matrix.models.error_model import ErrorFeatures, ErrorModel
from precede.matrix.models.scales import Scale
from precede.matrix.models.tuning import check_width
from precede.tables.folds import FOLDS, fold_of

REPEATS = 1000
# Cases share patterns of known cells, since some methods fit a model for each pattern.
SHARING = 8


class Predictor(Protocol):
    """What is needed of a method that has learned from some rows."""

    def filled(self, rows: Matrix) -> Floats: ...
    def extended(self, rows: Matrix, features: Floats) -> Floats: ...


@dataclass(frozen=True)
class _Fold:
    """A copy of the method that learned without one fold, from the columns that had a value."""

    model: Predictor
    columns: Positions
    features: ErrorFeatures


class Intervals:
    """Calibrates a method for rows with about 0, 1, 2, 4, 8, ... known cells, each on demand."""

    def __init__(self, learn: Callable[[Matrix], Predictor], matrix: Matrix):
        if len(matrix.values) < FOLDS:
            raise DataError(f"errors are measured on held-out rows, so train on at least {FOLDS}")
        check_width(matrix.values)
        rows, self._order = canonical(matrix.values)
        self._learn, self._sample, self._fold = learn, matrix.part(rows), fold_of(len(rows))
        self._values = self._sample.values[:, self._order]
        self._scale = Scale.of(matrix.values[:, self._order])
        self._floor, self._ceiling = _bounds(matrix.values)
        # A few equal cells say nothing of how a column varies.
        few = (~np.isnan(matrix.values)).sum(axis=0) < FOLDS
        self._lone = few & (self._scale.sd == 0)[np.argsort(self._order)]
        self._features = ErrorFeatures(self._scale.scores(self._values))
        self._fold_of = dict(zip(map(_key, self._values), self._fold, strict=True))
        self._error_models: dict[int, ErrorModel] = {}

    def around(self, rows: Floats, filled: Floats, level: float) -> tuple[Floats, Floats]:
        """The lower and upper bounds around the predictions `filled` for `rows`."""
        bounds = np.empty((2, *rows.shape))
        bands = np.ceil(np.log2(np.maximum((~np.isnan(rows)).sum(axis=1), 0.5))).astype(int)
        for band in np.unique(bands).tolist():
            if band not in self._error_models:
                self._error_models[band] = self._calibrate(band)
            members = np.flatnonzero(bands == band)
            for batch in batches(len(members), rows.shape[1]):
                cells = np.ix_(members[batch], self._order)
                features = self._features_of(rows[cells], filled[cells])
                below, above = self._error_models[band].half_widths(features, level)
                bounds[0][cells] = filled[cells] + below * self._scale.sd
                bounds[1][cells] = filled[cells] + above * self._scale.sd
        lower, upper = np.clip(bounds, self._floor, self._ceiling)
        lower[:, self._lone], upper[:, self._lone] = -np.inf, np.inf
        return np.minimum(lower, filled), np.maximum(upper, filled)

    def column_errors(self) -> Floats:
        """Each column's root mean squared error, on held-out rows that know half their cells."""
        masking, sd = Masking.of_half(self._values, REPEATS, SHARING), np.ones(len(self._order))
        guesses = np.vstack([filled for _, _, filled in self._held_out(masking)])
        squares = squared_errors(self._values[masking.rows], guesses, masking.hidden, sd)
        return np.sqrt(squares.mean(axis=0).filled(np.nan))[np.argsort(self._order)]

    def new_column_half_widths(self, blank: Flags, level: float) -> Floats:
        """How far the bounds lie from predictions for new columns, in rows `blank` or not."""
        if not self._new_column_errors[0].size:
            return np.array([[[-np.inf]], [[np.inf]]])
        tails = np.quantile(self._new_column_errors, [(1 - level) / 2, (1 + level) / 2], axis=1)
        half_widths = np.array([np.minimum(tails[0], 0), np.maximum(tails[1], 0)])
        return half_widths[:, blank.astype(int), None]

    def _features_of(self, rows: Floats, filled: Floats) -> Floats:
        """A training row would vouch for itself, so it is judged by the fold that lacks it."""
        folds = np.array([self._fold_of.get(_key(row), -1) for row in rows])
        rows, filled, features = self._scale.scores(rows), self._scale.scores(filled), []
        for fold in np.unique(folds):
            source = self._features if fold < 0 else self._folds[fold].features
            features.append(source.of(rows[folds == fold], filled[folds == fold]))
        return np.vstack(features)[np.argsort(np.argsort(folds, kind="stable"))]

    def _calibrate(self, band: int) -> ErrorModel:
        """The sizes of errors in rows that know over half of 2 ** `band` cells, and no more."""
        most = int(2.0**band)
        counts = np.unique(np.linspace(min(most // 2 + 1, most), most, 4).astype(int))
        masking = Masking.draw(self._values, counts.tolist(), REPEATS // len(counts), SHARING)
        shown = self._scale.scores(masking.shown(self._values))
        truth = self._scale.scores(self._values[masking.rows])
        features, errors = [], []
        for fold, run, filled in self._held_out(masking):
            predicted = self._scale.scores(filled)
            features.append(fold.features.of(shown[run], np.nan_to_num(predicted)))
            errors.append(truth[run] - predicted)
        scored = masking.hidden & ~np.isnan(np.vstack(errors)) & (self._scale.sd > 0)
        at, columns = np.nonzero(scored)
        rows = masking.rows[at]
        return ErrorModel(np.vstack(features)[scored], np.vstack(errors)[scored], rows, columns)

    def _held_out(self, masking: Masking) -> Iterator[tuple[_Fold, slice, Floats]]:
        """Each fold's predictions for its cases, with the columns in canonical order."""
        asked = self._sample.part(masking.rows)
        asked = asked.holding(masking.shown(self._values)[:, np.argsort(self._order)])
        for number, run in masking.folds(len(self._values)):
            fold = self._folds[number]
            filled = np.full(asked.values[run].shape, np.nan)
            filled[:, fold.columns] = fold.model.filled(asked.part(run, fold.columns))
            yield fold, run, filled[:, self._order]

    @cached_property
    def _folds(self) -> list[_Fold]:
        folds = []
        for fold in range(FOLDS):
            kept = self._fold != fold
            columns = np.flatnonzero(~np.isnan(self._sample.values[kept]).all(axis=0))
            model = self._learn(self._sample.part(kept, columns))
            features = ErrorFeatures(self._scale.scores(self._values[kept]))
            folds.append(_Fold(model, columns, features))
        return folds

    @cached_property
    def _new_column_errors(self) -> Floats:
        """Errors in held-out columns of held-out rows, known in full and then not at all."""
        errors = [np.zeros((2, 0))]
        for fold, trained in enumerate(self._folds):
            held = fold_of(len(self._order))[np.argsort(self._order)] == fold
            columns = np.setdiff1d(trained.columns, np.flatnonzero(held))
            training = self._sample.part(self._fold != fold, columns)
            training = training.part(~training.blank)
            if held.any() and training.values.size:
                model = self._learn(training)
                known, new = (self._sample.part(self._fold == fold, at) for at in (columns, held))
                blank = known.holding(np.full(known.values.shape, np.nan))
                guesses = [model.extended(rows, new.column_features) for rows in (known, blank)]
                errors.append((new.values - guesses)[:, ~np.isnan(new.values)])
        return np.hstack(errors)


def _key(row: Floats) -> bytes:
    return np.where(np.isnan(row), np.inf, row).tobytes()


def _bounds(values: Floats) -> tuple[Floats, Floats]:
    """Bounds on each column. An extreme that many cells share, such as 0 or 100, is a limit."""
    least, most = np.nanmin(values, axis=0), np.nanmax(values, axis=0)
    floor = np.where((values == least).sum(axis=0) >= 3, least, np.where(least >= 0, 0, -np.inf))
    return floor, np.where((values == most).sum(axis=0) >= 3, most, np.inf)
