"""Integrals against a standard normal prior, by adaptive importance sampling."""

from collections.abc import Callable
from dataclasses import dataclass
from math import lgamma, log, pi

import numpy as np

from binomix.arrays import Floats

LogLikelihood = Callable[[Floats], Floats]
"""Takes a row for each point, and gives a value for each."""

_DEGREES_OF_FREEDOM = 8
_MOST_ROUNDS = 150


@dataclass(frozen=True)
class Proposal:
    """A multivariate t distribution, whose tails outlast those of any such posterior."""

    centre: Floats
    root: Floats
    """A square root of its scale matrix."""

    def weighted_sample(
        self, log_likelihood: LogLikelihood, size: int, rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """Points with their log weights. The mean weight is unbiased for the integral."""
        dims, df = len(self.centre), _DEGREES_OF_FREEDOM
        standard = rng.standard_normal((size, dims)) / np.sqrt(rng.chisquare(df, (size, 1)) / df)
        points = self.centre + standard @ self.root.T
        constant = lgamma((df + dims) / 2) - lgamma(df / 2) - dims / 2 * log(df * pi)
        log_density = (
            constant
            - np.linalg.slogdet(self.root)[1]
            - (df + dims) / 2 * np.log1p((standard**2).sum(axis=1) / df)
        )
        log_prior = -0.5 * ((points**2).sum(axis=1) + dims * log(2 * pi))
        return points, log_likelihood(points) + log_prior - log_density

    def adapted(
        self, log_likelihood: LogLikelihood, size: int, rng: np.random.Generator
    ) -> "Proposal":
        """Moved towards the posterior, each round as far as its sample can be trusted."""
        proposal, full_steps = self, 0
        for _ in range(_MOST_ROUNDS):
            points, log_weights = proposal.weighted_sample(log_likelihood, size, rng)
            power = 1.0
            while power > 1e-12 and _effective_size(power * log_weights) < size / 5:
                power *= 0.7
            weights = np.exp(power * (log_weights - log_weights.max()))
            covariance = np.atleast_2d(np.cov(points, rowvar=False, aweights=weights, ddof=0))
            # A little of the old scale keeps a lucky sample from collapsing a direction.
            covariance = 0.9 * covariance + 0.03 * proposal.root @ proposal.root.T
            proposal = Proposal(weights @ points / weights.sum(), np.linalg.cholesky(covariance))
            full_steps += power > 0.45
            if full_steps == 3:
                break
        return proposal


def log_mean_exp(values: Floats) -> float:
    top = values.max()
    return float(top + np.log(np.exp(values - top).mean())) if top > -np.inf else -np.inf


def _effective_size(log_weights: Floats) -> float:
    weights = np.exp(log_weights - log_weights.max())
    return float(weights.sum() ** 2 / (weights @ weights))
