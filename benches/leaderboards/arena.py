"""A leaderboard of a million votes with four style features, beside arena-rank's."""

import json
import pickle
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import precede
from benches.speed.case import measure
from benches.tables import markdown
from simulations.schedules import matches, random_pairs

STYLES = {name: (f"{name}_a", f"{name}_b") for name in ("length", "headings", "lists", "bold")}

_PYTHON = Path(__file__).parents[2] / ".venv/arena/bin/python"


def votes(count: int, size: int = 200) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    scores, pairs = rng.normal(0, 0.6, size), random_pairs(rng, count, size)
    styles = rng.normal(0, 0.5, (size, 4))[pairs] + rng.normal(size=(count, 2, 4))
    leads = (scores[pairs] + styles @ [0.3, 0.1, 0.05, -0.05]) @ [1, -1]
    winner = matches(rng, pairs, leads, draws=0.3)["winner"]
    names = np.array([f"model {at:03}" for at in range(size)])
    table = pd.DataFrame(names[pairs], columns=["model_a", "model_b"])
    table["winner"] = winner.map({"left": "model_a", "right": "model_b", "tie": "tie"})
    sides = zip(np.ravel(list(STYLES.values())), styles.T.reshape(8, -1), strict=True)
    return table.assign(**dict(sides))


def arena() -> str:
    table = votes(1_000_000)
    built = measure(
        partial(precede.Orders.from_pairs, table, "model_a", "model_b", attributes=STYLES), 2
    )
    ranked = measure(partial(precede.leaderboard, built.result, adjust=STYLES, scale="elo"), 2)
    with tempfile.NamedTemporaryFile() as file:
        pickle.dump(table.to_dict("list"), file)
        file.flush()
        script = Path(__file__).with_name("arena_rank_side.py")
        found = json.loads(subprocess.check_output([_PYTHON, script, file.name, *STYLES]))

    board, theirs = ranked.result.loc[found["models"]], np.array(found["ratings"])
    widths = np.subtract(found["rating_upper"], found["rating_lower"])
    gaps = (board["score"] - board["score"].mean() - (theirs - theirs.mean())).abs() / widths
    first, *later = found["seconds"]
    seconds = np.array([[built.seconds, ranked.seconds], np.min(later, axis=0)])
    times = pd.DataFrame(
        seconds.T, ["from the table", "the leaderboard"], ["precede", "arena-rank"]
    )
    times.loc["both"] = times.sum()
    times["ratio"] = times["arena-rank"] / times["precede"]
    ratio = ((board["upper"] - board["lower"]) / widths).median()
    agreement = (
        f"Scores differ by at most {gaps.max():.4f} of an interval, which is {ratio:.2f} as wide."
    )
    compiling = f"arena-rank's first run, in which it compiles, takes {sum(first):.1f} s."
    return f"{markdown(times, 'seconds')}\n{agreement} {compiling}\n"
