"""Methods that learn from a matrix of scores. Each registers itself when it is imported."""

from precede.matrix.methods import blend, reduction, two_step

__all__ = ["blend", "reduction", "two_step"]
