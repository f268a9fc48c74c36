"""The options of a row that is a task, from headings such as `price_A`, `item3` or `car.time`."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from string import ascii_lowercase
from typing import Any, Self

import numpy as np
import pandas as pd

from precede._runtime.arrays import Positions
from precede.io.grid import SAMPLE, Grid
from precede.io.layouts.blanks import item_codes
from precede.io.layouts.evidence import has_no_repeat
from precede.io.layouts.vocabulary import CHOICES, ITEMS
from precede.tables.cells import is_gap, plain
from precede.tables.words import LETTER, key, vocabulary, words_in

BLANK, UNKNOWN = -1, -2
"""In place of an option's position, for a pick that names none."""

_FORMS = [
    re.compile(form)
    for form in (
        r"(?P<stem>.+?)[ _.:\-]+\[?(?P<option>[^\W_]+)\]?",
        r"(?P<stem>.*[^\W\dA-Z_]|[A-Z]+(?=[0-9]))(?P<option>[0-9]{1,2}|[A-Z])",
        r"(?P<option>[^\W_]+)[ _.:\-]+(?P<stem>.+)",
        r"(?P<option>[^\W\d_]+[ _.](?:[0-9]{1,2}|[A-Za-z]))[ _.:\-]+(?P<stem>.+)",
        r"(?P<stem>)(?P<option>[A-Za-z])",
    )
]
_NO_PICK = vocabulary("tie tied notobserved same equal dontknow")
_NOTHING = vocabulary("none neither nochoice optout noneofthese keine ninguno aucun")


@dataclass(frozen=True)
class Shown:
    """The options of a task. In `price_A`, "A" is an option and "price" is a stem."""

    grid: Grid
    options: list[str]
    columns: dict[str, dict[str, int]]
    """For each stem, the column of each option."""

    @classmethod
    def ways(cls, grid: Grid, free: list[int]) -> Iterator[Self]:
        """The ways to part some headings into an option and a stem."""
        for form in _FORMS:
            stems: dict[str, dict[str, int]] = {}
            for at in free:
                if found := form.fullmatch(grid.headings[at].name[:200]):
                    stems.setdefault(found["stem"] or "item", {})[found["option"]] = at
            stems = {stem: own for stem, own in stems.items() if len(own) > 1}
            for options in dict.fromkeys(map(frozenset, stems.values())):
                columns = {stem: own for stem, own in stems.items() if own.keys() <= options}
                yield cls(grid, sorted(options, key=lambda each: (len(each), each)), columns)

    @property
    def used(self) -> list[int]:
        """All of its columns."""
        return [at for own in self.columns.values() for at in own.values()]

    @property
    def are_positions(self) -> bool:
        """Whether the options are only lettered or numbered."""
        count = len(self.options)
        numbers = [[str(at + start) for at in range(count)] for start in (0, 1)]
        return self._marks in (list(ascii_lowercase[:count]), *numbers)

    def item(self, picks: list[int]) -> str | None:
        """The stem of the columns that hold the options' labels, if any do."""
        said = self.grid.values(picks[0])
        found = []
        for stem, own in self.columns.items():
            codes, labels = item_codes([self.grid[at].iloc[:SAMPLE] for at in own.values()])
            is_words = bool(labels.str.contains(LETTER.pattern).any())
            is_picked = is_words and bool(labels.isin(said).any())
            is_named = bool({*words_in(stem)[-1:]} & {*ITEMS})
            is_likely = is_named or (is_words and (len(self.columns) == 1 or len(picks) > 1))
            # Best and worst are picked among items, whatever heads their codes.
            if len(self.columns) == 1 and len(picks) > 1:
                is_likely |= all(map(str.isdecimal, labels))
            is_distinct = has_no_repeat(np.where(codes < 0, np.nan, codes)).mean() >= 0.9
            if len(own) == len(self.options) and (is_picked or (is_likely and is_distinct)):
                found.append((is_picked, is_named, len(labels), stem))
        return max(found)[-1] if found else None

    def by_option(self, pick: int, outcomes: Mapping[Any, Any]) -> Positions:
        """The option that each answer names by heading or position. One past the last is none."""
        count = len(self.options)
        known: dict[str, int] = {}
        if self.are_positions:
            known |= {letter: at for at, letter in enumerate(ascii_lowercase[: count + 1])}
            start = 0 if self._marks[0] == "0" else 1
            known |= {str(start + at): at for at in range(count + 1)}
        known |= dict.fromkeys(_NOTHING, count) | dict.fromkeys(_NO_PICK, BLANK)
        known |= {key(option): at for at, option in enumerate(self.options)}
        stated = {str(plain(code)): str(option) for code, option in outcomes.items()}

        def option(answer: str) -> int:
            answer = stated.get(answer, answer)
            words = words_in(answer)
            if len(words) == 2 and words[0] in (*ITEMS, *CHOICES, "concept"):
                return known.get(key(answer), known.get(words[1], UNKNOWN))
            return BLANK if is_gap(answer) else known.get(key(answer), UNKNOWN)

        positions = np.array([*map(option, self.grid.values(pick)), BLANK])
        return positions[self.grid.answer(pick).array.codes]

    def by_item(self, pick: int, item: str | None) -> Positions:
        """The option whose label each answer is."""
        answers, said = self.grid.answer(pick), self.grid.values(pick)
        found = np.array([*(len(self.options) if key(a) in _NOTHING else UNKNOWN for a in said), 0])
        found = np.where(self.by_option(pick, {}) == BLANK, BLANK, found[answers.array.codes])
        for option, at in self.columns.get(item or "", {}).items():
            is_picked = self.grid[at].to_numpy(object) == answers.to_numpy(object)
            found[is_picked] = self.options.index(option)
        return found

    def stacked(self, stem: str, width: int) -> pd.Series:
        """A stem's cell for each option of each row in turn. Options past the last are blank."""
        own = self.columns[stem]
        cells = np.full((len(self.grid.cells), width), None)
        for at, option in enumerate(self.options):
            cells[:, at] = self.grid.cells[own[option]] if option in own else None
        return pd.Series(cells.ravel()).infer_objects()

    @property
    def _marks(self) -> list[str]:
        """The last word of each option, such as the "a" of "option A"."""
        return [(words_in(option) or (option,))[-1] for option in self.options]
