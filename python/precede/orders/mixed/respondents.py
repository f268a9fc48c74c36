"""The respondents whom a model knows, and what their answers say of their tastes."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy

from precede._runtime.arrays import Flags, Floats, Positions, first_rows
from precede.orders.mixed.answers import Answers
from precede.orders.mixed.population import Moments, Population, Rows


@dataclass(frozen=True)
class Posteriors:
    """A mixture of normals for each respondent: the first axis, and then the segments.

    A last respondent has given no answers, so position -1 is the population.
    """

    memberships: Floats
    means: Floats
    """Of the tastes, but for their shifts with context."""
    covariances: Floats
    context: Floats
    """The mean of the features of the context in which they answered."""
    own_means: Any
    own_reduction: Any
    """The share of an own effect's variance that the answers took away. Both are sparse, with a
    column per item and a last one for other items, and are averaged over the segments."""
    evidence: Floats

    @property
    def tastes(self) -> Floats:
        """The mean over the segments."""
        return np.einsum("ik,ikr->ir", self.memberships, self.means)

    def utilities(self, population: Population, rows: Rows) -> Floats:
        """Each respondent's expected utility of each row, in the context in which they answered."""
        table = rows.means + (self.tastes + self.context @ population.shifts.T) @ rows.loadings.T
        if population.own_variance:
            table += self.own_means[:, rows.items]
        return table


@dataclass(frozen=True)
class Respondents:
    """Labels and their answers. Posteriors are found on demand: they would take more room, and
    could not be updated exactly with a later answer."""

    labels: list[Any]
    answers: Answers
    rows: Rows

    def find(self, labels: list[Any]) -> Positions:
        """Each label's position, or -1. It goes by spelling, so that "7" from a file is 7."""
        return np.array([self._positions.get(str(label), -1) for label in labels], np.int64)

    def take(self, chosen: Positions) -> Self:
        """Some of the respondents, with only their own rows."""
        answers = self.answers.of_respondents(chosen)
        row, used = pd.factorize(answers.row)
        labels = [self.labels[at] for at in chosen.tolist()]
        return type(self)(labels, replace(answers, row=row.astype(np.int32)), self.rows.take(used))

    def among(self, labels: list[Any]) -> Self:
        """Those of the respondents who have one of some distinct labels."""
        return self.take((found := self.find(labels))[found >= 0])

    def joined(self, other: Self) -> Self:
        """With further respondents and answers. An answer that is already here counts once."""
        is_new = self.find(other.labels) < 0
        new = self._renumbered(other).take(np.flatnonzero(~self._repeats(other)))
        labels, rows = [*self.labels, *compress(other.labels, is_new)], self.rows.joined(other.rows)
        return type(self)(labels, self.answers.joined(new).sorted(), rows)

    def repeating(self, other: Self) -> list[Any]:
        """The labels of those of some `other` respondents who give an answer that is here."""
        return [
            other.labels[at] for at in np.unique(other.answers.respondent[self._repeats(other)])
        ]

    def compared(self, rows: Rows) -> Flags:
        """For each pair of some rows, whether an answer has already compared the two."""
        answers = self.answers
        is_row = np.equal.outer(self.rows.keys[answers.row], rows.keys)
        ends = answers.per_entry(answers.offsets[1:] - answers.left_over)
        is_placed = is_row & (np.arange(len(ends)) < ends)[:, None]
        placed, shown = (
            np.logical_or.reduceat(x, answers.offsets[:-1]) for x in (is_placed, is_row)
        )
        compared = placed.T.astype(float) @ shown > 0
        return compared | compared.T

    def posteriors(
        self, population: Population, covariances: bool = False, evidence: bool = False
    ) -> Posteriors:
        """Those of all these respondents. What is not asked for is left empty."""
        answers, rank = self.answers, population.rank
        found = [
            population.moments(answers, self.rows, at, covariances=covariances, evidence=evidence)
            for at in range(len(population.sizes))
        ]
        memberships, evidences = population.memberships(found)
        means = np.stack([_and_last(each.means, np.zeros(rank)) for each in found], axis=1)
        stacked = np.zeros(0)
        if covariances:
            stacked = np.stack([_and_last(x.covariances, np.eye(rank)) for x in found], axis=1)
        context = _and_last(answers.mean_context, np.zeros(answers.context.shape[1]))
        own = self._own_effects(population, memberships, found)
        memberships = _and_last(memberships, population.sizes)
        return Posteriors(
            memberships, means + population.centres, stacked, context, *own, evidences
        )

    def evidence_at_random(self, population: Population) -> Floats:
        """The log chance of each respondent's answers, if all utilities were equal."""
        answers, rows = self.answers, self.rows
        even = Rows(rows.means * 0, rows.loadings * 0, rows.items)
        alone = replace(population, own_variance=0.0)
        return alone.moments(answers, even, 0, evidence=True).evidence

    def _renumbered(self, other: Self) -> Answers:
        """The `other` answers, with their respondents and rows numbered after these."""
        known, new = self.find(other.labels), other.answers
        position = np.where(known < 0, len(self.labels) + np.cumsum(known < 0) - 1, known)
        return replace(new, respondent=position[new.respondent], row=new.row + len(self.rows.means))

    def _repeats(self, other: Self) -> Flags:
        return self._renumbered(other).repeats(self.answers, self.rows.joined(other.rows).keys)

    def _own_effects(
        self, population: Population, memberships: Floats, found: list[Moments]
    ) -> tuple[Any, Any]:
        """Their means, and the shares of their variance that the answers took, if there are any."""
        answers, width = self.answers, len(population.own_columns)
        if not width:
            return None, None
        who, item = answers.per_entry(answers.respondent), self.rows.items[answers.row]
        first = first_rows(pd.factorize(who * (width + 1) + item)[0])
        first = first[item[first] >= 0]
        by_segment = [each.own[first] for each in found]
        means, variances = np.einsum("ek,kec->ce", memberships[who[first]], by_segment)
        where, shape = (who[first], item[first]), (len(self.labels) + 1, width + 1)
        reduction = 1 - variances / population.own_variance
        table = scipy.sparse.csr_array
        return table((means, where), shape), table((reduction, where), shape)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {str(label): at for at, label in enumerate(self.labels)}


def _and_last(table: Floats, last: Floats) -> Floats:
    return np.concatenate([table, last[None]])
