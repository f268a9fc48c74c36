"""How far estimates could be off, with a whole order, or a respondent, as the unit of evidence.

Two variances are joined. The model's is the inverse information. The robust one is the sandwich of
Liang and Zeger's "Longitudinal Data Analysis Using Generalized Linear Models" (1986), which needs
no model but is far too small for an item that has seldom lost. So where an estimate rests on
little, it takes the model's variance times the design effect of estimates of its kind.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import scipy

from precede import _core
from precede._runtime.arrays import Floats, Positions, sums_by
from precede._runtime.progress import track
from precede.orders.linear.fitting import Fit
from precede.orders.linear.posterior import shared_errors
from precede.orders.linear.preconditioner import floored
from precede.orders.resampling import distinct
from precede.tables.csr import Csr, gram_of
from precede.tables.folds import copies, effective_size

MOST_EXACT = 2500

_MOST_SOLVED = 32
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
        self.fit, self.uncentred, penalty = fit, fit.hessian(), fit.penalty
        self.hessian = self._centred(self.uncentred.copy())
        unpenalised = self.hessian.diagonal().reshape(fit.design.shape)
        self._ridge = floored(penalty.diagonal, unpenalised, penalty.items).ravel()
        self.items, self._among_items = np.ix_(penalty.cells, penalty.cells), list[Floats]()
        if (modes := penalty.modes) is not None:
            self._among_items.append(-modes.vectors * penalty.relief @ modes.vectors.T)
        if len(penalty.items) and (group := fit.profiles.group).any():
            means = (group[:, None] == group) / np.bincount(group)[group] ** 2
            self._among_items.append(fit.dispersion / _APART * means)
        if (draws := penalty.draws) is not None:
            self._among_items.append(gram_of(draws.leads, draws.curvatures))

    @cached_property
    def inverse(self) -> Floats:
        """The covariance of the coefficients, over the dispersion."""
        total = self._with_penalty(self.hessian.copy(), np.ones(len(self.hessian)))
        return _core.invert(total).reshape(total.shape)

    @cached_property
    def meat(self) -> Floats:
        """The variance of the gradient: measured, with what the fit used up, and the prior's."""
        fit, orders = self.fit, self.fit.profiles.orders
        count = effective_size(orders.weights, orders.units)
        units = _freedom(fit, count) + _MODEL_UNITS
        fitted = float(np.vdot(self.inverse, self.hessian))
        used = min(fitted / float(orders.weights @ (orders.lengths - 1)), 1.0)
        meat = self._centred(fit.gradient_squares())
        meat *= count / units
        meat += (_MODEL_UNITS / units + used) * fit.dispersion * self.hessian
        return self._with_penalty(meat, np.sqrt(fit.dispersions.ravel()))

    def _centred(self, square: Floats) -> Floats:
        """From the effects to the coefficients, on both sides and in place."""
        centre = partial(self.fit.design.centre, transposed=True)
        return centre(centre(square), depth=len(square))

    def _with_penalty(self, square: Floats, scales: Floats) -> Floats:
        """Adds the penalty's Hessian, times some `scales` on both sides, in place."""
        square[np.diag_indices_from(square)] += scales**2 * self._ridge
        if self._among_items:
            down, across = (scales[each] for each in self.items)
            square[self.items] += down * sum(self._among_items) * across
        return square


def information_of(fit: Fit) -> Information | None:
    """The whole Hessian, if it is within reach."""
    is_small = fit.search.size <= MOST_EXACT and fit.penalty.drift is None
    return Information(fit) if is_small and fit.loss.is_affordable else None


def groups_apart(group: Positions) -> Floats:
    """What groups that never meet add to the covariance of their items. Group -1 is none."""
    return _APART * ((group[:, None] == group) & (group >= 0)) * (group.max() > 0)


class Covariance:
    """That of a fit's effects.

    `textbook` asks for the model's variance wherever it is a likelihood of independent units.
    """

    def __init__(self, fit: Fit, textbook: bool) -> None:
        self.fit, self.information, orders = fit, information_of(fit), fit.profiles.orders
        are_games = orders.lengths.max() == 2 and not orders.tied.any()
        is_plain = fit.loss.is_likelihood and (textbook or are_games)
        if self.information is None and not fit.design.context.size:
            is_plain |= fit.loss.is_likelihood or not orders.is_top_k
        # No sandwich holds for knots, which are shrunk. Their fit's design effects take its place.
        self._is_plain = (is_plain and orders.units is None) or fit.penalty.drift is not None

    def of(self, rows: Csr, kinds: Positions, full: bool) -> Floats:
        """The variances of some sparse `rows` times the effects.

        If `full` and within reach, their covariances. Rows of one of `kinds` share a design effect.
        """
        full &= self.information is not None and rows.shape[0] <= MOST_EXACT
        if self.information is not None:
            model, measure = _exact(self.information, rows, full)
        else:
            model, measure = (
                self._approximate(rows.to_scipy()),
                partial(_replicated, self.fit, rows),
            )
        if self._is_plain:
            return model

        robust = measure()
        if not full:
            trust, effects = _moderation(model, robust, rows, kinds)
            return trust * robust + (1 - trust) * effects * model
        trust, effects = _moderation(model.diagonal(), robust.diagonal(), rows, kinds)
        own, rest = np.sqrt([trust, (1 - trust) * effects])
        return np.outer(own, own) * robust + np.outer(rest, rest) * model

    @cached_property
    def apart(self) -> Floats:
        """The diagonal of `groups_apart`, for centred effects."""
        group = self.fit.profiles.group
        shares = sums_by(group, self.fit.design.items.means[self.fit.penalty.items])
        return _APART * (1 - 2 * shares + shares @ shares).clip(0)[group]

    def _approximate(self, rows: Any) -> Floats:
        """The model's variances, from the preconditioner. A few attributes' are solved for."""
        fit, items = self.fit, self.fit.penalty.items
        preconditioner, main = fit.preconditioner(), rows[:, :: fit.design.shape[1]]
        alone = 1 / preconditioner.diagonal
        alone[preconditioner.blocks.dense, 0] = 0
        total = ((main @ shared_errors(fit, preconditioner)) ** 2).sum(axis=1)
        total += rows.power(2) @ alone.ravel()
        of_items = main[:, items].power(2)
        few = np.flatnonzero((of_items.sum(axis=1) == 0) & (abs(main).sum(axis=1) > 0))
        if 0 < len(few) <= _MOST_SOLVED and fit.loss.is_affordable:
            total[few] = _solved(fit, rows[few].toarray(), preconditioner.solve)
        dispersions = fit.dispersion
        if fit.penalty.drift is not None:
            dispersions = abs(rows) @ fit.dispersions.ravel() / (abs(rows).sum(axis=1) + 1e-300)
        return dispersions * total + (of_items @ self.apart if len(items) else 0)


def _solved(fit: Fit, rows: Floats, solve: Callable[[Floats], Floats]) -> list[float]:
    """The variances of some rows, over the dispersion, by conjugate gradients."""
    search, second = fit.search, fit.loss.hessian(fit.search.scores)

    def times(step: Floats) -> Floats:
        return search.gradient_of(second.times(search.scores_at(step))) + fit.penalty.ridge(step)

    linalg, size = scipy.sparse.linalg, len(search.point)
    hessian, inverse = (linalg.LinearOperator((size, size), each) for each in (times, solve))
    sides = (fit.design.effects_gradient(row.reshape(fit.design.shape)).ravel() for row in rows)
    padded = (np.pad(side, (0, size - len(side))) for side in sides)
    return [side @ linalg.cg(hessian, side, rtol=1e-3, maxiter=50, M=inverse)[0] for side in padded]


def _exact(information: Information, rows: Csr, full: bool) -> tuple[Floats, Callable[[], Floats]]:
    """The model's variances, and a way to the sandwich's."""
    design, inverse = information.fit.design, information.inverse

    def sandwich() -> Floats:
        half = solved @ information.meat
        return half @ solved.T if full else np.vecdot(half, solved)

    solved = rows @ design.centre(inverse.copy(), depth=len(inverse))
    both = design.effects(solved)
    if full:
        model = rows @ both.T
    else:
        model = sums_by(rows.rows, rows.cells * both[rows.rows, rows.columns], len(both))
    return information.fit.dispersion * model, sandwich


def _freedom(fit: Fit, count: float) -> float:
    """Each column of context uses up a respondent, as a mean does."""
    terms = zip(fit.design.context.terms, fit.design.context.sizes, strict=True)
    columns = sum(size - (term.kind == "category") for term, size in terms if term.kind != "spline")
    return count - 1 - min(columns, count / 2) if count > 2 else count - 1


def _moderation(
    model: Floats, robust: Floats, rows: Csr, kinds: Positions
) -> tuple[Floats, Floats]:
    """For each row, the weight of its robust variance, and the design effect of its kind."""
    largest = np.zeros(len(model))
    np.maximum.at(largest, rows.rows, rows.cells**2)
    variances = model / (largest + 1e-300)
    trust = 1 / (1 + (variances / _HALF_TRUSTED).clip(max=1e6) ** 2)
    shares = np.sqrt(trust) * (model > 0)
    ratios = sums_by(kinds, shares * robust / np.where(model > 0, model, 1))
    return trust, ((ratios + 0.05) / (sums_by(kinds, shares) + 0.05))[kinds]


def _replicated(fit: Fit, rows: Csr) -> Floats:
    """The robust variances, from fits to units whose weights are moved up or down at random."""
    orders, rng, squares = fit.profiles.orders, np.random.default_rng(0), np.zeros(rows.shape[0])
    merged, position = distinct(orders)
    units, start = merged.units, fit.model.coefficients
    ridge = fit.penalty.diagonal.ravel()
    prior = np.sqrt(fit.dispersions.ravel() / np.where(ridge > 0, ridge, np.inf))
    for _ in track(range(_REPLICATES), _REPLICATES, "intervals"):
        signs = rng.choice([-_STEP, _STEP], len(merged))
        signs = signs / np.sqrt(copies(merged.weights)) if units is None else signs[units]
        search = fit.search_of(orders.reweighted(orders.weights * (1 + signs[position]), "counts"))
        penalty = replace(fit.penalty, centre=rng.choice([-_STEP, _STEP], start.size) * prior)
        search.run(penalty, 1e-4 * _STEP**2 * fit.dispersion * min(start.size, 100), 50)
        squares += (rows @ fit.design.effects(search.coefficients - start).ravel()) ** 2
    count = effective_size(orders.weights, orders.units)
    return squares / (_REPLICATES * _STEP**2) * count / max(_freedom(fit, count), 1)
