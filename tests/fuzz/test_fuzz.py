import random

import pytest

from tests.fuzz import targets

FINDINGS = []


@pytest.mark.parametrize("name", ["orders", "preflib", "table", "model"])
def test_damaged_files_raise_only_precede_errors(name, tmp_path):
    rng, samples = random.Random(0), targets.samples(name)
    for _ in range(300):
        targets.run(name, targets.mutated(rng.choice(samples), rng), tmp_path)


@pytest.mark.parametrize(("name", "data"), FINDINGS)
def test_inputs_that_once_broke_a_reader_raise_only_precede_errors(name, data, tmp_path):
    targets.run(name, data, tmp_path)
