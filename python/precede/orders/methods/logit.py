"""BT and PL: logit models of pairs, and of whole orders.

Bradley and Terry, "Rank Analysis of Incomplete Block Designs" (1952); Luce, "Individual Choice
Behavior" (1959); Plackett, "The Analysis of Permutations" (1975).
"""

import numpy as np

from precede._runtime.arrays import Floats
from precede.orders.dataset import Orders
from precede.orders.linear import losses
from precede.orders.linear.estimator import Linear
from precede.registry import register


class Logit(Linear):
    """A linear model whose scores are log odds."""

    def chances(self, sets: Orders, scores: Floats) -> Floats:
        starts = sets.offsets[:-1][sets.lengths > 0]
        repeats = np.diff(starts, append=len(scores))
        worths = np.exp(scores - np.maximum.reduceat(scores, starts).repeat(repeats))
        return worths / np.add.reduceat(worths, starts).repeat(repeats)


@register("BT")
class BradleyTerry(Logit):
    """Pairwise logistic regression. Effects are log odds, and a tie is half a win for each side.

    For choices and best-worst answers it is Luce's multinomial logit, of which a pair is the
    smallest case.

    >>> games = Orders([["a", "b"], ["b", "a"]], weights=[3, 1])
    >>> effects = BradleyTerry(penalty=0).fit(games).explain().effect
    >>> round(float(effects[0] - effects[1]), 3)  # log 3
    1.099
    """

    def loss_of(self, orders: Orders) -> losses.Loss:
        return (losses.PlackettLuce if losses.are_choices(orders) else losses.BradleyTerry)(orders)


@register("PL")
class PlackettLuce(Logit):
    """Plackett-Luce: each place in turn goes to an item in proportion to exp(score).

    Tied items are each chosen from the same field, which holds them all (Breslow's rule). Items
    left unordered are no choice at all, so top-k ballots have their exact likelihood.
    """

    def loss_of(self, orders: Orders) -> losses.Loss:
        return losses.PlackettLuce(orders)
