"""Attributes or context as the centred columns of a linear model."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy

from precede._runtime.arrays import Floats, Positions, offsets_of
from precede.model_files import State
from precede.tables.attributes import is_category
from precede.tables.labels import locate

ITEM = "item"

_KNOTS = 12


@dataclass(frozen=True)
class Term:
    """The columns that come from one attribute.

    A "number" is one standardised column, and `values` holds its mean and spread. A "category" has
    an indicator for each of `values`, as has a "label" for each item. A "curve" shares a number
    between the two knots in `values` that it lies between. `shares` are the columns' means.
    """

    name: str
    kind: str
    values: list[Any]
    shares: Floats

    def cells(self, frame: pd.DataFrame) -> tuple[Positions, Floats]:
        """For each row, the one or two columns that it has, and their values. Missing is 0."""
        if self.kind == "label":
            at = locate(frame.index, pd.Index(self.values), "the model")[:, None]
            return at.clip(0), (at >= 0).astype(float)
        column = frame[self.name].array
        if self.kind == "category":
            code_of = {value: at for at, value in enumerate(self.values)}
            known = np.array([*(code_of.get(value, -1) for value in column.categories), -1])
            at = known[column.codes][:, None]
            return at.clip(0), (at >= 0).astype(float)
        numbers = np.asarray(column)[:, None]
        if self.kind == "number":
            mean, spread = self.values
            return np.zeros(numbers.shape, np.int64), np.nan_to_num((numbers - mean) / spread)
        place = np.interp(numbers, self.values, np.arange(len(self.values)))
        below = np.nan_to_num(place).astype(np.int64).clip(max=len(self.values) - 2)
        return below + np.arange(2), np.nan_to_num(np.hstack([below + 1 - place, place - below]))


class Features:
    """Terms side by side.

    To stay sparse, the columns are not centred: the coefficients are, by `centre`, which comes to
    the same. A value that is missing or new then counts as the average one.
    """

    def __init__(self, terms: list[Term]) -> None:
        self.terms = terms
        self.sizes = np.array([len(term.shares) for term in terms], np.int64)
        self.offsets = offsets_of(self.sizes)
        self.size = int(self.offsets[-1])
        self.shares = np.concatenate([[], *(term.shares for term in terms)])

    @classmethod
    def of(
        cls,
        frame: pd.DataFrame,
        weights: Floats,
        *,
        curves: bool = False,
        labels: bool = False,
        most_values: int | None = None,
    ) -> Self:
        """The terms of the rows that have weight. Attributes that are constant there have none.

        With `most_values`, a column's rarer categories count as missing.
        """
        found: list[Term | None] = []
        for name in sorted(frame.columns):
            column = frame[name]
            if is_category(column):
                codes, values = column.array.codes, column.array.categories
                found.append(_indicators(name, "category", codes, values, weights, most_values))
            else:
                found += _numeric(column.to_numpy(), frame, name, weights, curves)
        if labels:
            codes, values = pd.factorize(frame.index)
            found.append(_indicators(ITEM, "label", codes, values, weights, None))
        return cls([term for term in found if term])

    @cached_property
    def term(self) -> Positions:
        """Each column's term."""
        return np.repeat(np.arange(len(self.terms)), self.sizes)

    def matrix(self, frame: pd.DataFrame) -> Any:
        """The sparse, uncentred columns for the rows of a frame."""
        parts = [term.cells(frame) for term in self.terms]
        none = np.zeros((len(frame), 0), np.int64)
        starts = zip(parts, self.offsets, strict=False)
        columns = np.hstack([none, *(at + start for (at, _), start in starts)])
        cells = np.hstack([none.astype(float), *(cells for _, cells in parts)])
        offsets = np.arange(len(frame) + 1) * cells.shape[1]
        shape = len(frame), self.size
        return scipy.sparse.csr_array((cells.ravel(), columns.ravel(), offsets), shape)

    def centre(self, coefficients: Floats) -> Floats:
        """Coefficients along the first axis, less the mean effect of their term."""
        return coefficients - self._sums((coefficients.T * self.shares).T)

    def centre_gradient(self, gradient: Floats) -> Floats:
        """The transpose of `centre`."""
        return gradient - (self._sums(gradient).T * self.shares).T

    def to_state(self) -> list[State]:
        """The terms as arrays and JSON values."""
        return [vars(term) for term in self.terms]

    @classmethod
    def from_state(cls, state: list[State]) -> Self:
        """Take back what `to_state` gave."""
        return cls([Term(**term) for term in state])

    def _sums(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.offsets[:-1])[self.term] if self.terms else values


def settled(scores: Floats) -> Floats:
    """Scores of about unit size on a grid of 2⁻³⁰, so that rounding can't break a tie."""
    return np.rint(scores * 2.0**30) / 2.0**30


def _indicators(
    name: str, kind: str, codes: Any, values: pd.Index, weights: Floats, most: int | None
) -> Term | None:
    totals = np.bincount(codes.astype(np.int64) + 1, weights, len(values) + 1)[1:]
    seen = np.flatnonzero(
        totals > (np.sort(totals)[-most - 1] if most and most < len(totals) else 0)
    )
    if len(seen) < 2:
        return None
    return Term(name, kind, values[seen].tolist(), totals[seen] / totals[seen].sum())


def _numeric(
    numbers: Floats, frame: pd.DataFrame, name: str, weights: Floats, curves: bool
) -> list[Term]:
    seen = (weights > 0) & ~np.isnan(numbers)
    values = np.unique(numbers[seen])
    if len(values) < 2:
        return []
    size = np.abs(values).max()  # divided out, so that squares neither overflow nor vanish
    share, scaled = weights[seen] / weights[seen].sum(), numbers[seen] / size
    mean = share @ scaled
    spread = np.sqrt(share @ (scaled - mean) ** 2)
    line = Term(name, "number", [float(mean * size), float(spread * size)], np.zeros(1))
    if not curves or len(values) < 3:
        return [line]
    if len(values) > _KNOTS:
        values = values[np.linspace(0, len(values) - 1, _KNOTS * 2 // 3).round().astype(int)]
    at, cells = Term(name, "curve", values.tolist(), values).cells(frame)
    totals = np.bincount(at.ravel(), (cells * weights[:, None]).ravel(), len(values))
    return [line, Term(name, "curve", values.tolist(), totals / totals.sum())]
