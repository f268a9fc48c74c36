"""SC and PC: a naive Bayes preference for each pair of items, then a search for the order.

Kamishima and Akaho, "Learning from Order Examples" (2002), section 4.1.
"""

from typing import ClassVar

import numpy as np
import pandas as pd

from precede import _core
from precede._runtime.arguments import check_choice, check_count, check_number
from precede._runtime.arrays import Floats
from precede.model_files import State, restored
from precede.orders.base import OrderMethod
from precede.orders.data.dataset import Orders
from precede.orders.effects import effect_rows, with_importance
from precede.orders.methods.domains import Domain, domains, encode
from precede.orders.statistics.counts import Counts, count_pairs
from precede.registry import register
from precede.tables.folds import copies


class _Classification(OrderMethod):
    uses_context, effect_unit = False, "log odds"
    _product: ClassVar[bool]

    def __init__(self, search: str = "greedy", bins: int = 10, time_limit: float | None = 60.0):
        self.search = search
        self.bins = bins
        self.time_limit = time_limit

    def learn(self, orders: Orders) -> None:
        check_choice("search", self.search, ("greedy", "exhaustive"))
        if self.time_limit is not None:
            check_number("time_limit", self.time_limit)
        self.domains_ = domains(orders, check_count("bins", self.bins, least=2))
        sizes = [domain.size for domain in self.domains_]
        self.counts_ = count_pairs(orders, encode(self.domains_, orders), sizes)
        self._tabulate()

    def rate(self, sets: Orders) -> Floats:
        return self._sorted(sets, self.search)

    def pair_chances(self, items: Orders) -> Floats:
        """The paper's PREF(x, y)."""
        codes = encode(self.domains_, items).take(items.row, axis=1)
        return self._tables.table(codes).reshape((len(items.row),) * 2)

    def effects(self, level: float) -> pd.DataFrame:
        """Each value's mean log odds of preceding a value of the same attribute."""
        means = zip(self.domains_, self._tables.means(), strict=True)
        return with_importance(
            [(effect_rows(d.name, d.names(), mean), float(np.std(mean or 0))) for d, mean in means]
        )

    def rate_held_out(self, orders: Orders) -> Floats | None:
        if self.search != "greedy" or orders.is_top_k:
            return None
        one_copy = orders.reweighted(orders.weights / copies(orders.weights), "counts")
        scores = self._sorted(one_copy, "held out")
        if orders.varying or any(d.kind == "bin" for d in self.domains_):
            # Bins and domains come from the rows that training saw. Where an order is alone in
            # showing one, they may differ without it.
            shown = np.bincount(orders.row, orders.per_entry(copies(orders.weights)))
            scores[shown[orders.row] == 1] = np.nan
        return scores

    def get_state(self) -> State:
        return {"domains": self.domains_, "counts": self.counts_}

    def set_state(self, state: State) -> None:
        self.domains_ = restored(list[Domain], state["domains"])
        self.counts_ = [Counts(*counts) for counts in state["counts"]]
        self._tabulate()

    def __getstate__(self) -> State:
        return {name: value for name, value in vars(self).items() if name != "_tables"}

    def __setstate__(self, state: State) -> None:
        vars(self).update(state)
        if self._fitted:
            self._tabulate()

    def _tabulate(self) -> None:
        # The Dirichlet prior 1 / #a². The paper's denominator, #P + 1, cancels in PREF.
        priors = [1 / max(1, domain.size) ** 2 for domain in self.domains_]
        self._tables = _core.Tables(self.counts_, priors)

    def _sorted(self, sets: Orders, how: str) -> Floats:
        codes = encode(self.domains_, sets)
        steps = self._tables.sort(sets.flat, codes, self._product, how, self.time_limit)
        return np.negative(steps, dtype=float)


@register("SC")
class SumClass(_Classification):
    """The paper's SumClass: seeks the order with the largest sum of PREF.

    Args:
        search: "greedy", as in the paper, or "exhaustive" for a proven optimum.
        bins: A numeric attribute with more distinct values is cut at this many quantiles.
        time_limit: Seconds after which exhaustive search on one set raises an error.

    >>> model = SumClass().fit(Orders([["a", "b"], ["b", "c"], ["a", "c"]]))
    >>> model.sort(["c", "a", "b"])
    ['a', 'b', 'c']
    """

    _product = False


@register("PC")
class ProductClass(_Classification):
    """The paper's ProductClass: seeks the largest product of PREF. Its arguments are SC's."""

    _product = True
