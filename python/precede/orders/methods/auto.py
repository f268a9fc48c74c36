"""auto: the linear model, with trees or each respondent's own effects where they help."""

import copy
from typing import Any, Self

import numpy as np
import pandas as pd

from precede._runtime.arrays import Floats
from precede.errors import MethodError, UnusedWarning, quietly, warn
from precede.model_files import State
from precede.orders.dataset import Orders
from precede.orders.methods.boosted import Boosted, LinearAndTrees, t_statistic
from precede.orders.methods.mixed import Mixed
from precede.orders.methods.trees import Forest
from precede.orders.resampling import answer_folds, folds, part
from precede.registry import register
from precede.tables.folds import FOLDS
from precede.tables.means import mean

_HOPEFUL_T, _LEAST_T = 0.5, 2
"""Gains in standard errors: one that earns another fold, and one that decides."""
_TRIAL_ENTRIES = 100_000


@register("auto")
class Auto(LinearAndTrees):
    """One linear model, plus trees or respondents' own tastes where held-out orders show a gain.

    The model is BT, or PL where there are too many pairs. Trees join it if they raise the rho of a
    held-out fifth of the orders by two standard errors. Where respondents gave several orders,
    `mixed` takes over if it gains as much on some of each one's. The model, and its file, then
    holds their labels and answers: `population` gives one without them.

    Args:
        seed: For the held-out orders.

    Attributes:
        chosen_: What was chosen, in a line.
        held_out_: The held-out rho of the linear model, and with trees if any were of use. If
            `mixed` was tried, also its rho on held-out answers, and that of "one order for all".
        mixed_: The `mixed` model, if that was chosen.
    """

    mixed_: Mixed | None = None

    def __init__(self, seed: int = 0) -> None:
        self.seed = seed

    @property
    def uses_respondent(self) -> bool:  # type: ignore[override]
        """Whether `mixed` was chosen."""
        return self._fitted and self.mixed_ is not None

    @property
    def uses_time(self) -> bool:  # type: ignore[override]
        """Unless `mixed` was chosen."""
        return not self.uses_respondent

    @property
    def respondents_(self) -> pd.Index:
        """As for `mixed`, if that was chosen."""
        return self.mixed_.respondents_ if self.mixed_ else pd.Index([], name="respondent")

    def learn(self, orders: Orders) -> None:
        super().learn(orders)
        is_mixed = self.model_.design.items.size and self._people_differ(orders)
        self.mixed_ = Mixed().fit(orders) if is_mixed else None
        if self.mixed_:
            self.chosen_ = self.mixed_.chosen_ or "mixed, with each respondent's own order"

    def rate(self, sets: Orders) -> Floats:
        return self.mixed_.rate(sets) if self.mixed_ else super().rate(sets)

    def chances(self, sets: Orders, scores: Floats) -> Floats:
        return self.mixed_.chances(sets, scores) if self.mixed_ else super().chances(sets, scores)

    def effects(self, level: float) -> pd.DataFrame:
        return self.mixed_.effects(level) if self.mixed_ else super().effects(level)

    def with_answers(self, orders: Orders) -> Self:
        """As for `mixed`. If that was not chosen, the answers change nothing, with a warning."""
        self._check_fitted()
        if not self.mixed_:
            warn(f"{self._one_for_all}, and can't use the answers", UnusedWarning)
        return self._with(self.mixed_ and self.mixed_.with_answers(orders))

    def population(self) -> Self:
        """A copy whose file holds no respondent's label or answers."""
        self._check_fitted()
        return self._with(self.mixed_ and self.mixed_.population())

    def utilities(self, *args: Any, **options: Any) -> pd.DataFrame:
        """As for `mixed`, if that was chosen."""
        return self._mixed.utilities(*args, **options)

    def suggest(self, *args: Any, **options: Any) -> list[tuple[Any, Any]]:
        """As for `mixed`, if that was chosen, and else as for `BT`."""
        self._check_fitted()
        return (self.mixed_.suggest if self.mixed_ else super().suggest)(*args, **options)

    def get_state(self) -> State:
        return super().get_state() | {"mixed": self.mixed_ and self.mixed_.to_document()}

    def set_state(self, state: State) -> None:
        super().set_state(state)
        self.mixed_ = state.get("mixed") and Mixed.from_document(state["mixed"])

    @property
    def _one_for_all(self) -> str:
        return f"auto chose one order for all ({self.chosen_})"

    @property
    def _mixed(self) -> Mixed:
        self._check_fitted()
        if not self.mixed_:
            raise MethodError(f"{self._one_for_all}: for each respondent's own, use mixed")
        return self.mixed_

    def _with(self, mixed: Mixed | None) -> Self:
        other = copy.copy(self)
        other.mixed_ = mixed
        return other

    def _forest(self, orders: Orders) -> Forest | None:
        return self._validated(orders, least=_LEAST_T)

    def _people_differ(self, orders: Orders) -> bool:
        """Whether `mixed` gains on held-out answers. A very large survey is sampled."""
        if orders.respondent is None or orders.respondent.value_counts().max() < 2:
            return False
        if (parts := int((orders.lengths + orders.unlisted).sum()) // _TRIAL_ENTRIES) > 1:
            orders = part(orders, next(folds(orders, parts, self.seed)))
        rivals = {"one order for all": Boosted(self.rounds_, self.learning_rate), "mixed": Mixed()}
        rhos, tested = np.zeros((len(rivals), len(orders))), np.zeros(len(orders), bool)
        for held in answer_folds(orders, FOLDS, self.seed):
            train, test = part(orders, orders.weights - held), part(orders, held)
            with quietly():
                rhos[:, held > 0] = [model.fit(train).score_each(test) for model in rivals.values()]
            tested |= held > 0
            # The question is about these people's further answers, so each answer is a unit.
            answers, (before, after) = orders[tested].with_respondent(None), rhos[:, tested]
            for name, each in zip(rivals, (before, after), strict=True):
                self.held_out_[name] = mean(each, answers.weights, answers.units).value
            t = t_statistic(after - before, answers)
            if t > _LEAST_T:
                return True
            if t <= _HOPEFUL_T:
                break
        return False
