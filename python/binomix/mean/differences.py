"""Limits for the difference of two means, over separate units or over the same ones."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from binomix.arrays import Floats
from binomix.mean import auto
from binomix.mean.gaffke import gaffke_limits
from binomix.mean.limits import Limits, LowerLimit
from binomix.mean.methods import Method, mean_limits
from binomix.mean.moments import Moments, Rows, Weights, divide, unit_rates, unit_weights
from binomix.mean.survey import wald_limits
from binomix.mean.tails import widen


class Sample(NamedTuple):
    rows: Rows
    moments: Moments


class Difference(NamedTuple):
    limits: Limits
    variance: Floats
    df: Floats


def independent_difference(first: Sample, second: Sample, method: Method) -> Difference:
    estimate = first.moments.mean - second.moments.mean
    variances = np.array([first.moments.variance, second.moments.variance])
    dfs = np.array([first.moments.units, second.moments.units]) - 1
    variance = variances.sum(axis=0)
    shares = divide(variances, variance, otherwise=0.5)
    welch_df = 1 / (shares**2 / np.maximum(dfs, 1)).sum(axis=0)
    if method in ("normal", "t"):
        limits = wald_limits(estimate, variance, welch_df if method == "t" else None, least=-1)
    else:
        one, two = (mean_limits(*sample, method) for sample in (first, second))
        combined = _BothHold if method == "gaffke" else _Recovered
        guarantee = one.guarantee if method == "gaffke" else "simulated"
        limits = Limits(combined(one, two), combined(two, one), estimate, guarantee, least=-1)
    return Difference(limits, variance, welch_df)


def paired_difference(
    first: Sample, second: Sample, weights: Weights, method: Method
) -> Difference:
    estimate = first.moments.mean - second.moments.mean
    rates = unit_rates(first.rows), unit_rates(second.rows)
    influences = [
        unit_weights(sample.rows, sample.moments, weights) * (rate - sample.moments.mean[:, None])
        for sample, rate in zip((first, second), rates, strict=True)
    ]
    scatter = np.nansum((influences[0] - influences[1]) ** 2, axis=1)
    # Equal differences of unequal rates are equal only up to rounding.
    scatter *= scatter > 1e-30 * first.moments.weight_squares
    df = first.moments.units - 1
    variance = np.where(df > 0, scatter * (df + 1) / np.maximum(df, 1), 1 - estimate**2)
    gaps = rates[0] - rates[1]
    if method == "gaffke":
        limits = gaffke_limits(gaps, estimate, least=-1)
    elif method == "auto":
        trials = np.minimum(first.rows[1], second.rows[1], dtype=np.float64)
        discord = Moments.of((np.nan_to_num(np.abs(gaps)) * trials, trials), weights)
        sides = (
            _paired_limit(first.moments, second.moments, discord, scatter),
            _paired_limit(second.moments, first.moments, discord, scatter),
        )
        limits = Limits(*sides, estimate, "simulated", least=-1)
    else:
        limits = wald_limits(estimate, variance, df if method == "t" else None, least=-1)
    return Difference(limits, variance, df)


@dataclass(frozen=True, eq=False)
class _Recovered(LowerLimit):
    """The method of variance estimates recovery: the two margins add as standard errors do."""

    first: Limits
    second: Limits

    def at(self, score: Floats) -> Floats:
        below = self.first.estimate - self.first.lower.at(score)
        above = 1 - self.second.estimate - self.second.mirrored.at(score)
        return self.first.estimate - self.second.estimate - _add_margins(below, above)


@dataclass(frozen=True, eq=False)
class _BothHold(LowerLimit):
    """One bound less another, at levels whose product is the one asked for."""

    first: Limits
    second: Limits

    def at(self, score: Floats) -> Floats:
        each = -special.ndtri(-np.expm1(special.log_ndtr(score) / 2))
        return self.first.lower.at(each) - (1 - self.second.mirrored.at(each))


@dataclass(frozen=True, eq=False)
class _Paired(LowerLimit):
    """The paired t limit, with room for an imagined pair that lies `reach` below the estimate."""

    estimate: Floats
    standard_error: Floats
    df: Floats
    units: Floats
    reach: Floats

    def at(self, score: Floats) -> Floats:
        # The share of pairs like the imagined one is Beta(1, K), as for any kind not yet seen.
        expected = 1 / (self.units + 1)
        most = -np.expm1(special.log_ndtr(-score) / self.units)
        seen = widen(score, self.df) * self.standard_error
        unseen = self.reach * (most - expected)
        return self.estimate - self.reach * expected - _add_margins(seen, unseen)


def _paired_limit(first: Moments, second: Moments, discord: Moments, scatter: Floats) -> _Paired:
    """`discord` summarises the sizes of the pairs' differences."""
    units = 1 / np.maximum(first.weight_squares, second.weight_squares)
    jump = np.max(
        [
            auto.imagined_jump(
                1 - discord.mean, discord.mean, units, auto.estimate_dispersion(discord)
            ),
            auto.scaled_doubt(first.mean, 1 - first.mean, units, auto.estimate_dispersion(first)),
            auto.scaled_doubt(
                1 - second.mean, second.mean, units, auto.estimate_dispersion(second)
            ),
        ],
        axis=0,
    )
    estimate = first.mean - second.mean
    error = np.sqrt(scatter * np.maximum(first.leverage_factor, second.leverage_factor))
    df = auto.trusted_df(np.minimum(first.scatter_df, second.scatter_df), jump)
    return _Paired(estimate, error, df, units, jump * (1 + estimate))


def _add_margins(one: Floats, other: Floats) -> Floats:
    """The root of the sum of squares. Below the 50% level margins are negative, and stay so."""
    total = one * np.abs(one) + other * np.abs(other)
    margin: Floats = np.copysign(np.sqrt(np.abs(total)), total)
    return margin
