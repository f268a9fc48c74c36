"""Runs of columns whose headings count from 1, as do `1st choice`, `Rang 2` and `Q3[1]`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from precede.io.grid import Grid
from precede.io.layouts.evidence import Hints
from precede.io.layouts.vocabulary import RANK_WORDS
from precede.tables.cells import ORDINAL, rank_of
from precede.tables.words import key, words_in

_STEMS = (
    "erst premi prim eerst",
    "zweit deuxi segund second tweed",
    "dritt troisi terc terz derd",
    "viert quatri cuart quart vierd",
    "fünft cinqui quint vijfd",
)
_OTHER_ORDINALS = {stem: place for place, stems in enumerate(_STEMS, 1) for stem in stems.split()}
_WORD = rf"{ORDINAL}|(?:{'|'.join(_OTHER_ORDINALS)})(?:e[rs]?|er[oa]|ère|ème|[oa])"
_MARK = r"\.(?= )|[ºª°]|(?:er|ère|ème|e)\b"
_PODIUM = {"gold": "1st", "silver": "2nd", "bronze": "3rd"}
_PODIUM |= {"winner": "1st", "champion": "1st", "runnerup": "2nd"}
_TOP = re.compile(r"\btop(?= (choice|pick|preference|priority)$)")
_BRACKETED = re.compile(r"\(.*\)")
_NUMBER = re.compile(
    rf"(?<![^\W_])(?P<word>{_WORD})(?![^\W_])"
    rf"|(?<![0-9])(?P<digits>[0-9]{{1,4}})(?![0-9])(?P<mark>{_MARK})?"
)


@dataclass(frozen=True, order=True)
class Run:
    """Columns in the order of their numbers."""

    columns: list[int]
    question: str = ""
    words: tuple[str, ...] = ()
    """Those beside the number, other than words for a rank."""
    is_named: bool = True
    """Whether the headings say that the number is a rank or a choice."""
    is_ordinal: bool = True


def runs(grid: Grid, hints: Hints, free: list[int]) -> Iterator[Run]:
    """The runs among some columns. No two share one, and those beside a word for a rank win."""
    if columns := grid.find_all(hints.columns):
        if len(columns) > 1 and set(columns) <= set(free):
            yield Run(columns)
        return
    groups: dict[tuple[bool, bool, str, str], list[tuple[int, int]]] = {}
    for at in free:
        name, question, item, wording = grid.headings[at]
        is_tag = bool(wording) and not {*words_in(name)} & {*RANK_WORDS}
        text = (item or (wording if is_tag else name)).casefold()
        if "%" in text:
            continue
        if key(text) in _PODIUM and not grid.is_numbers(at):
            text = _PODIUM[key(text)]
        text = _TOP.sub("1st", text)
        for found in _NUMBER.finditer(text):
            before = _BRACKETED.sub("", text[: found.start()])
            after = _BRACKETED.sub("", text[found.end() :])
            is_named = bool({*words_in(before)[-1:], *words_in(after)[:1]} & {*RANK_WORDS})
            is_ordinal = bool(found["word"] or found["mark"])
            rest = " ".join(word for word in f"{before} {after}".split() if word not in RANK_WORDS)
            if not words_in(rest):
                is_named |= (
                    is_ordinal or not question or bool({*words_in(question)} & {*RANK_WORDS})
                )
            kind = is_named, is_ordinal, question, rest
            groups.setdefault(kind, []).append((_place(found), at))

    seen: set[int] = set()
    found_runs = []
    for (is_named, is_ordinal, question, rest), places in sorted(groups.items(), reverse=True):
        words = tuple(word for word in words_in(rest) if word not in RANK_WORDS)
        for columns in _counting(grid, [(n, at) for n, at in places if at not in seen]):
            seen.update(columns)
            name = question or _heading_before(grid, min(columns)) or rest.strip(" -_:./")
            found_runs.append(Run(columns, name, words, is_named, is_ordinal))
    found_runs.sort()
    names = [run.question for run in found_runs]
    for number, run in enumerate(found_runs, 1):
        is_plain = len(names) == 1 or (run.question and names.count(run.question) == 1)
        yield run if is_plain else replace(run, question=f"{run.question or 'ranking'} {number}")


def _place(found: re.Match[str]) -> int:
    if found["digits"]:
        return int(found["digits"])
    other = (place for stem, place in _OTHER_ORDINALS.items() if found["word"].startswith(stem))
    return int(rank_of(found["word"]) or next(other, 0))


def _counting(grid: Grid, places: list[tuple[int, int]]) -> Iterator[list[int]]:
    """The runs that count from 1, among pairs of a number and its column.

    Where a number comes again, a second run starts, or the column is a tally beside the item.
    """
    if len({place for place, _ in places}) < len(places):
        words = [(n, at) for n, at in places if not grid.is_numbers(at)]
        places = words or places
    found: list[dict[int, int]] = [{}]
    for place, at in places:
        if place in found[-1]:
            found.append({})
        found[-1][place] = at
    for run in found:
        if len(run) > 1 and sorted(run) == list(range(1, len(run) + 1)):
            yield [run[place] for place in sorted(run)]


def _heading_before(grid: Grid, first: int) -> str:
    """KoboToolbox puts a question in an empty column of its own."""
    is_empty = first - 1 in grid.own and grid.cells[first - 1].isna().all()
    return grid.headings[first - 1].name if is_empty else ""
