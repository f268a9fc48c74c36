"""The base class of the methods that fit the linear model. They differ in their loss alone."""

from abc import abstractmethod
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from precede._runtime.arguments import check_count, check_number
from precede._runtime.arrays import Floats
from precede.errors import ConvergenceWarning, warn
from precede.model_files import State, restored
from precede.orders.base import OrderMethod
from precede.orders.dataset import Orders
from precede.orders.linear import describing, losses
from precede.orders.linear.covariance import MOST_EXACT, covariance
from precede.orders.linear.design import Design, LinearModel, ModelMatrix
from precede.orders.linear.fitting import Fit
from precede.orders.linear.penalty import Penalty
from precede.orders.linear.profiles import Profiles
from precede.orders.linear.summary import Summary, contrasts, kinds, standard_deviations
from precede.tables.folds import freedom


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
        self.converged_ = self._run(fit)
        self.model_, self._penalty, self.loss_ = fit.model, fit.penalty, float(fit.search.here.loss)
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

    def describe(self, items: Orders) -> tuple[Floats, Floats | None]:
        orders, design = self._orders, self.model_.design
        if orders is None or design.context.size or orders.varying or not design.items.size:
            return self.rate(items), None
        everyone, own = Profiles.of(items), design.items.columns_of("label")
        rows = ModelMatrix(design, everyone).matrix()
        is_new = rows[:, own].sum(axis=1) == 0
        if self.penalty != "auto" or not len(own) or len(own) == design.items.size:
            fit = self._described(orders)
            return fit.model.scores(everyone), self._covariance(fit, rows, full=True)

        # An item's own games place it. Its attributes only say where to start, which for an item
        # with no games is all that there is.
        predicted = replace(self.model_, coefficients=self.model_.coefficients.copy())
        predicted.coefficients[own] = 0
        profiles = Profiles.of(_written_out(orders))
        bare = replace(profiles, attributes=profiles.attributes[[]])
        fit = Fit(bare, Design.of(bare, splines=False, item_effects=True), self.loss_of)
        fit.tune(predicted.scores(profiles))
        describing.refit(fit)
        found = self._covariance(fit, rows[:, own], full=True)
        if is_new.any():
            prior = np.mean(self._penalty.dispersion[own] / self._penalty.diagonal[own])  # type: ignore[index]
            doubt = is_new * (prior + self._covariance(self._described(orders), rows, full=False))
            found = found + (np.diag(doubt) if found.ndim == 2 else doubt)
        return predicted.scores(everyone) + fit.model.scores(everyone), found

    def get_state(self) -> State:
        parts = {"model": self.model_, "summary": self._summarised()}
        return parts | {"converged": self.converged_, "loss": self.loss_}

    def set_state(self, state: State) -> None:
        self.model_, self._orders = restored(LinearModel, state["model"]), None
        self._summary = restored(Summary, state["summary"])
        self.converged_, self.loss_ = bool(state["converged"]), float(state["loss"])

    def _fit(self, orders: Orders) -> Fit:
        profiles, anonymous = Profiles.of(orders), orders.item_table.anonymous
        design = Design.of(profiles, self.penalty == "auto", self.item_effects, anonymous)
        return Fit(profiles, design, self.loss_of)

    def _run(self, fit: Fit) -> bool:
        most_steps = check_count("max_iter", self.max_iter)
        if self.penalty == "auto":
            return fit.tune(most_steps=most_steps)
        ridge = check_number('penalty, unless it is "auto",', self.penalty)
        return fit.minimise(Penalty(np.full(fit.design.shape, ridge)), most_steps)

    def _described(self, orders: Orders) -> Fit:
        """The fit behind the intervals. A penalty that the user chose stands as it is."""
        fit = Fit(Profiles.of(_written_out(orders)), self.model_.design, self.loss_of)
        fit.search.restart(self.model_.coefficients)
        fit.penalty = self._penalty
        if self.penalty == "auto":
            describing.refit(fit)
        return fit

    def _covariance(self, fit: Fit, rows: Any, full: bool) -> Floats:
        alike = np.zeros(rows.shape[0], np.int64)
        return covariance(fit, rows, alike, textbook=self.penalty == 0, full=full)

    def _summarised(self) -> Summary:
        if self._summary is None:
            orders, design = self._orders, self.model_.design
            assert orders is not None
            model, errors, tilts = self.model_, np.zeros(0), None
            if design.items.size:
                tilts = describing.tilts(fit := self._described(orders))
                rows, textbook = contrasts(design, tilts), self.penalty == 0
                variances = covariance(fit, rows, kinds(design), textbook=textbook, full=False)
                model, errors = fit.model, np.sqrt(variances.clip(0))
            free, sds = freedom(orders.weights, orders.units), standard_deviations(self.model_)
            self._summary = Summary(model, errors, free, sds, tilts)
        return self._summary


def _written_out(orders: Orders) -> Orders:
    """Top-k ballots in full, if exact intervals are then within reach."""
    is_small = len(orders.labels) <= MOST_EXACT and losses.pair_count(orders) <= losses.MOST_PAIRS
    return orders.completed() if is_small else orders
