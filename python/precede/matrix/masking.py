"""Trials: training rows that are held out with only some cells known, to measure errors on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from precede._runtime.arrays import Flags, Floats, Positions
from precede.matrix.models.gaussian import batches
from precede.matrix.models.scales import moments, per

FOLDS = 5
MOST_ROWS = 4000


def canonical(values: Floats) -> tuple[Positions, Positions]:
    """A sample of at most `MOST_ROWS` rows, and all columns, each in an order set by content.

    The order is as good as random, but depends neither on how the matrix is listed nor on the
    columns' units. Folds and ties that follow it don't either.
    """
    mean, spread = moments(values)

    def hashes(batch: slice) -> Positions:
        scores = np.rint((values[batch] - mean) * (per(spread) * 99991))
        return _mix(np.where(np.isnan(scores), 2**62, scores).astype(np.int64))

    rows, columns = np.zeros(len(values), np.int64), np.zeros(len(mean), np.int64)
    for batch in batches(*values.shape):
        columns += hashes(batch).sum(axis=0)
    first = _mix(columns)
    for batch in batches(*values.shape):
        cells = hashes(batch)
        rows[batch] = _mix(cells ^ first).sum(axis=1)
        columns += _mix(cells ^ rows[batch, None]).sum(axis=0)
    return np.argsort(rows, kind="stable")[:MOST_ROWS], np.lexsort((spread, mean, columns))


@dataclass(frozen=True)
class Trials:
    """Held-out rows, fold after fold. A row may come several times, with other cells known."""

    rows: Positions
    known: Flags
    hidden: Flags
    """The cells that were measured but are not known."""
    levels: Positions
    """For each trial, which of the counts of known cells it was drawn for."""

    @classmethod
    def draw(cls, values: Floats, counts: Sequence[int], repeats: int, sharing: int = 1) -> Self:
        """Up to `repeats` trials for each of the `counts` of known cells.

        Runs of `sharing` trials, or more at high counts, know the same columns as far as their gaps
        allow, and so share their solves. A row with too few cells knows all but one.
        """
        measured, random = ~np.isnan(values), np.random.default_rng(0)
        own = measured.sum(axis=1)
        drawn = []
        for count in counts:
            fit = np.flatnonzero(own > min(count, np.median(own) - 1))
            # Fewer where a trial costs more: it has many cells, and solves for its known ones.
            cost = 4 * values.shape[1] + count**3 / 1000
            size = int(np.clip(repeats * 400 / cost, 2 * FOLDS, repeats))
            drawn.append(np.resize(random.permutation(fit), size))
        rows = np.concatenate(drawn)
        levels = np.repeat(np.arange(len(counts)), [len(each) for each in drawn])
        order = np.argsort(rows % FOLDS, kind="stable")
        rows, levels = rows[order], levels[order]

        at, runs = np.arange(len(rows)), np.maximum(np.asarray(counts)[levels] // 10, sharing)
        draws = random.random((len(rows), values.shape[1]))[at - at % runs]
        draws[~measured[rows]] = 2
        sizes = np.minimum(np.asarray(counts)[levels], own[rows] - 1)
        known = draws < np.take_along_axis(np.sort(draws, axis=1), sizes[:, None], axis=1)
        return cls(rows, known, measured[rows] & ~known, levels)

    def folds(self, height: int) -> Iterator[tuple[Flags, slice]]:
        """For each fold, which of `height` rows are left to learn from, and its run of trials."""
        edges = np.searchsorted(self.rows % FOLDS, np.arange(FOLDS + 1))
        for fold in np.flatnonzero(np.diff(edges)):
            yield np.arange(height) % FOLDS != fold, slice(edges[fold], edges[fold + 1])

    def shown(self, values: Floats) -> Floats:
        """The trials' rows of `values`, with a gap in each cell that is not known."""
        return np.where(self.known, values[self.rows], np.nan)


def _mix(keys: Positions) -> Positions:
    """A quick hash of each integer."""
    keys = keys * 0x2545F4914F6CDD1D
    keys ^= keys >> 29
    return keys
