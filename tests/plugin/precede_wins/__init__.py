import numpy as np

import precede


class Wins(precede.OrderMethod):
    """Sorts items by the share of their orders that they lead."""

    uses_attributes = uses_context = False

    def learn(self, orders):
        leads = orders.per_entry(orders.weights) * (orders.rank < 2)
        self.share_ = np.bincount(orders.item, leads, len(orders.labels)) / (
            1 + orders.appearances()
        )

    def rate(self, sets):
        return self.by_item(self.share_, sets)

    def get_state(self):
        return {"share": self.share_}

    def set_state(self, state):
        self.share_ = state["share"]


@precede.register("row-offset")
class RowOffset(precede.MatrixMethod):
    """Shifts the column means by a row's mean distance from them."""

    def learn(self, matrix):
        self.means_ = np.nanmean(matrix.values, axis=0)

    def fill(self, rows):
        gaps = np.isnan(rows.values)
        offsets = np.nansum(rows.values - self.means_, axis=1) / (~gaps).sum(axis=1).clip(1)
        return self.means_ + offsets[:, None]


class Impostor(Wins):
    """Asks for a name that is taken."""
