"""Folds of a matrix's rows that follow their content, and that no repeated row can leak across."""

from typing import NamedTuple

import numpy as np
import scipy

from precede._runtime.arrays import Floats, Positions, batches, sums_by
from precede.matrix.models.known import Known
from precede.matrix.models.scales import moments_of, reciprocal, squared_differences
from precede.tables.folds import FOLDS, fold_of
from precede.tables.hashing import mix

MOST_ROWS = 4000
"""Validation and nearest rows use a sample of this many."""
BLOCK, NEAREST = 300, 24
"""Repeats are sought within blocks of rows with like means, among each row's nearest."""
NEAR, APART = 0.3, 3
"""Repeats lie within this many standard deviations, and the next row this many times further."""
SHAPE, GROWTH = 0.4, 1.5
"""Runs lie within this share of a usual difference in shape, and grow by no more than this."""
HELPED = 0.8
"""Gaps are shared if nearest rows have measured under this share of what other rows have."""


class Order(NamedTuple):
    """The positions of a matrix's rows, and of its columns."""

    rows: Positions
    columns: Positions


def canonical(values: Floats) -> Order:
    """The rows and the columns, each in an order set by content.

    The order is as good as random, but depends neither on how the matrix is listed nor on the
    columns' units. Folds, samples and ties that follow it don't either.
    """
    rows, columns = (np.zeros(size, np.int64) for size in values.shape)
    parts = [(rows[batch], *Known.of(values[batch])) for batch in batches(*values.shape)]
    mean, sd = moments_of([part[1:] for part in parts], len(columns))
    hashes = []
    for _, known, cells in parts:
        scores = (cells - mean[known.columns]) * (reciprocal(sd) * 99991)[known.columns]
        hashes.append(mix(np.rint(scores).astype(np.int64) + 2**40))
        np.add.at(columns, known.columns, hashes[-1])
    first = mix(columns)
    for (sums, known, _), own in zip(parts, hashes, strict=True):
        np.add.at(sums, known.rows, mix(own ^ first[known.columns]))
        np.add.at(columns, known.columns, mix(own ^ sums[known.rows]))
    return Order(np.argsort(rows, kind="stable"), np.lexsort((sd, mean, columns)))


def sampled_cells(values: Floats, order: Order) -> tuple[Known, Floats]:
    """The known cells in that `order`, of the rows that hold any column's first `MOST_ROWS`.

    More would change a model little.
    """
    counts, height, parts = np.zeros(values.shape[1], np.int64), 0, []
    for batch in batches(*values.shape):
        run = values[order.rows[batch]].take(order.columns, axis=1)
        if counts.max() + len(run) > MOST_ROWS:
            measured = ~np.isnan(run)
            run = run[(measured & (counts + measured.cumsum(axis=0) <= MOST_ROWS)).any(axis=1)]
        known, cells = Known.of(run)
        parts.append((known.rows + height, known.columns, cells))
        counts, height = counts + known.by_column, height + len(run)
    rows, columns, cells = map(np.concatenate, zip(*parts, strict=True))
    return Known((height, values.shape[1]), rows, columns), cells


def row_folds(scores: Floats, groups: Positions | None, own_gaps: bool = False) -> Positions:
    """The fold of each row of standard `scores`, which are in canonical order.

    Near repeats do help to fill a matrix's `own_gaps`, unless they share them, and may then part.
    """
    may_part = own_gaps and not _are_gaps_shared(scores)
    units = _linked(scores, groups, 0) if may_part else row_units(scores, groups)
    return fold_of(units.max() + 1)[units]


def row_units(scores: Floats, groups: Positions | None) -> Positions:
    """Numbers that rows share if they are in one of the `groups`, or repeat each other."""
    units = _linked(scores, groups, NEAR)
    # A few rows may only seem alike, beside one that is far out.
    return units if units.max() + 1 >= FOLDS else _linked(scores, groups, 0)


def _are_gaps_shared(scores: Floats) -> bool:
    """Whether a row's nearest row has measured clearly fewer of its gaps than any row has."""
    gaps = np.isnan(scores)
    patchy = np.flatnonzero(gaps.any(axis=1))[:BLOCK]
    sums, shared = squared_differences(scores[patchy], scores)
    shared[np.arange(len(patchy)), patchy] = 0
    # Rows that have few cells in common are near only by chance.
    nearest = np.argmax((shared / (sums + 1)).round(9), axis=1)
    usual = gaps[patchy] @ (~gaps).mean(axis=0)
    return bool(np.sum(gaps[patchy] & ~gaps[nearest]) <= HELPED * usual.sum())


def _linked(scores: Floats, groups: Positions | None, near: float) -> Positions:
    count = len(scores)
    firsts = np.arange(count)
    order = np.argsort(
        np.round(np.nansum(scores, axis=1) / (~np.isnan(scores)).sum(axis=1).clip(1), 9),
        kind="stable",
    )
    # Blocks overlap by half, so that no pair is parted by an edge.
    for start in range(0, max(count - BLOCK // 2, 1), BLOCK // 2):
        block = np.sort(order[start : start + BLOCK])
        firsts[block] = np.minimum(firsts[block], block[_first_repeats(scores[block], near)])
    links = [firsts]
    if groups is not None:
        _, first, group = np.unique(groups, return_index=True, return_inverse=True)
        links.append(first[group])
    ends = np.tile(np.arange(count), len(links)), np.concatenate(links)
    graph = scipy.sparse.coo_array((np.ones(len(ends[0])), ends), (count, count))
    return scipy.sparse.csgraph.connected_components(graph, directed=False)[1].astype(np.int64)


def _first_repeats(scores: Floats, near: float) -> Positions:
    """For each row, the first that repeats it, which may be itself.

    Rows are compared in the cells that both have, if those are a third of either's cells.
    """
    sums, shared = squared_differences(scores, scores)
    distances = sums / np.maximum(shared, 1)
    own = np.diag(shared)
    distances[shared < np.maximum(np.maximum(own, own[:, None]) / 3, 2)] = np.inf
    np.fill_diagonal(distances, 0)
    firsts, least = np.arange(len(scores)), min(_reach_of_runs(scores, distances), near**2)
    close = (distances <= near**2 + 1e-9).sum(axis=1) > 1
    distances = np.round(distances[close], 9)
    count = min(NEAREST, len(scores))
    nearest = np.sort(np.partition(distances, count - 1)[:, :count])
    inner, outer = nearest[:, :-1], nearest[:, 1:]
    ends = (inner < near**2) & (outer > APART**2 * inner) & np.isfinite(outer)
    reach = np.max(inner, axis=1, where=ends, initial=least)
    firsts[close] = np.argmax(distances <= reach[:, None], axis=1)
    return firsts


def _reach_of_runs(scores: Floats, distances: Floats) -> float:
    """If most rows come in several noisy runs, the squared distance within which those lie.

    Gaps blur any one row's distances. But runs differ far less than rows' shapes do, and unlike
    the rows of a smooth cloud, they hardly grow in number when the reach is widened.
    """
    known, cells = Known.of(scores)
    levels = sums_by(known.rows, cells, len(scores)) / np.maximum(known.by_row, 1)
    reach = SHAPE**2 * 2 * np.sum((cells - levels[known.rows]) ** 2) / max(len(cells), 1)
    within, wider = (np.median((distances <= each * reach).sum(axis=1)) for each in (1, 1.5**2))
    return reach if 3 <= within < NEAREST and wider <= GROWTH * within else 0.0
