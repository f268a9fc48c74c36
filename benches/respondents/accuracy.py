"""Held-out choices and rankings of real surveys."""

import numpy as np
import pandas as pd

import precede
from benches.respondents import peers
from benches.respondents.surveys import CHOICES, RANKINGS, Choices, Rankings
from benches.tables import markdown
from precede.errors import UnusedWarning, quietly


def choices() -> str:
    """The mean log probability of each respondent's last 4 choices."""
    table = {}
    for few in (False, True):
        columns = {}
        for name in CHOICES:
            train, test = Choices.named(name).split(few)
            fits = {
                method: precede.create(method).fit(train.orders()) for method in ("PL", "mixed")
            }
            found = {f"`{method}`": test.log_probability(model) for method, model in fits.items()}
            columns[name] = found | {"bayesm": peers.bayesm(train, test)[0]}
        columns["mean"] = pd.DataFrame(columns).mean(axis=1)
        table |= {("few: " if few else "") + name: column for name, column in columns.items()}
    return markdown(pd.DataFrame(table), "method")


def rankings() -> str:
    """The mean rho on a new respondent's other items, once they have ordered k."""
    surveys = {name: Rankings.named(name) for name in RANKINGS}
    surveys["sports, with context"] = Rankings.named("sports", context=True)
    table = {name: _ranked(survey) for name, survey in surveys.items()}
    return markdown(pd.DataFrame(table), "method")


def _ranked(survey: Rankings) -> dict[str, float]:
    fold, rhos = survey.table["respondent"] % 5, {}
    revealed = {k: survey.revealed(k) for k in (3, 5)}
    for at in range(5):
        train = survey.orders(fold != at)
        with quietly(UnusedWarning):
            one, mixed = (precede.create(method).fit(train) for method in ("PL", "mixed"))
        for k, shown in revealed.items():
            known, test = (survey.orders((fold == at) & rows) for rows in (shown, ~shown))
            for name, model in {"`PL`": one, "`mixed`": mixed.with_answers(known)}.items():
                rhos.setdefault(f"{name}, k = {k}", []).extend(model.score_each(test))
    return {name: float(np.mean(values)) for name, values in rhos.items()}
