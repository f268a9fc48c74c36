"""Times beside the peers, and how they and memory grow."""

import pandas as pd

import precede
from benches.respondents import peers
from benches.respondents.surveys import CHOICES, Choices, Rankings
from benches.speed.case import Measurement, measure
from benches.tables import markdown
from precede import Orders
from simulations import respondents as simulated


def speed() -> str:
    """Three tables: fits beside the peers, one new respondent, and growth."""
    return "\n".join([_beside_peers(), _live(), _growth()])


def _fit(orders: Orders, budget: float = 2) -> Measurement:
    return measure(lambda: precede.create("mixed").fit(orders), budget)


def _beside_peers() -> str:
    table = {}
    for name in CHOICES:
        train, test = Choices.named(name).split()
        ours = _fit(train.orders()).seconds
        theirs = {"bayesm": peers.bayesm(train, test)[1], "xlogit": peers.xlogit(train)}
        cells = {
            peer: f"{seconds:.1f} s ({seconds / ours:.0f}x)" for peer, seconds in theirs.items()
        }
        table[name] = {"`mixed`": f"{ours:.3f} s", **cells}
    return markdown(pd.DataFrame(table).T, "a fit on")


def _live() -> str:
    fit = _fit(Rankings.named("dublin").orders())
    model, labels = fit.result, fit.result.labels_.tolist()
    answer = Orders([labels[:5]], respondent=["new"])
    known = model.with_answers(answer)
    calls = {
        "`with_answers` and `sort`": lambda: model.with_answers(answer).sort(
            labels, respondent="new"
        ),
        "`suggest`": lambda: known.suggest(1, "new"),
    }
    times = {"a fit": fit.seconds} | {name: measure(call).seconds for name, call in calls.items()}
    table = {name: [1000 * time, f"1/{fit.seconds / time:.0f}"] for name, time in times.items()}
    return markdown(pd.DataFrame(table, ["ms", "of a fit"]).T, "on dublin", digits=2)


def _growth() -> str:
    """Each is the better of two runs, the same for the small survey as for the large."""
    table = {}
    for count, size, length, tasks in [
        (10_000, 20, 4, 8),
        (100_000, 20, 4, 8),
        (20_000, 2000, 10, 1),
        (10_000, 2000, 5, 20),
    ]:
        orders = simulated.rankings(simulated.low_rank(count, size), length, tasks)
        fits = [_fit(orders, budget=0) for _ in range(2)]
        peak = str(round(max(fit.megabytes for fit in fits)))
        name = f"{count:,}; {size:,}; {tasks} of {length}"
        table[name] = {"seconds": min(fit.seconds for fit in fits), "peak MB": peak}
    return markdown(pd.DataFrame(table).T, "respondents; items; orders each", digits=2)
