"""An order of a matrix's rows and columns that is set by their content, and samples in it."""

from typing import NamedTuple

import numpy as np

from precede._runtime.arrays import Floats, Positions, batches
from precede.matrix.models.known import Known
from precede.matrix.models.scales import moments_of, reciprocal
from precede.tables.hashing import mix

MOST_ROWS = 4000
"""Validation and nearest rows use a sample of this many."""


class Order(NamedTuple):
    """The positions of a matrix's rows, and of its columns."""

    rows: Positions
    columns: Positions


def canonical(values: Floats) -> Order:
    """The rows and the columns, each in an order set by content.

    The order is as good as random, but depends neither on how the matrix is listed nor on the
    columns' units. Folds, samples and ties that follow it don't either.
    """
    row_keys, column_keys = (np.zeros(size, np.int64) for size in values.shape)
    slices = list(batches(*values.shape))
    parts = [Known.of(values[batch]) for batch in slices]
    mean, sd = moments_of(parts, len(column_keys))
    # A key is a sum of hashes of rounded standard scores, and a sum is the same in any order.
    hashes = []
    for known, cells in parts:
        scores = (cells - mean[known.columns]) * (reciprocal(sd) * 99991)[known.columns]
        hashes.append(mix(np.rint(scores).astype(np.int64) + 2**40))
        np.add.at(column_keys, known.columns, hashes[-1])
    # Each side's keys then take in the other's, as in Weisfeiler and Leman's colour refinement.
    first = mix(column_keys)
    for batch, (known, _), own in zip(slices, parts, hashes, strict=True):
        np.add.at(row_keys[batch], known.rows, mix(own ^ first[known.columns]))
        np.add.at(column_keys, known.columns, mix(own ^ row_keys[batch][known.rows]))
    return Order(np.argsort(row_keys, kind="stable"), np.lexsort((sd, mean, column_keys)))


def sampled_cells(
    values: Floats, order: Order, signs: Floats | None = None
) -> tuple[Known, Floats]:
    """The known cells, in that `order`, of enough rows to give each column `MOST_ROWS` cells.

    A row is passed over if all of its columns have that many. More would change a model little.
    """
    counts, height, parts = np.zeros(values.shape[1], np.int64), 0, []
    for batch in batches(*values.shape):
        rows = order.rows[batch]
        run = values[rows].take(order.columns, axis=1)
        if counts.max() + len(run) > MOST_ROWS:
            measured = ~np.isnan(run)
            kept = (measured & (counts + measured.cumsum(axis=0) <= MOST_ROWS)).any(axis=1)
            rows, run = rows[kept], run[kept]
        known, cells = Known.of(run, None if signs is None else signs[np.ix_(rows, order.columns)])
        parts.append((known.rows + height, known.columns, known.signs, cells))
        counts, height = counts + known.by_column, height + len(run)
    *places, cells = map(np.concatenate, zip(*parts, strict=True))
    return Known((height, values.shape[1]), *places), cells
