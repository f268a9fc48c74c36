"""How well the order predicts orders that it was not made from, and how it was made."""

import numpy as np

from precede.errors import quietly
from precede.evaluation.compare import compare
from precede.registry import name_of
from precede.report.page import Page
from precede.report.study import MATCHES, Study

_MOST_ORDERS = 10_000
_MODELS = {"BT": "a Bradley-Terry model", "PL": "a Plackett-Luce model", "borda": "a Borda count"}


def methods(page: Page, study: Study) -> None:
    """Say what the scores and their intervals are."""
    name = name_of(type(study.model))
    unit = f" They are in {study.scale.unit}." if study.has_odds else ""
    if study.orders.respondent is not None:
        evidence = f"The intervals take the {study.units} for independent, and not their answers."
    else:
        evidence = f"The intervals take the {study.kind} for independent."
    is_weighted = study.orders.weighting == "sampling" and np.ptp(study.orders.weights)
    weighted = " The answers are weighted, and the bases are not." if is_weighted else ""
    model = _MODELS.get(name, f"the method {name}")
    page.methods.append(f"Scores are from {model}.{unit} {evidence}{weighted}")


def held_out(page: Page, study: Study) -> None:
    """From cross-validation, on a sample if there are many orders."""
    orders, is_timed = study.orders, study.orders.time is not None
    if (most := _MOST_ORDERS * (3 if is_timed else 1)) < len(orders):
        units = np.arange(len(orders)) if orders.units is None else orders.units
        step = min(len(orders) // most + 1, (units.max() + 1) // 10 + 1)
        orders = orders[units % step == 0]
    with quietly():
        rho = compare(study.model, orders).summary["rho"].iloc[0]
    how = (
        "Later periods were each predicted from the past"
        if is_timed
        else ("Each fifth of the data was predicted from the rest")
    )
    sample = f", in a sample of {len(orders):,}" if len(orders) < len(study.orders) else ""
    if study.kind == MATCHES:
        result = f"The favourite won {(1 + rho) / 2:.0%} of the matches that had a winner"
    else:
        result = f"The mean rank correlation was {rho:.2f}, where 1 is perfect and 0 is chance"
    if not np.isnan(rho):
        page.methods.append(f"{how}{sample}. {result}.")
