"""How much the units differ: the ICC, and the variance of their true rates."""

import numpy as np
from scipy import special

from binomix.arrays import Bools, Floats
from binomix.mean.auto import AutoLimit, auto_limits, doubt, estimate_dispersion
from binomix.mean.moments import Moments, divide
from binomix.mean.tails import level_score


class _IccLimit(AutoLimit):
    def _jump(self) -> Floats:
        # A linearised variance can be near 0 by chance, so it says nothing of the scale.
        unscaled = doubt(self.rate, self.complement, self.units, self.dispersion)
        return self.dispersion + (1 - self.dispersion) * unscaled


def is_unknown(moments: Moments) -> Bools:
    """Where the data cannot tell differences between units from noise within them."""
    return moments.uninformative | np.equal(moments.trials, moments.units)


def between_variance(moments: Moments) -> Floats:
    """With equal trials, and inside its range, this is the unbiased analysis of variance's."""
    total = moments.bernoulli_variance + moments.variance * (moments.units > 1)
    return moments.icc * np.minimum(total, 0.25)


def icc_interval(moments: Moments, level: float) -> tuple[Floats, Floats]:
    """The default interval for a rate, applied to the share of the variance that is between units.

    That share is ICC + (1 − ICC)/n. The F interval, which is exact for normal data, is far too
    narrow when outcomes are rare or units differ much.
    """
    units, trials = moments.units, np.maximum(moments.typical_trials, 1 + 1e-9)
    df = np.maximum(units - 1, 1)
    total = moments.trials * moments.pooled * (1 - moments.pooled)
    within = np.maximum(total - moments.between, 0) / np.maximum(moments.trials - units, 1)
    between = moments.between / df
    share = divide(between, between + (trials - 1) * within, otherwise=1)
    spread = share * (1 - share)
    # Linearisation is too hopeful for few units, so the variance for normal data is a floor.
    variance = np.maximum(moments.icc_variance * (1 - 1 / trials) ** 2 * units, 2 * spread**2) / df

    # What is known of the share comes from the units that show the rarer outcome.
    rare, dispersion = np.minimum(moments.pooled, 1 - moments.pooled), estimate_dispersion(moments)
    telling = np.maximum(units * rare / (rare + dispersion * (1 - rare)), 0.5)
    scaled = np.clip(divide(variance * telling, spread, otherwise=1), 1e-15, 1)
    score = np.full_like(share, level_score(level, "two-sided"))
    lower = _IccLimit(share, 1 - share, telling, scaled, df)
    low, least_within = lower.at(score), lower.mirrored().at(score)

    # A variance depends on extreme units more than a mean does, so imagined ones lie further out.
    rate = dispersion + (1 - dispersion) * np.sqrt(doubt(1 - rare, rare, units, dispersion))
    added = -special.log_ndtr(-score) / units * rate
    kept = divide(
        rare + added * divide(1 - rate, 1 - share, otherwise=1), rare + added, otherwise=1
    )
    high = 1 - least_within * np.minimum(kept, 1)

    low, high = (np.clip((trials * limit - 1) / (trials - 1), 0, 1) for limit in (low, high))
    unknown = is_unknown(moments)
    return (
        np.where(unknown, 0, np.minimum(low, moments.icc)),
        np.where(unknown, 1, np.maximum(high, moments.icc)),
    )


def between_variance_interval(moments: Moments, level: float) -> tuple[Floats, Floats]:
    """The range of ICC × μ(1 − μ) over the intervals for the ICC and for μ."""
    icc_low, icc_high = icc_interval(moments, level)
    low, high = auto_limits(moments).interval(level, "two-sided")
    central = np.clip(0.5, low, high)
    return (
        icc_low * np.minimum(low * (1 - low), high * (1 - high)),
        np.maximum(icc_high * central * (1 - central), between_variance(moments)),
    )
