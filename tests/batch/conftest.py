import numpy as np
import pytest


@pytest.fixture(scope="session")
def datasets():
    """Twelve simulated data sets by name."""
    rng = np.random.default_rng(1)
    return {f"site {i}": (rng.binomial(20, rng.beta(2, 3, 15)), 20) for i in range(12)}
