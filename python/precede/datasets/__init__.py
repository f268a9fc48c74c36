"""Made-up data: three small samples, and generators."""

from precede.datasets.artificial import Artificial, artificial_orders
from precede.datasets.food import food_survey
from precede.datasets.matrices import low_rank_matrix, machine_scores
from precede.datasets.perks import perks_survey

__all__ = [
    "Artificial",
    "artificial_orders",
    "food_survey",
    "low_rank_matrix",
    "machine_scores",
    "perks_survey",
]
