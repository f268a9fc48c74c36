"""Made-up data: two small samples, and generators."""

from precede.datasets.artificial import Artificial, artificial_orders
from precede.datasets.food import food_survey
from precede.datasets.matrices import low_rank_matrix, machine_scores

__all__ = ["Artificial", "artificial_orders", "food_survey", "low_rank_matrix", "machine_scores"]
