"""The scan band in plain NumPy: the twin of the Rust kernels, and the speed baseline."""

import numpy as np
from scipy import special, stats

POSTERIOR_CUTS = special.ndtr(np.linspace(-1, 3.5, 16))
SHARES = np.linspace(0, 1, 2001)


def passes(successes, trials, rate):
    """Whether each outcome passes each cut, along a new last axis."""
    posterior = special.betainc(successes + 1, trials - successes + 1, rate)
    return np.where(successes < trials, posterior, 0)[..., None] > POSTERIOR_CUTS


def null_chances(trials, rate):
    """For each unit and cut, the chance of passing at the rate, and at rate 0."""
    chances = {
        n: stats.binom.pmf(np.arange(n + 1), n, rate) @ passes(np.arange(n + 1), n, rate)
        for n in set(trials.tolist())
    }
    return np.array([chances[n] for n in trials]), passes(0 * trials, trials, rate)


def high_counts(at_rate, at_zero):
    """For each share and cut, the count 2.26 standard deviations above the null mean."""
    q = SHARES[:, None]
    first, second = (at_zero - at_rate).sum(axis=0), ((at_zero - at_rate) ** 2).sum(axis=0)
    variance = (1 - q) * ((at_rate - at_rate**2).sum(axis=0) + q * second)
    high = at_rate.sum(axis=0) + q * first + 2.26 * np.sqrt(np.maximum(variance, 0))
    return np.maximum.accumulate(high, axis=0) + 1e-9


def score(successes, trials, rate):
    """The index of the last share at which some count is high; -1 if there is none."""
    counts = passes(successes, trials, rate).sum(axis=0)
    return int((counts >= high_counts(*null_chances(trials, rate))).any(axis=1).sum()) - 1


def lower_limit(successes, trials, rate, alpha, n_resamples, rng):
    if (index := score(successes, trials, rate)) < 0:
        return 0.0
    at_rate, at_zero = null_chances(trials, rate)
    needed, critical = high_counts(at_rate, at_zero)[index], []
    for block in np.array_split(np.arange(n_resamples), 1 + n_resamples * len(trials) // 250_000):
        # A unit sits at rate 0 once the share passes its own uniform.
        moves = rng.random((len(block), len(trials)))
        order = np.argsort(moves, axis=1)
        at_first = rng.random((*moves.shape, 1)) < at_rate[order]
        changes = np.concatenate(
            [at_first.sum(axis=1, keepdims=True), at_zero[order] & ~at_first], 1
        )
        too_low = (changes.cumsum(axis=1) < needed).all(axis=2).sum(axis=1)
        shares = np.pad(np.sort(moves, axis=1), [(0, 0), (1, 1)], constant_values=(0, 1))
        critical.extend(shares[np.arange(len(block)), too_low])
    return sorted(critical)[int(alpha * (n_resamples + 1) + 1e-9) - 1]


def band(successes, trials, rates, n_resamples=9999, seed=0):
    """The two-sided 95% band at increasing rates strictly between 0 and 1."""
    options = 0.025, n_resamples, np.random.default_rng(seed)
    low = [lower_limit(successes, trials, rate, *options) for rate in rates]
    high = [1 - lower_limit(trials - successes, trials, 1 - rate, *options) for rate in rates]
    return np.minimum.accumulate(low[::-1])[::-1], np.maximum.accumulate(high)
