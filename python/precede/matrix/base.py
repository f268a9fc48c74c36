"""The base class of methods that fill the gaps in a matrix of scores."""

from abc import abstractmethod
from functools import partial
from typing import Any, Self, Unpack

import numpy as np
import pandas as pd

from precede._runtime.arguments import check_choice, check_level
from precede._runtime.arrays import Floats, batches
from precede.errors import DataError, MethodError
from precede.matrix.dataset import Matrix, as_matrix
from precede.matrix.intervals import Intervals
from precede.matrix.masking import Masking, canonical, squared_errors
from precede.matrix.models.scales import moments, reciprocal
from precede.matrix.schema import Labelled, Request
from precede.matrix.sides import SideTables
from precede.method import Method
from precede.model_files import State
from precede.registry import unfitted
from precede.tables.frames import Table


class MatrixMethod(Method):
    """A method that learns from a matrix of scores, and fills the gaps in new rows.

    A subclass gives two hooks, `learn` and `fill`, which see only arrays. This class matches
    labels, checks the input, keeps known cells untouched, and calibrates intervals.

    >>> class RowOffset(MatrixMethod):
    ...     def learn(self, matrix):
    ...         self.means_ = np.nanmean(matrix.values, axis=0)
    ...     def fill(self, rows):
    ...         return self.means_ + np.nanmean(rows.values - self.means_, axis=1, keepdims=True)
    >>> RowOffset().fit({"a": [1, 3], "b": [11, 13]}).predict({"a": 5})
         a     b
    0  5.0  15.0
    """

    task = "matrix"
    training_: Matrix
    """What `learn` was given. It is saved with the model, and is back before `set_state`."""

    _intervals: Intervals | None

    @abstractmethod
    def learn(self, matrix: Matrix) -> None:
        """Hook: learn from `matrix`, in which every row and every column has a known cell."""

    @abstractmethod
    def fill(self, rows: Matrix) -> Floats:
        """Hook: an array like `rows.values` with a prediction in each gap.

        Each row has a gap, and a known cell or features. Its result must not depend on the others.
        """

    def extend(self, rows: Matrix, features: Floats) -> Floats:
        """Optional hook: for `rows` with no gaps, the values of new columns with these features."""
        raise MethodError(f"{type(self).__name__} can't predict new columns")

    def fit(self, matrix: Table, y: None = None, **tables: Unpack[SideTables]) -> Self:
        """Learn from `matrix`, in which NaN is a gap.

        The keywords `row_attributes`, `column_attributes`, `row_similarity` and `column_similarity`
        are tables with a row for each row, or each column. They may describe later ones too.
        """
        self._fitted = False
        self._labelled = Labelled.fit(as_matrix(matrix), tables, self._extends)
        self.fit_arrays(self._labelled.matrix)
        self._fitted = True
        return self

    def predict(self, rows: Table, **tables: Unpack[SideTables]) -> pd.DataFrame:
        """`rows` with their gaps filled and their known cells untouched.

        Columns are matched by label, and those that `rows` lack are added. A dict or a Series is
        one row. The keywords describe rows and columns that `fit` was not told of.
        """
        return self._answer(self._request(rows, tables))

    def predict_interval(
        self, rows: Table, level: float = 0.9, **tables: Unpack[SideTables]
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Lower and upper bounds that hold a share `level` of the true values in gaps.

        They are calibrated on held-out training rows, for which the first call refits the method
        five times. A known cell is its own bounds. It takes the keywords of `predict`.
        """
        level, request = check_level(level), self._request(rows, tables)
        intervals = self._calibrated()
        lower, upper = intervals.around(request.rows.values, self.filled(request.rows), level)
        extended = self.extended(request.recalled, request.new_features)
        blank = request.recalled.blank
        below, above = intervals.new_column_half_widths(blank, level) if extended.size else (0, 0)
        return request.answer(lower, extended + below), request.answer(upper, extended + above)

    def transform(self, rows: Table, **tables: Unpack[SideTables]) -> pd.DataFrame:
        """`predict`, with the columns in the training matrix's order, as a `Pipeline` needs."""
        return self.predict(rows, **tables)[self._labelled.frame.columns]

    def fit_transform(
        self, matrix: Table, y: None = None, **tables: Unpack[SideTables]
    ) -> pd.DataFrame:
        """Learn from `matrix`, and fill its own gaps. It takes the keywords of `fit`."""
        return self._answer(self.fit(matrix, **tables)._labelled.own(self._extends))

    def score(self, rows: Table, y: None = None, **tables: Unpack[SideTables]) -> float:
        """R² on `rows`, with a random half of each one's cells known and the rest predicted.

        1 is perfect, and 0 is as good as the training columns' means. Each column's errors count
        in its own standard deviations.
        """
        matrix = self._request(rows, tables).rows
        matrix = matrix.part(~matrix.blank)
        if not len(matrix.values):
            raise DataError("the rows have no known cell to score against")
        matrix = matrix.part(canonical(matrix.values)[0])
        masking = Masking.of_half(matrix.values, max(len(matrix.values), 50))
        predicted = self.filled(matrix.part(masking.rows).holding(masking.shown(matrix.values)))
        mean, sd = moments(self.training_.values)
        truth, hidden = matrix.values[masking.rows], masking.hidden & (sd > 0)
        squares = (squared_errors(truth, guess, hidden, sd) for guess in (predicted, mean))
        ours, trivial = (each.filled(0).sum() for each in squares)
        return float(1 - ours / trivial) if trivial else 0.0

    def explain(self) -> pd.DataFrame:
        """For each column: its known cells, their mean and sd, and how well it is predicted.

        `rmse` is the error on held-out training rows that know half of their cells, and `r2` is
        the share of the column's variance that this leaves explained.
        """
        rmse = pd.Series(self._calibrated().column_errors(), self._labelled.columns)
        frame, (_, sd) = self._labelled.frame, moments(self.training_.values)
        table = {
            "known": frame.count(),
            "mean": frame.mean(),
            "sd": frame.std(ddof=0),
            "rmse": rmse,
        }
        table["r2"] = (1 - (rmse * reciprocal(sd)) ** 2).where(sd > 0)
        return pd.DataFrame(table, frame.columns).rename_axis("column")

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """The labels of the columns that `transform` returns."""
        self._check_fitted()
        return self._labelled.frame.columns.to_numpy(object)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Accept a `Pipeline`'s request for pandas frames, which is what always comes back."""
        check_choice("transform", transform or "default", ("default", "pandas"))
        return self

    def fit_arrays(self, matrix: Matrix) -> Self:
        """`fit` without labels, for a model that is a part of another. `filled` then predicts."""
        self.training_, self._intervals = matrix, None
        self.learn(matrix)
        return self

    def filled(self, rows: Matrix) -> Floats:
        """The values of `rows` with no gaps. A row of which nothing is known gets column means."""
        gaps, filled = np.isnan(rows.values), rows.values.copy()
        blank = rows.blank & ~rows.row_features.any(axis=1)
        if blank.any():
            filled[blank] = moments(self.training_.values)[0]
        asked = np.flatnonzero(gaps.any(axis=1) & ~blank)
        for batch in batches(len(asked), gaps.shape[1]):
            given = rows.part(asked[batch])
            predicted = np.asarray(self.fill(given), float)
            if predicted.shape != given.values.shape:
                raise MethodError(
                    f"{type(self).__name__}.fill must return an array of shape "
                    f"{given.values.shape}, not {predicted.shape}"
                )
            filled[asked[batch]] = np.where(np.isnan(given.values), predicted, given.values)
        return filled

    def extended(self, rows: Matrix, features: Floats) -> Floats:
        """The values of new columns with these `features`."""
        if not len(features):
            return np.zeros((len(rows.values), 0))
        return self.extend(rows.holding(self.filled(rows)), features)

    @property
    def _extends(self) -> bool:
        return type(self).extend is not MatrixMethod.extend

    def _calibrated(self) -> Intervals:
        self._check_fitted()
        if self._intervals is None:
            self._intervals = Intervals(partial(_learned, self), self.training_)
        return self._intervals

    def _request(self, rows: Table, tables: SideTables) -> Request:
        self._check_fitted()
        return self._labelled.request(rows, tables, self._extends)

    def _answer(self, request: Request) -> pd.DataFrame:
        extended = self.extended(request.recalled, request.new_features)
        return request.answer(self.filled(request.rows), extended)

    def _try_out(self) -> None:
        row = self._labelled.frame.iloc[:1].dropna(axis=1)
        for known in (row.iloc[:, :1], row.iloc[:, 1:]):
            self.predict(known)

    def _get_schema(self) -> State:
        return self._labelled.to_state()

    def _set_schema(self, schema: State) -> None:
        self._labelled = Labelled.from_state(schema)
        self.training_, self._intervals = self._labelled.matrix, None


def _learned(method: MatrixMethod, matrix: Matrix) -> MatrixMethod:
    return unfitted(method, "matrix").fit_arrays(matrix)
