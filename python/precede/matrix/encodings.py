"""Two ways to turn a table that describes rows, or columns, into centred features."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from precede._runtime.arrays import MOST_DENSE, MOST_PAIRED, Floats, Positions
from precede.errors import DataError, listed
from precede.matrix.dataset import as_matrix
from precede.tables.attributes import Schema, components_of, encoded, typed
from precede.tables.encoding import Features
from precede.tables.frames import has_default_index
from precede.tables.labels import require


@dataclass(frozen=True)
class Attributes:
    """Standardised numbers, components, and centred one-hot codes. What is missing is 0."""

    schema: Schema
    features: Features

    @classmethod
    def fit(cls, table: pd.DataFrame, training: Positions) -> tuple[Self, Floats]:
        """The encoding that suits the `training` rows, and the features of the whole table."""
        frame, weights = typed(table), np.bincount(training, minlength=len(table)).astype(float)
        frame = encoded(frame, components := components_of(frame, weights > 0))
        features = Features.of(frame, weights, most_values=MOST_DENSE)
        return cls(Schema.of(frame, components), features), features.centred(frame)

    def encode(self, table: pd.DataFrame, what: str) -> Floats:
        """The features of each row of `table`."""
        return self.features.centred(self.schema.conform(table, what))


@dataclass(frozen=True)
class Similarity:
    """A Nyström embedding: its inner products are the similarities, scaled to a unit diagonal."""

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
        landmarks = landmarks[:: math.ceil(len(landmarks) / MOST_PAIRED)]
        square = _against(table.loc[landmarks], landmarks, "the similarity table")
        if (np.diag(square) <= 0).any():
            label = listed(landmarks[np.diag(square) <= 0])
            raise DataError(
                f"the similarity of {label} to itself is not positive: if the table holds "
                "distances, turn them into similarities, such as exp(-distance)"
            )
        norms = np.sqrt(np.diag(square))
        square = square / np.outer(norms, norms)
        eigenvalues, eigenvectors = np.linalg.eigh((square + square.T) / 2)
        # A table that is no true kernel has negative eigenvalues, which measure its noise.
        kept = eigenvalues > min(max(-eigenvalues[0], 1e-9 * eigenvalues[-1]), eigenvalues[-1] / 2)
        projection = eigenvectors[:, kept] / np.sqrt(eigenvalues[kept])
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


def _is_symmetric(values: Floats) -> bool:
    return values.shape[0] == values.shape[1] and np.allclose(values, values.T, rtol=1e-3)


def _against(table: pd.DataFrame, landmarks: pd.Index, what: str) -> Floats:
    values = table.to_numpy()[:, require(landmarks.astype(str), table.columns.astype(str), what)]
    if np.isnan(values).any():
        row, column = np.argwhere(np.isnan(values))[0]
        pair = listed([table.index[row], landmarks[column]])
        raise DataError(f"{what} has no value for the pair {pair}: fill it in")
    return values
