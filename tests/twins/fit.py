"""Slow, obvious versions of the fit's integrals, by brute force on a fine grid."""

import numpy as np
from scipy import stats
from scipy.special import expit


def _slices(edges, count=4000):
    """Evenly spaced logits within each cell, shape (cells, count)."""
    return edges[:-1, None] + np.diff(edges)[:, None] * (np.arange(count) + 0.5) / count


def cell_likelihood(successes, trials, edges):
    means = stats.binom.pmf(successes, trials, expit(_slices(edges))).mean(axis=1)
    return means / means.max()


def posterior(successes, trials, edges, candidates, tail):
    """The mean and quantiles of the weighted average of the posteriors under each candidate."""
    rates = expit(_slices(edges))
    likelihood = stats.binom.pmf(successes, trials, rates)
    marginals = candidates.masses @ likelihood.sum(axis=1)
    masses = sum(
        weight * prior[:, None] * likelihood / marginal
        for prior, weight, marginal in zip(*candidates, marginals, strict=True)
    ).ravel()
    low, high = np.interp([tail, 1 - tail], np.cumsum(masses), rates.ravel())
    return masses @ rates.ravel(), low, high
