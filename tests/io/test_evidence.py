"""Nothing is ranked without evidence, and skipping is advised only for a few rows."""

import pytest

from precede import PrecedeError, read_orders
from tests.io import no_rankings


def test_tables_that_hold_no_ranking_are_not_ranked_unasked(tmp_path):
    assert [seed for seed in range(60) if no_rankings.is_ranked(seed, tmp_path)] == []


@pytest.mark.parametrize(("invalid", "is_advised"), [(1, True), (5, True), (6, False), (45, False)])
def test_skipping_is_advised_only_for_a_few_rows(write, invalid, is_advised):
    path = write("first,second" + " / x,y" * (100 - invalid) + " / x,x" * invalid)
    with pytest.raises(PrecedeError, match="lists 'x' twice") as caught:
        read_orders(path)
    assert ("skip" in str(caught.value)) == is_advised


def test_faults_of_several_kinds_count_together(write):
    path = write("left,right,winner" + " / x,y,left" * 36 + " / x,x,left" * 2 + " / ,y,left" * 2)
    with pytest.raises(PrecedeError, match="With 4 of 40 rows invalid") as caught:
        read_orders(path)
    assert "skip" not in str(caught.value)


def test_an_option_that_the_layout_cannot_use_is_an_error(write):
    with pytest.raises(PrecedeError, match="no layout takes `rank` with `winner`"):
        read_orders(write("a,b,winner / x,y,a"), rank="a", winner="b")


def test_columns_that_were_used_are_not_called_unused(write):
    path = write(
        "year,round,item,rank,track,team / 1,1,x,1,p,k / 1,1,y,2,p,l / 1,2,x,2,q,k / 1,2,y,1,q,l"
    )
    orders = read_orders(path, order=["year", "round"], groups="track")
    assert orders.source.endswith("Not used: 'team'.")
    assert (orders.column("round").tolist(), orders.column("track").tolist()) == (
        ["1", "2"],
        ["p", "q"],
    )
