"""What a fit adds to its loss, to hold in the coefficients that the data leave open."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from precede._runtime.arrays import Floats, Positions
from precede.orders.linear.drift import Drift
from precede.orders.linear.schedule import Modes


@dataclass(frozen=True)
class Draws:
    """Made-up drawn games between items. Unlike a ridge, their pull has a limit."""

    leads: Any
    """A linear map from the items' effects to the lead in each game."""
    weights: Floats
    curvatures: Floats
    """Those of the games near the minimum."""
    diagonal: Floats
    """The same for each item."""


@dataclass(frozen=True)
class Penalty:
    """A ridge on each cell of W, ties between the effects of the `items`, and the prior of drift.

    It takes a point, which is W row by row and then the knots.
    """

    diagonal: Floats
    dispersion: Floats | None = None
    """If the ridge stands for a prior: the ridge times the prior's variance."""
    items: Positions = field(default_factory=lambda: np.zeros(0, np.int64))
    modes: Modes | None = None
    relief: Floats | float = 0.0
    """How much of the ridge each of the schedule's slow `modes` is spared."""
    drift: Drift | None = None
    draws: Draws | None = None
    centre: Floats | float = 0.0
    """Where the ridge pulls to."""

    def at(self, point: Floats) -> tuple[float, Floats]:
        """The penalty and its gradient."""
        gradient = self.ridge(away := point - self.centre)
        value = float(away @ gradient) / 2
        if (draws := self.draws) is not None:
            halves = draws.leads @ point[self.cells] / 2
            gradient[self.cells] += (draws.weights * np.tanh(halves) / 2) @ draws.leads
            value += float(draws.weights @ np.logaddexp(halves, -halves))
        return value, gradient

    def ridge(self, step: Floats) -> Floats:
        """The Hessian of all but the draws, times a step."""
        size = self.diagonal.size
        product = self.diagonal.ravel() * step[:size]
        if self.modes is not None:
            vectors = self.modes.vectors
            product[self.cells] -= vectors @ (self.relief * (step[self.cells] @ vectors))
        return product if self.drift is None else np.append(product, self.drift.times(step[size:]))

    @property
    def cells(self) -> Positions:
        """Where a point has the items' main effects."""
        return self.items * self.diagonal.shape[1]
