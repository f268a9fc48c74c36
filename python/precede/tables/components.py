"""Free text and vectors as their principal components, each of which is a column of numbers.

Text is first the TF-IDF of its character n-grams, as in latent semantic analysis. That needs no
language's words or model. The log of its length is one more component.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from precede._runtime.arrays import Floats
from precede.tables.vectors import Vector, as_vectors

_MOST_COMPONENTS = 200
_MOST_GRAMS = _MOST_EXAMPLES = 5000
_FEWEST_TEXTS, _LONGEST_CODE = 20, 10
"""The second is in bytes of UTF-8, in which a word is about as long in any script."""


def component(attribute: str, at: int) -> str:
    """The name of a column."""
    return f"{attribute}⟨{at}⟩"


def attribute_of(column: str) -> str:
    """What a column is a component of; or for any other, itself."""
    return column.rpartition("⟨")[0] if column.endswith("⟩") else column


def attributes_in(columns: Iterable[str]) -> list[str]:
    """Each `attribute_of` some columns, once."""
    return list(dict.fromkeys(map(attribute_of, columns)))


def has_components(cells: pd.Categorical) -> bool:
    """Whether they are vectors, or mostly phrases that are one row's own.

    As categories those would say nothing of a new row.
    """
    values = cells.categories
    if values.inferred_type != "string" or len(values) < _FEWEST_TEXTS:
        return bool(values.inferred_type == "bytes" and cells.notna().any())
    counts = np.bincount(cells.codes[cells.codes >= 0], minlength=len(values))
    own = sum(len(text.encode()) > _LONGEST_CODE for text in values[counts == 1])
    return bool(np.count_nonzero(counts) >= _FEWEST_TEXTS and 2 * own > counts.sum())


@dataclass(frozen=True)
class Components:
    """The map from a cell to its components, whose variances add up to 1."""

    grams: list[str] | None
    """None for vectors."""
    weights: Floats
    """Of each n-gram, its inverse document frequency; or 1 over the sd of a vector's number."""
    axes: NDArray[np.float16]
    means: Floats
    scales: Floats

    @classmethod
    def of(cls, given: pd.Categorical) -> Self:
        """From cells of which `has_components` holds."""
        from sklearn.utils.extmath import randomized_svd

        values = given.remove_unused_categories().categories
        values = values[:: 1 + len(values) // _MOST_EXAMPLES]
        if isinstance(values[0], Vector):
            sds = _stacked(values).std(axis=0)
            grams, weights = None, 1 / np.where(sds > 0, sds, np.inf)
            rows = (table := _stacked(values) * weights) - table.mean(axis=0)
        else:
            table = rows = (tfidf := _tfidf(max_features=_MOST_GRAMS)).fit_transform(values)
            grams, weights = tfidf.get_feature_names_out().tolist(), tfidf.idf_
        _, sizes, axes = randomized_svd(rows, _MOST_COMPONENTS, n_iter=2, random_state=0)
        axes = axes[: max(1, (sizes > 1e-6 * sizes[0]).sum())].T.astype(np.float16)
        found = cls(grams, weights, axes, np.zeros(1), np.ones(1))
        cells = found._projected(table, values)
        # The length counts for as much as the n-grams together.
        variances, count = cells.var(axis=0), axes.shape[1]
        variances[:count] = variances[:count].sum()
        shares = 1 if grams is None else 2
        scales = np.where(variances > 1e-20, np.sqrt(shares * variances), np.inf)
        return replace(found, means=cells.mean(axis=0), scales=scales)

    def __call__(self, column: pd.Series) -> pd.DataFrame:
        """A row for each cell, which is blank if the cell is."""
        if self.grams is None:
            given = as_vectors(column, len(self.axes))
        else:
            given = pd.Categorical(column.astype("str").str.strip().replace("", None))
        cells = np.full((len(values := given.categories) + 1, len(self.means)), np.nan)
        if len(values):
            cells[:-1] = (self._projected(self._table(values), values) - self.means) / self.scales
        if self.grams is not None:  # a text far longer than training's is only a long one
            cells[:, -1] = 2 * np.tanh(cells[:, -1] / 2)
        # Rounded, so that a cell's components don't depend on those beside it.
        cells = cells.astype(np.float32).astype(float)[given.codes]
        names = [component(str(column.name), at) for at in range(cells.shape[1])]
        return pd.DataFrame(cells, column.index, names)

    def _table(self, values: pd.Index) -> Any:
        if self.grams is None:
            return _stacked(values) * self.weights
        (tfidf := _tfidf(vocabulary=self.grams)).idf_ = self.weights
        return tfidf.transform(values)

    def _projected(self, table: Any, values: pd.Index) -> Floats:
        cells = table @ self.axes.astype(float)
        return cells if self.grams is None else np.column_stack([cells, np.log(values.str.len())])


def _stacked(vectors: pd.Index) -> Floats:
    return np.frombuffer(b"".join(vectors)).reshape(len(vectors), -1)


def _tfidf(**options: Any) -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer

    return TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4), sublinear_tf=True, **options)
