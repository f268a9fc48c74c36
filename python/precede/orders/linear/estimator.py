"""The base class of the methods that fit the linear model. They differ in their loss alone."""

from abc import abstractmethod
from typing import Any

import numpy as np
import pandas as pd

from precede._runtime.arguments import check_count, check_number
from precede._runtime.arrays import Floats, Positions
from precede.errors import ConvergenceWarning, warn
from precede.model_files import State, restored
from precede.orders.base import OrderMethod
from precede.orders.dataset import Orders
from precede.orders.linear import losses
from precede.orders.linear.covariance import uncertainty
from precede.orders.linear.design import LinearModel, ModelMatrix
from precede.orders.linear.fitting import Fit
from precede.orders.linear.profiles import Profiles
from precede.orders.linear.summary import Summary, contrasts
from precede.tables.folds import effective_size


class Linear(OrderMethod):
    """A score that adds attribute effects, a random effect per item, and their shifts with context.

    Args:
        penalty: "auto" chooses a ridge penalty for each block of effects from the data, and gives
            numbers a linear spline. A number is one penalty for all, on standardised columns.
        item_effects: Whether each item has an effect beyond that of its attributes.
        context: Whether effects may shift with the context.
        max_iter: Steps after which the fit stops, with a warning.

    Attributes:
        converged_: Whether the fit reached a minimum.
        loss_: The loss there, without the penalty.
    """

    effect_unit = "log odds"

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

    @abstractmethod
    def loss_of(self, orders: Orders) -> losses.Loss:
        """What the fit minimises, for orders of profiles."""

    def learn(self, orders: Orders) -> None:
        # Intervals cost more than the fit, so the orders are kept until they are asked for.
        self._orders: Orders | None = orders if self.context else orders.without_context()
        self._summary: Summary | None = None
        fit = self._fit(self._orders)
        self.converged_, self.loss_ = self._run(fit)
        self.model_, self._penalty = fit.model, fit.penalty
        if not self.converged_:
            cause = "raise max_iter" if self.penalty else "an effect may be infinite: penalise it"
            warn(
                f"{self!r} did not converge, and keeps its last estimate; {cause}",
                ConvergenceWarning,
            )

    def rate(self, sets: Orders) -> Floats:
        profiles = Profiles.of(sets if self.model_.design.context.size else sets.without_context())
        return self.model_.scores(profiles)[profiles.orders.item]

    def effects(self, level: float) -> pd.DataFrame:
        return self._summarised().table(level)

    def score_covariance(self, items: Orders, clusters: Positions | None) -> Floats | None:
        design = self.model_.design
        if self._orders is None or design.context.size or not design.items.size:
            return None
        rows = ModelMatrix(design, Profiles.of(items)).matrix()[items.row]
        known = self._uncertainty(clusters)
        if not len(known.exact):
            return known.of(rows) + self._newcomers(rows)
        return rows @ (rows @ known.covariance).T + np.diag(self._newcomers(rows))

    def get_state(self) -> State:
        parts = {"model": self.model_, "summary": self._summarised()}
        return parts | {"converged": self.converged_, "loss": self.loss_}

    def set_state(self, state: State) -> None:
        self.model_, self._orders = restored(LinearModel, state["model"]), None
        self._summary = restored(Summary, state["summary"])
        self.converged_, self.loss_ = bool(state["converged"]), float(state["loss"])

    def _fit(self, orders: Orders) -> Fit:
        ridge = (
            None
            if self.penalty == "auto"
            else check_number('penalty, unless it is "auto",', self.penalty)
        )
        return Fit(orders, self.loss_of, ridge, self.item_effects)

    def _run(self, fit: Fit) -> tuple[bool, float]:
        return fit.run(most_steps=check_count("max_iter", self.max_iter))

    def _uncertainty(self, clusters: Positions | None) -> Any:
        assert self._orders is not None
        # Plain maximum likelihood has the textbook errors, where the likelihood is a whole order's.
        plain = (
            isinstance(self.loss_of(Orders([[0, 1]])), losses.PlackettLuce)
            and self.penalty == 0
            and clusters is None
        )
        fit = self.model_.design, self.model_.coefficients, self._penalty
        return uncertainty(self._orders, self.loss_of, *fit, clusters, robust=not plain)

    def _summarised(self) -> Summary:
        if self._summary is None:
            assert self._orders is not None
            design, units, errors = self.model_.design, self._orders.units, np.zeros(0)
            if design.items.size:
                errors = np.sqrt(self._uncertainty(units).of(contrasts(design)))
            self._summary = Summary(
                self.model_, errors, effective_size(self._orders.weights, units)
            )
        return self._summary

    def _newcomers(self, rows: Floats) -> Floats:
        """An item that no order holds has an effect of its own too, as large as the others'."""
        own = self.model_.design.items.columns_of("label")
        variance = np.var(self.model_.coefficients[own]) if len(own) else 0.0
        return (rows[:, own].sum(axis=1) == 0) * variance
