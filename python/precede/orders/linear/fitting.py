"""One fit of the linear model to some orders."""

import copy
from collections.abc import Callable

import numpy as np

from precede._runtime.arrays import Floats
from precede.orders.dataset import Orders
from precede.orders.linear import empirical_bayes
from precede.orders.linear.design import Design, LinearModel, ModelMatrix
from precede.orders.linear.lbfgs import LBFGS
from precede.orders.linear.losses import Loss
from precede.orders.linear.penalty import Penalty
from precede.orders.linear.preconditioner import Preconditioner
from precede.orders.linear.profiles import Profiles


class Fit:
    """A design's loss on some profiles, the search for its minimum, and the penalty in force."""

    def __init__(
        self, profiles: Profiles, design: Design, loss_of: Callable[[Orders], Loss]
    ) -> None:
        self.profiles, self.design, self._loss_of = profiles, design, loss_of
        self.columns, self.loss = ModelMatrix(design, profiles), loss_of(profiles.orders)
        self.search, self.penalty = LBFGS(self.columns, self.loss), Penalty(np.zeros(design.shape))

    @property
    def model(self) -> LinearModel:
        """The model as the search now has it. What it can't tell from 0 is 0, and so ties."""
        found = self.search.coefficients
        noise = min(1e-6, 1e-3 * np.abs(found).max(initial=0))
        return LinearModel(self.design, np.where(np.abs(found) > noise, found, 0))

    @property
    def dispersion(self) -> float:
        """That of the loss at the model."""
        return self.loss.dispersion(self.search.here)

    def tune(self, offset: Floats | None = None, most_steps: int = 500) -> bool:
        """Minimise with the penalty that the data suggest, perhaps with an offset to the scores."""
        if offset is not None:
            self.search.restart(self.search.coefficients, offset)
        if self.design.items.size:
            self.penalty = empirical_bayes.tuned(self.search, self.profiles)
        return self.minimise(self.penalty, most_steps)

    def minimise(self, penalty: Penalty, most_steps: int = 500) -> bool:
        """Go on to the minimum under a penalty. Returns whether one was reached."""
        self.penalty, loss = penalty, self.search.here.loss
        tolerance = 1e-10 * min(1.0, loss) + 1e-14 * loss
        return not self.design.items.size or self.search.run(penalty, tolerance, most_steps)

    def preconditioner(self) -> Preconditioner:
        """The approximate Hessian at the model, of the loss and the penalty."""
        return Preconditioner(self.search.blocks, self.search.here.curvature, self.penalty)

    def search_of(self, orders: Orders) -> LBFGS:
        """A search from the model on the same orders with other weights."""
        search = copy.copy(self.search)
        search.loss = self._loss_of(orders)
        search.restart(search.coefficients, search.offset)
        return search
