"""The predictive density behind the simultaneous band.

It is the marginal likelihood under a fixed prior: a mixture of k beta distributions, with prior
probability 2^-k. Each term is estimated without bias by importance sampling, and terms that are
left out only lower the sum. So the estimate has mean at most 1 when divided by the true
likelihood, which is all that Markov's inequality needs. Fitting tunes the sampler, not the prior.
"""

from math import lgamma, log

import numpy as np
from scipy.special import gammaln, log_expit, xlogy

from binomix.arrays import Floats
from binomix.counts import Tally
from binomix.distribution.importance import Proposal, log_mean_exp

_MOST_COMPONENTS = 8
# Rows times points in one term's sample, and in one array.
_MOST_WORK = 600_000
_CHUNK = 1 << 17
_NUDGE = 1e-4


def log_predictive(tally: Tally, seed: int) -> float:
    """The log of the estimate, less the log likelihood with each unit at its own raw rate."""
    rng, mixtures = np.random.default_rng(seed), _BetaMixtures(tally)
    size = int(np.clip(_MOST_WORK // len(tally.units), 64, 1000))
    terms = [-np.inf]
    for components in range(1, _MOST_COMPONENTS + 1):
        proposal = mixtures.laplace(components)
        _, log_weights = proposal.weighted_sample(mixtures.log_likelihood_if_sorted, size, rng)
        terms.append(log_mean_exp(log_weights) - components * log(2))
        if components > 2 and terms[-1] < terms[-2] or terms[-1] < max(terms) - 3:
            break
    rounding = 1e-14 * float(tally.units @ tally.trials.astype(float))
    return float(np.logaddexp.reduce(terms)) - rounding


class _BetaMixtures:
    """A point holds standard normal values for the components' means, precisions and weights."""

    def __init__(self, tally: Tally) -> None:
        self.units = tally.units.astype(float)
        self.successes, self.failures = tally.successes, tally.trials - tally.successes
        counts = (self.successes, self.failures, tally.trials)
        self.distinct = [np.unique(count, return_inverse=True) for count in counts]
        self.saturated = sum(xlogy(count, count / tally.trials) for count in counts[:2])

    def log_components(self, means: Floats, precisions: Floats) -> Floats:
        """Each row's log likelihood under each beta distribution, along a new last axis."""
        # Cubic maps give the prior room for rates like 1e-9 and for point masses, at little cost.
        logits = np.clip(1.5 * means + 0.25 * means**3, -40, 40)[..., None]
        log_precisions = np.clip(1 + 2 * precisions + 0.2 * precisions**3, -20, 40)[..., None]
        log_rates, log_complements = log_expit(logits), log_expit(-logits)
        a, b = np.exp(log_precisions - log_complements), np.exp(log_precisions - log_rates)
        (x, of_x), (y, of_y), (n, of_n) = self.distinct
        logs: Floats = np.take(_log_rising(a, x) + x * log_rates, of_x, axis=-1)
        logs += np.take(_log_rising(b, y) + y * log_complements, of_y, axis=-1)
        logs -= np.take(_log_rising(a + b, n), of_n, axis=-1)
        logs -= self.saturated
        return logs

    def log_rows(self, points: Floats) -> tuple[Floats, Floats]:
        """Each row's log likelihood under each mixture, and how the components share it."""
        means, precisions, weights = np.split(points, 3, axis=-1)
        logs = self.log_components(means, precisions) + _log_weights(weights)[..., None]
        top = logs.max(axis=-2, keepdims=True)
        parts = np.exp(logs - top)
        total = parts.sum(axis=-2, keepdims=True)
        return (top + np.log(total))[..., 0, :], parts / total

    def log_likelihood_if_sorted(self, points: Floats) -> Floats:
        """Counts each mixture k! times in sorted order, and not in the other orders."""
        components = points.shape[1] // 3
        chunks = np.array_split(points, min(len(points), 1 + points.size * len(self.units) // _CHUNK))
        logs = np.concatenate([self.log_rows(chunk)[0] @ self.units for chunk in chunks])
        is_sorted = (np.diff(points[:, :components]) > 0).all(axis=1)
        return np.where(is_sorted, logs + lgamma(components + 1), -np.inf)

    def laplace(self, components: int) -> Proposal:
        """A sampler at the posterior mode, found by damped scoring steps."""
        point = self._start(components)
        height, gradient, curvature = self._local_model(point)
        damping = 0.0
        for _ in range(80):
            step = np.linalg.solve(curvature + damping * np.diag(np.diag(curvature)), gradient)
            trial = point + step / max(1, abs(step).max())
            model = self._local_model(trial)
            if (gain := model[0] - height) > 0:
                point, (height, gradient, curvature), damping = trial, model, damping / 5
            else:
                damping = 5 * damping + 0.01
            if abs(gain) < 0.003:
                break
        order = np.argsort(point[:components]) + components * np.arange(3)[:, None]
        spreads, axes = np.linalg.eigh(curvature)
        return Proposal(point[order.ravel()], (axes / np.sqrt(np.maximum(spreads, 1)))[order.ravel()])

    def _start(self, components: int) -> Floats:
        """Components at even quantiles of the raw rates, wide enough to overlap."""
        logits = np.log((self.successes + 0.5) / (self.failures + 0.5))
        order = np.argsort(logits)
        shares = (np.arange(components) + 0.5) / components
        ends = np.cumsum(self.units[order])
        centres = logits[order][np.searchsorted(ends, shares * ends[-1])] + 0.01 * shares
        variance = np.cov(logits, aweights=self.units, ddof=0) + 1e-12
        normal = np.linspace(-6, 6, 2001)
        means = np.interp(centres, 1.5 * normal + 0.25 * normal**3, normal)
        precision = np.interp(log(components / variance), 1 + 2 * normal + 0.2 * normal**3, normal)
        return np.concatenate([means, np.full(components, precision), np.zeros(components)])

    def _local_model(self, point: Floats) -> tuple[float, Floats, Floats]:
        """The log posterior, its gradient, and the scores' outer product as its curvature."""
        means, precisions, weights = np.split(point, 3)
        log_rows, shares = self.log_rows(point)
        nudged = self.log_components(
            means + _NUDGE * np.array([[1], [-1], [0], [0]]),
            precisions + _NUDGE * np.array([[0], [0], [1], [-1]]),
        )
        slopes = (nudged[::2] - nudged[1::2]) / (2 * _NUDGE)
        scores = np.vstack([*(shares * slopes), shares - np.exp(_log_weights(weights))[:, None]])
        curvature = (scores * self.units) @ scores.T
        curvature += np.diag(1 + 1e-12 * np.diag(curvature))
        return log_rows @ self.units - point @ point / 2, scores @ self.units - point, curvature


def _log_weights(weights: Floats) -> Floats:
    logs: Floats = weights - np.logaddexp.reduce(weights, axis=-1, keepdims=True)
    return logs


def _log_rising(start: Floats, steps: Floats) -> Floats:
    """ln(Γ(start + steps) / Γ(start) / start^steps), without cancellation for a large start."""
    logs = np.empty((*start.shape[:-1], len(steps)))
    is_large = start[..., 0] > 1000
    small, large = start[~is_large], start[is_large]
    logs[~is_large] = gammaln(small + steps) - gammaln(small) - steps * np.log(small)
    ends = large + steps
    logs[is_large] = (ends - 0.5) * np.log1p(steps / large) - steps - steps / (12 * large * ends)
    return logs
