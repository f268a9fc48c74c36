"""Methods that learn from a matrix of scores. Importing this package registers them."""

from precede.twoway.blend import Blend
from precede.twoway.completion import complete
from precede.twoway.reduction import Row, Transposed
from precede.twoway.suggestion import suggest
from precede.twoway.twostep import TwoStep

__all__ = ["Blend", "Row", "Transposed", "TwoStep", "complete", "suggest"]
