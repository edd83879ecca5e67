"""Likelihood-ratio limits from a general convex solver, on a fine grid of atoms."""

import warnings

import cvxpy as cp
import numpy as np
from scipy import stats


def share_limits(successes, trials, rates, drop):
    """The least and greatest share between two rates, within `drop` of the best log likelihood."""
    rows, units = np.unique([successes, trials], axis=1, return_counts=True)
    grid = np.sin(np.linspace(0, np.pi / 2, 240)) ** 2
    # Each end of the range holds one atom inside it and one outside.
    ends = [rate for rate in rates if rate > 0]
    atoms = np.concatenate([grid, ends, ends])
    inside = np.concatenate([(grid >= rates[0]) & (grid <= rates[1]), np.repeat([1, 0], len(ends))])
    likelihoods = stats.binom.pmf(rows[0][:, None], rows[1][:, None], atoms)
    likelihoods /= likelihoods.max(axis=1, keepdims=True)
    weights = cp.Variable(len(atoms), nonneg=True)
    height, total = (
        units @ cp.log(np.where(likelihoods > 1e-12, likelihoods, 0) @ weights),
        cp.sum(weights) == 1,
    )
    with warnings.catch_warnings(action="ignore"):
        best = cp.Problem(cp.Maximize(height), [total]).solve(cp.CLARABEL)
        return [
            cp.Problem(sense(inside @ weights), [total, height >= best - drop]).solve(cp.CLARABEL)
            for sense in (cp.Minimize, cp.Maximize)
        ]
