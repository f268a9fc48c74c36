"""Which layout a file has. Where two readings are possible, the error names both."""

from dataclasses import dataclass

import numpy as np

from precede.correlation import spearman
from precede.errors import ParameterError, ReadError, listed
from precede.io.headers import Grid, shortened
from precede.io.layouts import lines, long, pairs, questions, ranks
from precede.io.layouts.reading import NoRanking, Reading
from precede.io.names import matching
from precede.orders.reshaping import RANK_NAMES, NonNumeric
from precede.tables.cells import EITHER, as_numbers, as_ranks
from precede.tables.frames import Columns, column_names

LAYOUTS = ("lines", "positions", "ranks", "cell", "long", "pairs", "preflib")

_DIRECTION = "name a column with `rank` if lower is better, or with `score` if higher is"


@dataclass(frozen=True, kw_only=True)
class Hints:
    """What the user says of the layout. `read_orders` documents each."""

    layout: str | None = None
    question: str | None = None
    columns: Columns = None
    order: Columns = None
    item: str | None = None
    rank: str | None = None
    score: str | None = None
    left: str | None = None
    right: str | None = None
    winner: str | None = None
    non_numeric: NonNumeric = "error"
    decimal: str | None = None


def detect(grid: Grid, hints: Hints, taken: list[int]) -> Reading:
    """The reading of a file. `taken` columns are context, attributes or weights."""
    layout = hints.layout
    if hints.order or hints.item or hints.rank or hints.score:
        layout = layout or "long"
    if hints.left or hints.right or hints.winner:
        layout = layout or "pairs"
    open_minded = layout is None and not (hints.question or hints.columns)

    if (open_minded or layout == "lines") and lines.has_arrows(grid):
        return lines.read_arrows(grid.source)
    if layout == "lines":
        return lines.read_cells(grid)
    if grid.cells.empty:
        raise ReadError(f"{grid.source.name} has a header but no rows")
    if layout == "pairs" or (open_minded and pairs.usual_columns(grid)):
        grid.check_width()
        return pairs.read(grid, (hints.left, hints.right, hints.winner))
    if layout == "long" or (open_minded and _has_rank_column(grid)):
        return _long(grid, hints, taken)

    found = _questions(grid, hints, taken)
    if not found and open_minded and lines.has_no_header(grid):
        return lines.read_cells(grid)
    if not found and open_minded and grid.named(*long.SCORE_NAMES) is not None and _repeats(grid):
        return _long(grid, hints, taken)
    if not found:
        raise NoRanking(
            f"found no ranking in {grid.source.name}. If a row is a person, list the ranking's "
            "`columns`, or set `layout` to ranks (1 is best), cell or lines. If it has pairs, name "
            f"`left`, `right` and `winner`. If it is long, {_DIRECTION}"
        )
    if len(found) > 1:
        names = listed((shortened(question.name) for question in found), 20)
        raise ReadError(f"the file has the ranking questions {names}: pick one with `question`")
    grid.check_width()
    return found[0].read(grid)


def _has_rank_column(grid: Grid) -> bool:
    at = grid.named(*RANK_NAMES) if grid.header.kind == "a table" else None
    if at is None or len(grid.headings) < 3:
        return False
    return as_ranks(grid[at], EITHER).mostly_numbers and _repeats(grid)


def _repeats(grid: Grid) -> bool:
    """Whether this may be a long table, and not a matrix, whose first column has distinct names."""
    first = grid[min(grid.headings)]
    is_names = first.is_unique and not as_numbers(first, EITHER).mostly_numbers
    return len(grid.headings) <= 4 or not is_names


def _long(grid: Grid, hints: Hints, taken: list[int]) -> Reading:
    if hints.rank and hints.score:
        raise ParameterError(f"{_DIRECTION}, not both")
    usual = None if hints.score else grid.named(*RANK_NAMES)
    rank = grid.find(hints.rank) if hints.rank else usual
    score = grid.find(hints.score) if hints.score else grid.named(*long.SCORE_NAMES)
    if rank is not None and score is not None and not (hints.rank or hints.score):
        _check_agreement(grid, rank, score)
    if (value := score if rank is None else rank) is None:
        raise ReadError(_DIRECTION)
    grid.check_width()
    order = [grid.find(name) for name in column_names(hints.order)]
    item = grid.find(hints.item) if hints.item else None
    return long.read(
        grid, order, item, value, rank is not None, taken, hints.non_numeric, hints.decimal
    )


def _check_agreement(grid: Grid, rank: int, score: int) -> None:
    """A position beside a rating may be only where the item was shown."""
    ranks, scores = (as_numbers(grid[at], EITHER).numbers for at in (rank, score))
    both = ~np.isnan(ranks + scores)
    if spearman(ranks[both], scores[both]) > -0.3:
        names = listed(grid.headings[at].name for at in (rank, score))
        raise ReadError(f"the columns {names} disagree: {_DIRECTION}")


def _questions(grid: Grid, hints: Hints, taken: list[int]) -> list[questions.Question]:
    if columns := [grid.find(name) for name in column_names(hints.columns)]:
        ranked = any(ranks.share(grid[at], np.inf) > 0 for at in columns)
        layout = hints.layout or (
            "cell" if len(columns) == 1 else "ranks" if ranked else "positions"
        )
        return [questions.Question("", "", layout, columns, True)]
    found = questions.find(grid, taken, hints.layout)
    if hints.question is None:
        return [question for question in found if question.likely]
    names = [
        (at, text)
        for at, question in enumerate(found)
        for text in (question.name, question.wording)
    ]
    chosen = [found[at] for at in matching(hints.question.removesuffix("..."), names)]
    if not chosen:
        known = listed((shortened(question.name) for question in found if question.likely), 20)
        raise ReadError(
            f"no ranking question matches {hints.question!r}; the file has {known or 'none'}"
        )
    return [question for question in chosen if question.likely] or chosen
