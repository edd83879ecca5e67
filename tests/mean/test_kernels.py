import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

import binomix as bx
from binomix import _core
from binomix.mean.chunks import CHUNK_SETS
from binomix.mean.crossing import find_crossing
from binomix.mean.moments import WEIGHTS, Moments
from binomix.mean.tails import NORMAL_SHAPE, beta_quantile, beta_score, narrow, widen
from twins import mean as twins

LAYOUTS = {
    "rows": lambda array: array,
    "columns": np.asfortranarray,
    "reversed": lambda array: array[::-1, ::-1].copy()[::-1, ::-1],
    "spaced": lambda array: np.repeat(array, 2, axis=1)[:, ::2],
    "floats": lambda array: array.astype(float),
}


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("shape", [(1, 7), (269, 12), (9, 256), (3, 261)])
def test_moments_match_the_twin(weights, layout, shape):
    rng = np.random.default_rng(shape)
    trials = rng.integers(0, 30, shape)
    successes = rng.binomial(trials, rng.beta(2, 3, shape))
    ours = Moments.of((LAYOUTS[layout](successes), LAYOUTS[layout](trials)), weights)
    for row in {0, shape[0] // 2, shape[0] - 1}:
        for name, value in twins.moments(successes[row], trials[row], weights).items():
            assert getattr(ours, name)[row] == pytest.approx(value, rel=1e-10), name


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("shape", [(300, 5), (2, 300), (CHUNK_SETS + 3, 2)])
@pytest.mark.parametrize(
    ("x", "n", "message"),
    [(-1, 4, "negative"), (0, -4, "negative"), (5, 4, "exceed"), (0, 10**12 + 1, "at most")],
)
def test_the_kernel_lets_no_bad_count_through(order, shape, x, n, message):
    successes, trials = np.full(shape, 1, order=order), np.full(shape, 4, order=order)
    successes[-1, -1], trials[-1, -1] = x, n
    with pytest.raises(ValueError, match=rf"{message}.*\[{shape[0] - 1}, {shape[1] - 1}\]"):
        bx.proportion_test(successes, trials, axis=1)


def test_chunks_and_workers_change_nothing():
    successes = np.random.default_rng(0).integers(0, 21, (2 * CHUNK_SETS + 5, 6))
    alone = bx.proportion_test(successes[-9:], 20, axis=1).to_frame()
    for workers in (1, 3):
        frame = bx.proportion_test(successes, 20, axis=1, workers=workers).to_frame()
        assert frame.tail(9).reset_index(drop=True).equals(alone)


def test_beta_quantiles_leave_the_right_tail():
    rng = np.random.default_rng(0)
    a, b = np.exp(rng.uniform(0, 14, (2, 20_000)))
    scores = rng.uniform(0.7, 6.1, len(a))
    tails = special.ndtr(-scores)
    quantiles = _core.mean.beta_lower_quantiles(a, b, tails, scores)
    found = ~np.isnan(quantiles)
    assert found.mean() > 0.7
    assert special.betainc(a, b, quantiles)[found] == pytest.approx(tails[found], rel=1e-8, abs=0)


@pytest.mark.parametrize("largest", [1e3, 1e19])
def test_beta_scores_and_quantiles_invert_each_other(largest):
    rng = np.random.default_rng(0)
    a = np.exp(rng.uniform(0, np.log(largest), 3000))
    b = np.maximum(a * np.exp(rng.uniform(-5, 12, len(a))), 1)
    scores = rng.uniform(-3, 30, len(a))
    assert beta_score(a, b, beta_quantile(a, b, scores)) == pytest.approx(scores, abs=1e-3)


def test_the_normal_limit_of_the_beta_takes_over_smoothly():
    a = NORMAL_SHAPE * np.array([1 - 1e-9, 1 + 1e-9])
    exact, normal = beta_quantile(a, 9 * a, np.full(2, 2.0))
    assert 0.1 - normal == pytest.approx(0.1 - exact, rel=1e-4)


@pytest.mark.parametrize(("df", "excess"), [(1, 0.4), (3, 0.02), (9, 0.001), (200, 1e-5)])
def test_wallace_formula_is_students_t_or_a_little_more(df, excess):
    score, dfs = np.array([stats.norm.isf(0.025)]), np.array([float(df)])
    assert -1e-5 < widen(score, dfs) / stats.t.isf(0.025, df) - 1 < excess
    assert narrow(widen(score, dfs), dfs) == pytest.approx(score)


@given(st.lists(st.floats(-3, 3), min_size=1, max_size=5))
def test_crossings_are_found_or_else_the_nearer_end(targets):
    targets = np.array(targets)
    ends = np.full_like(targets, -1), np.full_like(targets, 1.2)
    found = find_crossing(lambda x, target: target - x**3, *ends, targets, within=1e-12)
    assert found == pytest.approx(np.clip(np.cbrt(targets), -1, 1.2), abs=1e-10)
