"""The forests of `auto`: one of the items' attributes, and one of the context.

Each also gives an out-of-bag score for every profile, from trees that never saw its item, or its
context. So it is judged on the question that it will be asked.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from precede._runtime.arrays import MOST_DENSE, Floats, Positions, rounded, sums_by
from precede.orders.linear.design import Design
from precede.orders.linear.empirical_bayes import regress
from precede.orders.linear.fitting import Fit
from precede.orders.linear.profiles import Profiles
from precede.orders.linear.terms.attributes import scales
from precede.orders.linear.terms.ridge import Variances
from precede.orders.methods.trees import Inputs
from precede.orders.statistics.places import places
from precede.tables.components import attribute_of
from precede.tables.encoding import Features
from precede.tables.folds import FOLDS, fold_of
from precede.tables.forest import ExtraTrees
from precede.tables.hashing import hash_rows
from precede.tables.sparse import gram

_RAREST = 0.02
"""A rarer category would only peel a few rows off at a time. The linear model has its effect."""


class Responses(NamedTuple):
    """The working response of each item: its score without shrinkage, by one step of Newton's."""

    values: Floats
    variances: Floats
    weights: Floats
    """In a regression on attributes, where an item's own effect adds to the noise."""
    first: Positions
    """A profile of each item."""

    @classmethod
    def of(cls, fit: Fit) -> Self:
        """At the minimum of a fit whose items have their own effects."""
        here, item = fit.search.here, fit.profiles.item
        information = sums_by(item, here.curvature) + 1e-9
        values = sums_by(item, here.curvature * fit.search.scores - here.gradient) / information
        variances = fit.dispersion / information
        weights = 1 / (variances + fit.terms.priors["items"].variance)  # type: ignore[attr-defined]
        values -= np.average(values, weights=weights)
        return cls(values, variances, weights, np.unique(item, return_index=True)[1])


@dataclass(frozen=True)
class Member:
    """A forest, and its weight in the scores."""

    inputs: Inputs
    trees: ExtraTrees
    weight: float = 1.0

    @classmethod
    def of_items(
        cls, fit: Fit, inputs: Inputs, responses: Responses, seed: int
    ) -> tuple[Self, Floats]:
        """It regresses the items' `responses` on their fixed attributes."""
        profiles, (values, _, weights, first) = fit.profiles, responses
        left = values - fit.model.without_items().scores(profiles)[first]
        inputs, table = inputs.screened(inputs.table(profiles, first), weights * left)
        trees, held_out = ExtraTrees.grown(table, values[:, None], weights, seed)
        return cls(inputs, trees), held_out[profiles.item, 0]

    @classmethod
    def of_context(cls, fit: Fit, inputs: Inputs, seed: int) -> tuple[Self, Floats]:
        """It regresses how early each item comes on the context, for all items at once."""
        profiles, design = fit.profiles, fit.design
        (weights, means, _), item = places(profiles.orders, pad=1), design.item_of(profiles)
        means -= (sums_by(item, weights * means) / sums_by(item, weights))[item]
        targets = np.zeros((len(profiles.context), design.labels.size))
        np.add.at(targets, (profiles.source, item), weights * means)
        totals = sums_by(profiles.source, weights) / design.labels.size
        table = inputs.table(profiles, np.unique(profiles.source, return_index=True)[1])
        trees, held_out = ExtraTrees.grown(table, targets / totals[:, None], totals, seed)
        return cls(inputs, trees), held_out[profiles.source, item]

    @property
    def is_of_context(self) -> bool:
        """Whether it is of the context, and not of the attributes."""
        return self.inputs.design.context.size > 0

    def scores(self, profiles: Profiles, design: Design) -> Floats:
        """What it adds to each profile's score, beside a linear model with this `design`."""
        rows = profiles.source if self.is_of_context else profiles.row
        _, first, row = np.unique(rows, return_index=True, return_inverse=True)
        found = self.weight * self.trees(self.inputs.table(profiles, first))
        found = np.column_stack([found, np.zeros(len(found))])  # for an item that is new
        return found[row, design.item_of(profiles) if self.is_of_context else 0]


def cross_fitted(fit: Fit, responses: Responses, fixed: Collection[str], seed: int) -> Floats:
    """What the attributes say of each item, in a linear model that never saw it.

    The model learns its tails, and a variance for each attribute. So a leave-one-out in closed
    form would flatter it.
    """
    (values, _, weights, first), frame = responses, fit.profiles.attributes
    frame = frame[[name for name in frame if attribute_of(name) in fixed]]
    frame, splines = frame.take(fit.profiles.row[first]), bool(fit.design.items.are("spline").any())
    keys, alike = np.unique(hash_rows(frame), return_inverse=True)
    fold, found = fold_of(len(keys), FOLDS, seed)[alike], np.zeros(len(frame))
    for is_held in (fold == at for at in np.unique(fold)):
        features = Features.of(frame, shares := weights * ~is_held, splines=splines, far_tails=True)
        kept = np.sort(np.argsort(features.sizes[features.encoding], kind="stable")[:MOST_DENSE])
        x = features.rows(frame)[:, kept].toarray()
        x -= np.average(x, 0, shares)
        sums = gram(x, shares), shares * values @ x
        effects = regress(*sums, features.encoding[kept], Variances(scales(features)))
        found[is_held] = np.average(values, weights=shares) + x[is_held] @ effects
    return rounded(found)


def inputs_of(
    design: Design, attributes: Collection[str] = (), context: Collection[str] = ()
) -> Inputs:
    """Those of some columns, without the splines and the tails for which trees have no use."""
    sides = (
        [x for x in side.encodings if x.name in names and x.kind not in ("spline", "tail")]
        for side, names in ((design.attributes, attributes), (design.context, context))
    )
    return Inputs.of(Design(*map(Features, sides)), _RAREST)
