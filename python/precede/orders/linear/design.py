"""The linear model: score = x' W z + drift.

x holds an item's attributes and an indicator of the item itself. z holds a 1 and then the order's
context. So W's first column has the main effects, and each other column how they shift with one
feature of the context. Only orders with a time have drift.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy

from precede._runtime.arrays import Floats, Positions, rounded, sums_by
from precede.errors import DataWarning, warn
from precede.orders.linear.drift import Paths
from precede.orders.linear.profiles import Profiles
from precede.tables.attributes import is_category
from precede.tables.encoding import Features, sparse_rows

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
        cls, profiles: Profiles, splines: bool, item_effects: bool, anonymous: bool = False
    ) -> Self:
        """The design for training data. Of `anonymous` items, only "none" has its own effect."""
        weights, rows = profiles.orders.exposure(), len(profiles.attributes)
        by_row = sums_by(profiles.row, weights, rows)
        splines &= sum(kind.kind == "f" for kind in profiles.attributes.dtypes) <= _MOST_SPLINES
        frame, labels = profiles.attributes, item_effects and not anonymous
        items = Features.of(frame, by_row, splines=splines, labels=labels, none=anonymous)
        most = max(_MOST_CELLS // max(1, items.size), 12)
        by_source = sums_by(profiles.source, weights, len(profiles.context))
        context = commonest(profiles.context, profiles.counts, most)
        return cls(items, Features.of(context, by_source, splines=splines))

    @property
    def shape(self) -> tuple[int, int]:
        """The shape of W."""
        return self.items.size, 1 + self.context.size

    def effects(self, coefficients: Floats) -> Floats:
        """W centred on both sides, which is what uncentred columns multiply."""
        return self._on_context(self.context.centre, self.items.centre(coefficients))

    def effects_gradient(self, gradient: Floats) -> Floats:
        """The transpose of `effects`. Both leave any further axes alone."""
        return self._on_context(self.context.centre_gradient, self.items.centre_gradient(gradient))

    def side_by_side(self, profiles: Profiles, kept: Any = None) -> Any:
        """x and z, or the `kept` of their columns, in a sparse row for each profile."""
        columns = self.items.matrix(profiles.attributes)
        if len(profiles.context.columns) or profiles.time is not None:
            context = self.context.matrix(profiles.context)[profiles.source]
            columns = scipy.sparse.hstack([columns[profiles.row], context], "csr")
        return columns if kept is None or len(kept) == columns.shape[1] else columns[:, kept]

    def item_of(self, profiles: Profiles) -> Positions:
        """Each profile's place among the items with effects of their own, or -1."""
        if not len(self.items.columns_of("label")):
            return np.full(len(profiles.row), -1)
        at, is_known = self.items.terms[-1].cells(profiles.attributes)
        return np.where(is_known, at, -1)[profiles.row, 0]

    def _on_context(self, centre: Any, cells: Floats) -> Floats:
        if not self.context.size:
            return cells
        shifts = centre(cells[:, 1:].swapaxes(0, 1)).swapaxes(0, 1)
        return np.concatenate([cells[:, :1], shifts], axis=1)


class ModelMatrix:
    """A design's uncentred columns for some profiles, kept as two sparse factors."""

    def __init__(self, design: Design, profiles: Profiles) -> None:
        self.design, self.row = design, profiles.row
        self.x = design.items.matrix(profiles.attributes)
        rows, width = self.x.shape[0], design.shape[1]
        columns, cells = design.context.cells(profiles.context)
        columns = np.insert(columns + 1, 0, 0, axis=1)[profiles.source]
        cells = np.insert(cells, 0, 1, axis=1)[profiles.source]
        # Each profile picks its row of x W, and weighs that row's cells by its z. Where z is so
        # wide that most of x W would go unused, it picks the cells of W themselves.
        own, per_row = self.row[:, None], self.x.nnz // max(1, rows)
        self._left: Any = self.x
        if rows * width > cells.size * per_row:
            own = self.x.indices.reshape(rows, per_row)[self.row]
            values = self.x.data.reshape(rows, per_row)[self.row]
            cells = (values[:, :, None] * cells[:, None]).reshape(len(cells), -1)
            self._left = scipy.sparse.eye_array(design.shape[0], format="csr")
        columns = (own[:, :, None].astype(np.int64) * width + columns[:, None]).reshape(cells.shape)
        self._picks = sparse_rows(columns, cells, self._left.shape[0] * width)

    def scores(self, coefficients: Floats) -> Floats:
        """Each profile's score."""
        return self._picks @ (self._left @ self.design.effects(coefficients)).ravel()

    def gradient(self, by_profile: Floats) -> Floats:
        """The gradient in W, from the gradient in the scores."""
        return self.design.effects_gradient(self._gather(self._transposed, by_profile))

    def diagonal(self, by_profile: Floats) -> Floats:
        """About the diagonal of the Hessian in W, from its diagonal in the scores."""
        items, context = self.design.items, self.design.context
        kept = np.outer(1 - items.means, np.append(1, 1 - context.means))  # what centring leaves
        return self._gather(self._squared, by_profile) * kept

    def matrix(self) -> Any:
        """A row per profile and a column per cell of W."""
        every = scipy.sparse.eye_array(self.design.shape[1])
        return self._picks @ scipy.sparse.kron(self._left, every, format="csr")

    @cached_property
    def _transposed(self) -> tuple[Any, Any]:
        return self._left.T, self._picks.T

    @cached_property
    def _squared(self) -> tuple[Any, Any]:
        return self._left.power(2).T, self._picks.power(2).T

    def _gather(self, factors: tuple[Any, Any], by_profile: Floats) -> Floats:
        return factors[0] @ (factors[1] @ by_profile).reshape(-1, self.design.shape[1])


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
