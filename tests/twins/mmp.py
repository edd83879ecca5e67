"""The MMP statistic as a sum over every assignment of units to intervals."""

from itertools import product

import numpy as np
from scipy import special


def statistic(successes, trials, rate, share, edges, weights):
    x, n, edges = np.array(successes)[:, None], np.array(trials)[:, None], np.array(edges)
    likelihoods = np.diff(special.betainc(x + 1, n - x + 1, edges)) / np.diff(edges)
    below, above, total = edges[1:] <= rate, 0.0, 0.0
    for assignment in product(range(len(weights)), repeat=len(x)):
        posterior = np.array(weights) + np.bincount(assignment, minlength=len(weights))
        mass = likelihoods[np.arange(len(x)), assignment].prod() * special.gamma(posterior).prod()
        above += mass * special.betaincc(posterior[below].sum(), posterior[~below].sum(), share)
        total += mass
    return above / total
