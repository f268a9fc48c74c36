"""The commands for leaderboards."""

from typing import Annotated, Any, Literal, TypeAlias

from cyclopts import Parameter

from precede._runtime.arguments import check_unused
from precede._runtime.progress import working
from precede.cli.matrix_commands import orders_unless_scores, rank_scores
from precede.cli.options import AsMatrix, AsOrders, File, Names, Saved, Settings, as_given, model
from precede.cli.output import Output, note

Adjust: TypeAlias = Annotated[
    Names, Parameter(help="Values per side to hold level: length, or length=len_a:len_b.")
]
Units: TypeAlias = Annotated[
    Literal["log-odds", "elo"], Parameter(help="With elo, 400 points are odds of ten to one.")
]


def rank(
    file: File,
    /,
    *,
    method: str | None = None,
    settings: Settings = None,
    by: str | None = None,
    cluster: str | None = None,
    adjust: Adjust = None,
    at: str | None = None,
    scale: Units = "log-odds",
    reference: str | None = None,
    logs: Annotated[bool | None, Parameter(negative="--no-logs")] = None,
    level: float = 0.95,
    resamples: int | None = None,
    seed: int = 0,
    reading: AsOrders = AsOrders(),
    matrix: AsMatrix = AsMatrix(),
    saved: Saved = Saved(),
    out: Output = Output(),
) -> None:
    """One overall order of the items, or of the rows of a table of scores, with intervals.

    ```
    precede rank survey.csv --by gender
    precede rank battles.csv --adjust length --cluster prompt --scale elo -o board.csv
    precede rank league.csv --time date --at 2024-06-30
    precede rank ballots.soi --unranked last --method kemeny
    precede rank scores.csv --best high --best seconds=low --weights maths=2
    ```

    Args:
        file: The orders or the table, or - for standard input.
        method: By default BT for orders, and blend to fill a table.
        by: A column. Each of its values gets a table.
        cluster: A column. Orders that share a value are one unit of evidence. For a table, a
            column of the row attributes.
        at: With --time, the date or number that the table is for. By default the latest.
        reference: An item to measure from.
        logs: For a table, take the geometric mean. By default the columns' shapes choose.
        level: How often an interval should hold the truth.
        resamples: The draws behind the intervals.
        seed: For the draws.
    """
    from precede.leaderboards import leaderboard

    out.check(file, *reading.files, *matrix.files.values())
    source, extended = saved.open(file), reading.beside(by, cluster).described_by(adjust)
    draws: dict[str, Any] = {"level": level, "resamples": resamples, "seed": seed}
    if (orders := orders_unless_scores(source, saved, extended, matrix)) is None:
        unused = {"by": by, "adjust": adjust, "at": at, "reference": reference}
        check_unused("a table of scores", **unused, scale=scale != "log-odds")
        draws |= {"method": model(method or "blend", settings), "groups": cluster, "logs": logs}
        board = rank_scores(source, saved, reading, matrix, **draws)
    else:
        check_unused("orders", logs=logs is not None)
        board = leaderboard(
            orders,
            model(method or "BT", settings),
            cluster,
            by,
            adjust=[text.partition("=")[0] for text in adjust or ()],
            at=at,
            scale=scale,
            reference=as_given([reference], orders)[0] if reference else None,
            **draws,
        )
    for sentence in board.attrs["notes"]:
        note(sentence)
    out.write(board.reset_index(allow_duplicates=True))


def history(
    file: File,
    /,
    *,
    method: str = "BT",
    settings: Settings = None,
    adjust: Adjust = None,
    scale: Units = "log-odds",
    level: float = 0.95,
    reading: AsOrders = AsOrders(),
    saved: Saved = Saved(),
    out: Output = Output(),
) -> None:
    """Each item's strength over time, with intervals.

    ```
    precede history league.csv --time date --scale elo -o history.csv
    ```

    Args:
        file: The orders, or - for standard input.
        method: BT or PL.
        level: How often an interval should hold the truth.
    """
    from precede import registry
    from precede.leaderboards.scales import Scale

    out.check(file, *reading.files)
    chosen = registry.unfitted(model(method, settings), "orders")
    units = Scale.named(scale, chosen)
    orders = reading.described_by(adjust).read(saved.open(file), saved)
    with working("fitting"):
        table = chosen.fit(orders).history(level)
    out.write(table.assign(**{end: units.of(table[end]) for end in ("score", "lower", "upper")}))
