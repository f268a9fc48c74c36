"""One fit of the linear model to some orders."""

import copy
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from precede._runtime.arrays import Floats
from precede.orders.dataset import Orders
from precede.orders.linear import empirical_bayes
from precede.orders.linear.design import Design, LinearModel, ModelMatrix
from precede.orders.linear.drift import Drift, Knots, Paths
from precede.orders.linear.lbfgs import LBFGS, Solve
from precede.orders.linear.losses import Loss
from precede.orders.linear.penalty import Penalty
from precede.orders.linear.preconditioner import Preconditioner
from precede.orders.linear.profiles import Profiles
from precede.tables.csr import gram


class Fit:
    """A design's loss on some profiles, the search for its minimum, and the penalty in force."""

    def __init__(
        self, profiles: Profiles, design: Design, loss_of: Callable[[Orders], Loss]
    ) -> None:
        self.profiles, self.design, self._loss_of = profiles, design, loss_of
        self.columns, self.loss = ModelMatrix(design, profiles), loss_of(profiles.orders)
        items, knot, drift = design.items.columns_of("label"), None, None
        if profiles.time is not None and len(items):
            knots, knot = Knots.of(profiles.item, profiles.time)
            drift = Drift.of(knots)
        self.search = LBFGS(self.columns, self.loss, knot)
        self.penalty = Penalty(np.zeros(design.shape), items=items, drift=drift)

    @property
    def model(self) -> LinearModel:
        """The model as the search now has it. What it can't tell from 0 is 0, and so ties."""
        found, size, drift = self.search.point, self.search.size, self.penalty.drift
        found = np.where(np.abs(found) > min(1e-6, 1e-3 * np.abs(found).max(initial=0)), found, 0)
        paths = None if drift is None else Paths(drift, found[size:])
        return LinearModel(self.design, found[:size].reshape(self.design.shape), paths)

    @property
    def dispersion(self) -> float:
        """That of the loss at the model."""
        return self.loss.dispersion(self.search.here)

    @property
    def dispersions(self) -> Floats:
        """That for each cell of W, which takes in any design effect."""
        given = self.penalty.dispersion
        return np.full(self.design.shape, self.dispersion) if given is None else given

    def tune(
        self, offset: Floats | None = None, most_steps: int = 500, ridge: float | None = None
    ) -> bool:
        """Minimise with the penalty that the data suggest, perhaps with an offset to the scores.

        A given `ridge` on all of W leaves only the drift's penalty to the data.
        """
        if offset is not None:
            self.search.restart(self.search.point, offset)
        if ridge is not None:
            self.penalty = replace(self.penalty, diagonal=np.full(self.design.shape, ridge))
        if self.design.items.size and (ridge is None or self.penalty.drift):
            tuning = empirical_bayes.tuned if ridge is None else empirical_bayes.with_tuned_drift
            with self.search.unthreaded():
                self.penalty = tuning(self.search, self.profiles, self.penalty)
        return self.minimise(self.penalty, most_steps)

    def minimise(self, penalty: Penalty, most_steps: int = 500, solve: Solve | None = None) -> bool:
        """Go on to the minimum under a penalty. Returns whether one was reached."""
        self.penalty, loss = penalty, self.search.here.loss
        tolerance = 1e-10 * min(1.0, loss) + 1e-14 * loss
        if penalty.drift is not None:  # its thousands of knots are each known only roughly
            tolerance += 1e-10 * len(self.search.point)
        return not self.design.items.size or self.search.run(penalty, tolerance, most_steps, solve)

    def hessian(self) -> Floats:
        """That of the loss at the model, in the uncentred effects."""
        return self.columns.square(self.loss.hessian(self.search.scores).form)

    def gradient_squares(self) -> Floats:
        """Likewise, the sum of each unit of evidence's gradient times itself."""
        by_unit = self.loss.unit_gradients(self.search.scores, self.profiles.orders.units)
        return self.columns.square(partial(gram, by_unit))

    def preconditioner(self) -> Preconditioner:
        """The approximate Hessian at the model, of the loss and the penalty."""
        return Preconditioner(self.search.blocks, self.search.here.curvature, self.penalty)

    def search_of(self, orders: Orders) -> LBFGS:
        """A search from the model on the same orders with other weights."""
        search = copy.copy(self.search)
        search.loss = self._loss_of(orders)
        search.restart(search.point, search.offset)
        return search
