"""Text that is safe to show in a terminal."""

import re

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """`text` with its controls escaped, so that a label can't move the cursor or turn a line."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)
