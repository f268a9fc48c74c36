"""The peers of `auto`, untuned, behind precede's interface so that all are scored alike."""

from typing import Any

import numpy as np
import pandas as pd
import scipy

import precede
from precede import Orders


def entries(orders: Orders, labels: pd.Index) -> pd.DataFrame:
    """A row per entry: its attributes, its item as a category, and its order's context."""
    table = orders.attributes.take(orders.row)
    table = table.assign(item=pd.Categorical.from_codes(labels.get_indexer(table.index), labels))
    context = orders.context.take(orders.per_entry(np.arange(len(orders))))
    return pd.concat([table.reset_index(drop=True), context.reset_index(drop=True)], axis=1)


def relevance(orders: Orders) -> Any:
    return (orders.per_entry(orders.lengths) - orders.rank).astype(int)


class PairwiseLogistic(precede.OrderMethod):
    """scikit-learn's logistic regression on differences of attributes and item indicators."""

    uses_context = False

    def learn(self, orders: Orders) -> None:
        from sklearn.compose import make_column_selector, make_column_transformer
        from sklearn.linear_model import LogisticRegression
        from sklearn.preprocessing import OneHotEncoder, StandardScaler

        self.encoder_ = make_column_transformer(
            (
                OneHotEncoder(handle_unknown="ignore"),
                make_column_selector(dtype_include="category"),
            ),
            remainder=StandardScaler(),
        )
        rows = scipy.sparse.csr_array(self.encoder_.fit_transform(entries(orders, self.labels_)))
        spans = zip(orders.offsets, orders.lengths, strict=False)
        earlier, later = np.hstack([start + np.array(np.triu_indices(n, 1)) for start, n in spans])
        leads = rows[earlier] - rows[later]
        # Each pair enters once in each direction, at half its weight.
        both, won = scipy.sparse.vstack([leads, -leads]), np.repeat([1, 0], len(earlier))
        self.model_ = LogisticRegression(C=0.5, fit_intercept=False, max_iter=1000).fit(both, won)

    def rate(self, sets: Orders) -> Any:
        return self.model_.decision_function(self.encoder_.transform(entries(sets, self.labels_)))


class LightGBM(precede.OrderMethod):
    """LambdaRank, with a gain that is linear in rank so that it suits full orders.

    Where its defaults allow no split of a few orders, it is fitted again with lower limits.
    """

    def learn(self, orders: Orders) -> None:
        import lightgbm

        gain = list(range(int(orders.lengths.max())))
        table, leaf = entries(orders, self.labels_), max(1, len(orders.item) // 50)
        lower = ("min_child_samples", "min_data_per_group", "min_data_in_bin", "cat_smooth")
        for limits in ({}, dict.fromkeys(lower, leaf)):
            self.model_ = lightgbm.LGBMRanker(label_gain=gain, verbose=-1, n_jobs=0, **limits)
            self.model_.fit(table, relevance(orders), group=orders.lengths)
            if self.model_.feature_importances_.any():
                break

    def rate(self, sets: Orders) -> Any:
        return self.model_.predict(entries(sets, self.labels_))


class CatBoost(precede.OrderMethod):
    """CatBoost's ranker with its defaults."""

    def learn(self, orders: Orders) -> None:
        import catboost

        self.model_ = catboost.CatBoostRanker(verbose=0, allow_writing_files=False, thread_count=1)
        self.model_.fit(self._pool(orders, relevance(orders)))

    def rate(self, sets: Orders) -> Any:
        return self.model_.predict(self._pool(sets, None), thread_count=1)

    def _pool(self, orders: Orders, label: Any) -> Any:
        import catboost

        table = entries(orders, self.labels_)
        categories = table.select_dtypes("category").columns.tolist()
        table = table.assign(**{name: table[name].cat.codes for name in categories})
        return catboost.Pool(
            table, label, categories, group_id=orders.per_entry(np.arange(len(orders)))
        )
