"""The linear model for matches with numbers that vary by side, as a leaderboard adjusts for them.

Each side of each match would be a profile of its own. But a match only has the gaps between its
sides' numbers, so the loss can take the effects themselves, in one pass over those gaps.
"""

from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from precede import _core
from precede._runtime.arrays import Floats
from precede._runtime.threads import in_threads
from precede.orders.dataset import Orders
from precede.orders.draws import are_draws
from precede.orders.linear.covariance import MOST_EXACT
from precede.orders.linear.design import Design
from precede.orders.linear.fitting import Fit
from precede.orders.linear.lbfgs import LBFGS
from precede.orders.linear.losses import Pass, dispersion_with_draws
from precede.orders.linear.penalty import Penalty
from precede.orders.linear.profiles import Profiles
from precede.tables.attributes import is_category
from precede.tables.csr import Csr, gram
from precede.tables.encoding import Features, Term


def are_matches(orders: Orders) -> bool:
    """Whether a `MatchFit` can take some orders that each compare something."""
    varying, is_pairs = orders.item_table.varying, len(orders.row) == 2 * len(orders)
    if varying is None or any(is_category(column) for _, column in varying.items()):
        return False
    return is_pairs and len(orders.labels) + varying.shape[1] <= MOST_EXACT


class MatchFit(Fit):
    """One that has no penalty yet, and is to be minimised with its whole Hessian."""

    def __init__(self, orders: Orders) -> None:
        self.profiles = Profiles.of(orders.without_attributes())
        games, varying = self.profiles.orders, orders.item_table.varying
        assert varying is not None
        weights, (firsts, seconds) = orders.exposure(), orders.row.reshape(-1, 2).T.astype(np.intp)

        def encoded(name: str) -> list[tuple[Term, Floats]]:
            terms = Features.of(varying[[name]], weights, far_tails=True).terms
            columns = (term.of_numbers(varying[name].to_numpy()) for term in terms)
            return list(
                zip(terms, (x.take(firsts) - x.take(seconds) for x in columns), strict=True)
            )

        found = list(chain(*in_threads(encoded, sorted(varying), len(orders))))
        terms = [term for term, _ in found]
        gaps = np.reshape([gap for _, gap in found], (-1, len(orders)))
        labels = Features.of(self.profiles.attributes, games.appearances(), labels=True)
        self.design = Design(Features(terms + labels.terms), Features([]))
        self.loss: Any = _Matches(games, gaps, float(games.weights @ are_draws(games)))
        self.search = LBFGS(_Effects(self.design), self.loss)  # type: ignore[arg-type]
        items = self.design.items.columns_of("label")
        self.penalty = Penalty(np.full(self.design.shape, np.inf), items=items)

    def hessian(self) -> Floats:
        return self.loss.square(self.search.scores, "hessian")

    def gradient_squares(self) -> Floats:
        games, gaps, effects = self.loss.orders, self.loss.gaps, self.search.scores
        if games.units is None:
            return self.loss.square(effects, "gradients")
        numbers = np.broadcast_to(np.arange(len(gaps)), (len(games), len(gaps)))
        columns = np.hstack([numbers, len(gaps) + games.item.reshape(-1, 2)])
        cells = np.hstack([gaps.T, np.broadcast_to([1.0, -1.0], (len(games), 2))])
        rows = Csr.of_rows(columns, cells, len(effects))
        residuals = games.tied[1::2] / 2 - (1 - np.tanh(rows @ effects / 2)) / 2
        return gram(Csr.diagonal(games.weights * residuals).summed_by(games.units), rows)


@dataclass(frozen=True)
class _Effects:
    """In place of a `ModelMatrix`, one whose scores are the centred effects."""

    design: Design

    def scores(self, coefficients: Floats) -> Floats:
        return self.design.effects(coefficients).ravel()

    def gradient(self, by_effect: Floats) -> Floats:
        return self.design.effects_gradient(by_effect[:, None])


@dataclass(frozen=True)
class _Matches:
    """Bradley-Terry's loss, as a function of the effects."""

    orders: Orders
    gaps: Floats
    draws: float
    is_logit = is_likelihood = is_affordable = True

    def __call__(self, effects: Floats) -> Pass:
        sums = _core.match_pass(self.orders.flat, self.gaps.ravel(), effects, "")
        return Pass(float(sums[0]), sums[2:], 2 * sums[1:2])

    def square(self, effects: Floats, kind: str) -> Floats:
        sums = _core.match_pass(self.orders.flat, self.gaps.ravel(), effects, kind)
        return sums[2 + len(effects) :].reshape(len(effects), -1)

    def dispersion(self, here: Pass) -> float:
        return dispersion_with_draws(here, self.draws)
