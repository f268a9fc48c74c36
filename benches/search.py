"""Exact and local search on LOLIB and on voting profiles, beside the peers. Needs `fork`."""

import argparse
import multiprocessing
import signal
import time
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from statistics import fmean, geometric_mean

import highspy  # noqa: F401 (the peers' libraries load once, before any fork)
import igraph  # noqa: F401
import numpy as np
import scipy.optimize  # noqa: F401

from benches import DATA
from benches import linear_ordering as lop
from benches.speed.__main__ import duration
from benches.speed.case import measure
from precede import best_order

Peer = Callable[[np.ndarray], float]

PEERS: dict[str, Peer] = {
    "SciPy MILP": lop.scipy_milp,
    "igraph": lop.igraph_arcs,
    "igraph, triangles": partial(lop.igraph_arcs, method="ip_ti"),
}
CAP = 3.0
"""Seconds after which a peer is stopped, and counted as if it had finished."""
REPEATS = 0.02
"""Seconds spent on repeating a quick call, of which the best time counts."""


def io() -> None:
    """Exhaustive search of LOLIB's input-output tables."""
    _race_table({"IO": _published("IO")}, PEERS)


def kemeny() -> None:
    """Exhaustive search of the pair counts of 25 voters, five profiles to a row."""
    groups = {
        f"{kind}, {items} items": [(lop.wins(lop.ballots(items, kind, s)), None) for s in range(5)]
        for kind in ("noisy", "uniform")
        for items in (10, 20, 30, 40)
    }
    _race_table(groups, PEERS)


def larger() -> None:
    """Exhaustive search of larger and harder tables, beside cutting planes on HiGHS."""
    groups = {"MB": _published("MB"), "SGB": _published("SGB")}
    groups["uniform, 70 items"] = [
        (lop.wins(lop.ballots(70, "uniform", s)), None) for s in range(3)
    ]
    groups["random, 30 items"] = [
        (np.random.default_rng(s).random((30, 30)), None) for s in range(3)
    ]
    _race_table(groups, {"HiGHS": lop.highs_cuts})


def local() -> None:
    """Local search with a limit of one second, three seeds for each instance."""
    print("| set | runs | at or above the listed value | mean shortfall | worst | mean time |")
    print("|---|--:|--:|--:|--:|--:|")
    for group in ("IO", "MB", "SGB", "XLOLIB"):
        instances, start = _published(group), time.perf_counter()
        gaps = [
            1 - best_order(weights, "local", time_limit=1, seed=seed).value / listed
            for weights, listed in instances
            for seed in range(3)
        ]
        seconds = (time.perf_counter() - start) / len(gaps)
        print(
            f"| {group} | {len(gaps)} | {sum(gap <= 0 for gap in gaps)} | {fmean(gaps):.3%} "
            f"| {max(gaps):.3%} | {duration(seconds)} |"
        )


def bioconsert() -> None:
    """From 25 orders of 1,000 items to a consensus. Its cost is the pairs that disagree."""
    print("| profile | BioConsert's cost | its time | time to match it | ratio | with no limit |")
    print("|---|--:|--:|--:|--:|--:|")
    for kind in ("uniform", "noisy"):
        orders = lop.ballots(1000, kind)

        def cost(limit: float | None, orders: np.ndarray = orders) -> float:
            weights = lop.wins(orders)
            return weights.sum() - best_order(weights, "local", limit).value

        peer, final = measure(lop.bioconsert(orders)), measure(partial(cost, None), REPEATS)
        tries = (measure(partial(cost, 0.005 * 2**step), REPEATS) for step in range(10))
        seconds = next((ours.seconds for ours in tries if ours.result <= peer.result), np.inf)
        print(
            f"| {kind} | {peer.result:,.0f} | {duration(peer.seconds)} | {duration(seconds)} "
            f"| {peer.seconds / seconds:,.0f} | {final.result:,.0f} in {duration(final.seconds)} |",
            flush=True,
        )


def _published(group: str) -> list[tuple[np.ndarray, float]]:
    return [(weights, value) for _, weights, value in lop.lolib(DATA, group)]


def _race_table(
    groups: dict[str, Iterable[tuple[np.ndarray, float | None]]], peers: dict[str, Peer]
) -> None:
    """Geometric means over each group, of our time and of the fastest peer's on each instance."""
    print("| tables | proven | precede | fastest peer | which | ratio | least ratio |")
    print("|---|--:|--:|--:|---|--:|--:|")
    for name, instances in groups.items():
        proven, ours, theirs, winners = zip(*(_race(*one, peers) for one in instances), strict=True)
        ratios = np.divide(theirs, ours)
        which = "; ".join(f"{peer} ({count})" for peer, count in Counter(winners).most_common())
        print(
            f"| {name} | {sum(proven)} of {len(proven)} | {duration(geometric_mean(ours))} "
            f"| {duration(geometric_mean(theirs))} | {which} "
            f"| {geometric_mean(ratios):,.0f} | {ratios.min():,.1f} |",
            flush=True,
        )


def _race(
    weights: np.ndarray, published: float | None, peers: dict[str, Peer]
) -> tuple[bool, float, float, str]:
    """Whether we prove the published value, our time, and the fastest peer's time and name."""
    ours = measure(partial(best_order, weights), REPEATS)
    seconds, winner = CAP, f"stopped at {CAP:.0f} s"
    for name, peer in peers.items():
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
            try:
                value, taken = pool.submit(_capped, peer, weights, seconds).result()
            except BrokenProcessPool:
                continue
        if not np.isclose(value, ours.result.value, rtol=1e-9):
            raise SystemExit(f"{name} finds {value}, and precede {ours.result.value}")
        seconds, winner = min((seconds, winner), (taken, name))
    proven = ours.result.optimal and published in (None, ours.result.value)
    return proven, ours.seconds, seconds, winner


def _capped(peer: Peer, weights: np.ndarray, seconds: float) -> tuple[float, float]:
    """The peer's value and time. The process dies if a call takes well over `seconds`."""

    def call() -> float:
        signal.setitimer(signal.ITIMER_REAL, seconds + 0.05)
        value = peer(weights)
        signal.setitimer(signal.ITIMER_REAL, 0)
        return value

    found = measure(call, REPEATS)
    return found.result, found.seconds


def main() -> None:
    sections = {section.__name__: section for section in (io, kemeny, larger, local, bioconsert)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=sections, default=sections)
    for name in parser.parse_args().only:
        print(f"\n{sections[name].__doc__}\n")
        sections[name]()


if __name__ == "__main__":
    main()
