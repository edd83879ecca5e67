import inspect
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats import proportion

import binomix as bx
from binomix.compat import binomtest, proportion_confint, proportions_ztest
from binomix.options import ALTERNATIVES

X, N = [1, 4, 9, 2, 7], [10, 8, 12, 5, 15]
SIDES = st.sampled_from(["two-sided", "larger", "smaller"])
METHODS = ["normal", "beta", "wilson", "agresti_coull", "jeffreys", "binom_test"]
SAMPLES = st.lists(st.tuples(st.integers(0, 60), st.integers(1, 60)), min_size=1, max_size=3)
CONTAINERS = st.sampled_from([lambda values: values[0], list, np.array, pd.Series])


def outcome(function, *arguments, **options):
    """What a call returns, or else the kind of error."""
    with warnings.catch_warnings(action="ignore"):
        try:
            return function(*arguments, **options)
        except (ValueError, TypeError, NotImplementedError) as error:
            return type(error)


def counts_in(container, samples):
    return container([x for x, _ in samples]), container([x + rest for x, rest in samples])


def assert_same(ours, theirs):
    assert type(ours) is type(theirs)
    if not isinstance(theirs, tuple):
        assert ours is theirs
        return
    for our_part, their_part in zip(ours, theirs, strict=True):
        assert type(our_part) is type(their_part)
        np.testing.assert_array_equal(our_part, their_part)


def trial_weighted(**options):
    return bx.proportion_test(X, N, weights="trial", **options)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (binomtest, stats.binomtest),
        (proportion_confint, proportion.proportion_confint),
        (proportions_ztest, proportion.proportions_ztest),
    ],
)
def test_signatures_extend_the_originals(ours, theirs):
    mine = list(inspect.signature(ours).parameters.values())
    for ours, original in zip(mine, inspect.signature(theirs).parameters.values(), strict=False):
        assert (ours.name, ours.kind) == (original.name, original.kind)
        assert original.default in (ours.default, original.empty)


@given(SAMPLES, st.integers(0, 100), st.sampled_from(ALTERNATIVES))
def test_plain_binomtest_is_scipys(samples, percent, alternative):
    arguments = *counts_in(lambda values: values[0], samples), percent / 100, alternative
    ours, theirs = binomtest(*arguments), stats.binomtest(*arguments)
    assert type(ours) is type(theirs)
    assert vars(ours) == vars(theirs)


@given(SAMPLES, CONTAINERS, st.floats(0.001, 0.5), st.sampled_from([None, *METHODS]), SIDES)
def test_plain_intervals_are_statsmodels(samples, container, alpha, method, side):
    options = {"method": method} if method else {}
    options |= {"alternative": side} if side != "two-sided" else {}
    arguments = *counts_in(container, samples), alpha
    assert_same(
        outcome(proportion_confint, *arguments, **options),
        outcome(proportion.proportion_confint, *arguments, **options),
    )


@given(SAMPLES, CONTAINERS, st.none() | st.floats(0, 1), SIDES, st.sampled_from([False, 0.3]))
def test_plain_ztests_are_statsmodels(samples, container, value, side, prop_var):
    arguments = *counts_in(container, samples), value, side, prop_var
    assert_same(
        outcome(proportions_ztest, *arguments), outcome(proportion.proportions_ztest, *arguments)
    )


@pytest.mark.parametrize("alternative", ALTERNATIVES)
def test_binomtest_with_blocks(alternative):
    result = binomtest(X, N, 0.3, alternative, axis=0)
    expected = trial_weighted(p=0.3, alternative=alternative)
    assert (result.k, result.n, result.statistic, result.proportion_estimate) == (
        23,
        50,
        0.46,
        0.46,
    )
    assert result.pvalue == expected.pvalue
    assert result.proportion_ci(0.9) == expected.confidence_interval(0.9)
    wilson = trial_weighted(method="wilson", alternative=alternative)
    assert result.proportion_ci(method="wilson") == wilson.confidence_interval()


@pytest.mark.parametrize(
    ("options", "method"),
    [
        ({}, "auto"),
        ({"method": "normal"}, "normal"),
        ({"method": "beta"}, "auto"),
        ({"method": "agresti_coull"}, "wilson"),
        ({"method": "t"}, "t"),
    ],
)
def test_methods_with_blocks(options, method):
    expected = trial_weighted(method=method).confidence_interval(0.9)
    assert proportion_confint(X, N, 0.1, axis=0, **options) == expected


@pytest.mark.parametrize("side", ["two-sided", "larger", "smaller"])
def test_blocks_of_one_trial_give_the_originals_exact_results(side):
    outcomes = np.arange(50) < 23
    reversed_side = {"larger": "less", "smaller": "greater"}.get(side, side)
    expected = stats.binomtest(23, 50, alternative=reversed_side).proportion_ci()
    assert proportion_confint(outcomes, 1, alternative=side, axis=0) == pytest.approx(expected)
    if side != "two-sided":
        exact = stats.binomtest(23, 50, 0.3, {"larger": "greater", "smaller": "less"}[side])
        assert proportions_ztest(outcomes, 1, 0.3, side, axis=0)[1] == pytest.approx(exact.pvalue)


def test_groups_take_a_row_per_trial():
    hits = np.concatenate([np.arange(n) < x for x, n in zip(X, N, strict=True)])
    labels = np.repeat(list("abcde"), N)
    assert binomtest(hits, groups=labels).pvalue == binomtest(X, N, axis=0).pvalue
    assert proportion_confint(hits, 1, groups=labels) == proportion_confint(X, N, axis=0)
    assert proportions_ztest(hits, value=0.3, groups=labels) == proportions_ztest(X, N, 0.3, axis=0)


def test_a_frame_gives_a_limit_for_each_column():
    low, high = proportion_confint(pd.DataFrame({"a": X, "b": X[::-1]}), 15, axis=0)
    assert (low["b"], high["b"]) == pytest.approx(proportion_confint(X, 15, axis=0))


def test_two_samples_of_blocks():
    other = [6, 7, 3, 9], [8, 10, 6, 10]
    expected = bx.compare_proportions(X, N, *other, weights="trial", alternative="less")
    result = proportions_ztest([X, [*other[0], 0]], [N, [*other[1], 0]], None, "smaller", axis=1)
    assert result == (expected.statistic, expected.pvalue)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: binomtest(3), TypeError, "n is required"),
        (lambda: binomtest([0, 1], 2, groups=[1, 2]), ValueError, "n must be 1"),
        (lambda: binomtest([0, 1], axis=0, groups=[1, 2]), ValueError, "not both"),
        (lambda: proportion_confint(X, N, method="wald", axis=0), ValueError, "method must be"),
        (lambda: proportions_ztest(X, N, axis=0), ValueError, "value must be given"),
        (lambda: proportions_ztest(X, N, 0.3, prop_var=0.3, axis=0), ValueError, "prop_var"),
        (lambda: proportions_ztest([X] * 3, 15, axis=1), NotImplementedError, "3 samples"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()
