"""The columns that say what was picked in a task."""

from precede.io.grid import Grid
from precede.io.layouts.evidence import Hints
from precede.io.layouts.vocabulary import BEST_AND_WORST, CHOICES, EXTREMES
from precede.tables.words import key


def picks_of(grid: Grid, hints: Hints, free: list[int]) -> dict[str, list[int]]:
    """The columns of the best and the worst, for each trait that was judged; or of the choice."""
    worst = [] if hints.worst is None or str(hints.worst).isdecimal() else [str(hints.worst)]
    if hints.best is not None:
        is_code = hints.layout is None and str(hints.best) not in grid.names(grid.own)
        is_code &= any(
            str(hints.best) in grid.values(at)[:3] for at in free if grid.headings[at].item
        )
        return {} if is_code else {"": list(map(grid.find, [str(hints.best), *worst]))}
    traits = {
        trait: list(both)
        for words in BEST_AND_WORST
        for trait, both in grid.twins(*words).items()
        if {*both} <= {*free} and not grid.headings[both[0]].item
    }
    if len(traits) > 1:
        return {trait or grid.headings[both[0]].name: both for trait, both in traits.items()}
    if traits:
        return traits
    if (choice := grid.named(*CHOICES, among=free)) is not None:
        return {"": [choice, *map(grid.find, worst)]}
    worded = [at for at in free if not grid.headings[at].item and ends_of(grid, at)]
    return {"": worded} if len(worded) == 1 else {}


def ends_of(grid: Grid, at: int) -> list[str]:
    """The words for best and worst, if a column holds just those."""
    values = grid.answer(at).array.categories
    said = {key(value): value for value in values} if len(values) == 2 else {}
    return next(([said[b], said[w]] for b, w in EXTREMES if {b, w} == said.keys()), [])
