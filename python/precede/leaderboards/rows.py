"""One overall order of the rows of a table of scores, in spite of its gaps."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import scipy

from precede._runtime.arguments import check_choice, check_count, check_level, check_number
from precede._runtime.arrays import Flags, Floats, Positions
from precede.errors import DataError, ParameterError, listed, quietly
from precede.matrix.base import MatrixMethod
from precede.matrix.composite import DECIMALS, Composite
from precede.matrix.dataset import Matrix, as_censored
from precede.matrix.intervals import SumErrors
from precede.matrix.models.fences import outliers
from precede.matrix.models.known import Known
from precede.matrix.models.ranges import Ranges
from precede.matrix.models.scales import moments
from precede.matrix.sampling import canonical
from precede.method import Method
from precede.registry import name_of, unfitted
from precede.tables.frames import Table
from precede.tables.labels import as_labels, require

Best: TypeAlias = str | Mapping[Any, str] | None

_DRAWS, _FEWEST_DRAWS = 1000, 200
_MOST_SCORES = 10_000_000
"""A tall table gets fewer draws, to hold about this many scores in memory."""
_SIGNS = {"high": 1, "low": -1}


@dataclass(frozen=True)
class _Cells:
    """The rows and the columns that have a value."""

    given: Floats
    signs: Floats
    """Which cells are only bounds, as in `Censored`."""
    filled: Floats
    trusted: Floats
    """What the method relied on."""
    expected: Floats
    """`filled`, with a prediction in each cell that looks mistyped."""
    stated: Floats
    """The columns' bounds, as in `Matrix`."""

    @property
    def doubted(self) -> Flags:
        return np.asarray(np.isnan(self.trusted) & ~np.isnan(self.given) & (self.signs == 0))

    @property
    def unknown(self) -> Flags:
        return np.asarray(np.isnan(self.given) | (self.signs != 0))


def rank_rows(
    matrix: Table,
    best: Best,
    *,
    method: str | Method = "blend",
    weights: Mapping[Any, float] | None = None,
    logs: bool | None = None,
    sides: Mapping[str, Table] | None = None,
    groups: Any = None,
    level: float = 0.95,
    resamples: int | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """A table of the rows, best first, with intervals that carry the doubt in their gaps.

    Its columns are rank, rank_lower, rank_upper, score, lower, upper, measured and note. A score is
    the weighted mean of a row's standard scores in the completed matrix, and higher is better.
    Level rows share a rank. `attrs["notes"]` says how the columns were combined.

    Args:
        matrix: The scores, with NaN in the gaps.
        best: "high" or "low", or a dict of those by column.
        method: The matrix method that fills the gaps.
        weights: A weight by column, and 1 for the others. A column of weight 0 only helps to fill.
        logs: True for a geometric mean, and False for plain standard scores. By default the
            columns' shapes choose.
        sides: Tables that describe the rows or the columns, under the keywords of `fit`.
        groups: Which rows belong together, as in `fit`.
        level: How often an interval should hold what the full matrix would give.
        resamples: The draws behind the intervals, by default 1,000, or fewer above 10,000 rows.
        seed: For the draws.

    >>> scores = {"model": ["a", "b", "c"], "right": [60, 90, 70], "seconds": [9, 7, 8]}
    >>> rank_rows(scores, {"right": "high", "seconds": "low"})["rank"].to_dict()
    {'b': 1, 'c': 2, 'a': 3}
    """
    model, level = unfitted(method, "matrix"), check_level(level)
    rng = np.random.default_rng(check_count("seed", seed, least=0))
    if not (logs is None or isinstance(logs, bool)):
        raise ParameterError(f"logs must be True, False or None, not {logs!r}")
    frame, signs = censored = as_censored(matrix)
    count = int(np.clip(_MOST_SCORES / max(len(frame), 1), _FEWEST_DRAWS, _DRAWS))
    count = count if resamples is None else check_count("resamples", resamples, least=10)
    signed, given = _signed_weights(frame.columns, best, weights), frame.to_numpy()
    rated, used = (~np.isnan(given).all(axis=axis) for axis in (1, 0))
    if not signed[used].any():
        raise DataError("the matrix has no known cell in a column that counts")
    measured = censored.measured.notna().to_numpy()[:, signed != 0].sum(axis=1)
    is_flat = (moments(given)[1] == 0) & (signed != 0)
    signed, columns = np.where(is_flat, 0, signed)[used], frame.columns[used]

    inside = np.ix_(rated, used)
    given = given[inside]
    signs = np.zeros(given.shape, np.int8) if signs is None else signs[inside]
    cells = _Cells(given, signs, given, given, given, np.full((2, len(columns)), np.nan))
    if cells.unknown[:, signed != 0].any() or _has_outliers(given[:, signed != 0]):
        completed, trusted = model.fit_trusted(matrix, groups, **(sides or {}))
        cells = _completed(cells, model, completed.to_numpy()[inside], trusted.part(rated))
    composite = Composite.fit(cells.expected, np.where(cells.doubted, np.nan, given), signed, logs)
    errors, doubt = _errors(model, composite, cells)

    table = _table(composite, cells, errors, level, count, rng)
    table = table.set_axis(np.flatnonzero(rated)).reindex(range(len(rated)))
    notes = np.full(len(rated), "nothing measured", object)
    notes[rated] = _row_notes(cells, columns, signed != 0)
    table = table.assign(measured=measured, note=notes.tolist()).set_axis(frame.index)
    table = table.sort_values("score", ascending=False, kind="stable")
    sentences = table.attrs["notes"] = [*composite.describe(columns), doubt]
    if is_flat.any():
        sentences.append(
            f"Left out, for want of two different values: {listed(frame.columns[is_flat])}."
        )
    if last := _blocks(given).max():
        sentences.append(
            f"The rows fall into {last + 1} blocks that share no column, so the order between "
            "blocks is a guess: measure a row of each in one column."
        )
    return table


def _signed_weights(columns: pd.Index, best: Best, weights: Mapping[Any, float] | None) -> Floats:
    """Each column's weight, which is negative where low is best."""
    signed = np.ones(len(columns))
    for at, weight in _by_position(columns, "weights", {} if weights is None else weights).items():
        signed[at] = check_number(f"the weight of {listed([columns[at]])}", weight)
    if not signed.any() and len(columns):
        raise ParameterError("every weight is 0: give at least one column a weight")
    if isinstance(best, str):
        return signed * _SIGNS[check_choice("best", best, _SIGNS)]
    directions = _by_position(columns, "best", {} if best is None else best)
    if missing := [columns[at] for at in np.flatnonzero(signed) if at not in directions]:
        raise ParameterError(
            f"`best` must say whether high or low is best in {listed(missing, 20)}: give 'high' or "
            "'low' for all columns, or one of those for each"
        )
    for at, direction in directions.items():
        signed[at] *= _SIGNS[check_choice(f"best for {listed([columns[at]])}", direction, _SIGNS)]
    return signed


def _by_position(columns: pd.Index, name: str, values: object) -> dict[int, Any]:
    """Columns go by their spelling, since a command line's are text."""
    if not isinstance(values, Mapping | pd.Series):
        raise ParameterError(f"{name} must be a dict by column, not {values!r}")
    pairs = list(values.items())
    names = as_labels(pd.Index([str(key) for key, _ in pairs], dtype=str), f"column in `{name}`")
    found = require(names, columns.astype(str), "the matrix", f", which `{name}` names")
    return {at: value for at, (_, value) in zip(found.tolist(), pairs, strict=True)}


def _has_outliers(values: Floats) -> bool:
    """Whether a cell lies so far out that a fit should tell if it is mistyped."""
    known, cells = Known.of(values)
    unstated = np.full((2, values.shape[1]), np.nan)
    return bool(cells.size and outliers(known, cells, Ranges.of(known, cells, unstated)).any())


def _completed(cells: _Cells, model: MatrixMethod, filled: Floats, trusted: Matrix) -> _Cells:
    cells = replace(cells, filled=filled, trusted=trusted.values, expected=filled)
    if (stated := model.training_.bounds) is not None:
        cells = replace(cells, stated=stated)
    if not (doubted := cells.doubted).any():
        return cells
    return replace(cells, expected=np.where(doubted, model.filled(trusted), filled))


def _errors(model: MatrixMethod, composite: Composite, cells: _Cells) -> tuple[SumErrors, str]:
    """The doubt in each row's score, and a sentence on where it comes from."""
    unknown, height = cells.unknown & (composite.shares != 0), len(cells.given)
    if not unknown.any():
        note = "No cell had to be filled. The intervals allow for no noise in measured cells."
        return SumErrors(np.zeros(height), np.zeros(1), height, 0), note
    share = unknown.sum() / height / np.count_nonzero(composite.shares)
    note = f"{name_of(type(model))} filled {unknown.sum():,} of the cells ({share:.0%}). "
    with suppress(DataError), quietly():
        intervals = model.own_intervals()
        if errors := intervals.sum_errors(cells.trusted, cells.expected, unknown, composite):
            return errors, (
                f"{note}The intervals come from its errors on held-out rows. They take it that a "
                "gap says nothing about its value, and allow for no noise in measured cells."
            )
    normal = scipy.special.ndtri((np.arange(_DRAWS) + 0.5) / _DRAWS)
    return SumErrors(unknown @ np.abs(composite.shares), normal, max(height - 1, 2), 1), (
        f"{note}Too few rows can be held out to measure its errors, so the intervals let a row's "
        "gaps vary together, and as much as their columns do."
    )


def _table(
    composite: Composite,
    cells: _Cells,
    errors: SumErrors,
    level: float,
    count: int,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """Ranks and scores, with intervals from draws of what the full table's scores would be."""
    scores = composite.scores(cells.filled)
    rank = _ranks(scores)
    first = last = rank.astype(float)
    lower = upper = scores
    if (cells.unknown | cells.doubted)[:, composite.shares != 0].any():
        drawn = _drawn(composite, cells, errors, count, rng)
        lower, upper = np.quantile(drawn, [(1 - level) / 2, (1 + level) / 2], axis=0)
        first, last = _shortest(np.array([_ranks(each) for each in drawn], np.float32), level)
        # A row that is mostly bounds, such as ">5000", could lie any distance past them.
        sides = cells.signs * np.sign(composite.shares)
        known = (~np.isnan(cells.given) & (composite.shares != 0)).sum(axis=1)
        for side, ends, ranks, end in ((-1, lower, last, len(rank)), (1, upper, first, 1)):
            is_open = 2 * (sides == side).sum(axis=1) > known
            ends[is_open], ranks[is_open] = side * np.inf, end

    table = pd.DataFrame(
        {
            "rank": rank,
            "rank_lower": np.minimum(first, rank),
            "rank_upper": np.maximum(last, rank),
            "score": scores,
            "lower": np.minimum(lower, scores),
            "upper": np.maximum(upper, scores),
        }
    )
    # Level rows that are as much in doubt share the widest of their intervals.
    alike = table.groupby([rank, errors.sizes.round(6), cells.doubted.any(axis=1)])
    for names, widest in ((["rank_lower", "lower"], "min"), (["rank_upper", "upper"], "max")):
        table[names] = alike[names].transform(widest)
    return table.astype(dict.fromkeys(["rank", "rank_lower", "rank_upper"], "Int64"))


def _drawn(
    composite: Composite, cells: _Cells, errors: SumErrors, count: int, rng: np.random.Generator
) -> Floats:
    """Draws of all rows' scores. In every other one, a cell that looks mistyped is mended."""
    # The draws go to rows and columns by their content, and so not by their place in the table.
    rows, columns = map(np.argsort, canonical(cells.given))
    # As in Student's t, errors whose size was learned from few rows have heavier tails.
    tails = np.sqrt(errors.distinct_rows / rng.chisquare(errors.distinct_rows, (count, 1)))
    ratios = np.quantile(errors.ratios, (np.arange(count) + 0.5) / count, method="weibull")
    drawn = rng.permuted(np.tile(ratios[:, None], len(rows)), axis=0)[:, rows]
    drawn *= tails * errors.sizes
    # Nothing shows the levels of blocks of rows that share no column.
    if (blocks := _blocks(cells.given[np.argsort(rows)])[rows]).any():
        drawn += rng.standard_normal((count, blocks.max() + 1))[:, blocks]
    shifts = drawn.mean(axis=1, keepdims=True)
    drawn[::2] += composite.scores(cells.filled)
    drawn[1::2] += composite.scores(cells.expected)

    # The columns' means and standard deviations are in doubt too, which moves even a full row.
    noise = rng.standard_normal((count, len(columns) + 1))
    noise = noise[:, np.where(composite.is_pooled, -1, columns)]
    stretches = (
        1 + composite.sd_errors(cells.expected, cells.unknown, errors.cell_variance)
    ) ** noise - 1
    drawn += stretches @ composite.terms(cells.expected).T
    # Rows that reach one limit, as by timing out everywhere, stay level there.
    for terms, within in zip(_limits(composite, cells), (np.maximum, np.minimum), strict=True):
        moves = stretches @ np.where(np.isfinite(terms), terms, 0).T
        within(drawn, terms.sum(axis=1) + moves, out=drawn)
    return (drawn - shifts).round(DECIMALS)


def _blocks(values: Floats) -> Positions:
    """Numbers that rows share if a chain of measured columns links them."""
    links = scipy.sparse.csr_array(~np.isnan(values))
    graph = scipy.sparse.bmat([[None, links], [links.T, None]])
    return np.asarray(scipy.sparse.csgraph.connected_components(graph)[1][: len(values)])


def _limits(composite: Composite, cells: _Cells) -> tuple[Floats, Floats]:
    """The least and the greatest terms that the columns' bounds, and the cells' own, allow."""
    is_gap, ends = np.isnan(cells.given) | cells.doubted, []
    bounds = Ranges.of(*Known.of(cells.given), cells.stated).bounds
    for side, bound in zip((-1, 1), bounds, strict=True):
        values = np.where(is_gap | (cells.signs == side), bound, cells.given)
        ends.append(composite.terms(side * np.maximum(side * values, side * cells.filled)))
    return np.minimum(*ends), np.maximum(*ends)


def _ranks(scores: Floats) -> Positions:
    return 1 + np.searchsorted(np.sort(-scores), -scores)


def _shortest(ranks: Floats, level: float) -> tuple[Floats, Floats]:
    """For each column of drawn `ranks`, the shortest interval that holds a share `level`.

    Ranks are whole numbers, so one that held at least that would hold far more. As in a mid-p
    interval, the rank at an end stays only if half of its draws are needed.
    """
    ranks += np.linspace(-0.499, 0.499, len(ranks))[:, None]
    ranks.sort(axis=0)
    spare = int((1 - level) * (len(ranks) - 1))
    firsts, lasts = ranks[: spare + 1], ranks[len(ranks) - 1 - spare :]
    best = np.argmin(lasts - firsts, axis=0), np.arange(ranks.shape[1])
    return np.ceil(firsts[best]), np.floor(lasts[best])


def _row_notes(cells: _Cells, columns: pd.Index, counted: Flags) -> list[str]:
    notes: list[list[str]] = [[] for _ in cells.given]
    for flags, words in (
        (cells.signs != 0, "only a bound in"),
        (cells.doubted, "may be mistyped in"),
    ):
        for row in np.flatnonzero((flags & counted).any(axis=1)):
            notes[row].append(f"{words} {listed(columns[flags[row] & counted], 3)}")
    return ["; ".join(each) for each in notes]
