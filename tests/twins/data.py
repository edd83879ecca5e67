"""Hypothesis strategies, and simulated data, shared by the tests of the distribution."""

import numpy as np
from hypothesis import strategies as st


@st.composite
def counts(draw, most_units=12, most_trials=40):
    trials = draw(st.lists(st.integers(1, most_trials), min_size=1, max_size=most_units))
    return np.array([draw(st.integers(0, n)) for n in trials]), np.array(trials)


# Mirroring these is exact.
inner_rates = st.integers(1, 63).map(lambda step: step / 64)


def simulate(units, trials=(5, 60), shape=(2, 3), seed=0):
    rng = np.random.default_rng(seed)
    n = rng.integers(trials[0], trials[1] + 1, units)
    return rng.binomial(n, rng.beta(*shape, units)), n
