"""A row per task: a column for each option or its attributes, and columns that name the picks.

Such are wide conjoint tables, best-worst tasks and tricot trials.
"""

import re
from collections.abc import Iterator, Mapping
from functools import partial
from string import ascii_lowercase
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from precede._runtime.arrays import Positions
from precede.errors import Advice, AmbiguousError, ReadError, are_few, listed
from precede.io.grid import Grid
from precede.io.layouts.evidence import SAMPLE, Found, Hints, has_no_repeat
from precede.io.layouts.reading import BEST, ITEM, ORDER, WORST, Reading, item_codes
from precede.io.layouts.vocabulary import BEST_AND_WORST, CHOICES, ITEMS, PEOPLE
from precede.io.names import twins
from precede.io.sources import cleaned
from precede.tables.cells import as_flags, blanked, is_gap, plain
from precede.tables.encoding import NONE
from precede.tables.frames import column_names
from precede.tables.words import key, vocabulary, words_in

OPTIONS = ("question", "columns", "best", "worst", "answers", "outcomes")

_FORMS = [
    re.compile(form)
    for form in (
        r"(?P<stem>.+)[ _.:\-]+(?P<option>[^\W_]+)|(?P<stem2>.+) \[(?P<option2>.+)\]",
        r"(?P<stem>.*[^\W\dA-Z]|[A-Z]+(?=[0-9]))[ _.]?(?P<option>[0-9]{1,2}|[A-Z])",
        r"(?P<option>[^\W_]+)[ _.:\-]+(?P<stem>.+)",
        r"(?P<option>[^\W\d_]+[ _.](?:[0-9]{1,2}|[A-Za-z]))[ _.:\-]+(?P<stem>.+)",
    )
]
_NO_PICK = vocabulary("tie tied notobserved same equal dontknow")
_NOTHING = vocabulary("none neither nochoice optout noneofthese keine ninguno aucun")
_AVAILABLE = vocabulary("av avail available availability")
_BLANK, _UNKNOWN = -1, -2


class Shown(NamedTuple):
    """The options, and for each thing that is said of them, its column for each."""

    options: list[str]
    columns: dict[str, dict[str, int]]


def find(grid: Grid, hints: Hints, free: list[int]) -> Iterator[Found]:
    """Headings that repeat for each option, beside a pick that names an option or its item."""
    picks = _picks(grid, hints, free)
    taken = [at for columns in picks.values() for at in columns]
    others = [at for at in free if at not in taken]
    for question, columns in picks.items():
        ways = [(_fit(grid, shown, columns[0]), shown) for shown in _shown(grid, hints, others)]
        if ways:
            (share, _), shown = max(ways, key=lambda way: way[0])
            is_coded = len(grid.values(columns[0])) == len(shown.options) and len(shown.columns) > 1
            own = [at for each in shown.columns.values() for at in each.values()]
            read, meaning = partial(_read, grid, hints, shown, columns), "a row per task"
            if share or is_coded or hints.layout or hints.outcomes:
                is_sure = share >= 0.7 or is_coded or bool(hints.outcomes)
                yield Found(meaning, read, is_sure, [*own, *taken], question=question)


def _picks(grid: Grid, hints: Hints, free: list[int]) -> dict[str, list[int]]:
    """The columns of the best and the worst for each trait, or else that of the choice."""
    names = dict(zip(free, grid.names(free), strict=True))
    if hints.best is not None:
        given = [str(name) for name in (hints.best, hints.worst) if name is not None]
        is_code = hints.layout is None and given[0] not in names.values() and given[0].isdecimal()
        return {} if is_code else {"": list(map(grid.find, given))}
    found = {
        stem: list(pair) for words in BEST_AND_WORST for stem, pair in twins(names, *words).items()
    }
    if len(found) > 1:
        return {stem or names[pair[0]]: pair for stem, pair in found.items()}
    return found or {"": [at] for at in [grid.named(*CHOICES, among=free)] if at is not None}


def _shown(grid: Grid, hints: Hints, free: list[int]) -> Iterator[Shown]:
    """The ways to part the headings into an option and what is said of it."""
    if columns := [grid.find(name) for name in column_names(hints.columns)]:
        options = [str(number + 1) for number in range(len(columns))]
        yield Shown(options, {"item": dict(zip(options, columns, strict=True))})
        return
    for form in _FORMS:
        stems: dict[str, dict[str, int]] = {}
        for at in free:
            if found := form.fullmatch(grid.headings[at].name[:200]):
                parts = {name.rstrip("2"): text for name, text in found.groupdict().items() if text}
                stems.setdefault(parts["stem"], {})[parts["option"]] = at
        for options in dict.fromkeys(tuple(sorted(own)) for own in stems.values() if len(own) > 1):
            own = {
                stem: each
                for stem, each in stems.items()
                if len(each) > 1 and {*each} <= {*options}
            }
            yield Shown(sorted(options, key=lambda option: (len(option), option)), own)


def _fit(grid: Grid, shown: Shown, pick: int) -> tuple[float, int]:
    """The share of answers that name an option, and the number of columns explained."""
    item = _item(grid, shown, [pick])
    named = np.maximum(_by_option(grid, shown, pick, {}), _by_item(grid, shown, item, pick))
    share = (named >= 0).sum() / max(1, (named != _BLANK).sum())
    return round(share, 1), sum(map(len, shown.columns.values()))


def _item(grid: Grid, shown: Shown, picks: list[int]) -> str | None:
    """What holds the options' labels, if anything does. It repeats in no row."""
    found = []
    for stem, own in shown.columns.items():
        codes, labels = item_codes([grid[at].iloc[:SAMPLE] for at in own.values()])
        is_distinct = has_no_repeat(np.where(codes < 0, np.nan, codes)).mean() >= 0.9
        is_named = bool({*words_in(stem)[-1:]} & {*ITEMS})
        is_words = bool(labels.str.contains(r"[^\W\d]").any())
        is_picked = is_words and bool(labels.isin(grid.values(picks[0])).any())
        is_alone = is_words and (len(shown.columns) == 1 or len(picks) > 1)
        if (
            len(own) == len(shown.options)
            and (is_distinct or is_picked)
            and (is_named or is_picked or is_alone)
        ):
            found.append((is_picked, is_named, len(labels), stem))
    return max(found)[-1] if found else None


def _by_option(grid: Grid, shown: Shown, pick: int, outcomes: Mapping[Any, Any]) -> Positions:
    """The option that each answer names by its heading or position. The last may be none."""
    marks = [words_in(option)[-1] for option in shown.options]
    count = len(marks)
    known = {key(option): at for at, option in enumerate(shown.options)}
    if _are_positions(shown):
        known |= {mark: at for at, mark in enumerate(marks)}
        known = {
            mark: at
            for at in range(min(count + 1, 26))
            for mark in (str(at + 1), ascii_lowercase[at])
        } | known
    known |= dict.fromkeys(_NOTHING, count) | dict.fromkeys(_NO_PICK, _BLANK)
    stated = {str(plain(code)): str(option) for code, option in outcomes.items()}

    def option(answer: str) -> int:
        words = words_in(answer := stated.get(answer, answer))
        is_worded = len(words) == 2 and words[0] in (*ITEMS, *CHOICES, "concept")
        return (
            _BLANK
            if is_gap(answer)
            else known.get(words[1] if is_worded else key(answer), _UNKNOWN)
        )

    return np.array([*map(option, grid.values(pick)), _BLANK])[grid.answer(pick).array.codes]


def _by_item(grid: Grid, shown: Shown, item: str | None, pick: int) -> Positions:
    """The option whose label each answer is."""
    found, answers = np.full(len(grid.cells), _UNKNOWN), grid.answer(pick).astype(object)
    for at, option in enumerate(shown.options if item else ()):
        found[(grid[shown.columns[item or ""][option]].astype(object) == answers).to_numpy()] = at
    return found


def _are_positions(shown: Shown) -> bool:
    marks = [words_in(option)[-1] for option in shown.options]
    counts = ([str(at + start) for at in range(len(marks))] for start in (0, 1))
    return marks == list(ascii_lowercase[: len(marks)]) or marks in counts


def _picked(
    grid: Grid, hints: Hints, shown: Shown, item: str | None, picks: list[int]
) -> Positions:
    """For each pick and row, the option."""
    options = np.array([_by_option(grid, shown, at, hints.outcomes or {}) for at in picks])
    items = np.array([_by_item(grid, shown, item, at) for at in picks])
    items = np.where((items < 0) & (options == _BLANK), _BLANK, items)
    misses = [
        ((each == _UNKNOWN) | (each == len(shown.options))).sum() for each in (options, items)
    ]
    if hints.answers is None and misses[0] == misses[1] == 0 and (options != items).any():
        readings = [Advice(f"them as {way}", {"answers": way}) for way in ("positions", "items")]
        raise AmbiguousError(f"the picks in {listed(grid.names(picks))} may be either", readings)
    if hints.answers == "positions" or (hints.answers is None and misses[0] <= misses[1]):
        return options
    is_nothing = np.array([grid.answer(at).map(key, "ignore").isin(_NOTHING) for at in picks])
    return np.where(is_nothing & (items < 0), len(shown.options), items)


def _read(grid: Grid, hints: Hints, shown: Shown, picks: list[int]) -> Reading:
    item, count, rows = _item(grid, shown, picks), len(shown.options), grid.cells.index
    picked = _picked(grid, hints, shown, item, picks)
    unknown = picked == _UNKNOWN
    codes = sorted(grid.values(picks[0]), key=lambda code: (len(code), code))
    if unknown.any() and len(codes) == count and not are_few(int(unknown.sum()), len(rows)):
        by_column = sorted(
            shown.options, key=lambda o: min(c[o] for c in shown.columns.values() if o in c)
        )
        ways = (dict(zip(codes, each, strict=True)) for each in (by_column, by_column[::-1]))
        raise AmbiguousError(
            f"column {grid.headings[picks[0]].name!r} holds {listed(codes)}, and `outcomes` says "
            f"which of the options {listed(by_column)} each one is",
            [Advice(f"{codes[0]!r} as {way[codes[0]]!r}", {"outcomes": way}) for way in ways],
        )

    width = count + (picked == count).any()  # one more, for choosing nothing
    task, option = np.divmod(np.arange(len(rows) * width), width)
    frame = pd.DataFrame({ORDER: task}, rows[task])
    for name, chosen in zip((BEST, WORST), picked, strict=False):
        frame[name] = chosen[task] == option

    def stacked(stem: str) -> pd.Series:
        cells = {
            at: grid.cells[own]
            for at, name in enumerate(shown.options)
            if (own := shown.columns[stem].get(name)) is not None
        }
        table = pd.DataFrame(cells).astype(object).reindex(columns=range(width))
        return pd.Series(table.to_numpy(object).ravel(), frame.index).infer_objects()

    available = next((stem for stem in shown.columns if key(stem) in _AVAILABLE), None)
    stems = _attributes(hints, shown, [item, available], item is not None and len(picks) > 1)
    table = cleaned(pd.DataFrame({stem: stacked(stem).array for stem in stems}, range(len(frame))))
    table = table.apply(partial(blanked, missing=grid.missing, is_answer=False)) if stems else table
    frame[stems] = grid.source.typed(table, (), grid.decimal).set_axis(frame.index)
    is_shown = (
        np.ones(len(frame), bool)
        if available is None
        else as_flags(stacked(available)).numbers != 0
    )
    if item is not None:
        labels = np.column_stack(
            [grid[shown.columns[item][name]] for name in shown.options] + [np.full(len(rows), NONE)]
        )
        frame[ITEM] = labels[task, option]
        is_shown &= frame[ITEM].notna().to_numpy()
    elif not _are_positions(shown):
        frame[ITEM] = np.array([*shown.options, NONE])[option]
    else:
        is_shown &= (
            frame[stems].notna().any(axis=1).to_numpy() | (option == count) | frame[BEST].to_numpy()
        )

    what = f"a row per task, with {listed([item, *stems] if item else stems, 12)} for the options {listed(shown.options)} and the pick in {listed(grid.names(picks))}"
    is_picked = (picked[:, task] == option).any(axis=0)
    answered = (picked != _BLANK).any(axis=0)[task]
    reading = Reading.of_choices(what, frame[is_shown], stems, answered[is_shown])
    reading.faults = dict.fromkeys(frame.index[is_picked & ~is_shown], "picks what it did not show")
    for pick, row in np.argwhere(unknown):
        answer, name = grid[picks[pick]].iloc[row], grid.headings[picks[pick]].name
        reading.faults[rows[row]] = f"has {answer!r} in {name!r}, which is none of its options"
    reading.offer_as_missing(
        sorted({grid[picks[p]].iloc[row] for p, row in np.argwhere(unknown)}), grid.missing
    )
    used = [stem for stem in (item, available, *stems) if stem]
    reading.used = [*picks, *(at for stem in used for at in shown.columns[stem].values())]
    reading.answered_by(grid, grid.named(*PEOPLE))
    return reading


def _attributes(hints: Hints, shown: Shown, others: list[str | None], is_plain: bool) -> list[str]:
    """Those that the user names; or else all, unless labelled items were picked best and worst."""
    stems = {key(stem): stem for stem in shown.columns if stem not in others}
    if not (names := column_names(hints.attributes)):
        return [] if is_plain else list(stems.values())
    if absent := [name for name in names if key(name) not in stems]:
        raise ReadError(f"the options have no {listed(absent)}, only {listed(stems.values())}")
    return [stems[key(name)] for name in names]
