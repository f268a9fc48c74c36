"""Row-based and transposed learning as the second paper states them: one fit at a time."""

import numpy as np
import pandas as pd
from sklearn.base import clone


def encoded(attributes, training):
    """Standardised numbers and centred indicators, by the statistics of the `training` labels."""
    if attributes is None:
        return None
    table = pd.get_dummies(attributes, dtype=float)
    spread = table.loc[training].std(ddof=0).where(table.columns.isin(attributes.columns), 1)
    return (table - table.loc[training].mean()) / spread


def row_based(model, train, new, attributes=None, joint=False):
    """For each new row and each of its gaps, the training rows are the examples."""
    features, filled = encoded(attributes, train.index), new.copy()
    for label, row in new.iterrows():
        known, gaps = row.index[row.notna()], row.index[row.isna()]
        examples, query = train[known], new.loc[[label], known]
        if features is not None:
            examples, query = examples.join(features), query.join(features)
        for target in [gaps] if joint else gaps:
            fitted = clone(model).fit(examples.to_numpy(), train[target].to_numpy())
            filled.loc[label, target] = fitted.predict(query.to_numpy())[0]
    return filled


def transposed(model, train, new, attributes=None):
    """For each new row, its known columns are the examples."""
    features, filled = encoded(attributes, train.columns), new.copy()
    described = train.T if features is None else train.T.join(features)
    for label, row in new.iterrows():
        fitted = clone(model).fit(described[row.notna()].to_numpy(), row.dropna().to_numpy())
        filled.loc[label, row.isna()] = fitted.predict(described[row.isna()].to_numpy())
    return filled


def conditional(mean, covariance, row):
    """The mean and the covariance of a normal row's gaps, given its known cells."""
    known, gaps = ~np.isnan(row), np.isnan(row)
    slopes = np.linalg.solve(covariance[known][:, known], covariance[known][:, gaps])
    left = covariance[gaps][:, gaps] - covariance[gaps][:, known] @ slopes
    return mean[gaps] + (row - mean)[known] @ slopes, left
