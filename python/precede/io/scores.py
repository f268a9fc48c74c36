"""The cells of a matrix: numbers however they are written, bounds such as >5000, and words."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from precede._runtime.arrays import Flags, Floats, Positions
from precede.errors import Advice, AmbiguousError, ParameterError, ReadError, listed
from precede.io.grid import Grid
from precede.tables.cells import (
    EITHER,
    as_numbers,
    blanked,
    decimal_mark,
    distinct_values,
    is_gap,
    number_of,
    plain,
)
from precede.tables.quantities import SECONDS, Quantity, quantity_of

RUNS = ("median", "mean", "min", "max")

_MOST_WORDS = 3


@dataclass(frozen=True)
class Written:
    """A column that holds more than plain numbers, by its distinct cells."""

    cells: pd.Series
    codes: Positions
    quantities: list[Quantity | None]
    words: dict[str, int]
    """The cells that are neither quantities nor gaps, with how often each stands."""
    count: int
    """How many cells are measured numbers."""

    @classmethod
    def of(cls, cells: pd.Series, meanings: Mapping[str, Quantity | None]) -> Self:
        """`meanings` says what some words, in lower case, stand for."""
        codes, values = distinct_values(cells)
        texts = [str(value).casefold() for value in values]
        quantities = [meanings.get(t, quantity_of(v)) for t, v in zip(texts, values, strict=True)]
        counts = np.bincount(codes[codes >= 0], minlength=len(values)).tolist()
        each = list(zip(values, texts, quantities, counts, strict=True))
        words = {str(v): n for v, t, q, n in each if n and not (q or is_gap(t) or t in meanings)}
        count = sum(n for _, t, q, n in each if t in meanings or (q and not q.bound))
        return cls(cells, codes, quantities, words, count)

    @property
    def is_scores(self) -> bool:
        """Whether it is mostly numbers, or nothing but bounds."""
        return self.count > sum(self.words.values()) or not self.words

    @property
    def units(self) -> set[str]:
        """The units that its cells name."""
        return {each.unit for each in self.quantities if each and each.unit}

    def numbers(self) -> pd.Series:
        """The distinct cells' numbers, as they are written."""
        return pd.Series([each and each.number for each in self.quantities], dtype=object)

    def scores(self, decimal: str, in_seconds: bool) -> Any:
        """Floats, or objects where some cells are bounds."""
        if len(self.units - {*SECONDS}) + bool(self.units & {*SECONDS}) > 1:
            raise ReadError(f"column {self.cells.name!r} mixes {listed(sorted(self.units))}")
        numbers, unread = as_numbers(self.numbers(), decimal)
        if unread.any():
            cell = self.numbers()[unread].iloc[0]
            raise ReadError(f"column {self.cells.name!r} holds {cell!r}, which is no number")
        given = [each or Quantity(np.nan) for each in self.quantities]
        numbers = numbers * [SECONDS.get(each.unit, 1) if in_seconds else 1 for each in given]
        signs = np.array([*(each.bound for each in given), ""])
        return with_bounds(np.append(numbers, np.nan)[self.codes], signs[self.codes])


def score_columns(grid: Grid, columns: Collection[int], words: Mapping[str, Any]) -> list[int]:
    """Those that are mostly numbers, or that hold only such words as stand among numbers."""
    written = _written(grid, columns, words)
    strays = {word for each in written.values() if each.is_scores for word in each.words}
    strays = strays if len(strays) <= _MOST_WORDS else set()
    return [
        at
        for at in columns
        if (each := written.get(at)) is None
        or each.is_scores
        or each.words.keys() <= strays
        or (len(each.words) == 1 and at != grid.own[0] and 4 * each.count >= len(each.cells) > 3)
    ]


def read_scores(
    grid: Grid, columns: Mapping[str, int], words: Mapping[str, Any], is_strict: bool
) -> tuple[pd.DataFrame, list[str]]:
    """Some columns as scores, and notes on how. Unless `is_strict`, one of many words is kept."""
    written = _written(grid, columns.values(), words)
    written = {
        at: each for at, each in written.items() if is_strict or len(each.words) <= _MOST_WORDS
    }
    _check_words(grid, list(written.values()), words)
    plain_ones = {name: at for name, at in columns.items() if at not in written}
    texts = [each.numbers().rename(each.cells.name) for each in written.values()]
    decimal = grid.decimal or decimal_mark(
        [*texts, *(grid.cells[at].rename(name) for name, at in plain_ones.items())],
        grid.source.delimiter,
    )
    cells = {name: blanked(grid.cells[at], grid.missing) for name, at in plain_ones.items()}
    table = dict(grid.source.typed(pd.DataFrame(cells, grid.cells.index), (), decimal).items())

    times = {unit for each in written.values() for unit in each.units} & {*SECONDS}
    names = {at: name for name, at in columns.items()}
    table |= {names[at]: each.scores(decimal, len(times) > 1) for at, each in written.items()}
    bounds = sum(
        bool(q and q.bound) * (each.codes == code).sum()
        for each in written.values()
        for code, q in enumerate(each.quantities)
        if q and q.bound
    )
    notes = ["Times are in seconds."] * (len(times) > 1 or times == {"s"})
    notes += [f"{bounds:,} cells are bounds."] * bool(bounds)
    return pd.DataFrame({name: table[name] for name in columns}, grid.cells.index), notes


def with_bounds(numbers: Floats, signs: Any) -> Any:
    """Numbers, with text such as ">5000" wherever there is a sign."""
    if not (is_bound := signs != "").any():
        return numbers
    cells = numbers.astype(object)
    texts = (np.format_float_positional(number, trim="-") for number in numbers[is_bound])
    cells[is_bound] = [sign + text for sign, text in zip(signs[is_bound], texts, strict=True)]
    return pd.array(cells, object)


def combined(cells: pd.Series, group: Positions, runs: str) -> Any:
    """One cell for each group of runs. It is a bound if a bound among its runs could move it."""
    texts = cells.astype(str).str if cells.dtype == object else None
    above, below = (
        np.zeros(len(cells), bool) if texts is None else texts.startswith(sign).to_numpy(bool)
        for sign in "><"
    )
    numbers = as_numbers(cells if texts is None else texts.lstrip("<>"), ".").numbers
    result = pd.Series(numbers).groupby(group).agg(runs).to_numpy()

    def moves(is_bound: Flags, is_inside: Flags) -> Flags:
        return np.bincount(group, is_bound & (is_inside | (runs == "mean"))) > 0

    rises, falls = moves(above, numbers <= result[group]), moves(below, numbers >= result[group])
    return with_bounds(
        np.where(rises & falls, np.nan, result),
        np.select([rises & ~falls, falls & ~rises], [">", "<"], ""),
    )


def _written(grid: Grid, columns: Collection[int], words: Mapping[str, Any]) -> dict[int, Written]:
    meanings = {str(word).casefold(): _meaning(meaning) for word, meaning in words.items()}
    found = {}
    for at in columns:
        cells = blanked(grid.cells[at], grid.missing).rename(grid.headings[at].name)
        if (
            cells.dtype.kind in "mM"
            or as_numbers(cells, EITHER).words.any()
            or any(hasattr(each, "total_seconds") for each in cells.dropna()[:1])
        ):
            found[at] = Written.of(cells, meanings)
    return found


def _meaning(given: Any) -> Quantity | None:
    if given is None or given == "gap" or is_gap(str(given)):
        return None
    found = quantity_of(given)
    if found is None or np.isnan(number := number_of(str(found.number), EITHER)):
        raise ParameterError(
            f"a word stands for gap, a number or a bound such as >5000, not {given!r}"
        )
    return Quantity(number, found.unit, found.bound)


def _check_words(grid: Grid, columns: list[Written], given: Mapping[str, Any]) -> None:
    """A word among the numbers is a question: a timeout is no gap, and a crash no high score."""
    if not (words := list(dict.fromkeys(word for each in columns for word in each.words))):
        return
    first = next(each for each in columns if each.words)
    row = first.cells.index[first.cells.astype(str) == words[0]][0]
    numbers = (as_numbers(each.numbers(), EITHER).numbers for each in columns)
    others = (as_numbers(cells, EITHER).numbers for _, cells in grid.cells.iloc[:, 1:].items())
    most = plain(np.fmax.reduce(np.concatenate([[0], *numbers, *others])))
    ways = {"a gap": "gap", f"at least {most}": f">{most}", "a score of 0": 0}
    raise AmbiguousError(
        f"row {row} holds {words[0]!r} in column {first.cells.name!r}: `words` says if "
        f"{listed(words)} is a gap, a number or a bound",
        [
            Advice(meaning, {"words": {**given, **dict.fromkeys(words, value)}})
            for meaning, value in ways.items()
            if len(words) <= 2 * _MOST_WORDS
        ],
    )
