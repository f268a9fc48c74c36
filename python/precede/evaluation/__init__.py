"""Comparing methods on held-out data."""

from precede.evaluation.compare import compare
from precede.evaluation.result import Comparison
from precede.evaluation.selection import Selection, select_attributes

__all__ = ["Comparison", "Selection", "compare", "select_attributes"]
