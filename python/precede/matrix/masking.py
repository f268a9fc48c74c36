"""Masked validation: rows are held out with only some cells known, and scored on the others."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from precede._runtime.arrays import Flags, Floats, Positions


@dataclass(frozen=True)
class Masking:
    """Cases: each a held-out row, which may come again with other cells known."""

    rows: Positions
    known: Flags
    hidden: Flags
    """The cells that were measured but are not known."""
    folds: Positions
    """The fold of each case. They come fold after fold."""
    levels: Positions
    """For each case, which of the counts of known cells it was drawn for."""

    @classmethod
    def draw(
        cls, values: Floats, folds: Positions, counts: Sequence[int], repeats: int, sharing: int = 1
    ) -> Self:
        """Up to `repeats` cases for each of the `counts` of known cells.

        Runs of `sharing` cases, or more at high counts, know the same columns as far as their gaps
        allow, and so share their solves. A row with too few cells knows all but one.
        """
        measured, random = ~np.isnan(values), np.random.default_rng(0)
        own = measured.sum(axis=1)
        drawn = []
        for count in counts:
            eligible = np.flatnonzero(own > min(count, np.median(own) - 1))
            # Fewer where a case costs more: it has many cells, and solves for its known ones.
            cost = 4 * values.shape[1] + count**3 / 1000
            size = int(np.clip(repeats * 400 / cost, 10, repeats))
            drawn.append(np.resize(random.permutation(eligible), size))
        rows = np.concatenate(drawn)
        levels = np.repeat(np.arange(len(counts)), [len(each) for each in drawn])
        order = np.argsort(folds[rows], kind="stable")
        rows, levels = rows[order], levels[order]

        at, wanted = np.arange(len(rows)), np.asarray(counts)[levels]
        runs = np.maximum(wanted // 10, sharing)
        lots = random.random((len(rows), values.shape[1]))[at - at % runs]
        known = shown_cells(measured[rows], wanted, lots)
        return cls(rows, known, measured[rows] & ~known, folds[rows], levels)

    @classmethod
    def of_half(cls, values: Floats, folds: Positions, repeats: int, sharing: int = 1) -> Self:
        """Cases in which a row knows half as many cells as the usual row has."""
        half = int(np.median((~np.isnan(values)).sum(axis=1))) // 2
        return cls.draw(values, folds, [half], repeats, sharing)

    @classmethod
    def like_gaps(cls, values: Floats, folds: Positions, repeats: int) -> Self:
        """Cases in which fuller rows take on the patterns of gaps that the table's own rows have.

        A row that is no fuller than its pattern hides up to a third of its cells.
        """
        measured, random = ~np.isnan(values), np.random.default_rng(0)
        own, width = measured.sum(axis=1), values.shape[1]
        if own.min() == width or own.max() < 2:
            return cls.of_half(values, folds, repeats)
        # Systematic sampling, in proportion to a row's cells.
        shares = np.cumsum(own * (own > 1))
        rows = np.searchsorted(shares, (np.arange(repeats) + 0.5) / repeats * shares[-1])
        rows = rows[np.argsort(folds[rows], kind="stable")]
        patterns = random.choice(np.flatnonzero(own < width), repeats)
        fewest_hidden = np.minimum(width - own[patterns], (own[rows] + 2) // 3)
        counts = np.minimum(own[patterns], own[rows] - fewest_hidden).clip(1)
        # The pattern's own cells get the low lots, and so are shown first.
        lots = (random.random((repeats, width)) + ~measured[patterns]) / 2
        known = shown_cells(measured[rows], counts, lots)
        return cls(rows, known, measured[rows] & ~known, folds[rows], np.zeros(repeats, int))

    def runs(self) -> Iterator[tuple[int, slice]]:
        """The number of each fold that has any cases, and its run of them."""
        folds, starts, counts = np.unique(self.folds, return_index=True, return_counts=True)
        for fold, start, count in zip(folds, starts, counts, strict=True):
            yield int(fold), slice(start, start + count)

    def shown(self, values: Floats) -> Floats:
        """The cases' rows of `values`, with a gap in each cell that is not known."""
        return np.where(self.known, values[self.rows], np.nan)


def shown_cells(measured: Flags, counts: Positions | int, lots: Floats) -> Flags:
    """In each row, that many of its `measured` cells, by the lowest `lots`; or all but one."""
    lots = np.where(measured, lots, 2)
    counts = np.minimum(counts, measured.sum(axis=1) - 1).clip(0)
    return measured & (lots < np.take_along_axis(np.sort(lots, axis=1), counts[:, None], axis=1))


def squared_errors(truth: Floats, guesses: Floats, hidden: Flags, sd: Floats) -> Any:
    """Those of the `hidden` cells that have a guess, in column variances, as a masked array."""
    errors = (guesses - truth) / np.where(sd > 0, sd, 1)
    return np.ma.masked_array(errors**2, ~hidden | np.isnan(errors))
