"""A term's columns: the linear map from its coefficients to the profiles' scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from precede import _core
from precede._runtime.arrays import Floats
from precede.orders.linear.design import Design
from precede.orders.linear.profiles import Profiles
from precede.tables.encoding import Features
from precede.tables.sparse import Sparse, squared


@dataclass
class Columns:
    """To stay sparse they are not centred. The coefficients are, which gives the effects."""

    design: Design
    profiles: Profiles
    factors: Sequence[Sparse]
    """The columns are their product, as where each profile picks a row of a table."""
    axes: Sequence[Features] = ()
    """The features whose Kronecker product has these columns, and within which they are centred."""

    @property
    def size(self) -> int:
        """The number of columns."""
        return self.factors[-1].shape[1]

    def centre(self, cells: Floats, transposed: bool = False) -> Floats:
        """From coefficients to effects, in place and along the first axis; or its transpose."""
        depth = cells.size
        for axis in self.axes if depth else ():
            depth //= axis.size
            _core.centre(cells.reshape(-1), depth, axis.offsets, axis.means, transposed)
        return cells

    def scores(self, coefficients: Floats) -> Floats:
        """What the term adds to each profile's score."""
        return _product(self.factors[::-1], self.centre(coefficients.copy()))

    def gradient(self, by_profile: Floats) -> Floats:
        """The transpose of `scores`."""
        return self.centre(_product(self._transposed, by_profile), transposed=True)

    def diagonal(self, curvature: Floats) -> Floats:
        """About the diagonal of the Hessian in the coefficients, from that in the scores."""
        squares, left_by_centring = self._squared
        return _product(squares, curvature) * left_by_centring

    def matrix(self) -> Sparse:
        """The columns written out."""
        return _product(self.factors[-2::-1], self.factors[-1])

    @cached_property
    def _transposed(self) -> list[Sparse]:
        return [each.T for each in self.factors]

    @cached_property
    def _squared(self) -> tuple[list[Sparse], Floats]:
        shares = reduce(np.multiply.outer, (1 - axis.means for axis in self.axes), np.ones(1))
        return [squared(each).T for each in self.factors], shares.ravel()


def _product(factors: Sequence[Sparse], start: Floats) -> Floats:
    return reduce(lambda vector, factor: factor @ vector, factors, start)
