"""Two ways to turn a table that describes rows, or columns, into centred features."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from precede._runtime.arrays import Floats, Positions
from precede.errors import DataError, listed
from precede.matrix.dataset import as_matrix
from precede.model_files import State
from precede.tables.attributes import Schema, is_category, typed
from precede.tables.frames import has_default_index
from precede.tables.labels import require

MOST_CATEGORIES = 500
MOST_LANDMARKS = 2000


@dataclass(frozen=True)
class Attributes:
    """Standardised numbers, and a centred indicator for each category. What is missing is 0."""

    schema: Schema
    codes: list[list[int]]
    """For each attribute, the categories that have an indicator: the commonest in training."""
    mean: Floats
    spread: Floats

    @classmethod
    def fit(cls, table: pd.DataFrame, training: Positions) -> tuple[Self, Floats]:
        """The encoding that suits the `training` rows, and the features of the whole table."""
        frame = typed(table)
        codes = [_commonest(column.iloc[training]) for _, column in frame.items()]
        raw = pd.DataFrame(_expand(frame, codes)[training])
        numeric = np.repeat([not kept for kept in codes], [len(kept) or 1 for kept in codes])
        spread = np.where(raw.max() > raw.min(), np.where(numeric, raw.std(ddof=0), 1), np.inf)
        encoding = cls(Schema.of(frame), codes, raw.mean().to_numpy(), spread)
        return encoding, encoding._scaled(frame)

    def encode(self, table: pd.DataFrame, what: str) -> Floats:
        """The features of each row of `table`."""
        return self._scaled(self.schema.conform(table, what))

    def to_state(self) -> State:
        """The encoding as arrays and JSON values."""
        return vars(self) | {"schema": self.schema.to_state()}

    @classmethod
    def from_state(cls, state: State) -> Self:
        """Take back what `to_state` gave."""
        return cls(
            Schema.from_state(state["schema"]), state["codes"], state["mean"], state["spread"]
        )

    def _scaled(self, frame: pd.DataFrame) -> Floats:
        return np.nan_to_num((_expand(frame, self.codes) - self.mean) / self.spread)


@dataclass(frozen=True)
class Similarity:
    """Coordinates whose inner products are the similarities, scaled to 1 on the diagonal."""

    landmarks: list[Any]
    norms: Floats
    projection: Floats
    mean: Floats

    @classmethod
    def fit(cls, table: pd.DataFrame, training: Positions) -> tuple[Self, Floats]:
        """The embedding of the `training` rows, and the features of the whole table."""
        table, names = as_matrix(table), table.index[training]
        # Sorted, so that the landmarks don't depend on the listing.
        landmarks = names.sort_values(key=lambda labels: labels.astype(str))
        landmarks = landmarks[:: -(-len(landmarks) // MOST_LANDMARKS)]
        square = _against(table.loc[landmarks], landmarks, "the similarity table")
        if (np.diag(square) <= 0).any():
            label = listed(landmarks[np.diag(square) <= 0])
            raise DataError(
                f"the similarity of {label} to itself is not positive: if the table holds "
                "distances, turn them into similarities, such as exp(-distance)"
            )
        norms = np.sqrt(np.diag(square))
        square = square / np.outer(norms, norms)
        sizes, axes = np.linalg.eigh((square + square.T) / 2)
        # A table that is no true kernel has negative eigenvalues, which measure its noise.
        kept = sizes > min(max(-sizes[0], 1e-9 * sizes[-1]), sizes[-1] / 2)
        projection = axes[:, kept] / np.sqrt(sizes[kept])
        embedding = cls(landmarks.tolist(), norms, projection, square.mean(axis=0))
        return embedding, embedding.encode(table, "the similarity table")

    def encode(self, table: pd.DataFrame, what: str) -> Floats:
        """The features of each row of `table`, whose columns include the landmarks."""
        table = as_matrix(table)
        # By spelling, since a file's header is text even where its first column holds integers.
        own = table.columns.astype(str).get_indexer(table.index.astype(str))
        selves = np.where(own >= 0, table.to_numpy()[np.arange(len(own)), own], np.nan)
        if has_default_index(table) and not _is_symmetric(table.to_numpy()):
            selves[:] = np.nan  # the rows' numbers aren't labels, so this is no diagonal
        norms = np.sqrt(np.where(selves > 0, selves, np.mean(self.norms**2)))
        similarities = _against(table, pd.Index(self.landmarks), what) / np.outer(norms, self.norms)
        return (similarities - self.mean) @ self.projection

    def to_state(self) -> State:
        """The embedding as arrays and JSON values."""
        return vars(self)

    @classmethod
    def from_state(cls, state: State) -> Self:
        """Take back what `to_state` gave."""
        return cls(**state)


def _is_symmetric(values: Floats) -> bool:
    return values.shape[0] == values.shape[1] and np.allclose(values, values.T, rtol=1e-3)


def _against(table: pd.DataFrame, landmarks: pd.Index, what: str) -> Floats:
    values = table.to_numpy()[:, require(landmarks.astype(str), table.columns.astype(str), what)]
    if np.isnan(values).any():
        row, column = np.argwhere(np.isnan(values))[0]
        pair = listed([table.index[row], landmarks[column]])
        raise DataError(f"{what} has no value for the pair {pair}: fill it in")
    return values


def _commonest(column: pd.Series) -> list[int]:
    if not is_category(column):
        return []
    counts = np.bincount(column.array.codes + 1, minlength=2)[1:]
    kept = np.argsort(-counts, kind="stable")[
        : np.clip(np.count_nonzero(counts), 1, MOST_CATEGORIES)
    ]
    return sorted(kept.tolist())


def _expand(frame: pd.DataFrame, codes: list[list[int]]) -> Floats:
    """Numbers as they are and categories as indicators, with NaN where a value is missing."""
    blocks = [np.zeros((len(frame), 0))]
    for (_, column), kept in zip(frame.items(), codes, strict=True):
        if kept:
            indicators = column.array.codes[:, None] == kept
            blocks.append(np.where(indicators.any(axis=1, keepdims=True), indicators, np.nan))
        else:
            blocks.append(column.to_numpy()[:, None])
    return np.hstack(blocks)
