"""One side of a matrix, its rows or its columns: from attributes and similarities to features."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from precede.archive import State
from precede.arrays import Flags, Floats, Positions
from precede.data.attributes import Schema, is_category, typed
from precede.data.labels import as_labels, locate, require
from precede.data.matrix import as_matrix, as_rows
from precede.data.tables import Table, as_frame, has_default_index
from precede.errors import DataError, listed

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
        table, names = _with_like_labels(as_matrix(table)), table.index[training]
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
        table = _with_like_labels(as_matrix(table))
        own = table.columns.get_indexer(table.index)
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


ENCODINGS: dict[str, type[Attributes | Similarity]] = {
    "attributes": Attributes,
    "similarity": Similarity,
}


@dataclass(frozen=True)
class Source:
    """A table that `fit` was given: its encoding, and the features of every label that it held."""

    encoding: Attributes | Similarity
    labels: pd.Index
    features: Floats


@dataclass(frozen=True)
class Side:
    """What describes the rows, or the columns. Its `name` is "row" or "column"."""

    name: str
    sources: dict[str, Source]

    @classmethod
    def fit(cls, name: str, labels: pd.Index, training: Flags, tables: dict[str, Table]) -> Self:
        """Learn to encode `tables` from the `training` ones of `labels`. They may hold more."""
        sources = {}
        for kind, table in tables.items():
            if table is not None:
                what = f"{name}_{kind}"
                frame = _indexed(table, labels, what)
                encoding, features = ENCODINGS[kind].fit(
                    frame, require(labels, frame.index, what)[training]
                )
                sources[kind] = Source(encoding, frame.index, features)
        return cls(name, sources)

    def features(
        self, labels: pd.Index, tables: dict[str, Table] | None = None, recall: bool = True
    ) -> tuple[Floats, Flags]:
        """The features of `labels`, and which of them anything describes.

        They come from `tables`, or else, with `recall`, from the tables that `fit` was given.
        """
        blocks, described = [np.zeros((len(labels), 0))], np.zeros(len(labels), bool)
        for kind in ENCODINGS:
            what, source, table = (
                f"{self.name}_{kind}",
                self.sources.get(kind),
                (tables or {}).get(kind),
            )
            if source is None:
                if table is not None:
                    raise DataError(f"fit was given no {what}: pass them there too, or not here")
                continue
            at = locate(labels, source.labels, what) if recall else np.full(len(labels), -1)
            block = np.where(at[:, None] >= 0, source.features[at], 0)
            if table is not None and len(labels):
                frame = _indexed(table, labels, what)
                given = locate(labels, frame.index, what)
                require(labels[(at < 0) & (given < 0)], frame.index, what)
                block[given >= 0] = source.encoding.encode(frame, what)[given[given >= 0]]
            blocks.append(block)
            described |= (at >= 0) | (table is not None)
        return np.hstack(blocks), described

    def to_state(self) -> State:
        """The side as arrays and JSON values."""
        return {
            kind: [source.encoding.to_state(), source.labels.tolist(), source.features]
            for kind, source in self.sources.items()
        }

    @classmethod
    def from_state(cls, name: str, state: State) -> Self:
        """Take back what `to_state` gave."""
        sources = {
            kind: Source(ENCODINGS[kind].from_state(encoding), pd.Index(labels), features)
            for kind, (encoding, labels, features) in state.items()
        }
        return cls(name, sources)


def _indexed(table: Table, labels: pd.Index, what: str) -> pd.DataFrame:
    """`table` indexed by label. If either has no labels, it has a row for each of `labels`."""
    frame = as_frame(as_rows(table), what)
    if not frame.shape[1]:
        raise DataError(f"{what} has no columns: leave it out")
    counted = labels.equals(pd.RangeIndex(len(labels)))
    if has_default_index(frame) and not counted and not isinstance(table, np.ndarray):
        holders = [name for name, column in frame.items() if _holds(column, labels)]
        frame = frame.set_index(holders[0]) if holders else frame
    found = labels.isin(frame.index).all()
    if isinstance(table, np.ndarray) or (not found and (counted or has_default_index(frame))):
        if len(frame) == len(labels):
            if what.endswith("similarity") and frame.columns.astype(str).equals(
                frame.index.astype(str)
            ):
                frame = frame.set_axis(labels, axis=1)
            frame = frame.set_axis(labels)
        elif not found:
            raise DataError(
                f"{what} has {len(frame)} rows for {len(labels)} labels such as "
                f"{listed(labels[:1])}: index it by those labels"
            )
    return frame.set_axis(as_labels(frame.index, f"row of {what}"))


def _holds(column: pd.Series, labels: pd.Index) -> bool:
    """Whether a column is of labels: it holds them all, or it is text and holds some."""
    found = labels.isin(column)
    return (
        column.dtype.kind != "f"
        and column.is_unique
        and (found.any() if column.dtype.kind == "O" else found.all())
    )


def _with_like_labels(table: pd.DataFrame) -> pd.DataFrame:
    """A file's header is text even where its first column holds integers, so match by spelling."""
    spelled = {str(label): label for label in table.index.tolist()}
    return table.rename(columns=lambda label: spelled.get(str(label), label))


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
