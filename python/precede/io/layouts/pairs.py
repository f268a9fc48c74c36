"""A row per comparison."""

from precede.errors import ReadError
from precede.io.headers import Grid
from precede.io.layouts.reading import Reading

_SIDES = [
    ("left", "right"),
    ("modela", "modelb"),
    ("a", "b"),
    *((f"{n}{a}", f"{n}{b}") for n in ("item", "player", "team", "model") for a, b in ("12", "ab")),
    ("home", "away"),
    ("first", "second"),
    ("white", "black"),
    ("winner", "loser"),
]


def usual_columns(grid: Grid) -> list[int] | None:
    """The two sides and the winner, if the header has a usual set of names for them."""
    for left, right in _SIDES:
        found = [grid.named(left), grid.named(right), grid.named("winner")]
        if None not in found:
            return [at for at in found if at is not None]
    return None


def read(grid: Grid, names: tuple[str | None, ...]) -> Reading:
    """`names` are those of the two sides and the winner, where the user gave them."""
    usual = usual_columns(grid) or (None, None, grid.named("winner"))
    given = (grid.find(name) if name else other for name, other in zip(names, usual, strict=True))
    if len(columns := [at for at in given if at is not None]) < 3:
        raise ReadError("for pairs, name the columns with `left`, `right` and `winner`")
    left, right, winner = (grid[at] for at in columns)
    arguments = {"left": left.name, "right": right.name, "winner": winner.name}
    labels = left.array.categories.union(right.array.categories)
    what = f"pairs of {left.name!r} and {right.name!r}"
    blank = winner.isna() & (left.isna() == right.isna())
    frame = grid.frame(columns)[~blank]
    return Reading(what, "from_pairs", frame, arguments, labels, columns, blank=int(blank.sum()))
