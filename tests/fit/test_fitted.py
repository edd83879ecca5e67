import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from threadpoolctl import threadpool_info, threadpool_limits

import binomix as bx
from binomix.fit import cells
from twins import fit as twin

SHARES = np.linspace(0.05, 0.95, 19)


@st.composite
def odd_counts(draw):
    sizes = st.sampled_from([1, 2, 10, 1000, 10**6, 10**12]) | st.integers(1, 10**12)
    pairs = []
    for trials in draw(st.lists(sizes, min_size=1, max_size=8)):
        successes = draw(st.sampled_from([0, 1, trials - 1, trials]) | st.integers(0, trials))
        pairs += [(successes, trials)] * draw(st.sampled_from([1, 1, 7, 3000]))
    return np.transpose(pairs)


@given(odd_counts())
def test_any_counts_give_a_sound_fit_and_table(counts):
    fit = bx.fit_distribution(*counts)
    shares = fit.cdf(np.linspace(0, 1, 101))
    assert (shares[0], shares[-1]) == (0, 1)
    assert np.all(np.diff(shares) >= 0)
    assert np.all(np.diff(fit.ppf(SHARES)) >= 0)
    table = fit.units()
    chain = [np.zeros(table.n_units), table.low, table.shrunken, table.high, np.ones(table.n_units)]
    assert np.all(np.diff(chain, axis=0) >= 0)
    assert np.all(
        (table.pvalue >= 0) & (table.pvalue <= table.qvalue + 1e-12) & (table.qvalue <= 1)
    )


@pytest.mark.parametrize(
    ("truth", "trials"),
    [
        (stats.uniform(), 20),
        (stats.beta(100, 500), 240),
        (stats.lognorm(0.6, scale=1e-5), 300_000),
        (stats.triang(0.9, 0.2, 0.5), 10**12),
        (stats.rv_histogram(([2, 0, 3], [0.1, 0.3, 0.6, 0.8]), density=False), 50),
    ],
    ids=["uniform", "narrow", "rare", "noiseless", "bimodal"],
)
def test_recovers_a_simulated_distribution(truth, trials):
    rng = np.random.default_rng(1)
    fit = bx.fit_distribution(rng.binomial(trials, truth.rvs(size=5000, random_state=rng)), trials)
    assert fit.cdf(truth.ppf(SHARES)) == pytest.approx(SHARES, abs=0.035)


def test_recovers_a_u_shape_where_the_data_can_see_it():
    rng, truth, rates = np.random.default_rng(1), stats.beta(0.3, 0.4), [0.1, 0.3, 0.5, 0.7, 0.9]
    fit = bx.fit_distribution(rng.binomial(10, truth.rvs(size=5000, random_state=rng)), 10)
    assert fit.cdf(rates) == pytest.approx(truth.cdf(rates), abs=0.025)


@pytest.mark.parametrize("trials", [50, 10**12])
def test_equal_rates_give_a_far_narrower_fit_than_the_raw_rates(trials):
    successes = np.random.default_rng(1).binomial(trials, 0.3, 2000)
    quartiles = bx.fit_distribution(successes, trials).ppf([0.25, 0.75])
    assert np.ptp(quartiles) < 0.25 * stats.iqr(successes / trials)


def test_no_successes_put_the_rates_near_zero():
    assert bx.fit_distribution([0] * 100, 10).cdf(0.01) > 0.9


def test_rates_that_depend_on_the_trials_are_fitted_by_group():
    trials = np.repeat([100, 1], 500)
    successes = np.random.default_rng(1).binomial(trials, np.repeat([0.1, 0.5], 500))
    fit = bx.fit_distribution(successes, trials)
    assert fit.informative_trials
    assert "depend on the number of trials" in repr(fit)
    assert fit.units().shrunken[500:].mean() == pytest.approx(0.5, abs=0.05)


def test_a_spread_that_depends_on_the_trials_is_fitted_by_group():
    rng, trials = np.random.default_rng(1), np.repeat([50, 200], 300)
    successes = rng.binomial(trials, rng.normal(0.5, np.repeat([0.1, 0.01], 300)))
    shrunken = bx.fit_distribution(successes, trials).units().shrunken
    # Linear shrinkage, from this group's own moments.
    variance = np.var(successes[:300] / 50)
    assert shrunken[:300].std() == pytest.approx((variance - 0.24 / 50) / variance**0.5, rel=0.05)
    assert shrunken[300:].std() < 0.01


def test_independent_trials_are_seldom_split():
    rng = np.random.default_rng(1)
    trials = rng.integers(1, 200, (100, 60))
    successes = rng.binomial(trials, rng.beta(2, 8, trials.shape))
    splits = [
        bx.fit_distribution(*c).informative_trials for c in zip(successes, trials, strict=True)
    ]
    assert sum(splits) <= 6


def test_swapping_successes_and_failures_mirrors_the_fit(public_counts):
    successes, trials = public_counts("surgery_nodes")
    fit, mirrored = (bx.fit_distribution(x, trials) for x in (successes, trials - successes))
    assert fit.cdf(SHARES) == pytest.approx(1 - mirrored.cdf(1 - SHARES), abs=0.002)


def test_merging_similar_counts_barely_moves_the_fit(monkeypatch):
    rng = np.random.default_rng(1)
    trials = rng.integers(1, 1000, 6000)
    successes = rng.binomial(trials, rng.beta(30, 70, 6000))
    merged = bx.fit_distribution(successes, trials)
    monkeypatch.setattr(cells, "MAX_ROWS", 10**6)
    shares = bx.fit_distribution(successes, trials).cdf(merged.ppf(SHARES))
    assert 0 < np.abs(shares - SHARES).max() < 0.003


@pytest.mark.parametrize(("successes", "trials"), [(0, 5), (3, 10), (40, 40), (30_000, 100_000)])
def test_cell_likelihood_matches_its_twin(successes, trials):
    edges = np.linspace(-5, 5, 61)
    rows = cells.Rows(*np.array([[successes], [trials], [1]], float))
    expected = twin.cell_likelihood(successes, trials, edges)
    assert cells.cell_likelihood(rows, edges)[0] == pytest.approx(expected, abs=0.005)


def test_order_threads_and_pickling_change_nothing():
    rng = np.random.default_rng(1)
    trials = rng.integers(5, 50, 80)
    successes = rng.binomial(trials, rng.beta(3, 5, 80))
    expected = bx.fit_distribution(successes, trials).units().high

    def shuffled(order):
        fit = pickle.loads(pickle.dumps(bx.fit_distribution(successes[order], trials[order])))
        return fit.units().high[np.argsort(order)]

    with ThreadPoolExecutor(4) as pool:
        for high in pool.map(shuffled, [rng.permutation(80) for _ in range(4)]):
            np.testing.assert_array_equal(high, expected)


def test_blas_threads_change_nothing_and_are_left_as_they_were():
    rng = np.random.default_rng(1)
    trials = rng.integers(1, 5000, 12_000)
    successes = rng.binomial(trials, rng.beta(3, 5, 12_000))
    medians = set()
    for threads in (1, 2):
        with threadpool_limits(threads), ThreadPoolExecutor(3) as pool:
            before = threadpool_info()
            fits = pool.map(bx.fit_distribution, [successes] * 3, [trials] * 3)
            medians |= {fit.ppf(SHARES).tobytes() for fit in fits}
            assert threadpool_info() == before
    assert len(medians) == 1


def test_cdf_and_ppf_are_inverse_and_keep_their_argument_shape():
    fit = bx.fit_distribution([3, 9, 4, 7], 20)
    shares = SHARES[:18].reshape(3, 6)
    assert fit.cdf(fit.ppf(shares)) == pytest.approx(shares)
    assert isinstance(fit.cdf(0.3), float)
    assert isinstance(fit.ppf(0.3), float)
    assert fit.ppf([0, 1]).tolist() == [0, 1]


def test_bad_arguments_are_named():
    fit = bx.fit_distribution([3, 9, 4, 7], 20)
    with pytest.raises(ValueError, match=r"rate\[1\] is nan"):
        fit.cdf([0.5, np.nan])
    with pytest.raises(ValueError, match="share must be between 0 and 1"):
        fit.ppf(50)
    with pytest.raises(TypeError, match="rate must be a number"):
        fit.cdf("0.5")
