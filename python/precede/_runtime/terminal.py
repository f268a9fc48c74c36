"""Text that is safe to show in a terminal."""

import re


def printable(text: str) -> str:
    """`text` with its control characters escaped, so that a label can't move the cursor."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], text)
