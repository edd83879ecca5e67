"""How much the units differ: the variance of their true rates, and the ICC."""

import numpy as np
from scipy import special

from binomix.arrays import Bools, Floats
from binomix.mean.moments import Moments, divide


def is_unknown(moments: Moments) -> Bools:
    """Where the data cannot tell differences between units from noise within them."""
    return moments.uninformative | np.equal(moments.trials, moments.units)


def between_variance(moments: Moments) -> Floats:
    return moments.icc * moments.bernoulli_variance


def icc_interval(moments: Moments, level: float) -> tuple[Floats, Floats]:
    units, trials = moments.units, moments.trials
    df, within_df = np.maximum(units - 1, 1), np.maximum(trials - units, 1)
    between = moments.between / df
    within = (
        np.maximum(trials * moments.pooled * (1 - moments.pooled) - moments.between, 0) / within_df
    )
    scatter = moments.between_squares - moments.between**2 / units
    df = np.minimum(df, divide(2 * moments.between**2, scatter, otherwise=np.inf))

    def limit(tail: float, otherwise: float) -> Floats:
        scaled = within * special.fdtri(df, within_df, tail)
        icc = divide(
            between - scaled, between + (moments.typical_trials - 1) * scaled, otherwise=otherwise
        )
        return np.where(is_unknown(moments), otherwise, np.clip(icc, 0, 1))

    low, high = limit((1 + level) / 2, 0), limit((1 - level) / 2, 1)
    return np.minimum(low, moments.icc), np.maximum(high, moments.icc)


def between_variance_interval(moments: Moments, level: float) -> tuple[Floats, Floats]:
    low, high = icc_interval(moments, level)
    return low * moments.bernoulli_variance, high * moments.bernoulli_variance
