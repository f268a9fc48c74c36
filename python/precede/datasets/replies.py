"""Made-up replies of a help desk, and judgments of them. Both come from a seeded model."""

import numpy as np
import pandas as pd

from precede.orders.data.dataset import Orders

# A reply has one phrase of each kind, and is worth their sum.
_PHRASES = (
    {"Thanks for writing.": 0.5, "Sorry about that.": 0.7, "As we said before:": -1.0, "": 0},
    {
        "Hold the button on your {} for ten seconds to reset it.": 1.2,
        "We will send you a new {} tomorrow.": 1.6,
        "Your {} might be faulty.": -0.3,
        "Read the manual of your {}.": -1.2,
        "We can't help with a {}.": -1.8,
    },
    {"Call us if it happens again.": 0.8, "This ticket is closed.": -0.9, "Goodbye.": 0, "": 0},
)
_PRODUCTS = ("router", "printer", "kettle", "lamp", "camera", "speaker", "heater", "clock")
_JUDGED, _NEW, _PAIRS = 120, 6, 900


def judged_replies() -> Orders:
    """900 judgments of which of two replies helps more. Each reply has a `text`.

    The item table also holds 6 replies that were never judged, `new 1` to `new 6`.

    >>> judged_replies()
    <Orders: 900 orders of 126 items>
    """
    replies, pairs = replies_tables()
    return Orders.from_pairs(pairs, "left", "right", winner="winner", items=replies)


def replies_tables() -> tuple[pd.DataFrame, pd.DataFrame]:
    """The same as a row per reply, and a row per judgment."""
    rng, texts, worths = np.random.default_rng(0), [], []
    for product in rng.choice(_PRODUCTS, _JUDGED + _NEW):
        picked = [list(kind.items())[rng.integers(len(kind))] for kind in _PHRASES]
        texts.append(" ".join(phrase for phrase, _ in picked).format(product).strip())
        worths.append(sum(worth for _, worth in picked) + rng.normal(0, 0.3))
    names = [f"reply {at + 1}" for at in range(_JUDGED)] + [f"new {at + 1}" for at in range(_NEW)]
    labels = pd.Index(names, name="reply")
    left, right = np.transpose([rng.choice(_JUDGED, 2, replace=False) for _ in range(_PAIRS)])
    is_left = np.take(worths, left) - np.take(worths, right) > rng.logistic(size=_PAIRS)
    sides = {"left": left, "right": right, "winner": np.where(is_left, left, right)}
    pairs = pd.DataFrame({name: labels[at] for name, at in sides.items()})
    return pd.DataFrame({"text": texts}, labels), pairs
