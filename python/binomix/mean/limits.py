"""What a method supplies: lower confidence limits, as a function of the level and back.

A level is given as a normal score: the limit at score z misses with chance Φ(−z). An upper limit
is the lower limit of the mirrored data, so each method has one side only. A p-value is the level
at which the limit meets the null, so test and interval cannot disagree.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from binomix import _core
from binomix.arrays import Floats
from binomix.options import Alternative, Guarantee

# Beyond these scores a normal tail rounds to 1, or nears the smallest float.
MIN_SCORE = -8.3
MAX_SCORE = 37.0
# SciPy's quantiles of Student's t fail further out, so a searched p-value stops near 1e-97.
MAX_STUDENT_SCORE = 21.0


class LowerLimit(ABC):
    """The lower limits of a batch of data sets."""

    @abstractmethod
    def at(self, score: Floats) -> Floats:
        """The limits at these scores. They fall as the score rises."""

    def score(self, null: Floats) -> Floats:
        """The scores below which the limits exceed `null`."""
        ends = np.full_like(null, MIN_SCORE), np.full_like(null, MAX_STUDENT_SCORE)
        return find_crossing(lambda score: self.at(score) - null, *ends)


@dataclass(frozen=True, eq=False)
class Limits:
    """Both sides, for a quantity that runs from `least` to 1: a rate, or a difference of two."""

    lower: LowerLimit
    mirrored: LowerLimit
    """The lower limit of 1 − rate, or of −difference."""
    estimate: Floats
    guarantee: Guarantee
    least: float = 0.0

    def interval(self, level: float, alternative: Alternative) -> tuple[Floats, Floats]:
        z = level_score(level, alternative)
        score = np.full_like(self.estimate, z)
        low, high = np.full_like(score, self.least), np.ones_like(score)
        if alternative != "less":
            low = np.clip(self.lower.at(score), self.least, 1)
        if alternative != "greater":
            high = np.clip(self._mirror(self.mirrored.at(score)), self.least, 1)
        if z >= 0:
            # Mirroring rounds, which must not move a limit past the estimate.
            low, high = np.minimum(low, self.estimate), np.maximum(high, self.estimate)
        return low, high

    def pvalue(self, null: float, alternative: Alternative) -> Floats:
        nulls = np.full_like(self.estimate, null)
        scores = []
        if alternative != "less":
            scores.append(self.lower.score(nulls))
        if alternative != "greater":
            scores.append(self.mirrored.score(self._mirror(nulls)))
        pvalue: Floats = np.minimum(len(scores) * special.ndtr(-np.max(scores, axis=0)), 1)
        return pvalue

    def _mirror(self, values: Floats) -> Floats:
        return (1 + self.least) - values


def level_score(level: float, alternative: Alternative) -> float:
    """The score of each limit of an interval at this confidence level."""
    score = -special.ndtri((1 - level) / 2) if alternative == "two-sided" else special.ndtri(level)
    return max(float(score), MIN_SCORE)


def beta_limit(a: Floats, b: Floats, score: Floats) -> Floats:
    """The quantile of Beta(a, b) at Φ(−score). With a = 0 all the mass is at 0."""
    limit = _core.mean.beta_lower_quantiles(a, b, score)
    rest = np.flatnonzero(np.isnan(limit))
    limit[rest] = 0
    rest = rest[(a[rest] > 0) & (score[rest] <= MAX_SCORE)]
    limit[rest] = special.betaincinv(a[rest], b[rest], special.ndtr(-score[rest]))
    return limit


def student_quantile(score: Floats, df: Floats) -> Floats:
    """The value of Student's t that has the same tail as a normal score."""
    quantile: Floats = np.copysign(special.stdtrit(df, special.ndtr(-np.abs(score))), score)
    return quantile


def student_score(t: Floats, df: Floats) -> Floats:
    """The inverse of `student_quantile`."""
    score: Floats = np.copysign(special.ndtri(special.stdtr(df, -np.abs(t))), t)
    return score


def find_crossing(falling: Callable[[Floats], Floats], low: Floats, high: Floats) -> Floats:
    """Where each element of `falling` stops being positive, or else the nearer end.

    This is Chandrupatla's method, which SciPy vectorises only from version 1.15.
    """
    # `new` and `old` bracket the crossing, and `past` is the point that was dropped last.
    new, f_new, old, f_old = low, falling(low), high, falling(high)
    root = np.where(f_old > 0, high, low)
    active = (f_new > 0) & (f_old <= 0)
    step = np.full_like(low, 0.5)
    while active.any():
        trial = np.where(active, new + step * (old - new), root)
        f_trial = falling(trial)
        same_side = (f_trial > 0) == (f_new > 0)
        past, f_past = np.where(same_side, new, old), np.where(same_side, f_new, f_old)
        old, f_old = np.where(same_side, old, new), np.where(same_side, f_old, f_new)
        new, f_new = trial, f_trial
        root = np.where(active, np.where(np.abs(f_new) < np.abs(f_old), new, old), root)
        with np.errstate(all="ignore"):
            least_step = (1e-13 * np.abs(new) + 1e-30) / np.abs(old - new)
            place, height = (new - old) / (past - old), (f_new - f_old) / (f_past - f_old)
            smooth = (height**2 < place) & ((1 - height) ** 2 < 1 - place)
            quadratic = f_new / (f_old - f_new) * f_past / (f_old - f_past)
            quadratic += (
                (past - new) / (old - new) * f_new / (f_past - f_new) * f_old / (f_past - f_old)
            )
        active &= least_step < 0.5
        least_step = np.where(active, least_step, 0.5)
        step = np.clip(np.where(smooth, quadratic, 0.5), least_step, 1 - least_step)
    return root
