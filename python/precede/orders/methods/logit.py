"""The estimators. They differ in their loss alone."""

from typing import ClassVar, Self

import numpy as np
import pandas as pd
import scipy

from precede._runtime.arguments import check_count, check_number
from precede._runtime.arrays import Floats, Positions
from precede.errors import ConvergenceWarning, warn
from precede.model_files import State
from precede.orders.base import OrderMethod
from precede.orders.dataset import Orders
from precede.orders.linear import empirical_bayes as penalties
from precede.orders.linear import losses, summary
from precede.orders.linear.covariance import Uncertainty, uncertainty
from precede.orders.linear.design import Columns, Design
from precede.orders.linear.lbfgs import Descent
from precede.orders.linear.rows import Units
from precede.orders.resampling import unit_count
from precede.registry import register
from precede.tables.encoding import settled


class Linear(OrderMethod):
    """A score that adds attribute effects, an effect per item, and their shifts with context.

    Args:
        penalty: "auto" chooses a ridge penalty for each block of effects from the data, and lets
            numbers bend. A number is one penalty for all, on standardised columns; 0 is none.
        item_effects: Whether each item has an effect beyond that of its attributes.
        context: Whether effects may shift with the context.
        max_iter: Steps after which the fit stops, with a warning.

    Attributes:
        converged_: Whether the fit reached a minimum.
        loss_: The loss there, without the penalty.
    """

    _loss: ClassVar[type[losses.Loss]]

    def __init__(
        self,
        penalty: float | str = "auto",
        item_effects: bool = True,
        context: bool = True,
        max_iter: int = 500,
    ) -> None:
        self.penalty = penalty
        self.item_effects = item_effects
        self.context = context
        self.max_iter = max_iter

    def learn(self, orders: Orders) -> None:
        tune = self.penalty == "auto"
        penalty = 0.0 if tune else check_number('penalty, unless it is "auto",', self.penalty)
        most_steps = check_count("max_iter", self.max_iter)
        # Intervals cost more than the fit, so the orders are kept until they are asked for.
        self._orders: Orders | None = orders if self.context else orders.without_context()
        self._errors: Floats | None = None
        self._unit_count = unit_count(orders, None)

        units = Units.of(self._orders)
        self.design_ = Design.of(units, curves=tune, item_effects=self.item_effects)
        self.coefficients_ = np.zeros(self.design_.shape)
        self.penalties_, self.converged_ = np.full(self.design_.shape, penalty), True
        loss = self.loss_of(units)
        if not self.design_.items.size:
            self.loss_, self._errors = loss(np.zeros(loss.size)).loss, np.zeros(0)
            return
        descent = Descent(Columns(self.design_, units), loss)
        if tune:
            self.penalties_ = penalties.tuned(descent)
        tolerance = 1e-10 * min(1.0, descent.here.loss) + 1e-14 * descent.here.loss
        self.converged_ = descent.run(self.penalties_, tolerance, most_steps)
        self.coefficients_, self.loss_ = descent.coefficients, float(descent.here.loss)
        if not self.converged_:
            cause = (
                "raise max_iter" if tune or penalty else "an effect may be infinite: penalise it"
            )
            warn(
                f"{self!r} did not converge, and keeps its last estimate; {cause}",
                ConvergenceWarning,
            )

    def rate(self, sets: Orders) -> Floats:
        units = Units.of(sets if self.design_.context.size else sets.without_context())
        return self.scores_of(units)[units.orders.item]

    def loss_of(self, units: Units) -> losses.Loss:
        """What the fit minimises."""
        return self._loss(units.orders)

    def scores_of(self, units: Units) -> Floats:
        """Each unit's score."""
        return settled(Columns(self.design_, units).scores(self.coefficients_))

    def effects(self, level: float) -> pd.DataFrame:
        if not self.design_.items.size:
            return pd.DataFrame()
        quantile = scipy.special.stdtrit(self._unit_count + 1, (1 + level) / 2)
        effects = self.design_.effects(self.coefficients_)
        return summary.table(self.design_, effects, quantile * self._standard_errors())

    def score_covariance(self, items: Orders, clusters: Positions | None) -> Floats | None:
        if self._orders is None or self.design_.context.size or not self.design_.items.size:
            return None
        rows = Columns(self.design_, Units.of(items)).matrix()[items.row]
        known = self._uncertainty(clusters)
        if not len(known.exact):
            return known.of(rows) + self._newcomers(rows)
        return rows @ (rows @ known.covariance).T + np.diag(self._newcomers(rows))

    def without_intervals(self) -> Self:
        """Let go of the training orders, for a model that is only a part of another."""
        if self._errors is None:
            self._errors = np.array(np.nan)
        self._orders = None
        return self

    def get_state(self) -> State:
        return {
            "design": self.design_.to_state(),
            "coefficients": self.coefficients_,
            "penalties": self.penalties_,
            "errors": self._standard_errors(),
            "units": self._unit_count,
            "converged": self.converged_,
            "loss": self.loss_,
        }

    def set_state(self, state: State) -> None:
        self.design_ = Design.from_state(state["design"])
        self.coefficients_ = state["coefficients"].reshape(self.design_.shape)
        self.penalties_ = state["penalties"].reshape(self.design_.shape)
        self._orders, self._errors, self._unit_count = None, state["errors"], float(state["units"])
        self.converged_, self.loss_ = bool(state["converged"]), float(state["loss"])

    def _uncertainty(self, clusters: Positions | None) -> Uncertainty:
        assert self._orders is not None
        # Plain maximum likelihood has the textbook errors, where the likelihood is a whole order's.
        plain = self._loss is losses.PlackettLuce and self.penalty == 0 and clusters is None
        fit = self.design_, self.coefficients_, self.penalties_
        return uncertainty(self._orders, self._loss, *fit, clusters, robust=not plain)

    def _standard_errors(self) -> Floats:
        if self._errors is None:
            self._errors = np.sqrt(self._uncertainty(None).of(summary.contrasts(self.design_)))
        return self._errors

    def _newcomers(self, rows: Floats) -> Floats:
        """An item that no order holds has an effect of its own too, as large as the others'."""
        features = self.design_.items
        if features.terms[-1].kind != "label":
            return np.zeros(rows.shape[0])
        own = slice(features.offsets[-2], None)
        return (rows[:, own].sum(axis=1) == 0) * np.var(self.coefficients_[own])


@register("BT")
class BradleyTerry(Linear):
    """Pairwise logistic regression. Effects are log odds, and a tie is half a win for each side.

    >>> games = Orders([["a", "b"], ["b", "a"]], weights=[3, 1])
    >>> effects = BradleyTerry(penalty=0).fit(games).explain().effect
    >>> round(float(np.exp(effects[0] - effects[1])), 3)
    3.0
    """

    _loss = losses.BradleyTerry


@register("PL")
class PlackettLuce(Linear):
    """Plackett-Luce: each place in turn goes to an item in proportion to exp(score).

    Tied items are each chosen from the same field, which holds them all (Breslow's rule). An
    order's last tie is no choice at all, so top-k ballots have their exact likelihood.
    """

    _loss = losses.PlackettLuce
