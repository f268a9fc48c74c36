"""arena-rank's leaderboard of a pickled table of votes, as JSON. It runs in its own environment."""

import json
import sys
import time

import pandas as pd
from arena_rank.models.contextual_bradley_terry import ContextualBradleyTerry
from arena_rank.utils.data_utils import ContextualPairDataset

votes, styles = pd.DataFrame(pd.read_pickle(sys.argv[1])), sys.argv[2:]
for name in styles:
    votes[name] = votes[f"{name}_a"] - votes[f"{name}_b"]
# One model serves every run, since a new one would be compiled again.
model = ContextualBradleyTerry(votes["model_a"].nunique(), len(styles), reg=0.0)
start, seconds = model.params, []
for _ in range(4):
    model.params, model.fitted, began = start, False, time.perf_counter()
    data = ContextualPairDataset.from_pandas(
        votes, styles, reweighted=False, normalize_features=False
    )
    data.features.block_until_ready()
    built = time.perf_counter()
    found = model.compute_ratings_and_cis(data)
    ends = {name: found[name].tolist() for name in ("ratings", "rating_lower", "rating_upper")}
    seconds.append([built - began, time.perf_counter() - built])
print(json.dumps({"seconds": seconds, "models": found["competitors"], **ends}))
