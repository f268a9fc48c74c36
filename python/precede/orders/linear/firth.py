"""Estimates that describe, for `explain` and leaderboards.

Under wide priors the items' effects get Firth's "Bias Reduction of Maximum Likelihood Estimates"
(1993), which keeps an unbeaten item finite: two items are given a drawn game, whose weight is the
leverage of their real ones.
"""

import numpy as np

from precede._runtime.arrays import Floats, sums_by
from precede.orders.linear.covariance import Hessians, hessians_of
from precede.orders.linear.fitting import Fit
from precede.orders.linear.schedule import against_opponents, follows_results
from precede.orders.linear.terms.items import Items, PseudoGames
from precede.tables.sparse import of_rows, squared

_SHARE = 0.8
"""Of Firth's weights. In full they leave the median estimate of a leader too low, and on thin data
its interval then misses it one time in eight."""


def refit(fit: Fit, most_steps: int) -> None:
    """Move a fit with learned priors to the estimates that describe."""
    fit.widen()
    items, solve, hessians = fit.terms.priors.get("items"), None, None
    if not isinstance(items, Items) or items.is_random or not fit.loss.is_logit:
        return fit.minimise(most_steps)
    span = fit.terms.parts["items"].span
    for _ in range(20):
        before, hessians = fit.search.point[span], hessians_of(fit)
        items.games, variances = _games(fit, hessians, span)
        solve = hessians.inverse.dot if hessians else None
        fit.search.run(1e-3 * fit.dispersion, min(most_steps, 100), solve)
        # The weights follow the estimates, but move an estimate only by about its variance.
        if np.abs((fit.search.point[span] - before) * np.minimum(variances, 1)).max() < 0.03:
            break
    games = hessians.uncentred[span, span] / fit.dispersion if hessians else None
    if games is None or not follows_results(fit.profiles, games, fit.search.point[span]):
        return fit.minimise(most_steps, solve)
    # A lucky item then meets stronger ones, and the likelihood's maximum spreads the items up to
    # twice as wide as the truth (Hamilton and Tawn, "Parameter Estimation in Comparative
    # Judgement", 2024). A posterior holds under any such rule, so they keep a prior as wide as
    # their estimates.
    items.games = items.modes = None
    for _ in range(2):
        items.ridge[:] = fit.dispersion / fit.search.point[span].var()
        fit.minimise(most_steps)
    return None


def _games(fit: Fit, hessians: Hessians | None, span: slice) -> tuple[PseudoGames, Floats]:
    """Those at the fit's present estimates, and about the variance of each item."""
    effects, profiles, scale = fit.search.point[span], fit.profiles, fit.dispersion
    if hessians is not None:
        inverse, games = hessians.inverse[span, span], hessians.uncentred[span, span]
        pairs, held = np.nonzero(np.triu(games, 1)), games.diagonal()
        sides, signs = np.transpose(pairs), np.tile([1.0, -1.0], (len(pairs[0]), 1))
        gaps = inverse.diagonal()[sides].sum(axis=1) - 2 * inverse[pairs]
        leads, weights = of_rows(sides, signs, len(effects)), -_SHARE * games[pairs] * gaps
    else:
        held = sums_by(profiles.item, fit.search.here.curvature)
        # Each item's games have a leverage of 1 in all. It draws one with its opponents' mean.
        leads, weights = 2 * against_opponents(profiles), np.full(len(effects), _SHARE / 2)
    curvatures = scale * weights * (1 - np.tanh(leads @ effects / 2) ** 2) / 4
    diagonal = curvatures @ squared(leads) if hessians else 4 * curvatures
    return PseudoGames(leads, scale * weights, curvatures, diagonal), scale / (held + 1e-9)
