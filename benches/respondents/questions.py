"""How many pairs it takes to learn a Dublin voter's ballot."""

from itertools import combinations

import numpy as np
import pandas as pd

import precede
from benches.respondents.surveys import Rankings
from benches.tables import markdown
from precede import Orders


def questions(enough: float = 0.9) -> str:
    """Each voter of the first fold answers as their ballot says, until rho reaches `enough`."""
    survey = Rankings.named("dublin")
    is_new = survey.table["respondent"] % 5 == 0
    model = precede.create("mixed").fit(survey.orders(~is_new)).population()
    pairs, rng = list(combinations(model.labels_, 2)), np.random.default_rng(0)

    def asked(ballot: list[str], planned=None) -> int:
        known, labels = model, sorted(ballot)
        for count in range(len(pairs)):
            if precede.rho(known.sort(labels, respondent="new"), ballot) >= enough:
                return count
            pair = known.suggest(1, "new")[0] if planned is None else pairs[planned[count]]
            known = known.with_answers(Orders([sorted(pair, key=ballot.index)], respondent=["new"]))
        return len(pairs)

    ballots = survey.orders(is_new).to_lists()
    counts = {
        "`suggest`": [asked(ballot) for ballot in ballots],
        "random, without repeats": [asked(b, rng.permutation(len(pairs))) for b in ballots],
    }
    table = pd.DataFrame(counts).agg(["mean", "median", "max"]).T
    return markdown(table, "pairs", digits=1)
