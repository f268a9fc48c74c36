"""SC, PC and R have no other implementation to install, so their peer is vectorised NumPy."""

from typing import Any

import numpy as np
import scipy

from benches.speed.shapes import Made


def pair_counts(data: Made, array: Any, codes: Any, size: int) -> Any:
    """`bincount` over all pairs of each order, in blocks that are quicker than one large call."""
    earlier, later = np.nonzero(data.places[:, None] < data.places)
    values = array if codes is None else codes[array]
    counts, step = 0, max(8_000_000, 4 * size * size) // len(earlier)
    for block in (slice(start, start + step) for start in range(0, len(array), step)):
        columns = np.ascontiguousarray(values[block].T, np.int32)
        weights = None if data.weights is None else np.tile(data.weights[block], len(earlier))
        keys = (columns * size)[earlier]
        keys += columns[later]
        counts += np.bincount(keys.ravel(), weights, size * size).reshape(size, size)
    if data.top_k:
        everyone = np.ones(size) if codes is None else np.bincount(codes, minlength=size)
        counts = np.outer(np.bincount(values.ravel(), minlength=size), everyone) - counts.T
    return counts


def log_ratios(data: Made, array: Any) -> list[Any]:
    """With few items, count item pairs once and add them up by value."""
    size, tables = len(data.codes), []
    by_item = pair_counts(data, array, None, size) if size <= 2000 else None
    for codes in data.codes.T:
        values = codes.max() + 1
        if by_item is None:
            counts = pair_counts(data, array, codes, values)
        else:
            marks = np.eye(values)[codes]
            counts = marks.T @ by_item @ marks
        logs = np.log(counts + 1 / len(np.unique(codes)) ** 2)
        tables.append(logs - logs.T)
    return tables


def log_preferences(tables: list[Any], codes: Any) -> Any:
    odds = sum(table[column][:, column] for table, column in zip(tables, codes.T, strict=True))
    return np.minimum(odds, 0) - np.log1p(np.exp(-np.abs(odds)))


def greedy(terms: Any) -> list[int]:
    """With running totals, reading the table along its rows."""
    columns, order = np.ascontiguousarray(terms.T), []
    sums = columns.sum(axis=0)
    for _ in range(len(sums)):
        order.append(int(sums.argmax()))
        sums -= columns[order[-1]]
        sums[order[-1]] = -np.inf
    return order


def greedy_sets(tables: list[Any], codes: Any, sets: Any) -> Any:
    """All sets in step with each other."""
    terms = log_preferences(tables, codes)[sets[:, None, :], sets[:, :, None]]
    sums, rows, places = terms.sum(axis=1), np.arange(len(sets)), np.empty(sets.shape)
    for place in range(sets.shape[1]):
        best = sums.argmax(axis=1)
        sums -= terms[rows, best]
        places[rows, best], sums[rows, best] = place, -np.inf
    return places


def regression(data: Made, array: Any) -> Any:
    size = len(data.codes)
    if size <= 5000:
        counts = pair_counts(data, array, None, size)
        order = greedy(np.log((counts + 0.5) / (counts + counts.T + 1)))
    else:
        order = _sparse_greedy(array, size)
    columns = data.codes + np.cumsum([0, *(data.codes.max(axis=0) + 1)[:-1]])
    parts = np.ones(columns.size), columns[order].ravel(), np.arange(size + 1) * 5
    return scipy.sparse.linalg.lsmr(scipy.sparse.csr_array(parts), np.arange(size) - size / 2)[0]


def _sparse_greedy(array: Any, size: int) -> list[int]:
    earlier, later = (array[:, side].ravel() for side in np.triu_indices(array.shape[1], 1))
    both = scipy.sparse.csr_array((np.ones(len(earlier)), (later, earlier)), (size, size))
    both = both + 1j * both.T
    terms = np.log((2 * both.data.real + 1) / (both.data.real + both.data.imag + 1))
    sums, order = np.bincount(both.indices, terms, size), []
    for _ in range(size):
        order.append(best := int(sums.argmax()))
        row = slice(both.indptr[best], both.indptr[best + 1])
        sums[both.indices[row]] -= terms[row]
        sums[best] = -np.inf
    return order
