"""The low-rank model of a matrix as it is listed, for methods that only need it as a step."""

from collections.abc import Sequence

import numpy as np

from precede._runtime.arrays import Floats, batches
from precede._runtime.threads import one_blas_thread
from precede.matrix.models.factor_model import FactorModel
from precede.matrix.models.scales import Scale
from precede.matrix.sampling import canonical, sampled_cells


def factor_model(
    values: Floats,
    kinds: Sequence[str] = ("plain",),
    stated: Floats | None = None,
    signs: Floats | None = None,
) -> FactorModel:
    """The model of `values`, on the best of these `kinds` of scale."""
    order = canonical(values)
    stated = None if stated is None else stated[:, order.columns]
    with one_blas_thread():
        model, _ = FactorModel.fit(*sampled_cells(values, order, signs), kinds, stated)
    return model.part(np.argsort(order.columns))


def imputed(values: Floats) -> Floats:
    """`values` with each gap filled."""
    if not np.isnan(values).any():
        return values
    standard, filled = Scale.of(values), values.copy()
    scores = standard.scores(values)  # so that no column's unit matters
    model = factor_model(scores)
    for batch in batches(*values.shape):
        expected = model.scale.values(model.low_rank.fill(model.scale.scores(scores[batch])))
        np.copyto(filled[batch], standard.values(expected), where=np.isnan(values[batch]))
    return filled
