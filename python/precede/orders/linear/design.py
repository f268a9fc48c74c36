"""The linear model: score = x' W z + drift.

x holds an item's attributes and an indicator of the item itself. z holds a 1 and then the order's
context. So W's first column has the main effects, and each other column how they shift with one
feature of the context. Only orders with a time have drift.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np
import pandas as pd

from precede import _core
from precede._runtime.arrays import Floats, Positions, rounded, sums_by
from precede.errors import DataWarning, warn
from precede.orders.linear.drift import Paths
from precede.orders.linear.profiles import Profiles
from precede.tables.attributes import is_category
from precede.tables.csr import Csr, row_kron
from precede.tables.encoding import Features

_MOST_CELLS = 2_000_000
_MANY_VALUES = 200
_MOST_SPLINES = 30
"""Among more numbers than this, splines cost more time than the rest of the fit, and add noise."""


@dataclass(frozen=True)
class Design:
    """The columns of x and of z."""

    items: Features
    context: Features

    @classmethod
    def of(
        cls,
        profiles: Profiles,
        splines: bool,
        item_effects: bool,
        anonymous: bool = False,
        far_tails: bool = True,
    ) -> Self:
        """The design for training data. Of `anonymous` items, only "none" has its own effect."""
        weights, rows = profiles.orders.exposure(), len(profiles.attributes)
        by_row = sums_by(profiles.row, weights, rows)
        splines &= sum(kind.kind == "f" for kind in profiles.attributes.dtypes) <= _MOST_SPLINES
        frame, labels = profiles.attributes, item_effects and not anonymous
        encoded = partial(Features.of, splines=splines, far_tails=far_tails)
        items = encoded(frame, by_row, labels=labels, none=anonymous)
        most = max(_MOST_CELLS // max(1, items.size), 12)
        by_source = sums_by(profiles.source, weights, len(profiles.context))
        context = commonest(profiles.context, profiles.counts, most)
        return cls(items, encoded(context, by_source))

    @property
    def shape(self) -> tuple[int, int]:
        """The shape of W."""
        return self.items.size, 1 + self.context.size

    def effects(self, coefficients: Floats) -> Floats:
        """W centred on both sides, which is what uncentred columns multiply."""
        return self.centre(np.array(coefficients, float, order="C"))

    def effects_gradient(self, gradient: Floats) -> Floats:
        """The transpose of `effects`."""
        return self.centre(np.array(gradient, float, order="C"), transposed=True)

    def centre(self, cells: Floats, transposed: bool = False, depth: int = 1) -> Floats:
        """Either of those in place, on each W in an array. Each cell of W has `depth` numbers."""
        flat, items = cells.reshape(-1), self.items
        assert cells.flags.c_contiguous
        _core.centre(flat, self.shape[1] * depth, items.offsets, items.means, transposed)
        if self.context.size:
            _core.centre(flat, depth, *self._with_main, transposed)
        return cells

    def side_by_side(self, profiles: Profiles) -> Csr:
        """x and z in a row for each profile."""
        x, z = self.items.cells(profiles.attributes), self.context.cells(profiles.context)
        columns = np.hstack([x[0][profiles.row], self.items.size + z[0][profiles.source]])
        cells = np.hstack([x[1][profiles.row], z[1][profiles.source]])
        return Csr.of_rows(columns, cells, self.items.size + self.context.size)

    def item_of(self, profiles: Profiles) -> Positions:
        """Each profile's place among the items with effects of their own, or -1."""
        if not len(self.items.columns_of("label")):
            return np.full(len(profiles.row), -1)
        at, is_known = self.items.terms[-1].cells(profiles.attributes)
        return np.where(is_known, at, -1)[profiles.row, 0]

    @cached_property
    def _with_main(self) -> tuple[Positions, Floats]:
        """The offsets and means of z's terms, of which the first is its 1."""
        return np.append(0, 1 + self.context.offsets), np.append(0, self.context.means)


class ModelMatrix:
    """A design's uncentred columns for some profiles, kept as two sparse factors."""

    def __init__(self, design: Design, profiles: Profiles) -> None:
        self.design, self.row, (height, width) = design, profiles.row, design.shape
        self._x = design.items.cells(profiles.attributes)
        self.x = Csr.of_rows(*self._x, height)
        columns, cells = design.context.cells(profiles.context)
        ones = np.ones((len(cells), 1), np.int32)
        self._z = np.hstack([0 * ones, columns + 1]), np.hstack([ones, cells])
        self._z = self._z[0][profiles.source], self._z[1][profiles.source]
        # Each profile picks its row of x W, and weighs that row's cells by its z. Where z is so
        # wide that most of x W would go unused, it picks the cells of W themselves.
        rows, per_row = self._x[1].shape
        if rows * width > self._z[1].size * per_row:
            self._left, self._picks = Csr.diagonal(np.ones(height)), self.matrix()
        else:
            picked = self.row[:, None] * width + self._z[0]
            self._left, self._picks = self.x, Csr.of_rows(picked, self._z[1], rows * width)

    def scores(self, coefficients: Floats) -> Floats:
        """Each profile's score."""
        return self._picks @ (self._left @ self.design.effects(coefficients)).ravel()

    def gradient(self, by_profile: Floats) -> Floats:
        """The gradient in W, from the gradient in the scores."""
        return self.design.effects_gradient(self._gather(self._left, self._picks, by_profile))

    def diagonal(self, by_profile: Floats) -> Floats:
        """About the diagonal of the Hessian in W, from its diagonal in the scores."""
        left, picks, kept = self._squared
        return self._gather(left, picks, by_profile) * kept

    def matrix(self) -> Csr:
        """A row per profile and a column per cell of W."""
        x, (height, width) = (self._x[0][self.row], self._x[1][self.row]), self.design.shape
        return Csr.of_rows(*row_kron(x, self._z, width), height * width)

    def square(self, form: Callable[[Csr], Floats]) -> Floats:
        """A quadratic `form` of `matrix`, such as a Hessian. It is cheaper to take of the picks."""
        if self._left is not self.x or self.x.shape[0] > self.x.width:
            return form(self.matrix())
        square = form(self._picks)
        for _ in range(2):
            square = self.x.transposed_times_wide(square.reshape(self.x.shape[0], -1))
            square = square.reshape(math.prod(self.design.shape), -1).T
        return square.T

    @cached_property
    def _squared(self) -> tuple[Csr, Csr, Floats]:
        """The factors with their cells squared, and the share of a square that centring leaves."""
        kept = np.outer(1 - self.design.items.means, np.append(1, 1 - self.design.context.means))
        return self._left.squared(), self._picks.squared(), kept

    def _gather(self, left: Csr, picks: Csr, by_profile: Floats) -> Floats:
        return left.transposed_times((by_profile @ picks).reshape(-1, self.design.shape[1]))


@dataclass(frozen=True)
class LinearModel:
    """A design with its W, and any drift."""

    design: Design
    coefficients: Floats
    paths: Paths | None = None

    def scores(self, profiles: Profiles) -> Floats:
        """Each profile's score."""
        columns = ModelMatrix(self.design, profiles)
        return rounded(columns.scores(self.coefficients) + self.drifts(profiles))

    def drifts(self, profiles: Profiles) -> Floats | float:
        """What time adds to each profile's score.

        Where items come and go, those that play most are the best. So a newcomer is not as good as
        the average opponent, which scores 0, but as the average item.
        """
        if self.paths is None or profiles.time is None:
            return 0.0
        item, items = self.design.item_of(profiles), self.design.items.columns_of("label")
        newcomer = -self.design.items.means[items] @ self.coefficients[items, 0]
        bridge = self.paths.drift.bridge(item, profiles.time)
        return np.where(item < 0, newcomer, bridge.mean(self.paths.values))


def commonest(context: pd.DataFrame, counts: Floats, most: int) -> pd.DataFrame:
    """The context with no more than the `most` commonest values of each column."""
    if context.columns.empty:
        return context
    columns = {name: _supported(column, counts, most) for name, column in context.items()}
    return pd.DataFrame(columns)


def _supported(column: pd.Series, counts: Floats, most: int) -> pd.Series:
    """A column of context with its `most` commonest values. Among many, none of one order."""
    if not is_category(column) or len(column.array.categories) <= min(most, _MANY_VALUES):
        return column
    codes = column.array.codes.astype(np.int64)
    totals = sums_by(codes + 1, counts, len(column.array.categories) + 1)[1:]
    kept = np.argsort(-totals, kind="stable")[:most]
    kept = kept[totals[kept] > 1]
    lost = (codes >= 0) & ~np.isin(codes, kept)
    if lost.any():
        warn(
            f"the context {column.name!r} has {np.count_nonzero(totals):,} values, and only the "
            f"commonest {len(kept):,} get shifts of their own: the others count as average",
            DataWarning,
        )
    return column.mask(lost)
