"""How badly scores fit some orders: what ERR, BT, PL and boosted minimise."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import scipy

from precede import _core
from precede._runtime.arrays import Floats
from precede.orders.dataset import Orders
from precede.orders.places import earliness, places


class Pass(NamedTuple):
    """A loss at some scores, with its first and second derivative in each."""

    loss: float
    gradient: Floats
    curvature: Floats


class Loss(ABC):
    """A function of one score for each item of some orders."""

    def __init__(self, orders: Orders) -> None:
        self.orders = orders
        self.size = len(orders.labels)

    @abstractmethod
    def __call__(self, scores: Floats) -> Pass:
        """One pass over the data."""

    @abstractmethod
    def dispersion(self, here: Pass, freedom: float = 0.0) -> float:
        """The variance of the gradient over the curvature: 1 for a true likelihood.

        `freedom` is the number of parameters that were fitted to reach `here`.
        """

    @abstractmethod
    def residuals(self, scores: Floats) -> Floats:
        """The gradient of one copy of each order, by entry. Every item must be listed."""

    @abstractmethod
    def hessian(self, scores: Floats) -> Any:
        """The sparse matrix of second derivatives. Every item must be listed."""


class Squares(Loss):
    """Squared error in rank / (length + 1), whose expectation doesn't depend on the length."""

    SCALE = 4.0
    """The inverse slope of the logistic function, which puts scores on the scale of log odds."""

    def __init__(self, orders: Orders) -> None:
        super().__init__(orders)
        self.weights, means, squares = places(orders, pad=1)
        self.targets = self.SCALE * means
        self._within = max(0.0, self.SCALE**2 * squares - float(self.weights @ self.targets**2))

    def __call__(self, scores: Floats) -> Pass:
        errors = scores - self.targets
        gradient = self.weights * errors
        return Pass((float(gradient @ errors) + self._within) / 2, gradient, self.weights)

    def dispersion(self, here: Pass, freedom: float = 0.0) -> float:
        # One more entry, with an error of 1, keeps a perfect fit from claiming no noise at all.
        free = max(0.0, float(self.weights.sum() - self.orders.weights.sum()) - freedom)
        return (2 * here.loss + 1) / (free + 1)

    def residuals(self, scores: Floats) -> Floats:
        return scores[self.orders.item] - self.SCALE * earliness(self.orders, pad=1)

    def hessian(self, scores: Floats) -> Any:
        return scipy.sparse.diags_array(self.weights)


class BradleyTerry(Loss):
    """The logistic loss of every pair in each order. A tie is half a win for each side."""

    def __init__(self, orders: Orders) -> None:
        super().__init__(orders)
        self._pairs = _core.Pairs(orders.flat, self.size, orders.is_top_k)
        # Among n evenly matched items, the wins have a total variance of (n³ - n) / 12, where
        # independent pairs would give half their number. Unordered items take their share away.
        sizes, left = orders.lengths + orders.unlisted + 0.0, _unordered(orders)
        self._level = orders.weights @ (sizes**2 - sizes - (left**2 - left)) / 4 + 1e-300
        self._overdispersion = (
            orders.weights @ (sizes**3 - sizes - (left**3 - left)) / 12 / self._level
        )

    def __call__(self, scores: Floats) -> Pass:
        return _unpack(*self._pairs.pass_at(scores))

    def dispersion(self, here: Pass, freedom: float = 0.0) -> float:
        # The pairs of one order are not independent. Rivals that are far ahead or behind count
        # for less, as they do in the curvature.
        evenness = float(here.curvature.sum()) / self._level
        return max(1.0, 2 / 3 + (self._overdispersion - 2 / 3) * evenness)

    def residuals(self, scores: Floats) -> Floats:
        return _core.residuals(self.orders.flat, scores, True)

    def hessian(self, scores: Floats) -> Any:
        items, cells = self._pairs.couplings(scores)
        return _laplacian(
            scipy.sparse.csr_array((cells, (items[::2], items[1::2])), (self.size,) * 2)
        )


class PlackettLuce(Loss):
    """The likelihood of choosing each place in turn, with Breslow's rule for ties."""

    def __call__(self, scores: Floats) -> Pass:
        return _unpack(*_core.luce_pass(self.orders.flat, self.orders.is_top_k, scores))

    def dispersion(self, here: Pass, freedom: float = 0.0) -> float:
        return 1.0

    def residuals(self, scores: Floats) -> Floats:
        return _core.residuals(self.orders.flat, scores, False)

    def hessian(self, scores: Floats) -> Any:
        offsets, columns, cells = _core.luce_couplings(self.orders.flat, scores)
        return _laplacian(
            scipy.sparse.csr_array((cells, columns - 1, offsets[1:]), (self.size,) * 2)
        )


def pair_count(orders: Orders) -> float:
    """The number of pairs in the orders, each order counted once."""
    sizes = orders.lengths + orders.unlisted + 0.0
    return float(sizes @ (sizes - 1)) / 2


def pairs_are_affordable(orders: Orders) -> bool:
    """Whether Bradley-Terry's passes cost no more than a few of the others'."""
    distinct = min(pair_count(orders), len(orders.attributes) ** 2 / 2)
    if not orders.context.columns.empty:
        distinct = pair_count(orders)
    return distinct <= max(2_000_000, 12 * len(orders.item))


def _unordered(orders: Orders) -> Floats:
    """How many items each order leaves unordered at its end."""
    return (
        orders.unlisted
        + (orders.per_order(flags) if (flags := orders.unordered).any() else 0)
        + 0.0
    )


def _unpack(loss: float, slopes: Floats) -> Pass:
    return Pass(loss, slopes[::2], slopes[1::2].clip(0))


def _laplacian(couplings: Any) -> Any:
    both = couplings + couplings.T
    return scipy.sparse.diags_array(both.sum(axis=1)) - both
