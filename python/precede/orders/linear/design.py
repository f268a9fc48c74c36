"""The linear model: score = x' W z.

x holds an item's attributes and an indicator of the item itself. z holds a 1 and then the order's
context. So W's first column has the main effects, and each other column how they shift with one
feature of the context.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import scipy

from precede._runtime.arrays import Floats, sums_by
from precede.model_files import State
from precede.orders.linear.rows import Units
from precede.tables.encoding import Features

MOST_CONTEXT_VALUES = 200
_MOST_CELLS = 50_000_000


@dataclass(frozen=True)
class Design:
    """The columns of x and of z."""

    items: Features
    context: Features

    @classmethod
    def of(cls, units: Units, curves: bool, item_effects: bool) -> Self:
        """The design for training data."""
        weights, rows = units.weights(), len(units.attributes)
        by_row = sums_by(units.row, weights, rows)
        items = Features.of(units.attributes, by_row, curves=curves, labels=item_effects)
        most = int(np.clip(_MOST_CELLS / 25 / max(rows, items.size), 12, MOST_CONTEXT_VALUES))
        by_source = sums_by(units.source, weights, len(units.context))
        return cls(items, Features.of(units.context, by_source, curves=curves, most_values=most))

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

    def side_by_side(self, units: Units, extra: Floats | None = None) -> Any:
        """x, z and `extra` (or a 1) in a row per unit, for learners that find interactions."""
        items = self.items.matrix(units.attributes)[units.row]
        context = self.context.matrix(units.context)[units.source]
        last = np.ones(len(units.row)) if extra is None else extra
        columns = scipy.sparse.hstack([items, context, last[:, None]], "csr")
        return columns.toarray() if np.prod(columns.shape) <= _MOST_CELLS else columns

    def to_state(self) -> State:
        """The design as arrays and JSON values."""
        return {"items": self.items.to_state(), "context": self.context.to_state()}

    @classmethod
    def from_state(cls, state: State) -> Self:
        """Take back what `to_state` gave."""
        return cls(Features.from_state(state["items"]), Features.from_state(state["context"]))

    def _on_context(self, centre: Any, cells: Floats) -> Floats:
        if not self.context.size:
            return cells
        shifts = centre(cells[:, 1:].swapaxes(0, 1)).swapaxes(0, 1)
        return np.concatenate([cells[:, :1], shifts], axis=1)


class Columns:
    """A design's uncentred columns for some units, kept as two sparse factors."""

    def __init__(self, design: Design, units: Units) -> None:
        self.design, self.row = design, units.row
        self.x = design.items.matrix(units.attributes)
        rows, width = self.x.shape[0], design.shape[1]
        # Each unit picks its row of x W, and weighs that row's cells by its z.
        z = design.context.matrix(units.context)
        per_unit = z.indptr[1] if design.context.size else 0
        columns, cells = (part.reshape(z.shape[0], per_unit) for part in (z.indices, z.data))
        columns = np.insert(columns + 1, 0, 0, axis=1)[units.source] + units.row[:, None] * width
        cells = np.insert(cells, 0, 1, axis=1)[units.source]
        offsets = np.arange(len(units.row) + 1) * (1 + per_unit)
        parts = cells.ravel(), columns.ravel(), offsets
        self.picks = scipy.sparse.csr_array(parts, (len(units.row), rows * width))

    def scores(self, coefficients: Floats) -> Floats:
        """Each unit's score."""
        return self.picks @ (self.x @ self.design.effects(coefficients)).ravel()

    def gradient(self, by_unit: Floats) -> Floats:
        """The gradient in W, from the gradient in the scores."""
        return self.design.effects_gradient(self._gather(self._transposed, by_unit))

    def diagonal(self, by_unit: Floats) -> Floats:
        """About the diagonal of the Hessian in W, from its diagonal in the scores."""
        items, context = self.design.items, self.design.context
        kept = np.outer(1 - items.shares, np.append(1, 1 - context.shares))  # what centring leaves
        return self._gather(self._squared, by_unit) * kept

    def matrix(self) -> Any:
        """A row per unit and a column per cell of W."""
        every = scipy.sparse.eye_array(self.design.shape[1])
        return self.picks @ scipy.sparse.kron(self.x, every, format="csr")

    @cached_property
    def _transposed(self) -> tuple[Any, Any]:
        return self.x.T, self.picks.T

    @cached_property
    def _squared(self) -> tuple[Any, Any]:
        return self.x.power(2).T, self.picks.power(2).T

    def _gather(self, factors: tuple[Any, Any], by_unit: Floats) -> Floats:
        return factors[0] @ (factors[1] @ by_unit).reshape(-1, self.design.shape[1])
