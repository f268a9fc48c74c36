"""A made-up food survey. No one was asked: the answers come from a seeded model of taste."""

import numpy as np
import pandas as pd

from precede.orders.data.dataset import Orders

_DISHES = [
    ("margherita pizza", "baked", "cheese", "mild", 9),
    ("diavola pizza", "baked", "meat", "hot", 12),
    ("lasagne", "baked", "meat", "mild", 14),
    ("fish pie", "baked", "fish", "mild", 15),
    ("stuffed peppers", "baked", "vegetables", "medium", 10),
    ("enchiladas", "baked", "cheese", "hot", 11),
    ("fried chicken", "fried", "meat", "medium", 10),
    ("fish and chips", "fried", "fish", "mild", 13),
    ("falafel", "fried", "vegetables", "medium", 7),
    ("halloumi fries", "fried", "cheese", "mild", 8),
    ("chilli squid", "fried", "fish", "hot", 16),
    ("onion bhaji", "fried", "vegetables", "hot", 6),
    ("lamb kebab", "grilled", "meat", "medium", 13),
    ("grilled salmon", "grilled", "fish", "mild", 19),
    ("paneer tikka", "grilled", "cheese", "medium", 12),
    ("jerk chicken", "grilled", "meat", "hot", 14),
    ("corn on the cob", "grilled", "vegetables", "mild", 5),
    ("sirloin steak", "grilled", "meat", "mild", 24),
    ("beef goulash", "stewed", "meat", "medium", 13),
    ("lentil dal", "stewed", "vegetables", "medium", 8),
    ("fish curry", "stewed", "fish", "hot", 15),
    ("ratatouille", "stewed", "vegetables", "mild", 9),
    ("bean chilli", "stewed", "vegetables", "hot", 8),
    ("cheese fondue", "stewed", "cheese", "mild", 18),
    ("greek salad", "raw", "cheese", "mild", 8),
    ("ceviche", "raw", "fish", "medium", 17),
    ("papaya salad", "raw", "vegetables", "hot", 9),
    ("steak tartare", "raw", "meat", "medium", 21),
    ("sashimi", "raw", "fish", "mild", 22),
    ("gazpacho", "raw", "vegetables", "mild", 7),
]
_LIKING = {
    "cooking": {"baked": 0.6, "fried": 0.9, "grilled": 1.2, "stewed": -0.4, "raw": -1.2},
    "base": {"meat": 0.8, "cheese": 0.6, "fish": -0.2, "vegetables": -0.7},
}
_HEAT = {"mild": -1, "medium": 0, "hot": 1}


def food_survey() -> Orders:
    """300 made-up people each rank 6 of 30 dishes. The younger ones like heat.

    The attributes are cooking, base, heat and price, and the context is age.

    >>> food_survey()
    <Orders: 300 orders of 30 items>
    """
    dishes = pd.DataFrame(_DISHES, columns=["dish", "cooking", "base", "heat", "price"])
    rng = np.random.default_rng(0)
    liking = sum(dishes[name].map(values).to_numpy() for name, values in _LIKING.items())
    liking = liking - 0.06 * dishes["price"].to_numpy() + rng.normal(0, 0.3, len(dishes))

    young = rng.random(300) < 0.5
    shown = rng.random((len(young), len(dishes))).argsort(axis=1)[:, :6]
    heat = dishes["heat"].map(_HEAT).to_numpy()[shown] * np.where(young, 0.4, -0.6)[:, None]
    felt = liking[shown] + heat + rng.gumbel(0, 0.8, shown.shape)
    ranked = np.take_along_axis(shown, np.argsort(-felt, axis=1), axis=1)
    ages = {"age": np.where(young, "under 40", "40 and over")}
    return Orders(dishes["dish"].to_numpy(str)[ranked], items=dishes, context=ages)
