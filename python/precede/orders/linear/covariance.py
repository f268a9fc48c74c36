"""How far estimates could be off, with a whole order, or a respondent, as the unit of evidence.

Two variances are joined. The model's is the inverse information. The robust one is the sandwich of
Liang and Zeger's "Longitudinal Data Analysis Using Generalized Linear Models" (1986), which needs
no model but is far too small for an item that has seldom lost. So where an estimate rests on
little, it takes the model's variance times the design effect of estimates of its kind.
"""

import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import scipy

from precede._runtime.arrays import Floats, Positions, sums_by
from precede._runtime.progress import track
from precede.orders.linear.fitting import Fit
from precede.orders.resampling import distinct
from precede.tables.folds import copies, effective_size

MOST_EXACT = 2500

_REPLICATES, _STEP = 100, 0.25
_MODEL_UNITS = 2.0
"""In the sandwich, the model's own variance counts for as much as this many units."""
_APART = 4.0
"""The prior variance of the mean of a group that never meets the others."""
_HALF_TRUSTED = 0.05
"""The variance, in log odds, at which an estimate rests on about 80 even games."""


class Information:
    """The Hessians of a fit's loss and of its penalty, in the coefficients."""

    def __init__(self, fit: Fit) -> None:
        self.fit, self.matrix = fit, fit.columns.matrix()
        self.by_profile = fit.loss.hessian(fit.search.scores)
        self.hessian = self.centred((self.matrix.T @ (self.by_profile @ self.matrix)).toarray())
        self.ridge = np.diag(fit.preconditioner().ridge.ravel())
        self.items = np.ix_(*[fit.penalty.items * fit.design.shape[1]] * 2)
        if (modes := fit.penalty.modes) is not None:
            self.ridge[self.items] -= modes.vectors * fit.penalty.relief @ modes.vectors.T
        if len(fit.penalty.items) and (group := fit.profiles.group).any():
            means = (group[:, None] == group) / np.bincount(group)[group] ** 2
            self.ridge[self.items] += fit.dispersion / _APART * means
        if (draws := fit.penalty.draws) is not None:
            self.ridge[self.items] += (draws.leads.T * draws.curvatures @ draws.leads).toarray()

    @cached_property
    def inverse(self) -> Floats:
        """The covariance of the coefficients, over the dispersion."""
        total = self.hessian + self.ridge
        with warnings.catch_warnings(action="ignore"):  # a flat direction is no fault
            return scipy.linalg.inv(total + total.T, overwrite_a=True) * 2

    def centred(self, square: Floats) -> Floats:
        """From the effects to the coefficients, on both sides."""
        for _ in range(2):
            cells = square.reshape(*self.fit.design.shape, -1)
            square = self.fit.design.effects_gradient(cells).reshape(square.shape).T
        return square


def is_exact(fit: Fit) -> bool:
    """Whether the whole Hessian is within reach."""
    return fit.search.coefficients.size <= MOST_EXACT and fit.loss.is_affordable


def covariance(fit: Fit, rows: Any, kinds: Positions, *, textbook: bool, full: bool) -> Floats:
    """The variances of some sparse `rows` times the effects; if `full` and in reach, covariances.

    Rows with the same one of `kinds` share a design effect. `textbook` asks for the model's
    variance wherever the model is a likelihood of independent units.
    """
    orders, is_likelihood = fit.profiles.orders, fit.loss.is_likelihood
    is_plain = is_likelihood and (textbook or (orders.lengths.max() == 2 and not orders.tied.any()))
    if is_exact(fit):
        full &= rows.shape[0] <= MOST_EXACT
        model, measure = _exact(Information(fit), rows, full)
    else:
        model, measure, full = _approximate(fit, rows), partial(_replicated, fit, rows), False
        is_plain |= not fit.design.context.size and (is_likelihood or not orders.is_top_k)
    if is_plain and orders.units is None:
        return model

    robust = measure()
    if not full:
        trust, effects = _moderation(model, robust, rows, kinds)
        return trust * robust + (1 - trust) * effects * model
    trust, effects = _moderation(model.diagonal(), robust.diagonal(), rows, kinds)
    own, rest = np.sqrt([trust, (1 - trust) * effects])
    return np.outer(own, own) * robust + np.outer(rest, rest) * model


def _exact(information: Information, rows: Any, full: bool) -> tuple[Floats, Callable[[], Floats]]:
    """The model's variances, and a way to the sandwich's."""
    fit = information.fit

    def picked(cells: Floats) -> Floats:
        return rows @ fit.design.effects(cells.reshape(*fit.design.shape, -1)).reshape(cells.shape)

    def product(first: Floats, second: Floats) -> Floats:
        return first @ second.T if full else np.einsum("ij,ij->i", first, second)

    solved = picked(information.inverse)
    model = picked(solved.T) if full else product(solved, picked(np.eye(solved.shape[1])))
    return fit.dispersion * model, lambda: product(solved @ _meat(information), solved)


def _meat(information: Information) -> Floats:
    """The variance of the gradient: measured, with what the fit used up, and the prior's."""
    fit, orders = information.fit, information.fit.profiles.orders
    gradients = fit.loss.unit_gradients(fit.search.scores, orders.units) @ information.matrix
    measured = information.centred((gradients.T @ gradients).toarray())
    modelled = fit.dispersion * information.hessian
    count = effective_size(orders.weights, orders.units)
    meat = (count * measured + _MODEL_UNITS * modelled) / (_freedom(fit, count) + _MODEL_UNITS)
    fitted = float(np.vdot(information.inverse, information.hessian))
    meat += min(fitted / float(orders.weights @ (orders.lengths - 1)), 1.0) * modelled
    root = np.sqrt(_prior_dispersion(fit).ravel())
    return meat + root[:, None] * information.ridge * root


def _prior_dispersion(fit: Fit) -> Floats:
    given = fit.penalty.dispersion
    return np.full(fit.design.shape, fit.dispersion) if given is None else given


def _freedom(fit: Fit, count: float) -> float:
    """Each column of context uses up a respondent, as a mean does."""
    terms = zip(fit.design.context.terms, fit.design.context.sizes, strict=True)
    columns = sum(size - (term.kind == "category") for term, size in terms if term.kind != "spline")
    return count - 1 - min(columns, count / 2) if count > 2 else count - 1


def _moderation(
    model: Floats, robust: Floats, rows: Any, kinds: Positions
) -> tuple[Floats, Floats]:
    """For each row, the weight of its robust variance, and the design effect of its kind."""
    variances = model / (abs(rows).max(axis=1).toarray().ravel() ** 2 + 1e-300)
    trust = 1 / (1 + (variances / _HALF_TRUSTED).clip(max=1e6) ** 2)
    shares = np.sqrt(trust) * (model > 0)
    ratios = sums_by(kinds, shares * robust / np.where(model > 0, model, 1))
    return trust, ((ratios + 0.05) / (sums_by(kinds, shares) + 0.05))[kinds]


def _approximate(fit: Fit, rows: Any) -> Floats:
    """The model's variances, from the preconditioner: in full among attributes, else one by one."""
    preconditioner, main = fit.preconditioner(), rows[:, :: fit.design.shape[1]]
    items, alone = fit.penalty.items, 1 / preconditioner.diagonal
    alone[preconditioner.blocks.dense, 0] = 0
    inner = main @ fit.design.items.centre(preconditioner.loadings())
    total = np.einsum("ij,ij->i", inner @ preconditioner.inverse, inner)
    total += rows.power(2) @ alone.ravel()
    if (modes := fit.penalty.modes) is not None:
        total += (main[:, items] @ modes.vectors) ** 2 @ preconditioner.coarse
    if len(items) and (group := fit.profiles.group).any():
        shares = sums_by(group, fit.design.items.means[items])
        apart = _APART * (1 - 2 * shares + shares @ shares)[group]
        total += main[:, items].power(2) @ apart / fit.dispersion
    return fit.dispersion * total


def _replicated(fit: Fit, rows: Any) -> Floats:
    """The robust variances, from fits to units whose weights are moved up or down at random."""
    orders, rng, squares = fit.profiles.orders, np.random.default_rng(0), np.zeros(rows.shape[0])
    merged, position = distinct(orders)
    units, start = merged.units, fit.model.coefficients
    ridge = fit.penalty.diagonal
    prior = np.sqrt(_prior_dispersion(fit) / np.where(ridge > 0, ridge, np.inf))
    for _ in track(range(_REPLICATES), _REPLICATES, "intervals"):
        signs = rng.choice([-_STEP, _STEP], len(merged))
        signs = signs / np.sqrt(copies(merged.weights)) if units is None else signs[units]
        search = fit.search_of(orders.reweighted(orders.weights * (1 + signs[position]), "counts"))
        penalty = replace(fit.penalty, centre=rng.choice([-_STEP, _STEP], start.shape) * prior)
        search.run(penalty, 1e-4 * _STEP**2 * fit.dispersion * min(start.size, 100), 50)
        squares += (rows @ fit.design.effects(search.coefficients - start).ravel()) ** 2
    count = effective_size(orders.weights, orders.units)
    return squares / (_REPLICATES * _STEP**2) * count / max(_freedom(fit, count), 1)
