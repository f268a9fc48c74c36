"""Headings and codes as words, whatever their case and punctuation."""

import re
from functools import lru_cache


def key(name: str) -> str:
    """A name without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


@lru_cache(4096)
def words_in(name: str) -> tuple[str, ...]:
    """The words and numbers of a name, in lower case.

    >>> words_in("HomeTeam_score2")
    ('home', 'team', 'score', '2')
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()
    return tuple(re.findall(r"[^\W\d_]+|\d+", spaced))


def vocabulary(words: str) -> tuple[str, ...]:
    """Words that stand between spaces."""
    return tuple(words.split())
