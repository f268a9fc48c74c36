"""What a fit adds to its loss, to hold in the coefficients that the data leave open."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from precede._runtime.arrays import Floats, Positions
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
    """A ridge on each coefficient, and ties between the effects of the `items`."""

    diagonal: Floats
    dispersion: Floats | None = None
    """If the ridge stands for a prior: the ridge times the prior's variance."""
    items: Positions = field(default_factory=lambda: np.zeros(0, np.int64))
    modes: Modes | None = None
    relief: Floats | float = 0.0
    """How much of the ridge each of the schedule's slow `modes` is spared."""
    draws: Draws | None = None
    centre: Floats | float = 0.0
    """Where the ridge pulls to."""

    def at(self, coefficients: Floats) -> tuple[float, Floats]:
        """The penalty and its gradient."""
        gradient = self.ridge(coefficients - self.centre)
        value = float(np.vdot(coefficients - self.centre, gradient)) / 2
        if (draws := self.draws) is not None:
            halves = draws.leads @ coefficients[self.items, 0] / 2
            gradient[self.items, 0] += draws.leads.T @ (draws.weights * np.tanh(halves) / 2)
            value += float(draws.weights @ np.logaddexp(halves, -halves))
        return value, gradient

    def ridge(self, step: Floats) -> Floats:
        """The Hessian of all but the draws, times a step."""
        product = self.diagonal * step
        if self.modes is not None:
            vectors = self.modes.vectors
            product[self.items, 0] -= vectors @ (self.relief * (step[self.items, 0] @ vectors))
        return product
