"""Columns and questions as users name them: in any letter case, or by a part of their wording."""

import re
from collections.abc import Iterable, Mapping

from precede.errors import DataError, listed
from precede.tables.words import words_in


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


def twins(names: Mapping[int, str], one: str, other: str) -> dict[str, tuple[int, int]]:
    """The pairs of columns whose names differ in just these words, by the words that they share.

    >>> twins({0: "HomeTeam", 1: "AwayTeam", 2: "date"}, "home", "away")
    {'team': (0, 1)}
    """
    ones, others = (
        {
            " ".join(words[:place] + words[place + 1 :]): at
            for at, words in ((at, words_in(name)) for at, name in reversed(list(names.items())))
            for place in range(len(words))
            if words[place] == word
        }
        for word in (one, other)
    )
    found = {stem: (at, others[stem]) for stem, at in ones.items() if stem in others}
    return dict(sorted(found.items(), key=lambda twin: twin[1]))
