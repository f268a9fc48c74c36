import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import precede
from precede import PrecedeError
from precede.testing import check_method


@pytest.mark.parametrize("name", precede.methods())
def test_every_method_keeps_the_contract(name):
    check_method(precede.get(name))


def test_methods_are_listed_by_task_and_found_in_any_case():
    assert set(precede.methods("orders")) == {
        "SC",
        "PC",
        "R",
        "ERR",
        "BT",
        "PL",
        "boosted",
        "mixed",
        "segments",
        "auto",
        "borda",
        "kemeny",
    }
    assert set(precede.methods("matrix")) == {"row", "transposed", "two-step", "blend"}
    assert precede.get("pc") is precede.get("PC") is type(precede.create("Pc"))


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(PrecedeError, match=r"'XY'.*SC, PC"):
        precede.get("XY")


class Plain(precede.OrderMethod):
    def learn(self, orders):
        self.model_ = precede.create("borda").fit(orders)

    def rate(self, sets):
        return self.by_item(self.model_.scores_, sets)


@pytest.mark.parametrize(
    ("name", "method"), [("sc", Plain), ("other", int), ("other", precede.get("SC"))]
)
def test_a_taken_name_or_a_wrong_class_is_refused(name, method):
    with pytest.raises(PrecedeError):
        precede.register(name)(method)
    assert "other" not in precede.methods()


class Backwards(Plain):
    def rate(self, sets):
        return -super().rate(sets)


class Unweighted(Plain):
    def learn(self, orders):
        super().learn(orders.reweighted(np.ones(len(orders))))


class Forgetful(Plain):
    def learn(self, orders):
        super().learn(orders[:20])


class Eager(Plain):
    def __init__(self, depth=1):
        self.depth = int(depth)


def test_check_method_takes_a_sound_method_that_is_not_registered():
    check_method(Plain)
    assert "Plain" not in precede.methods()


@pytest.mark.parametrize(
    ("method", "rule"),
    [
        (Backwards, "higher scores"),
        (Unweighted, "weight of 3"),
        (Forgetful, "listed"),
        (Eager, "only stores"),
    ],
)
def test_check_method_names_the_rule_that_is_broken(method, rule):
    with pytest.raises(AssertionError, match=rule):
        check_method(method)


def test_an_installed_plugin_works_everywhere_and_a_broken_one_breaks_nothing(tmp_path):
    source = shutil.copytree(Path(__file__).parent / "plugin", tmp_path / "source")
    install = [
        "install",
        "--quiet",
        "--no-build-isolation",
        "--no-index",
        "--target",
        tmp_path / "site",
        source,
    ]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    script = """if True:
        import precede
        from precede.cli import main
        precede.testing.check_method("WINS"), precede.testing.check_method("row-offset")
        assert precede.get("PC").__module__.startswith("precede.")
        main(["demo", "--write", "."])
        for line in ("methods", "fit survey.csv --method wins -o model", "sort model dishes.csv",
                     "rank survey.csv --method wins --resamples 20",
                     "compare speeds.csv --methods row-offset"):
            assert main(line.split()) == 0
        assert main("fit survey.csv --method broken -o model".split()) == 1
    """
    path = os.pathsep.join([str(tmp_path / "site"), *map(os.path.abspath, sys.path)])
    done = subprocess.run(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "Sorts items by the share" in done.stdout
    assert "'broken'" in done.stderr and "a library is missing" in done.stderr
    assert "the name 'PC' is taken" in done.stderr
    with pytest.raises(PrecedeError, match="needs a plugin"):
        precede.load(tmp_path / "model")
