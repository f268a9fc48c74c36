"""Methods that learn from example orders. Each registers itself when it is imported."""

from precede.orders.methods import auto, classification, consensus, regression

__all__ = ["auto", "classification", "consensus", "regression"]
