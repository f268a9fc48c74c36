"""The features of the items and of the context, from which the terms make their columns."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np
import pandas as pd

from precede._runtime.arrays import MOST_CELLS, Floats, Positions, sums_by
from precede.errors import DataWarning, warn
from precede.orders.linear.profiles import Profiles
from precede.tables.attributes import is_category
from precede.tables.components import attributes_in
from precede.tables.encoding import Features
from precede.tables.sparse import Sparse, of_rows

_MANY_VALUES = 200
_MOST_SPLINES = 30
"""Among more numbers than this, splines cost more time than the rest of the fit, and add noise."""


@dataclass(frozen=True)
class Design:
    """The encodings that training chose."""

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
        frame, labels = profiles.attributes, item_effects and not anonymous
        splines &= len(attributes_in(frame.select_dtypes(float))) <= _MOST_SPLINES
        encoded = partial(Features.of, splines=splines, far_tails=far_tails)
        items = encoded(frame, by_row, labels=labels, none=anonymous)
        most = max(MOST_CELLS // 10 // max(1, items.size), 12)
        by_source = sums_by(profiles.source, weights, len(profiles.context))
        context = commonest(profiles.context, profiles.counts, most)
        return cls(items, encoded(context, by_source))

    @property
    def shape(self) -> tuple[int, int]:
        """That of a table of the main effects, and of their shifts with each feature of context."""
        return self.items.size, 1 + self.context.size

    @cached_property
    def attributes(self) -> Features:
        """Those of the `items` that come from attributes."""
        return Features([each for each in self.items.encodings if each.kind != "label"])

    @cached_property
    def labels(self) -> Features:
        """The others, which come last: an indicator of each item."""
        return Features([each for each in self.items.encodings if each.kind == "label"])

    def effects(self, coefficients: Floats) -> Floats:
        """Coefficients of that `shape`, centred on both sides."""
        effects = self.items.centre(coefficients)
        effects[:, 1:] = self.context.centre(effects[:, 1:].T).T
        return effects

    def side_by_side(self, profiles: Profiles, at: Positions | slice = slice(None)) -> Sparse:
        """Both kinds of feature, in a row for each profile, or for those at some positions."""
        x, z = self.items.cells(profiles.attributes), self.context.cells(profiles.context)
        row, source = profiles.row[at], profiles.source[at]
        columns = np.hstack([x[0][row], self.items.size + z[0][source]])
        cells = np.hstack([x[1][row], z[1][source]])
        return of_rows(columns, cells, self.items.size + self.context.size)

    def item_of(self, profiles: Profiles) -> Positions:
        """Each profile's place among the items with effects of their own, or -1."""
        if not self.labels.size:
            return np.full(len(profiles.row), -1)
        at, is_known = self.labels.encodings[0].cells(profiles.attributes)
        return np.where(is_known, at, -1)[profiles.row, 0]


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
