"""BT and PL: logit models of pairs, and of whole orders.

Bradley and Terry, "Rank Analysis of Incomplete Block Designs" (1952); Luce, "Individual Choice
Behavior" (1959); Plackett, "The Analysis of Permutations" (1975).
"""

from precede.orders.dataset import Orders
from precede.orders.linear import losses
from precede.orders.linear.estimator import Linear
from precede.registry import register


@register("BT")
class BradleyTerry(Linear):
    """Pairwise logistic regression. Effects are log odds, and a tie is half a win for each side.

    >>> games = Orders([["a", "b"], ["b", "a"]], weights=[3, 1])
    >>> effects = BradleyTerry(penalty=0).fit(games).explain().effect
    >>> round(float(effects[0] - effects[1]), 3)  # log 3
    1.099
    """

    def loss_of(self, orders: Orders) -> losses.Loss:
        return losses.BradleyTerry(orders)


@register("PL")
class PlackettLuce(Linear):
    """Plackett-Luce: each place in turn goes to an item in proportion to exp(score).

    Tied items are each chosen from the same field, which holds them all (Breslow's rule). Items
    left unordered are no choice at all, so top-k ballots have their exact likelihood.
    """

    def loss_of(self, orders: Orders) -> losses.Loss:
        return losses.PlackettLuce(orders)
