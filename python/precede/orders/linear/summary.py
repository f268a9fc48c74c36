"""The linear model's effects as a reader wants them: one per category, one slope per number."""

from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from precede import _core
from precede._runtime.arrays import Floats, Positions
from precede.orders.effects import effect_rows, with_importance
from precede.orders.linear.design import Design, LinearModel
from precede.tables.csr import Csr, kron
from precede.tables.encoding import Features

Tilts = list[tuple[str, Floats]]
"""For some numbers, how much each effect of the spline adds to the slope."""


class Reported(NamedTuple):
    """One attribute's reported effects, as rows that multiply the centred effects of its terms."""

    name: str
    values: list[Any]
    rows: Csr
    columns: slice


def reported(features: Features, tilts: Tilts | None = None) -> list[Reported]:
    """A number's slope is per unit, and is that short of any far tails.

    It takes in the tilt of its spline: by default a plain one.
    """
    found, start = [], 0
    for (name, _), group in groupby(features.terms, lambda term: (term.name, term.kind == "label")):
        first, *others = group
        if first.kind != "number":
            values, rows = first.values.tolist(), Csr.diagonal(np.ones(len(first.values)))
        else:
            slope = np.ones(1)
            for term in (term for term in others if term.kind == "spline"):
                knots = (np.array(term.values) - first.values[0]) / first.values[1]
                tilt = term.means * knots / (term.means @ knots**2)
                slope = np.append(slope, dict(tilts or ()).get(name, tilt))
            values, slope = [""], np.pad(slope, (0, len(first.tails)))
            rows = Csr.of_rows(np.arange(len(slope)), slope[None] / first.values[1], len(slope))
        found.append(Reported(name, values, rows, slice(start, start + rows.width)))
        start += rows.width
    return found


def tilts_under(features: Features, terms: Positions, covariance: Floats) -> Tilts:
    """Each slope's regression on its spline, under the covariance of columns of some `terms`."""
    found = []
    for at, term in enumerate(features.terms):
        if term.kind == "spline" and len(own := np.flatnonzero(terms == at)):
            among, with_line = covariance[np.ix_(own, own)], covariance[own, own[0] - 1]
            found.append((term.name, -np.linalg.solve(among, with_line)))
    return found


def contrasts(design: Design, tilts: Tilts | None) -> Csr:
    """The reported effects as rows that multiply the flattened, centred W."""
    items = [reading.rows for reading in reported(design.items, tilts)]
    context = [Csr.diagonal(np.ones(1)), *(reading.rows for reading in reported(design.context))]
    return kron(Csr.block_diagonal(items), Csr.block_diagonal(context))


def kinds(design: Design) -> Positions:
    """Each of `contrasts` by its kind: of the items or of an attribute, and by which context."""
    terms, contexts = reported(design.items), reported(design.context)
    is_item = [reading.columns.start in design.items.columns_of("label")[:1] for reading in terms]
    down = np.repeat(is_item, [len(reading.values) for reading in terms])
    across = np.repeat(np.arange(len(contexts) + 1), [1, *(len(each.values) for each in contexts)])
    return (down[:, None] + 2 * across).ravel()


def standard_deviations(model: LinearModel, variances: Floats | float = 0.0) -> Floats:
    """Those of each attribute's part of the scores, if its effects vary by some `variances`."""
    design = model.design
    variation = _mean_squares(design.items)[:, None] * design.effects(model.coefficients) ** 2
    variation = variation @ np.append(1, _mean_squares(design.context))
    variation = variation + _mean_squares(design.items) * variances
    return np.sqrt([variation[reading.columns].sum() for reading in reported(design.items)])


@dataclass(frozen=True)
class Summary:
    """Estimates with their standard errors, one for each of `contrasts`."""

    model: LinearModel
    errors: Floats
    freedom: float
    sds: Floats | None = None
    """Each attribute's standard deviation in the scores that predict, if not in these."""
    tilts: Tilts | None = None

    def table(self, level: float, **more: Floats) -> pd.DataFrame:
        """The rows of `explain`. A row with a context is the shift from the row without.

        Any `more` columns have a value for each of `contrasts`.
        """
        design, quantile = self.model.design, _core.student_quantile(self.freedom, (1 + level) / 2)
        if not design.items.size:
            return pd.DataFrame()
        sds = standard_deviations(self.model) if self.sds is None else self.sds
        estimates = contrasts(design, self.tilts) @ design.effects(self.model.coefficients).ravel()
        margins = quantile * self.errors
        bounds = {"lower": estimates - margins, "upper": estimates + margins}
        return _table(design, {"effects": estimates, **bounds, **more}, sds)


def _table(design: Design, columns: dict[str, Floats], sds: Floats) -> pd.DataFrame:
    contexts = [""] + [
        f"{reading.name}={value}" if value != "" else reading.name
        for reading in reported(design.context)
        for value in reading.values
    ]
    tables = {title: column.reshape(-1, len(contexts)) for title, column in columns.items()}

    parts, start = [], 0
    for (name, values, *_), sd in zip(reported(design.items), sds, strict=True):
        own, start = slice(start, start + len(values)), start + len(values)
        cells = {title: table[own].T.ravel() for title, table in tables.items()}
        where = np.repeat(contexts, len(values))
        rows = effect_rows(name, values * len(contexts), context=where, **cells)
        parts.append((rows, float(sd)))
    return with_importance(parts)


def _mean_squares(features: Features) -> Floats:
    """Of each column. A number is standardised, and so has a mean of 0 and a mean square of 1."""
    squares = np.where(features.means > 0, features.means, 1.0)
    squares[features.columns_of("tail")] = 0  # they are not reported
    return squares
