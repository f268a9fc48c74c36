"""How many games `suggest` saves in a made-up arena, against random pairs."""

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import precede
from benches.tables import markdown
from simulations.schedules import matches, random_pairs


def rank_errors(seed: int, size: int, sd: float, rounds: int, is_suggested: bool) -> list[float]:
    """The mean error in places after each round of `size` games. The first two are random."""
    rng, errors, games = np.random.default_rng(seed), [], []
    scores, items = rng.normal(0, sd, size), pd.DataFrame(index=range(size))
    pairs = random_pairs(rng, 2 * size, size)
    for _ in range(rounds - 1):
        games.append(matches(rng, pairs, scores[pairs] @ [1, -1]))
        model = precede.create("BT").fit(precede.Orders.from_pairs(pd.concat(games), items=items))
        found = model.scores(items.index).sort_index().rank()
        errors.append(float((found - pd.Series(scores).rank()).abs().mean()))
        pairs = np.array(model.suggest(size)) if is_suggested else random_pairs(rng, size, size)
    return errors


def saving(size: int, sd: float, rounds: int = 60, runs: int = 40) -> dict[str, float]:
    """By the mean curves: the share of the games that reaches the error of random pairs."""
    random, suggested = (
        np.mean(
            Parallel(-1)(
                delayed(rank_errors)(seed, size, sd, rounds, each) for seed in range(runs)
            ),
            axis=0,
        )
        for each in (False, True)
    )
    needed = 2 + np.argmax(np.append(suggested <= random[-1], True))
    return {
        "games": str(rounds * size),
        "random pairs": random[-1],
        "suggested": suggested[-1],
        "games saved": f"{1 - needed / rounds:.0%}",
    }


def suggestions() -> str:
    rows = {
        f"{size}, {sd}": saving(size, sd)
        for size, sd in ((20, 1.0), (50, 0.5), (50, 1.0), (50, 1.5))
    }
    return markdown(pd.DataFrame(rows).T, "items, sd of their scores", digits=2)
