"""The commands for leaderboards."""

from typing import Annotated, Literal, TypeAlias

from cyclopts import Parameter

from precede._runtime.progress import working
from precede.cli.options import AsOrders, File, Names, Saved, Settings, as_given, model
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
    method: str = "BT",
    settings: Settings = None,
    by: str | None = None,
    cluster: str | None = None,
    adjust: Adjust = None,
    at: str | None = None,
    scale: Units = "log-odds",
    reference: str | None = None,
    level: float = 0.95,
    resamples: int | None = None,
    seed: int = 0,
    reading: AsOrders = AsOrders(),
    saved: Saved = Saved(),
    out: Output = Output(),
) -> None:
    """One overall order of the items, with intervals.

    ```
    precede rank survey.csv --by gender
    precede rank battles.csv --adjust length --cluster prompt --scale elo -o board.csv
    precede rank league.csv --time date --at 2024-06-30
    precede rank ballots.soi --unranked last --method kemeny
    ```

    Args:
        file: The orders, or - for standard input.
        method: Any order method.
        by: A column. Each of its values gets a table.
        cluster: A column. Orders that share a value are one unit of evidence.
        at: With --time, the date or number that the table is for. By default the latest.
        reference: An item to measure from.
        level: How often an interval should hold the truth.
        resamples: The draws behind the intervals.
        seed: For the draws.
    """
    from precede.leaderboards import leaderboard

    out.check(file, *reading.files)
    chosen = model(method, settings)
    orders = reading.beside(by, cluster).described_by(adjust).read(saved.open(file), saved)
    board = leaderboard(
        orders,
        chosen,
        cluster,
        by,
        adjust=[text.partition("=")[0] for text in adjust or ()],
        at=at,
        scale=scale,
        reference=as_given([reference], orders)[0] if reference else None,
        level=level,
        resamples=resamples,
        seed=seed,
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
