"""The units in which a leaderboard gives its scores."""

import math
from typing import Any, NamedTuple, Self

from precede._runtime.arguments import check_choice
from precede._runtime.arrays import Floats
from precede.errors import MethodError
from precede.registry import name_of


class Scale(NamedTuple):
    """A score is the origin, plus a factor times the method's own."""

    unit: str
    factor: float = 1.0
    origin: float = 0.0

    @classmethod
    def named(cls, name: str, model: Any) -> Self:
        """For a method's scores. On Elo's, a lead of 400 points is odds of ten to one."""
        if check_choice("scale", name, ("log-odds", "elo")) != "elo":
            return cls(model.effect_unit)
        if not model.has_log_odds:
            method = name_of(type(model))
            raise MethodError(
                f"the scores of {method} are no log odds: for Elo's scale use BT or PL"
            )
        return cls("Elo points", 400 / math.log(10), 1000.0)

    def of(self, scores: Floats) -> Floats:
        """From the method's own scores."""
        return self.origin + self.factor * scores
