"""Files of orders and of scores, as people really have them.

One step turns a file into rows of text (`sheets`). One step per layout turns rows into `Ballots`,
and `reading` makes `Orders` of those.
"""

from precede.io.read import read_orders
from precede.io.read_table import read_table
from precede.io.write import write_orders

__all__ = ["read_orders", "read_table", "write_orders"]
