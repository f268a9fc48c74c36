"""The real surveys, and how each is split."""

import hashlib
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from benches import DATA
from precede import Orders

CHOICES = ("camera", "electricity", "issues")
RANKINGS = ("dublin", "sports", "jester")
TASK = ["respondent", "task"]


@dataclass(frozen=True)
class Choices:
    """A row per option shown. Options have `attributes`, or else labels and a worst pick."""

    table: pd.DataFrame
    attributes: list[str]

    @classmethod
    def named(cls, name: str) -> Self:
        table = _conjoint() if name == "conjoint" else pd.read_csv(DATA / f"respondents/{name}.csv")
        table = table.rename(columns={"best": "choice"})
        described = [] if "worst" in table else list(table.columns[3:-1])
        return cls(table.sort_values(TASK, kind="stable", ignore_index=True), described)

    def split(self, few: bool = False, held: int = 4) -> tuple[Self, Self]:
        """All but each respondent's last tasks, or only their first 4; and the last."""
        tasks = self.table.groupby("respondent")["task"]
        is_test = tasks.rank(method="dense", ascending=False) <= held
        is_train = ~is_test & (tasks.rank(method="dense") <= (4 if few else np.inf))
        return replace(self, table=self.table[is_train]), replace(self, table=self.table[is_test])

    def orders(self) -> Orders:
        """Where options have attributes, their position on the page is not given."""
        known = {"attributes": self.attributes} if self.attributes else {"item": "item"}
        worst = "worst" if "worst" in self.table else None
        return Orders.from_choices(self.table, TASK, worst=worst, respondent="respondent", **known)

    def design(self, worst: bool = True) -> pd.DataFrame:
        """For the peers: respondent, choice and numbers. The worst is a choice by minus those."""
        table = self.table
        if self.attributes:
            return table[["respondent", "choice", *self.attributes]]
        codes = pd.get_dummies(table["item"], drop_first=True, dtype=float)
        parts = [table[["respondent", "choice"]].join(codes)]
        if worst:
            parts.append(table[["respondent"]].assign(choice=table["worst"]).join(-codes))
        return pd.concat(parts).sort_values("respondent", kind="stable")

    def log_probability(self, model) -> float:
        """The mean over tasks, of the chosen or best option."""
        first = model.predict_table(self.orders())["first"]
        return float(np.log(first[self.table["choice"] == 1]).mean())


@dataclass(frozen=True)
class Rankings:
    """A row per respondent and item, with the respondents' attributes if they are used."""

    table: pd.DataFrame
    context: list[str]

    @classmethod
    def named(cls, name: str, context: bool = False) -> Self:
        table = pd.read_csv(DATA / f"respondents/{name}.csv")
        if not context:
            return cls(table, [])
        people = pd.read_csv(DATA / f"respondents/{name}-respondents.csv", keep_default_na=False)
        return cls(table.merge(people), list(people.columns[1:]))

    def orders(self, rows=slice(None)) -> Orders:
        options = {"respondent": "respondent", "context": self.context or None}
        return Orders.from_long(self.table[rows], "respondent", "item", "rank", **options)

    def revealed(self, k: int) -> pd.Series:
        """Whether each row is among its respondent's k with the smallest hash."""
        pairs = zip(self.table["respondent"], self.table["item"], strict=True)
        keys = pd.Series([hashlib.sha256(f"{i}:{item}".encode()).hexdigest() for i, item in pairs])
        return keys.rank().groupby(self.table["respondent"]).rank() <= k


def _conjoint() -> pd.DataFrame:
    """The survey that comes as answers and a design, laid out like camera. Option 5 is "none"."""
    answers, design = (
        pd.read_csv(DATA / f"exports/conjoint-{x}.csv") for x in ("answers", "design")
    )
    design = pd.get_dummies(design, columns=["brand"], dtype=float)
    design[["pixels", "zoom", "video", "swivel", "wifi"]] -= 1
    none = design[["version", "scenario"]].drop_duplicates().assign(concept=5)
    picks = pd.wide_to_long(
        answers.reset_index(names="respondent"), "Task", "respondent", "scenario"
    )
    table = picks.reset_index().merge(pd.concat([design, none]).fillna(0))
    table["choice"] = (table["Task"] == table["concept"]).astype(int)
    table = table.rename(columns={"scenario": "task", "concept": "item"})
    return table[[*TASK, "item", *design.columns[3:], "choice"]]
