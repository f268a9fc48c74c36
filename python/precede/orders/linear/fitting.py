"""One fit of the linear model to some orders."""

from collections.abc import Callable

import numpy as np

from precede._runtime.arrays import Floats
from precede.orders.dataset import Orders
from precede.orders.linear import empirical_bayes
from precede.orders.linear.design import Design, LinearModel, ModelMatrix
from precede.orders.linear.lbfgs import LBFGS
from precede.orders.linear.losses import Loss
from precede.orders.linear.penalty import Penalty
from precede.orders.linear.profiles import Profiles


class Fit:
    """The design, loss and search for some orders. With no `ridge`, the data choose the penalty."""

    def __init__(
        self,
        orders: Orders,
        loss_of: Callable[[Orders], Loss],
        ridge: float | None = None,
        item_effects: bool = True,
    ) -> None:
        self.profiles, self._tunes = Profiles.of(orders), ridge is None
        design = Design.of(
            self.profiles, self._tunes, item_effects and not orders.item_table.anonymous
        )
        self.columns, self.loss = ModelMatrix(design, self.profiles), loss_of(self.profiles.orders)
        self.model, self.penalty = (
            LinearModel(design, np.zeros(design.shape)),
            Penalty(np.full(design.shape, ridge or 0.0)),
        )
        self.search = LBFGS(self.columns, self.loss) if design.items.size else None

    def run(self, offset: Floats | None = None, most_steps: int = 500) -> tuple[bool, float]:
        """Fit `model` beside an offset to the scores. Gives whether it converged, and the loss."""
        if (search := self.search) is None:
            return True, self.loss(np.zeros(self.loss.size) if offset is None else offset).loss
        if offset is not None:
            search.restart(search.coefficients, offset)
        if self._tunes:
            self.penalty = empirical_bayes.tuned(search)
        tolerance = 1e-10 * min(1.0, search.here.loss) + 1e-14 * search.here.loss
        converged = search.run(self.penalty, tolerance, most_steps)
        self.model = LinearModel(self.model.design, search.coefficients)
        return converged, float(search.here.loss)
