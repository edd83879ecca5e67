"""The default interval: Korn and Graubard's beta limits, with room for a unit not yet seen.

docs/mean-methods.md gives the reasons for each step.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from binomix.arrays import Floats
from binomix.mean.limits import MAX_SCORE, Limits, LowerLimit, beta_limit
from binomix.mean.moments import Moments, divide

# With this many effective failures, the imagined unit is halfway to failing every trial.
HALFWAY_EVENTS = 3.0


def auto_limits(moments: Moments) -> Limits:
    units, dispersion = 1 / moments.weight_squares, estimate_dispersion(moments)
    mean, complement, df = moments.mean, 1 - moments.mean, moments.scatter_df
    # With one trial a unit, these are Clopper and Pearson's limits.
    exact = np.array_equal(moments.units, moments.trials)
    return Limits(
        AutoLimit.of(mean, complement, units, dispersion, df),
        AutoLimit.of(complement, mean, units, dispersion, df),
        mean,
        "proved" if exact else "simulated",
    )


def estimate_dispersion(moments: Moments) -> Floats:
    """The variance of a unit's rate, as a share of the most that a rate with its mean can have.

    It is at least what binomial noise alone would give, and 1 where the data cannot tell.
    """
    factor = moments.leverage_factor
    most = moments.bernoulli_variance * moments.weight_squares * (factor > 0)
    observed = divide(moments.scatter * factor, most, otherwise=1)
    return np.minimum(np.maximum(observed, moments.noise / moments.weight_squares), 1)


def doubt(rate: Floats, complement: Floats, units: Floats, dispersion: Floats) -> Floats:
    """Near 1 when failures were too few to show how badly a unit can fail, and near 0 when many."""
    scarcity = HALFWAY_EVENTS * dispersion * rate
    return scarcity / (scarcity + units * complement)


def imagined_jump(rate: Floats, complement: Floats, units: Floats, dispersion: Floats) -> Floats:
    """The share of its trials that the imagined unit fails."""
    return dispersion + (1 - dispersion) * doubt(rate, complement, units, dispersion)


def trusted_df(df: Floats, jump: Floats) -> Floats:
    """A jump of 1 is already the worst case, however wrong the estimated variance is."""
    return df / np.maximum(1 - jump, 1e-18)


@dataclass(frozen=True, eq=False)
class AutoLimit(LowerLimit):
    """A quantile of Beta(a, b), at a level widened as Student's t on `df` widens a normal one."""

    a: Floats
    b: Floats
    df: Floats

    @classmethod
    def of(
        cls, rate: Floats, complement: Floats, units: Floats, dispersion: Floats, df: Floats
    ) -> Self:
        # Successes and failures are sums of gamma variables, in units' worth. The imagined unit
        # adds an exponential one of mean `jump` to the failures.
        jump = imagined_jump(rate, complement, units, dispersion)
        successes, failures = units * rate, units * complement + jump
        # This scale gives the beta distribution the variance of successes / total.
        scale = dispersion + jump * (jump - dispersion) / failures * successes / (units + jump)
        return cls(successes / scale, failures / scale, trusted_df(df, jump))

    def at(self, score: Floats) -> Floats:
        return beta_limit(self.a, self.b, widen(score, self.df))

    def score(self, null: Floats) -> Floats:
        tail = special.betainc(np.where(self.a > 0, self.a, 1), self.b, null)
        wide = np.minimum(-special.ndtri(np.where(self.a > 0, tail, 1)), MAX_SCORE)
        return narrow(wide, self.df)


def widen(score: Floats, df: Floats) -> Floats:
    """Student's t with the tail of a normal score, by Wallace's formula, which inverts simply."""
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
