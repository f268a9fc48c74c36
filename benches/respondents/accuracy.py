"""Held-out choices and rankings of real surveys."""

import numpy as np
import pandas as pd

import precede
from benches.respondents import peers
from benches.respondents.surveys import CHOICES, RANKINGS, Choices, Rankings
from benches.tables import markdown
from precede.errors import quietly


def choices() -> str:
    """The mean log probability of each respondent's last 4 choices."""
    tables = []
    for few, corner in [(False, "all other tasks"), (True, "the first 4 tasks")]:
        table = pd.DataFrame({name: _chosen(name, few) for name in CHOICES})
        table = table.assign(mean=table.mean(axis=1), conjoint=_chosen("conjoint", few))
        tables.append(markdown(table, f"trained on {corner}"))
    return "\n".join(tables)


def _chosen(name: str, few: bool) -> pd.Series:
    train, test = Choices.named(name).split(few)
    models = {f"`{x}`": precede.create(x).fit(train.orders()) for x in ("PL", "mixed")}
    found = {title: test.log_probability(model) for title, model in models.items()}
    return pd.Series(found | {"bayesm": peers.bayesm(train, test)[0]})


def rankings() -> str:
    """The mean rho on a new respondent's other items, once they have ordered k."""
    surveys = {name: Rankings.named(name) for name in RANKINGS}
    surveys["sports, with context"] = Rankings.named("sports", context=True)
    with quietly():  # a test fold may hold a value of the context that training lacks
        table = {name: _ranked(survey) for name, survey in surveys.items()}
    return markdown(pd.DataFrame(table), "method")


def _ranked(survey: Rankings) -> dict[str, float]:
    fold, rhos = survey.table["respondent"] % 5, {}
    revealed = {k: survey.revealed(k) for k in (3, 5)}
    for at in range(5):
        train = survey.orders(fold != at)
        one, mixed = (precede.create(method).fit(train) for method in ("PL", "mixed"))
        for k, shown in revealed.items():
            known, test = (survey.orders((fold == at) & rows) for rows in (shown, ~shown))
            for name, model in {"`PL`": one, "`mixed`": mixed.with_answers(known)}.items():
                rhos.setdefault(f"{name}, k = {k}", []).extend(model.score_each(test))
    return {name: float(np.mean(values)) for name, values in rhos.items()}
