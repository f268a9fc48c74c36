import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import precede
from precede._runtime import threads as limits

DATA = Path(__file__).parents[2] / "shared" / "data"

settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=40,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile(
    "thorough", settings.get_profile("quick"), derandomize=False, max_examples=1000
)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture(scope="session")
def data():
    """The folder of real data, which is not part of the repository."""
    if not DATA.is_dir():
        pytest.skip("the real data is not at ../shared/data")
    return DATA


@pytest.fixture(scope="session")
def survey():
    return precede.datasets.food_survey()


@pytest.fixture
def threads():
    """Calls a function with the extension held to a number of threads."""

    def call(count, function):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("PRECEDE_THREADS", str(count))
            return function()

    return call


@pytest.fixture
def one_blas_thread():
    """Tests run side by side, where threads on small matrices only wait for each other."""
    with limits.one_blas_thread():
        yield
