"""Choosing each row's best column by its expected value."""

import numpy as np
import pandas as pd
import pytest

import precede
from precede.cli import main
from precede.errors import ParameterError
from tests.matrix.examples import METHODS, fitted


def solvers(count=400):
    """`risky` is far quicker than `steady`. But where `hard` is high, it may time out."""
    random = np.random.default_rng(0)
    features = pd.DataFrame(random.normal(size=(count, 3)), columns=["hard", "size", "idle"])
    times = np.exp(0.3 * features[["size"]].to_numpy() + random.normal(0, 0.1, (count, 3)))
    costs = pd.DataFrame(times * [70, 10, 140], columns=["steady", "risky", "slow"])
    costs.loc[(features["hard"] > 0) & (random.random(count) < 0.3), "risky"] = 1000
    return costs, features


def test_the_chance_of_a_timeout_counts_where_a_fill_hides_it():
    costs, _ = solvers()
    model, row = fitted("blend", costs), {"slow": 140}
    assert model.predict(row).idxmin(axis=1).item() == "risky"
    assert model.choose(row, "low").item() == "steady"
    assert model.expected(row, "low")["risky"].item() == pytest.approx(costs["risky"].mean(), 0.3)
    assert model.choose(row | {"risky": 9}, "low").item() == "risky"


def test_attributes_say_where_that_chance_is(tmp_path):
    costs, features = solvers()
    fitted("blend", costs[:300], row_attributes=features[:300]).save(tmp_path / "model")
    new = features[300:]
    chosen = precede.load(tmp_path / "model").choose(new[[]], "low", row_attributes=new)
    assert chosen.index.equals(new.index)
    assert (chosen == np.where(new["hard"] > 0, "steady", "risky")).mean() > 0.85


@pytest.mark.parametrize("name", METHODS)
def test_every_method_chooses_and_needs_a_direction(name):
    model = fitted(name, solvers()[0].drop(columns="risky"))
    assert [model.choose({"steady": 70}, x).item() for x in ("low", "high")] == ["steady", "slow"]
    with pytest.raises(ParameterError, match="best"):
        model.choose({"steady": 20}, "least")


def test_compare_gives_the_share_of_the_gap_that_is_closed():
    costs, features = solvers()
    result = precede.compare(
        "blend", costs, known=0, sides={"row_attributes": features}, best="low"
    )
    best = costs.min(axis=1)
    np.testing.assert_allclose(result.regret["baseline"], costs["steady"] - best)
    closed = 1 - result.regret["blend"].sum() / (costs["steady"] - best).sum()
    assert result.summary["gap_closed"].tolist() == pytest.approx([closed, 0])


def test_the_commands_go_by_expected_values(tmp_path, capsys):
    costs = solvers()[0].rename(index="run {}".format)
    costs.loc["new"] = [None, None, 140]
    costs.rename_axis("instance").to_csv(path := tmp_path / "costs.csv")
    assert main(f"complete {path} --row new --best low --format csv".split()) == 0
    assert capsys.readouterr().out.splitlines()[1].startswith("new,steady,")
    assert main(f"compare {path} --methods blend --best low".split()) == 0
    assert "gap_closed" in capsys.readouterr().out
