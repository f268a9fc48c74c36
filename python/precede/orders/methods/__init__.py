"""Methods that learn from example orders. Each registers itself when it is imported."""

from precede.orders.methods import (
    auto,
    boosted,
    classification,
    consensus,
    expected_rank,
    logit,
    mixed,
    regression,
    segments,
)

__all__ = [
    "auto",
    "boosted",
    "classification",
    "consensus",
    "expected_rank",
    "logit",
    "mixed",
    "regression",
    "segments",
]
