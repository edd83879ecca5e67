import numpy as np
import pytest
from scipy import stats

import binomix as bx
import fit_study
from binomix.fit.cells import Rows
from binomix.fit.model import fit_model
from binomix.fit.posterior import summarise_posteriors
from twins import fit as twin


def test_shrinkage_narrows_the_batters_and_keeps_their_order(public_counts):
    table = bx.fit_distribution(*public_counts("efron_morris")).units()
    assert 0 < table.shrunken.std() < table.raw.std() / 2
    np.testing.assert_array_equal(stats.rankdata(table.shrunken), stats.rankdata(table.raw))


def test_posteriors_match_their_twin():
    rows = Rows(*np.array([[1, 9, 30, 2500], [10, 40, 60, 10_000], [2, 5, 1, 1]], float))
    model = fit_model(rows)
    candidates = model.candidates()
    summary = summarise_posteriors(rows, model.edges, candidates, 0.9).T
    for successes, trials, found in zip(rows.successes, rows.trials, summary, strict=True):
        expected = twin.posterior(successes, trials, model.edges, candidates, 0.05 * 9 / 12)
        assert found == pytest.approx(expected, abs=0.01 * np.ptp(expected))


def test_a_unit_with_very_many_trials_keeps_its_own_rate_and_interval():
    rates = np.array([1e-6, 0.02, 0.3, 0.9])
    table = bx.fit_distribution((rates * 1e12).round(), 10**12).units()
    errors = np.sqrt(rates * (1 - rates) / 1e12)
    assert np.all(np.abs(table.shrunken - rates) < 0.05 * errors)
    width = 2 * stats.norm.isf(0.025 * 4 / 7)
    assert (table.high - table.low) / errors == pytest.approx(width, rel=0.03)


def test_no_successes_at_all_rule_out_no_more_than_the_pooled_trials_do():
    pooled = stats.binomtest(0, 500_000).proportion_ci().high
    assert pooled < bx.fit_distribution([0] * 500, 1000).units().high[0] < 4 * pooled
    assert pooled < 1 - bx.fit_distribution([1000] * 500, 1000).units().low[0] < 4 * pooled


def test_a_lone_outlier_is_not_shrunk_away():
    successes = np.append(np.random.default_rng(1).binomial(100, 0.1, 500), 60)
    table = bx.fit_distribution(successes, 100).units()
    assert table.low[-1] < 0.6 < table.high[-1]
    assert table.flag[-1] == "above"


@pytest.mark.parametrize(
    ("population", "units", "repeats", "width"),
    [("skewed", 3, 200, 1), ("narrow, 0.12 to 0.21", 18, 80, 0.7), ("bimodal", 1000, 3, 0.6)],
)
def test_intervals_cover_on_average_and_beat_exact_ones(population, units, repeats, width):
    draw = fit_study.POPULATIONS[population]
    measures = fit_study.measure_fit(draw, units, repeats, np.random.default_rng(1))
    assert 0.93 < measures["coverage"] < 0.985
    assert measures["width / exact"] < width


@pytest.mark.parametrize("benchmark", [0.3, 1e-9, 0, 1])
def test_flags_match_scipy(benchmark):
    rng = np.random.default_rng(1)
    trials = np.append(rng.integers(20, 25, 200), [10**11, 10**12])
    successes = np.append(rng.binomial(trials[:-2], rng.beta(2, 4, 200)), [100, 900])
    table = bx.fit_distribution(successes, trials).units(benchmark=benchmark, fdr=0.1)
    null = stats.binom(trials, benchmark)
    pvalues = np.minimum(2 * np.minimum(null.cdf(successes), null.sf(successes - 1)), 1)
    qvalues = stats.false_discovery_control(pvalues)
    assert table.pvalue == pytest.approx(pvalues, rel=1e-4)
    assert table.qvalue == pytest.approx(qvalues, rel=1e-4)
    sides = np.where(table.raw > benchmark, "above", "below")
    np.testing.assert_array_equal(table.flag, np.where(qvalues <= 0.1, sides, ""))


@pytest.mark.parametrize("pooled", [False, True])
@pytest.mark.parametrize("units", [2, 100])
@pytest.mark.parametrize("departure", ["all at the benchmark", "a fifth doubled"])
def test_false_discovery_rate_is_held(departure, units, pooled):
    shares = fit_study.measure_flags(
        fit_study.DEPARTURES[departure],
        fit_study.DESIGNS["0.2, 1 to 1e6 trials"],
        units,
        800,
        np.random.default_rng(1),
        pooled=pooled,
    )
    assert shares.mean() <= 0.05 + 2 * stats.sem(shares)


def test_ids_follow_their_units_past_those_with_no_trials():
    fit = bx.fit_distribution([1, 0, 5], [10, 0, 30])
    assert fit.units().units.tolist() == [0, 2]
    table = fit.units(["007", "b", "c"])
    assert table.to_frame()["unit"].tolist() == ["007", "c"]
    assert (table.n_dropped, table.benchmark) == (1, 6 / 40)


@pytest.mark.parametrize(
    "option", [{"ids": ["a"]}, {"benchmark": 20}, {"fdr": 0}, {"confidence_level": 95}]
)
def test_bad_options_are_named(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        bx.fit_distribution([3, 9], 20).units(**option)
