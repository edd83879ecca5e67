"""The textbook intervals: Hertz's, and those of survey sampling."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from binomix.arrays import Bools, Floats
from binomix.mean.limits import Limits, LowerLimit
from binomix.mean.moments import Moments, divide
from binomix.mean.tails import beta_quantile, student_quantile, student_score


@dataclass(frozen=True, eq=False)
class Wald(LowerLimit):
    """The estimate less a multiple of its standard error: Student's, or without `df` the normal."""

    estimate: Floats
    standard_error: Floats
    df: Floats | None

    def at(self, score: Floats) -> Floats:
        multiple = score if self.df is None else student_quantile(score, self.df)
        return self.estimate - multiple * self.standard_error

    def score(self, null: Floats) -> Floats:
        t = _standardise(self.estimate - null, self.standard_error)
        return t if self.df is None else student_score(t, self.df)


@dataclass(frozen=True, eq=False)
class _EffectiveBinomial(LowerLimit):
    """A binomial interval for `rate`, as if from `trials` independent trials."""

    rate: Floats
    complement: Floats
    trials: Floats
    df: Floats
    pooled_df: Floats


class KornGraubard(_EffectiveBinomial):
    def at(self, score: Floats) -> Floats:
        # The ratio of two quantiles is 0/0 at the median, so it is held from just before there.
        size = np.maximum(score, 1e-4)
        ratio = student_quantile(size, self.pooled_df) / student_quantile(size, self.df)
        # With no successes or no failures, no variance was estimated.
        trials = self.trials * np.where(self.rate * self.complement > 0, ratio**2, 1)
        return beta_quantile(trials * self.rate, trials * self.complement + 1, score)


class Wilson(_EffectiveBinomial):
    def at(self, score: Floats) -> Floats:
        scaled = student_quantile(score, self.df) / np.sqrt(self.trials)
        reach = np.sqrt(self.rate * self.complement + scaled**2 / 4)
        limit = (self.rate + scaled**2 / 2 - scaled * reach) / (1 + scaled**2)
        return np.where(score > 0, limit * (self.rate > 0), np.where(self.complement > 0, limit, 1))

    def score(self, null: Floats) -> Floats:
        t = _standardise(self.rate - null, np.sqrt(null * (1 - null) / self.trials))
        return np.where((self.rate == 0) & (null == 0), 0, student_score(t, self.df))


class Logit(Wilson):
    """Wald's interval in log odds, or Wilson's where those are infinite."""

    def at(self, score: Floats) -> Floats:
        finite, log_odds = self._log_odds()
        return np.where(finite, special.expit(log_odds.at(score)), super().at(score))

    def score(self, null: Floats) -> Floats:
        finite, log_odds = self._log_odds()
        return np.where(finite, log_odds.score(special.logit(null)), super().score(null))

    def _log_odds(self) -> tuple[Bools, Wald]:
        spread = self.rate * self.complement
        odds = np.where(spread > 0, divide(self.rate, self.complement, otherwise=1), 1)
        error = divide(np.ones_like(spread), np.sqrt(self.trials * spread), otherwise=1)
        return spread > 0, Wald(np.log(odds), error, self.df)


def wald_limits(
    estimate: Floats, variance: Floats, df: Floats | None, *, least: float = 0.0
) -> Limits:
    error = np.sqrt(variance)
    sides = Wald(estimate, error, df), Wald((1 + least) - estimate, error, df)
    return Limits(*sides, estimate, "none", least)


def binomial_limits(kind: Callable[..., LowerLimit], moments: Moments) -> Limits:
    mean, complement = moments.mean, 1 - moments.mean
    sizes = moments.effective_trials, moments.units - 1, moments.trials - 1
    return Limits(kind(mean, complement, *sizes), kind(complement, mean, *sizes), mean, "none")


def _standardise(gap: Floats, error: Floats) -> Floats:
    """`gap / error`. With no error, the limit exceeds the null at every level or at none."""
    return np.where(error > 0, divide(gap, error, otherwise=0), np.where(gap > 0, np.inf, -np.inf))
