from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("quick")

PUBLIC_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture
def data_path():
    """The path of a public data file; the test is skipped where those are absent."""

    def path(name):
        if not (PUBLIC_DATA / name).exists():
            pytest.skip(f"{name} is not available")
        return PUBLIC_DATA / name

    return path


@pytest.fixture
def public_counts(data_path):
    """Successes and trials of a clean public data set."""

    def load(name):
        return np.loadtxt(
            data_path(f"{name}.csv"), int, delimiter=",", skiprows=1, usecols=(1, 2), unpack=True
        )

    return load
