"""Slow, obvious versions of the mean's kernels."""

from fractions import Fraction
from math import comb

import mpmath
import numpy as np


def moments(successes, trials, weights):
    kept = trials > 0
    x, n = successes[kept].astype(float), trials[kept].astype(float)
    y, units, total = x / n, len(n), n.sum()
    pooled = x.sum() / total
    between = np.sum(n * (y - pooled) ** 2)
    mean_squares = between / (units - 1), np.sum(n * y * (1 - y)) / (total - units)
    typical = (total - np.sum(n**2) / total) / (units - 1)
    icc = (mean_squares[0] - mean_squares[1]) / (mean_squares[0] + (typical - 1) * mean_squares[1])
    icc = max(icc, 0)
    w = {"unit": np.ones(units), "trial": n, "optimal": n / (1 + icc * (n - 1))}[weights]
    w = w / w.sum()
    return {
        "units": units,
        "trials": total,
        "pooled": pooled,
        "typical_trials": typical,
        "icc": icc,
        "between": between,
        "icc_variance": np.sum(_icc_influences(y, n) ** 2),
        "mean": w @ y,
        "scatter": np.sum(w**2 * (y - w @ y) ** 2),
        "weight_squares": np.sum(w**2),
        "weight_cubes": np.sum(w**3),
        "weight_fourths": np.sum(w**4),
        "noise": np.sum(w**2 / n),
    }


def _icc_influences(y, n):
    """The derivative of Fleiss and Cuzick's ICC in each unit's frequency, by a complex step."""
    frequencies = 1 + 1e-20j * np.eye(len(n))
    units, total = frequencies.sum(axis=1), frequencies @ n
    pooled = frequencies @ (n * y) / total
    pearson = np.sum(frequencies * n * (y - pooled[:, None]) ** 2, axis=1) / (pooled * (1 - pooled))
    return ((pearson - units) / (total - units)).imag / 1e-20


def gaffke_pvalue(values, null):
    """Pr(Σ (null − y) E > 0) by partial fractions, for distinct values that are not 0."""
    with mpmath.workdps(40 + 2 * len(values)):
        gaps = [mpmath.mpf(null) - mpmath.mpf(value) for value in (0, *values)]
        terms = [
            mpmath.fprod(gap / (gap - other) for other in gaps if other != gap)
            for gap in gaps
            if gap > 0
        ]
        return float(mpmath.fsum(terms))


def pass_all(successes, trials, k):
    return Fraction(comb(successes, k), comb(trials, k))


def pass_at(successes, trials, k):
    return 1 - pass_all(trials - successes, trials, k)
