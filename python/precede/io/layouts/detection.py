"""Which layout a file has. If just one has evidence it reads, and else the error offers each."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import fields, replace
from itertools import islice
from types import ModuleType
from typing import Any

from precede._runtime.arguments import check_choice
from precede.errors import (
    Advice,
    AmbiguousError,
    ParameterError,
    PrecedeError,
    ReadError,
    listed,
    quietly,
)
from precede.io.grid import Grid
from precede.io.headers import shortened
from precede.io.layouts import (
    ballots,
    blocks,
    cell,
    choices,
    design,
    lines,
    long,
    marks,
    pairs,
    positions,
    preflib,
    ranks,
    ratings,
    tasks,
)
from precede.io.layouts.evidence import Found, Hints
from precede.io.layouts.reading import NoRanking, Reading
from precede.io.names import matching
from precede.orders.data.dataset import Orders

_MODULES = (
    design, pairs, tasks, choices, long, blocks, marks,
    ballots, positions, cell, ranks, ratings, lines, preflib,
)  # fmt: skip
LAYOUTS: dict[str, ModuleType] = {module.__name__.rpartition(".")[2]: module for module in _MODULES}
"""Each has `OPTIONS`, the hints that it takes, and `find`. The more particular ones come first."""

_ALSO = {"positions": ["ballots"], "ratings": ["long"]}
"""A cast vote record is a table of positions too, and ratings may have a row each."""

_OF_ANY = ("layout", "non_numeric", "attributes", "advise", "guesses")
"""The hints that every layout takes."""
_MOST_OFFERS = 8
_OTHERWISE = (
    "Columns can also be named: with `columns` if a row is a person; with `left`, `right` and "
    "`winner` for pairs; or with `rank`, `score` or `best` if a row is an item"
)


def detect(grid: Grid, hints: Hints, taken: list[int]) -> Reading:
    """The reading of a table. `taken` columns are context, attributes or weights."""
    if "lines" in _eligible(hints) and (hints.layout or lines.has_arrows(grid.first)):
        return lines.read(grid)
    if grid.cells.empty and not lines.has_no_header(grid.first):
        raise ReadError(" ".join([f"{grid.source.name} has a header but no rows.", *grid.notes]))

    free = [at for at in grid.own if at not in taken and not grid.headings[at].is_display_order]
    sure = _evident(grid, hints, free)
    if not sure:
        raise _no_ranking(grid, hints, free)
    if len(sure) > 1:
        raise _undecided(grid, sure)
    layout, found = sure[0]
    if layout != "lines":
        grid.check_width()
    reading = found.read()
    if found.question:
        reading.description += f", in {shortened(found.question)!r}"
    return reading


def _evident(grid: Grid, hints: Hints, free: list[int]) -> list[tuple[str, Found]]:
    """The readings that have evidence; or else any that fit what the user has said."""
    names = _eligible(hints)
    hints = replace(hints, layout=names[0]) if len(names) == 1 else hints
    is_told = bool(hints.layout or hints.question or hints.columns)
    found = _found(grid, replace(hints, guesses=is_told), free)
    if hints.question is not None:
        found = _asked(hints.question, found)
    return [(name, each) for name, each in found if each.is_sure] or (found if is_told else [])


def _found(grid: Grid, hints: Hints, free: list[int]) -> list[tuple[str, Found]]:
    """Each layout looks at the columns that no earlier one is sure of."""
    found: list[tuple[str, Found]] = []
    for name in _eligible(hints):
        found += [(name, each) for each in LAYOUTS[name].find(grid, hints, free)]
        claimed = {at for _, each in found if each.is_sure for at in each.columns}
        free = [at for at in free if at not in claimed]
    return found


def _undecided(grid: Grid, found: list[tuple[str, Found]]) -> AmbiguousError:
    questions = dict.fromkeys(shortened(each.question) for _, each in found)
    cause = f"{grid.source.name} can be read in more than one way"
    if len(questions) > 1 and all(questions):
        cause = f"the file has the questions {listed(questions, 20)}"
    return AmbiguousError(cause, _offers(found))


def _no_ranking(grid: Grid, hints: Hints, free: list[int]) -> NoRanking:
    """Offers the readings that have no evidence, as far as their options are seen to work."""
    cause = f"found no ranking in {grid.source.name}"
    if not hints.advise:
        return NoRanking(cause)
    if design.is_design(grid):
        return NoRanking(
            f"{cause}, which looks like a `design`: name it beside the file of answers"
        )
    if hints.layout == "ratings" and not hints.outcomes:
        cause += ". If the ratings are words, give each its number with `outcomes`"
        return NoRanking(f"{cause}, as in Poor=1,Fair=2,Good=3")
    guessed = _offers(_found(grid, replace(hints, guesses=True), free))
    distinct = {repr(each.options): each for each in islice(guessed, 2 * _MOST_OFFERS)}
    offers = [each for each in distinct.values() if _works(grid, hints, free, each.options)]
    # Two sides and a result explain so much of a table that other readings are only noise.
    offers = [each for each in offers if each.options.get("layout") == "pairs"] or offers
    if design.has_answers(grid):
        cause += ". If it holds the answers to tasks, name the file that lists them with `design`"
    elif offers:
        cause += " that is beyond doubt"
    else:
        cause += f", which has the columns {listed(grid.names(grid.own), 8)}"
    return NoRanking(cause, offers[:_MOST_OFFERS], _OTHERWISE)


def _works(grid: Grid, hints: Hints, free: list[int], options: dict[str, Any]) -> bool:
    """Whether a file gives orders with some more options."""
    options = dict(options)
    if "missing" in options:
        grid = grid.with_missing(options.pop("missing"))
    skips = options.pop("invalid", None) == "skip"
    with suppress(PrecedeError), quietly():
        found = _evident(grid, replace(hints, **options), free)
        if len(found) == 1:
            return bool(found[0][1].read().construct(Orders, {}, skips).lengths.any())
    return False


def _eligible(hints: Hints) -> list[str]:
    """The layouts that take all the hints that were given."""
    given = [each.name for each in fields(hints) if getattr(hints, each.name) is not None]
    given = [name for name in given if name not in _OF_ANY]
    names = [name for name in LAYOUTS if name != "preflib"]
    if hints.layout is not None:
        names = [check_choice("layout", hints.layout, LAYOUTS)]
    if not (found := [name for name in names if set(given) <= set(LAYOUTS[name].OPTIONS)]):
        which = f"the layout {hints.layout} does not take" if hints.layout else "no layout takes"
        raise ParameterError(f"{which} {' with '.join(f'`{name}`' for name in given)}")
    return _ALSO.get(hints.layout or "", []) + found


def _asked(question: str, found: list[tuple[str, Found]]) -> list[tuple[str, Found]]:
    names = [(at, text) for at, (_, f) in enumerate(found) for text in (f.question, f.wording)]
    if not (chosen := matching(question.removesuffix("..."), names)):
        sure = [(name, each) for name, each in found if each.is_sure and each.question]
        raise AmbiguousError(f"no ranking question matches {question!r}", _offers(sure))
    return [found[at] for at in chosen]


def _offers(found: list[tuple[str, Found]]) -> Iterator[Advice]:
    """The options for each reading, with those that it asks for in its turn."""
    for layout, each in found:
        options: dict[str, Any] = {"layout": layout} | each.options
        what = each.meaning
        if each.question:
            short = shortened(each.question)
            others = [other.question for _, other in found if other is not each]
            is_shared = matching(short.removesuffix("..."), enumerate(others))
            options["question"] = each.question if is_shared else short
            what = f"{short!r} as {what}"
            if each.is_sure and each.question not in others:
                options = {"question": options["question"]}
        try:
            with quietly():
                each.read().construct(Orders, {}, skips=False)
        except PrecedeError as error:
            further = error.readings if isinstance(error, AmbiguousError) else []
            for meaning, more in further:
                if "invalid" in more and not each.is_sure:
                    continue  # with no evidence, invalid rows speak against the reading
                own = {} if "columns" in more and not each.is_sure else options
                yield Advice(f"{what} and {meaning}", own | more)
            if each.is_sure and not further:
                yield Advice(what, options)
        else:
            yield Advice(what, options)
