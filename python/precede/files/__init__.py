"""Files of orders and of scores, as people really have them.

One step turns a file into rows of text (`sheets`). One step per layout turns rows into `Ballots`,
and `reading` makes `Orders` of those.
"""

from precede.files.reading import read_orders
from precede.files.tables import read_table
from precede.files.writing import write_orders

__all__ = ["read_orders", "read_table", "write_orders"]
