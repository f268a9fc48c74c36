"""Made-up respondents, whose true tastes are known. Their noise is the logit's."""

import numpy as np
import pandas as pd

from precede import Orders


def choices(coefficients, tasks: int = 4, options: int = 4, seed: int = 0) -> Orders:
    """Each row of coefficients chooses among options with standard normal attributes."""
    rng, (count, width) = np.random.default_rng(seed), coefficients.shape
    x = rng.normal(size=(count, tasks, options, width))
    felt = np.einsum("itow,iw->ito", x, coefficients) + rng.gumbel(size=x.shape[:3])
    table = pd.DataFrame(x.reshape(-1, width)).add_prefix("x")
    attributes, task = list(table.columns), np.arange(len(table)) // options
    chosen = (felt == felt.max(axis=2, keepdims=True)).ravel()
    table = table.assign(task=task, person=task // tasks, choice=chosen)
    return Orders.from_choices(table, "task", attributes=attributes, respondent="person")


def rankings(utilities, length: int, tasks: int = 1, seed: int = 0, **options) -> Orders:
    """Each row of utilities ranks some of the items, drawn at random."""
    rng, (count, size) = np.random.default_rng(seed), utilities.shape
    person = np.repeat(np.arange(count), tasks)
    shown = np.array([rng.choice(size, length, replace=False) for _ in person])
    felt = utilities[person[:, None], shown] + rng.gumbel(size=shown.shape)
    return Orders(np.take_along_axis(shown, np.argsort(-felt), 1), respondent=person, **options)


def low_rank(count: int, size: int, rank: int = 3, own: float = 0.5, seed: int = 0):
    """Utilities with a common order, a few factors and an own part, a row per respondent."""
    rng = np.random.default_rng(seed)
    factors = rng.normal(size=(count, rank)) @ rng.normal(size=(rank, size)) * (2 / rank) ** 0.5
    factors += rng.normal(size=size)
    factors += rng.normal(0, own, factors.shape)
    return factors


def segmented(count: int, size: int, shares, apart: float = 2, within: float = 0.5, seed: int = 0):
    """Utilities about the centres of segments, and each respondent's segment."""
    rng = np.random.default_rng(seed)
    segment = rng.choice(len(shares), count, p=shares)
    centres = rng.normal(0, apart, (len(shares), size))
    return centres[segment] + rng.normal(0, within, (count, size)), segment
