"""Estimates that describe, for `explain` and leaderboards, where a fit's own estimates predict.

Shrinkage helps a prediction, but an interval around a shrunken estimate misses the largest effects,
and those are the ones that people read. So the model is fitted again with wide priors. The items'
effects then get the bias reduction of Firth's "Bias Reduction of Maximum Likelihood Estimates"
(1993), which keeps an unbeaten item finite: two items are given a drawn game, whose weight is the
leverage of their real ones.
"""

from dataclasses import replace

import numpy as np

from precede import _core
from precede._runtime.arrays import Floats, sums_by
from precede.orders.linear.covariance import Information, information_of
from precede.orders.linear.drift import Drift
from precede.orders.linear.empirical_bayes import parabolas
from precede.orders.linear.fitting import Fit
from precede.orders.linear.penalty import Draws, Penalty
from precede.orders.linear.schedule import against_opponents, follows_results
from precede.orders.linear.summary import Tilts, tilts_under
from precede.tables.csr import Csr

_WIDEST = 1e4
"""The prior variance of an item's effect, which only centres groups that never meet."""
_SHARE = 0.8
"""Of Firth's weights. In full they leave the median estimate of a leader too low, and on thin data
its interval then misses it one time in eight."""
_UNDERSMOOTHING = 2
"""Times the drift's learned variance. With that alone, a leader's interval misses one time in five,
since the leader is often whoever has just risen most."""
_ROUNDS = 20
_MOST_NEWTON = 500
"""Among more coefficients, the whole Hessian costs more than the steps that it saves."""


def refit(fit: Fit, most_steps: int) -> bool:
    """Move a fit with a tuned penalty to the estimates that describe, and say if it converged."""
    tuned, widest = fit.penalty, fit.dispersions / _variances(fit)
    ridge = replace(tuned, diagonal=np.minimum(tuned.diagonal, widest))
    if fit.profiles.has_fixed_attributes or not len(tuned.items) or tuned.drift:
        doubt = _doubt_with_drift(fit) if tuned.drift else _doubt_of_random_effects(fit)
        ridge.diagonal[tuned.items, 0] = tuned.diagonal[tuned.items, 0] / doubt
        fit.penalty = replace(ridge, relief=ridge.relief / doubt, drift=_loosened_drift(fit))
        information = information_of(fit) if fit.search.size <= _MOST_NEWTON else None
        solve = information.inverse.dot if information else None
        return fit.minimise(fit.penalty, most_steps, solve)
    # Along a ladder of thousands, even so wide a prior would outweigh the games.
    fit.penalty = ridge = replace(ridge, relief=0.9999 * ridge.diagonal[ridge.items[0], 0])
    solve = information = None
    for _ in range(_ROUNDS if fit.loss.is_logit else 0):
        before, information = fit.model.coefficients, information_of(fit)
        draws, variances = _firth(fit, information)
        fit.penalty = replace(ridge, draws=draws)
        solve = information.inverse.dot if information else None
        fit.search.run(fit.penalty, 1e-3 * fit.dispersion, min(most_steps, 100), solve)
        # The weights follow the estimates, but move an estimate only by about its variance.
        moves = (fit.model.coefficients - before)[ridge.items, 0]
        if np.abs(moves * np.minimum(variances, 1)).max() < 0.03:
            break
    if information and follows_results(fit.profiles, *_games_and_effects(fit, information)):
        return _shrink(fit, ridge, most_steps)
    return fit.minimise(fit.penalty, most_steps, solve)


def _games_and_effects(fit: Fit, information: Information) -> tuple[Floats, Floats]:
    games = information.uncentred[information.items] / fit.dispersion
    return games, fit.search.coefficients[fit.penalty.items, 0]


def _shrink(fit: Fit, ridge: Penalty, most_steps: int) -> bool:
    """Give the items a normal prior as wide as their estimates, and again for the new estimates.

    Where pairings follow the results, a lucky item meets stronger ones, and the likelihood's
    maximum spreads the items up to twice as wide as the truth (Hamilton and Tawn, "Parameter
    Estimation in Comparative Judgement", 2024). A posterior holds under any such rule.
    """
    for _ in range(2):
        variance = fit.search.coefficients[ridge.items, 0].var()
        ridge.diagonal[ridge.items, 0] = fit.dispersion / variance
        converged = fit.minimise(replace(ridge, modes=None), most_steps)
    return converged


def _loosened_drift(fit: Fit) -> Drift | None:
    """With room for the items that changed most. For forecasts, that does more harm than good."""
    if (drift := fit.penalty.drift) is None:
        return None
    fit.search.run(fit.penalty, np.inf, 0)  # for its preconditioner
    drift = drift.with_volatility(*parabolas(fit.search, fit.penalty))
    return replace(drift, change=_UNDERSMOOTHING * drift.change)


def _doubt_with_drift(fit: Fit) -> float:
    """How many times the levels' tuned variance gives twice the standard deviation of strengths.

    Where items come and go, many play only a few games. With no prior, the luckiest of those would
    crowd the top of the board.
    """
    penalty, cell = fit.penalty, (fit.penalty.items[0], 0)
    assert penalty.drift is not None
    return 4 * (1 + penalty.drift.variance * penalty.diagonal[cell] / fit.dispersions[cell])


def _doubt_of_random_effects(fit: Fit) -> float:
    """How many times the items' tuned variance an interval must allow for.

    A fixed attribute is judged among the items, however many orders there are. With few items
    their variance is mostly its prior's, so it is taken again from their effects alone, and raised
    as Student's t is over the normal.
    """
    features, items = fit.design.items, fit.penalty.items
    plain = [term for term in features.terms if term.kind in ("number", "category")]
    free = len(items) - 1 - sum(max(1, len(term.means) - 1) for term in plain)
    if free < 1:
        return 1.0
    ridge, effects = fit.penalty.diagonal[items, 0], fit.model.coefficients[items, 0]
    determined = (1 - ridge * fit.preconditioner().variances()[items, 0]).sum()
    ratio = ridge @ effects**2 / max(determined, 1e-3) / fit.dispersion
    return max(1.0, ratio) * (_core.student_quantile(max(free, 2), 0.975) / 1.96) ** 2


def tilts(fit: Fit, information: Information | None) -> Tilts:
    """Those that give each number the slope that it would have if its spline were held at 0.

    A plain tilt over the number's values differs where other attributes account for some of them,
    as brands do for the price of choosing nothing.
    """
    features, width = fit.design.items, fit.design.shape[1]
    if not len(features.columns_of("spline")):
        return []
    if information is not None:
        terms, inverse = features.term, information.inverse[::width, ::width]
    else:
        terms, inverse = features.term[fit.search.blocks.dense], fit.preconditioner().inverse
    return tilts_under(features, terms, inverse)


def _variances(fit: Fit) -> Floats:
    """The least prior variance of each coefficient.

    Attributes share one of 4, and so do their shifts. Splines are left as they are; and so are the
    items if fixed attributes could stand in for them, which makes them random effects.
    """
    design = fit.design
    kinds = np.array([term.kind for term in design.items.terms])
    is_item, contexts = kinds == "label", [term.kind != "spline" for term in design.context.terms]
    reported = (kinds != "spline") & ~(is_item & fit.profiles.has_fixed_attributes)
    main = 4 * reported / max(1, reported.sum())
    shifts = np.outer(main / np.where(is_item, 4, 1), contexts) / max(1, sum(contexts))
    variances = np.column_stack([np.where(is_item & reported, _WIDEST, main), shifts]) + 1e-100
    return variances[design.items.term][:, np.append(0, design.context.term + 1)]


def _firth(fit: Fit, information: Information | None) -> tuple[Draws, Floats]:
    """The drawn games at the fit's present estimates, and about the variance of each item."""
    items, profiles, scale = fit.penalty.items, fit.profiles, fit.dispersion
    if information is not None:
        inverse, games = (
            x[information.items] for x in (information.inverse, information.uncentred)
        )
        pairs, held = np.nonzero(np.triu(games, 1)), games.diagonal()
        sides, signs = np.transpose(pairs), np.tile([1.0, -1.0], (len(pairs[0]), 1))
        gaps = inverse.diagonal()[sides].sum(axis=1) - 2 * inverse[pairs]
        leads, weights = Csr.of_rows(sides, signs, len(items)), -_SHARE * games[pairs] * gaps
    else:
        held = sums_by(profiles.item, fit.search.here.curvature)
        # Each item's games have a leverage of 1 in all. It draws one with its opponents' mean.
        leads, weights = 2 * against_opponents(profiles), np.full(len(items), _SHARE / 2)
    edges = np.tanh(leads @ fit.model.coefficients[items, 0] / 2)
    curvatures = scale * weights * (1 - edges**2) / 4
    diagonal = curvatures @ leads.squared() if information else 4 * curvatures
    return Draws(leads, scale * weights, curvatures, diagonal), scale / (held + 1e-9)
