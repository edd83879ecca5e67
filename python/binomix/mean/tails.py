"""The beta and t distributions, with tail areas given as normal scores: z stands for Φ(−z)."""

import numpy as np
from scipy import special

from binomix import _core
from binomix.arrays import Floats
from binomix.options import Alternative

# A normal tail rounds to 1 below the first score. Past the others, at tails near 1e-197 and 1e-97,
# SciPy's quantiles of the beta and t distributions fail.
MIN_SCORE = -8.3
MAX_BETA_SCORE = 30.0
MAX_STUDENT_SCORE = 21.0

# With both shapes this large SciPy is slow and can fail, but the log odds are all but normal.
NORMAL_SHAPE = 1e9


def level_score(level: float, alternative: Alternative) -> float:
    """The score of each limit of an interval at this confidence level."""
    score = -special.ndtri((1 - level) / 2) if alternative == "two-sided" else special.ndtri(level)
    return max(float(score), MIN_SCORE)


def beta_quantile(a: Floats, b: Floats, score: Floats) -> Floats:
    """The lower quantile of Beta(a, b). It is 0 if a is 0, or if the score is out of reach."""
    tail = special.ndtr(-score)
    quantile = _core.mean.beta_lower_quantiles(a, b, tail, score)
    rest = np.flatnonzero(np.isnan(quantile))
    if len(rest):
        quantile[rest] = _any_beta_quantile(a[rest], b[rest], tail[rest], score[rest])
    return quantile


def _any_beta_quantile(a: Floats, b: Floats, tail: Floats, score: Floats) -> Floats:
    quantile, reached = np.zeros_like(a), (a > 0) & (score <= MAX_BETA_SCORE)
    huge = reached & (np.minimum(a, b) > NORMAL_SHAPE)
    usual = reached & ~huge
    quantile[usual] = special.betaincinv(a[usual], b[usual], tail[usual])
    # SciPy gives up on some minute quantiles, where the tail is just xᵃ / (a B(a, b)).
    lost = np.isnan(quantile)
    scale = np.log(a[lost]) + special.betaln(a[lost], b[lost])
    quantile[lost] = np.exp((np.log(tail[lost]) + scale) / a[lost])
    centre, spread = _log_odds(a[huge], b[huge])
    quantile[huge] = special.expit(centre - score[huge] * spread)
    return quantile


def beta_score(a: Floats, b: Floats, quantile: Floats) -> Floats:
    """The inverse of `beta_quantile`."""
    score, huge = np.full_like(a, -np.inf), np.minimum(a, b) > NORMAL_SHAPE
    usual = (a > 0) & ~huge
    score[usual] = -special.ndtri(special.betainc(a[usual], b[usual], quantile[usual]))
    centre, spread = _log_odds(a[huge], b[huge])
    score[huge] = (centre - special.logit(quantile[huge])) / spread
    return np.minimum(score, MAX_BETA_SCORE)


def _log_odds(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    return np.log(a / b), np.sqrt(1 / a + 1 / b)


def student_quantile(score: Floats, df: Floats) -> Floats:
    """The value of Student's t that has the same tail as a normal score."""
    quantile: Floats = np.copysign(special.stdtrit(df, special.ndtr(-np.abs(score))), score)
    return quantile


def student_score(t: Floats, df: Floats) -> Floats:
    """The inverse of `student_quantile`."""
    score: Floats = np.copysign(special.ndtri(special.stdtr(df, -np.abs(t))), t)
    return score


def widen(score: Floats, df: Floats) -> Floats:
    """Close to `student_quantile`, by Wallace's formula, which is far quicker for any `df`."""
    exponent = (score * _wallace_factor(df)) ** 2 / df
    wide: Floats = np.copysign(np.sqrt(df * np.expm1(np.minimum(exponent, 600))), score)
    return wide


def narrow(wide: Floats, df: Floats) -> Floats:
    """The inverse of `widen`."""
    size = np.sqrt(df * np.log1p(wide * wide / df)) / _wallace_factor(df)
    score: Floats = np.copysign(size, wide)
    return score


def _wallace_factor(df: Floats) -> Floats:
    return 1 + 2 / (8 * df + 1)
