"""Columns and questions as users name them: in any letter case, or by a part of their wording."""

import re
from collections.abc import Iterable, Mapping

from precede.errors import DataError, listed


def matching(wanted: str, names: Iterable[tuple[int, str]]) -> list[int]:
    """Those with this name; or else with it in another case; or else with it as a part."""
    names, folded = list(names), " ".join(str(wanted).casefold().split())
    found = (
        [at for at, name in names if name == wanted]
        or [at for at, name in names if name.casefold() == folded]
        or [
            at
            for at, name in names
            if re.search(rf"(?<![^\W_]){re.escape(folded)}", name.casefold())
        ]
    )
    return list(dict.fromkeys(found))


def meant(wanted: str, names: Mapping[int, str], what: str) -> int:
    """The one column that `wanted` matches."""
    found = matching(wanted, names.items())
    if len(found) > 1:
        raise DataError(
            f"{wanted!r} could be any of the columns {listed(names[at] for at in found)}"
        )
    if not found:
        raise DataError(f"{what} has no column {wanted!r}, only {listed(names.values(), 12)}")
    return found[0]
