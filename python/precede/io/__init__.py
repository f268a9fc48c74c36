"""Files of orders and of scores, as people really have them.

A source gives a typed frame, a layout reshapes it, and a public constructor does the rest. So a
file and a frame of the same rows give the same result.
"""

from typing import TYPE_CHECKING

from precede._runtime import lazy

if TYPE_CHECKING:
    from precede.io.matrices import read_table
    from precede.io.read import read_orders
    from precede.io.write import write_orders
else:
    __getattr__, __dir__ = lazy.attach(
        __name__, {"matrices": ["read_table"], "read": ["read_orders"], "write": ["write_orders"]}
    )

__all__ = ["read_orders", "read_table", "write_orders"]
