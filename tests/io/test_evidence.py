"""Nothing is ranked without evidence, and skipping is advised only for a few rows."""

import pytest

from precede import PrecedeError, read_orders
from tests.io import no_rankings
from tests.io.files import spelled


def test_tables_that_hold_no_ranking_are_not_ranked_unasked(tmp_path):
    assert [seed for seed in range(60) if no_rankings.is_ranked(seed, tmp_path)] == []


@pytest.mark.parametrize(
    "content",
    [
        "id,FL_5_DO_A,FL_5_DO_B,FL_5_DO_C / 1,1,2,3 / 2,3,1,2 / 3,2,3,1",
        "id,order shown / 1,x|y|z / 2,z|x|y",
        "id,Tried? (select all that apply) / 1,x;y; / 2,y;x;",
        "id,first language,second language / 1,en,fr / 2,fr,en / 3,de,en",
        "id,trial_1,trial_2,trial_3" + " / 1,x,y,z / 2,y,z,x / 3,z,x,y" * 3,
    ],
)
def test_orders_that_are_no_preferences_are_not_ranked_unasked(write, content):
    with pytest.raises(PrecedeError, match="found no ranking"):
        read_orders(write(content))


def test_a_reading_is_offered_only_if_its_options_work(write):
    with pytest.raises(PrecedeError) as caught:
        read_orders(write("Q[1],Q[2],Q[3] / A1,A2,A3 / A3,A1,A2"))
    assert [options["layout"] for _, options in caught.value.readings] == ["positions"]


def test_ratings_in_words_take_their_numbers_from_outcomes(write):
    path = write("Q [x],Q [y],Q [z],Rank [x],Rank [y] / Good,Bad,Good,1,2 / Bad,Great,Good,2,1")
    with pytest.raises(PrecedeError, match="`outcomes`"):
        read_orders(path, layout="ratings")
    orders = read_orders(path, layout="ratings", outcomes={"bad": 1, "good": 2, "great": 3})
    assert spelled(orders) == "x = z > y; y > z > x"
    long = write("user,film,stars / 1,x,3 / 1,y,5 / 2,x,4 / 2,z,2")
    assert spelled(read_orders(long, layout="ratings")) == "y > x; x > z"


@pytest.mark.parametrize(
    ("content", "note"),
    [
        ("1st,2nd,3rd / x,y,None / y,x,z", "Took 'None' for no answer"),
        ("team,opponent,result / x,y,W / y,x,L", "seems to stand twice"),
        ("Set [x],Set [y],Set [z] / Least,,Most", "shown all of its items"),
    ],
)
def test_what_the_reader_assumes_is_in_its_notes(write, content, note):
    assert note in read_orders(write(content)).source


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
