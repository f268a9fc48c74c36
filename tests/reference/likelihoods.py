"""Negative log likelihoods of orders, written naively. An order is a list of ties.

A last tie below another place is left unordered.
"""

from itertools import combinations, product

import numpy as np
from scipy.special import log_expit, logsumexp

from tests.reference.paper import mid_ranks


def bradley_terry(order, scores):
    loss = 0.0
    for earlier, later in combinations(order, 2):
        loss -= sum(log_expit(scores[x] - scores[y]) for x, y in product(earlier, later))
    for x, y in (pair for tie in order[:-1] or order for pair in combinations(tie, 2)):
        loss -= (log_expit(scores[x] - scores[y]) + log_expit(scores[y] - scores[x])) / 2
    return loss


def plackett_luce(order, scores):
    loss = 0.0
    if len(order) == 1:  # one tie of t items holds t - 1 choices
        own = np.array([scores[x] for x in order[0]])
        return (1 - 1 / len(own)) * (logsumexp(own) - own).sum()
    for place, tie in enumerate(order[:-1]):
        field = logsumexp([scores[x] for later in order[place:] for x in later])
        loss += sum(field - scores[x] for x in tie)
    return loss


def squares(order, scores):
    ranks = mid_ranks(order)
    targets = {x: 4 * (0.5 - rank / (len(ranks) + 1)) for x, rank in ranks.items()}
    return float(np.sum([(scores[x] - target) ** 2 / 2 for x, target in targets.items()]))
