"""Penalties by empirical Bayes with a Laplace approximation.

MacKay, "Bayesian Interpolation" (1992). A penalty is the dispersion over a prior variance. Each
block of W, which is one term of x by one term of z, has its own variance: that of its group, times
a factor that is held near 1. Each group's standard deviation has a half-t prior with 4 degrees of
freedom, which lets the data take it to zero or far up. Unlike cross-validation this needs no folds,
so it is steady on a handful of orders and has no seed.

A respondent's orders say less than as many people's would, so each block's dispersion is raised by
its design effect. The slow modes of a schedule have a variance beyond the items' own.
"""

from dataclasses import replace

import numpy as np

from precede._runtime.arrays import Floats, Positions, sums_by
from precede.orders.linear.design import Design
from precede.orders.linear.drift import Drift
from precede.orders.linear.lbfgs import LBFGS
from precede.orders.linear.penalty import Penalty
from precede.orders.linear.profiles import Profiles
from precede.orders.linear.schedule import Modes
from precede.tables.csr import column_squares

# The prior scale of each group, in log odds: attributes, splines, the random effects of
# items, and shifts with context.
_SCALES = np.array([1.5, 0.08, 0.15, 0.03])
ATTRIBUTES, SPLINES, ITEMS, SHIFTS = range(4)
_GROUP_OF = {"spline": SPLINES, "label": ITEMS}
_LEVEL_SCALE = 0.1
"""How far an item is from its opponents' mean along a slow mode."""
_LEAST_OWN = 0.15
"""The share of the items' variance that is never left to slow modes. Where pairings follow the
results, as in a Swiss tournament, items seem far closer to their opponents than they are."""
_MOST_ENTRIES = 20_000_000
_FACTOR_FREEDOM = 1.5
_LARGEST_VARIANCE = 1e4
_ROUNDS, _SETTLED = 15, 0.1


class Variances:
    """The prior variance of each block, by MacKay's updates."""

    def __init__(self, group: Positions, scales: Floats = _SCALES) -> None:
        self._group, self._scales = group, scales
        self._shared, self._factor = scales**2, np.ones(len(group))

    @property
    def values(self) -> Floats:
        """The variances."""
        return self._shared[self._group] * self._factor

    def update(self, squares: Floats, freedom: Floats) -> None:
        """From each block's sum of squared estimates, and how many of those the data determine."""
        group, shared = self._group, self._shared
        pooled = np.bincount(group, squares / self._factor, len(shared)) + shared
        prior = 5 * shared / (shared + 4 * self._scales**2)
        self._shared = shared = pooled / (np.bincount(group, freedom, len(shared)) + prior)
        self._factor = (squares / shared[group] + _FACTOR_FREEDOM) / (freedom + _FACTOR_FREEDOM)


def tuned(search: LBFGS, profiles: Profiles, start: Penalty) -> Penalty:
    """The penalty that the data suggest. The search ends near the minimum for it."""
    (block, group), items, drift = blocks_of(search.columns.design), start.items, start.drift
    # Where nothing fixed tells the items apart, their effects are no mere leftovers.
    is_bare = len(items) and ATTRIBUTES in group and not profiles.has_fixed_attributes
    prior = Variances(
        group, _SCALES[[ATTRIBUTES, SPLINES, ATTRIBUTES, SHIFTS]] if is_bare else _SCALES
    )
    freedom, design_effects = np.zeros(len(group)), np.ones(len(group))
    modes = Modes.of(profiles) if len(items) else None
    levels = 0.0 if modes is None else _LEVEL_SCALE**2 * modes.room  # the modes' added variances

    def penalty() -> Penalty:
        variances = np.minimum(prior.values, _LARGEST_VARIANCE)[block]
        if modes is not None:
            least = _LEAST_OWN * search.coefficients[items, 0].var()
            variances[items, 0] = variances[items, 0].clip(least)
        dispersion = search.loss.dispersion(search.here, freedom.sum()) * design_effects[block]
        ridge, own = dispersion / variances, variances[items, 0][:1]
        relief = ridge[items, 0][:1] * levels / (own + levels)
        scaled = drift and replace(drift, dispersion=float(dispersion[items[0], 0]))
        return Penalty(ridge, dispersion, items, modes, relief, scaled)

    for turn in range(_ROUNDS):
        current = penalty()
        search.run(current, tolerance=1e-3 * search.loss.dispersion(search.here), most_steps=3)
        determined = (1 - current.diagonal * search.preconditioner.variances()).clip(0)
        freedom = sums_by(block.ravel(), determined.ravel())
        squares = sums_by(block.ravel(), search.coefficients.ravel() ** 2)
        before = np.append(prior.values * design_effects, levels + 1)
        if modes is not None:
            # What the levels explain is not the items' own.
            effects, own = search.coefficients[items, 0] @ modes.vectors, block[items[0], 0]
            kept = 1 - current.relief / current.diagonal[items[0], 0]
            squares[own] = max(0, squares[own] - effects**2 @ (1 - kept**2))
            freedom[own] *= 1 - (1 - kept).sum() / len(items)
            levels = _levels(search, current, effects)
        if turn == 0 and profiles.orders.respondent is not None:
            design_effects = _design_effects(search, block.ravel())

        prior.update(squares, freedom)
        after = np.append(prior.values * design_effects, levels + 1)
        drift, is_settled = _drifted(search, current)
        if is_settled and np.abs(np.log(after / before)).max() < _SETTLED:
            break
    return penalty()


def with_tuned_drift(search: LBFGS, profiles: Profiles, penalty: Penalty) -> Penalty:
    """The same penalty on W, beside the drift that the data suggest."""
    for _ in range(_ROUNDS):
        search.run(penalty, 1e-3 * (dispersion := search.loss.dispersion(search.here)), 3)
        drift, is_settled = _drifted(search, penalty)
        penalty = replace(penalty, drift=drift and replace(drift, dispersion=dispersion))
        if is_settled:
            break
    return penalty


def _drifted(search: LBFGS, penalty: Penalty) -> tuple[Drift | None, bool]:
    """The next guess at any drift, and whether it is near the last."""
    if (drift := penalty.drift) is None:
        return None, True
    found = drift.updated(*parabolas(search, penalty))
    moves = np.log([found.change / drift.change, found.timescale / drift.timescale])
    return found, bool(np.abs(moves).max() < _SETTLED)


def parabolas(search: LBFGS, penalty: Penalty) -> tuple[Floats, Floats, Floats]:
    """The arguments of `Drift.updated`, for a search that has just run under the `penalty`."""
    smoother = search.preconditioner.smoother
    assert smoother is not None and search.knot is not None
    ridge, levels = search.preconditioner.ridge[penalty.items, 0], search.point[penalty.cells]
    if (modes := penalty.modes) is not None:  # what the schedule's levels explain is not the items'
        levels = levels - modes.vectors @ (penalty.relief * (levels @ modes.vectors)) / ridge
    strengths = levels[smoother.knots.item] + search.point[search.size :]
    pull = smoother.information * strengths - search.gradient[search.size :]
    # Only gaps are seen, so the items are each taken to vary by more than their part of those.
    gains = smoother.information / (sums_by(search.knot, search.here.curvature) + 1e-100)
    return smoother.information, pull * np.sqrt(gains.clip(1, 2)), ridge


def _levels(search: LBFGS, penalty: Penalty, effects: Floats) -> Floats:
    """Each slow mode's variance beyond the items' own, given the modes' shrunken `effects`."""
    assert penalty.modes is not None and penalty.dispersion is not None
    cell = penalty.items[0], 0
    ridge, dispersion = penalty.diagonal[cell], penalty.dispersion[cell]
    information, scales = search.preconditioner.information, np.geomspace(1e-4, 10, 41)
    estimates = effects * (1 + (ridge - penalty.relief) / information)
    variances = dispersion * (1 / information + 1 / ridge) + np.outer(scales**2, penalty.modes.room)
    evidence = -(np.log(variances) + estimates**2 / variances).sum(axis=1) / 2
    posterior = np.exp(evidence - evidence.max()) * scales / (_LEVEL_SCALE**2 + scales**2)
    return np.exp(2 * np.average(np.log(scales), weights=posterior)) * penalty.modes.room


def _design_effects(search: LBFGS, block: Positions) -> Floats:
    """For each block, how many times the variance of its gradient is that of independent orders."""
    loss, orders = search.loss, search.loss.orders
    if orders.is_top_k:
        loss = type(loss)(orders.completed()) if len(orders) * loss.size <= _MOST_ENTRIES else loss
    if not (loss.is_affordable and np.any(orders.units)):
        return np.ones(block.max() + 1)
    scores, matrix = search.scores, search.columns.matrix()
    whole, apart = (
        sums_by(block, column_squares(loss.unit_gradients(scores, units), matrix)) + 1e-100
        for units in (orders.units, None)
    )
    return np.maximum(whole / apart, 1)


def blocks_of(design: Design) -> tuple[Positions, Positions]:
    """Each cell's block, and each block's group."""
    width = 1 + len(design.context.terms)
    block = design.items.term[:, None] * width + np.append(0, design.context.term + 1)
    main = np.array([_GROUP_OF.get(term.kind, ATTRIBUTES) for term in design.items.terms], np.int64)
    group = np.full((len(main), width), SHIFTS)
    # With no attributes, the items take their place.
    group[:, 0] = main if len(main) > 1 else ATTRIBUTES
    return block, group.ravel()
