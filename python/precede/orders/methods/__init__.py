"""Methods that learn from example orders. Each registers itself when it is imported."""

from precede.orders.methods import (
    boosted,
    classification,
    consensus,
    expected_rank,
    logit,
    regression,
)

__all__ = ["boosted", "classification", "consensus", "expected_rank", "logit", "regression"]
