"""A fitted linear model, and how far its scores could be off."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from precede._runtime.arrays import Floats, rounded
from precede.orders.linear.design import Design
from precede.orders.linear.profiles import Profiles
from precede.orders.linear.terms import TERMS
from precede.orders.linear.terms.drift import Paths
from precede.tables.covariance import LowRank


@dataclass(frozen=True)
class LinearModel:
    """A design, and each term's part by its name."""

    design: Design
    parts: dict[str, Floats | Paths]

    @property
    def coefficients(self) -> Floats:
        """A row for each of the design's `items`: its main effect, and then its shifts."""
        parts = (self.parts.get(name, np.zeros(0)) for name in ("attributes", "items", "shifts"))
        return np.concatenate([np.asarray(x) for x in parts]).reshape(self.design.shape[::-1]).T

    def scores(self, profiles: Profiles) -> Floats:
        """Each profile's score."""
        given, scores = (self.parts, self.design, profiles), np.zeros(len(profiles.row))
        return rounded(
            sum((TERMS[name].predicted(x, *given) for name, x in self.parts.items()), scores)
        )

    def without_items(self) -> Self:
        """With no effects of the items' own."""
        return replace(self, parts=self.parts | {"items": np.zeros(self.design.labels.size)})


@dataclass(frozen=True)
class Posterior:
    """A Laplace approximation by the preconditioner, which is small enough to keep in a model."""

    loadings: Floats
    """Those of the main effects on shared errors."""
    parts: dict[str, Floats]
    """What some terms keep of their own errors."""

    def of_scores(self, model: LinearModel, profiles: Profiles) -> LowRank:
        """The covariance of some profiles' scores."""
        own, design = np.zeros(len(profiles.row)), model.design
        for name, part in self.parts.items():
            own = TERMS[name].predicted_variances(model.parts[name], part, design, profiles, own)
        return LowRank(own, (design.items.rows(profiles.attributes) @ self.loadings)[profiles.row])
