"""The order that agrees best with a table of pairwise weights: the linear ordering problem."""

from precede.search.best import SEARCHES, BestOrder, best_order
from precede.search.weights import MOST_ITEMS

__all__ = ["MOST_ITEMS", "SEARCHES", "BestOrder", "best_order"]
