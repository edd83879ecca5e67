"""The default interval: Korn and Graubard's beta limits, with room for a unit not yet seen.

docs/mean-methods.md gives the reasons for each step.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from binomix.arrays import Floats
from binomix.mean.limits import Limits, LowerLimit
from binomix.mean.moments import Moments, divide
from binomix.mean.tails import beta_quantile, beta_score, narrow, widen

# With this many effective failures, the imagined unit is halfway to failing every trial.
HALFWAY_EVENTS = 3.0
# The rule above is for units of up to this many trials. Far more trials with the same failures
# are the same Poisson problem on a finer scale, once the failures exceed the second number.
COARSEST_TRIALS = 333.0
FEW_EVENTS = 10.0


def auto_limits(moments: Moments) -> Limits:
    mean, units = moments.mean, 1 / moments.weight_squares
    lower = AutoLimit(mean, 1 - mean, units, estimate_dispersion(moments), moments.scatter_df)
    # With one trial a unit, these are Clopper and Pearson's limits.
    exact = np.array_equal(moments.units, moments.trials)
    return Limits(lower, lower.mirrored(), mean, "proved" if exact else "simulated")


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


def scaled_doubt(rate: Floats, complement: Floats, units: Floats, dispersion: Floats) -> Floats:
    """The doubt, kept on the scale of the observed rates where those are minute."""
    fewness = FEW_EVENTS * dispersion * rate / np.maximum(units * complement, 1e-60)
    reach = np.minimum(COARSEST_TRIALS * dispersion * (1 + np.square(fewness * fewness)), 1)
    scaled: Floats = reach * doubt(rate, complement, units, dispersion)
    return scaled


def imagined_jump(rate: Floats, complement: Floats, units: Floats, dispersion: Floats) -> Floats:
    """The share of its trials that the imagined unit fails."""
    return dispersion + (1 - dispersion) * scaled_doubt(rate, complement, units, dispersion)


def trusted_df(df: Floats, jump: Floats) -> Floats:
    """A jump of 1 is already the worst case, however wrong the estimated variance is."""
    return df / np.maximum(1 - jump, 1e-18)


@dataclass(frozen=True, eq=False)
class AutoLimit(LowerLimit):
    """A beta quantile, at a level widened as Student's t widens a normal one."""

    rate: Floats
    complement: Floats
    units: Floats
    dispersion: Floats
    df: Floats

    def mirrored(self) -> Self:
        return replace(self, rate=self.complement, complement=self.rate)

    def at(self, score: Floats) -> Floats:
        a, b, df = self._parameters()
        return beta_quantile(a, b, widen(score, df))

    def score(self, null: Floats) -> Floats:
        a, b, df = self._parameters()
        return narrow(beta_score(a, b, null), df)

    def _jump(self) -> Floats:
        return imagined_jump(self.rate, self.complement, self.units, self.dispersion)

    def _parameters(self) -> tuple[Floats, Floats, Floats]:
        # Successes and failures are sums of gamma variables, in units' worth. The imagined unit
        # adds an exponential one of mean `jump` to the failures.
        units, dispersion = self.units, self.dispersion
        jump = self._jump()
        successes, failures = units * self.rate, units * self.complement + jump
        # This scale gives the beta distribution the variance of successes / total.
        scale = dispersion + jump * (jump - dispersion) * successes / (failures * (units + jump))
        return successes / scale, failures / scale, trusted_df(self.df, jump)
