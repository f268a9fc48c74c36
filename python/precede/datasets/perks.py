"""A made-up best-worst survey. No one was asked: the answers come from a seeded model of taste."""

import numpy as np
import pandas as pd

from precede.orders.data.dataset import Orders

# What each perk is worth to three kinds of people: parents, savers and learners.
_PERKS = {
    "childcare": (2.5, -2.0, -2.0),
    "conference trips": (-1.5, -1.0, 2.0),
    "extra holiday": (1.5, 1.0, 1.0),
    "flexible hours": (2.5, 0.0, 0.5),
    "free lunch": (-1.0, 0.5, 0.0),
    "gym": (-1.5, -0.5, 0.0),
    "health cover": (1.0, 1.5, -0.5),
    "parking": (-1.0, -0.5, -2.0),
    "pension": (0.0, 2.5, -1.0),
    "remote work": (1.5, -0.5, 1.0),
    "share options": (-1.5, 2.0, 0.5),
    "training": (-1.0, -1.5, 2.5),
}
_KINDS, _AT_RANDOM = (150, 90, 50), 10
_ROUNDS, _SHOWN = 4, 3


def perks_survey() -> Orders:
    """300 made-up people each pick the best and the worst of 3 perks at work, in 16 tasks.

    There are 12 perks, and three kinds of people. Respondents 291 to 300 answer at random.

    >>> perks_survey()
    <Orders: 4,800 orders of 12 items>
    """
    return Orders.from_long(perks_table(), rank="rank", respondent="respondent")


def perks_table() -> pd.DataFrame:
    """The same, with a row per perk shown. The best has rank 1, and the worst rank 3."""
    rng, labels = np.random.default_rng(0), np.array(list(_PERKS))
    liking = np.repeat(np.transpose(list(_PERKS.values())), _KINDS, axis=0)
    liking = rng.permutation(liking + rng.normal(0, 0.8, liking.shape))
    liking = np.vstack([liking, np.zeros((_AT_RANDOM, len(labels)))])

    # Each round shows every perk once.
    rounds = rng.random((len(liking), _ROUNDS, len(labels))).argsort()
    shown = rounds.reshape(len(liking), -1, _SHOWN)
    person = np.indices(shown.shape)[0]
    felt = liking[person, shown] + rng.gumbel(size=shown.shape)
    columns = {
        "order": np.arange(shown.size) // _SHOWN + 1,
        "respondent": person + 1,
        "item": labels[shown],
        "rank": (-felt).argsort().argsort() + 1,
    }
    return pd.DataFrame({name: cells.ravel() for name, cells in columns.items()})
