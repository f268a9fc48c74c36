import io

import numpy as np
import pandas as pd
import pytest

from precede.cli import main
from precede.datasets import low_rank_matrix
from precede.errors import quietly

RATES = "model,elo,win_rate\n" + "".join(
    f"m{at},{1000 + 20 * at},{30 + 5 * at}\n" for at in range(7)
)


@pytest.fixture
def complete(tmp_path, capsys):
    def call(text, *options, status=0):
        (tmp_path / "scores.csv").write_text(text)
        with quietly():
            found = main(["complete", str(tmp_path / "scores.csv"), "--format", "csv", *options])
        streams = capsys.readouterr()
        assert found == status, streams.err
        return streams.err if status else pd.read_csv(io.StringIO(streams.out), index_col=0)

    return call


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--bounds", "win_rate=0,80"], 80),
        (["--bounds", "win_rate=,80", "--bounds", "-5,2000"], 80),
        (["--bounds", "0,2000"], pytest.approx(130, rel=0.05)),
    ],
)
def test_bounds_hold_for_one_column_or_for_all(complete, options, expected):
    assert complete(RATES + "new,1400,\n", *options).loc["new", "win_rate"] == expected


@pytest.mark.parametrize(
    ("bounds", "message"),
    [("100", "LOW,HIGH"), ("wins=0,100", "'wins'"), ("0,100", "column 'elo' holds 1000")],
)
def test_bounds_that_do_not_fit_are_refused(complete, bounds, message):
    assert message in complete(RATES, "--bounds", bounds, status=1)


def test_groups_widen_the_intervals_of_rows_that_only_their_own_group_predicts(complete, tmp_path):
    random = np.random.default_rng(0)
    runs = low_rank_matrix(60, 10, noise=0.45, gaps=0.1, rank=1) + random.normal(
        size=(12, 10)
    ).repeat(5, axis=0)
    pd.DataFrame({"family": np.arange(60) // 5}, runs.index).to_csv(
        tmp_path / "rows.csv", index_label="row"
    )
    options = (
        runs.to_csv(index_label="row"),
        "--long",
        "--row-attributes",
        str(tmp_path / "rows.csv"),
    )
    alone, grouped = (
        complete(*options, *more).eval("upper - lower").mean()
        for more in ([], ["--groups", "family"])
    )
    assert grouped > 1.15 * alone
