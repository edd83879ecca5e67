"""Each unit's posterior distribution, given its own counts and all the others."""

import numpy as np
from scipy.special import expit

from binomix.arrays import Floats
from binomix.fit.candidates import Candidates
from binomix.fit.cells import Rows, cell_likelihood, deviance, empirical_logit

# Small enough that the working arrays stay in cache.
_ROWS_AT_ONCE = 256
_OWN_EDGES = np.linspace(-6, 6, 37)


def summarise_posteriors(
    rows: Rows, edges: Floats, candidates: Candidates, confidence_level: float
) -> Floats:
    """Shape (3, rows): the posterior mean and the limits of the equal-tailed interval."""
    # With few units the priors matter, and simulation shows that this margin is needed.
    tail = (1 - confidence_level) / 2 * rows.units.sum() / (rows.units.sum() + 3)
    summary = np.empty((3, len(rows.units)))
    for start in range(0, len(rows.units), _ROWS_AT_ONCE):
        part = slice(start, start + _ROWS_AT_ONCE)
        logits, masses = _posteriors(rows.take(part), edges, candidates)
        summary[0, part] = np.einsum(
            "ij,ij->i", masses, expit((logits[:, 1:] + logits[:, :-1]) / 2)
        )
        summary[1, part] = expit(_quantile(logits, masses, tail))
        summary[2, part] = expit(_quantile(logits[:, ::-1], masses[:, ::-1], tail))
    mean, low, high = summary
    # The logit scale stops short of 0 and 1, which these counts cannot rule out.
    low[rows.successes == 0] = 0
    high[rows.successes == rows.trials] = 1
    # The mean of a very skewed posterior can lie outside its central interval.
    return np.array([mean, np.minimum(low, mean), np.maximum(high, mean)])


def _posteriors(rows: Rows, edges: Floats, candidates: Candidates) -> tuple[Floats, Floats]:
    """Edges and masses for each row, on the cells cut finer around the row's own likelihood."""
    # The weights have already seen this unit. Dividing by its likelihood takes it out again.
    marginal = cell_likelihood(rows, edges) @ candidates.masses.T
    density = (candidates.weights / marginal) @ candidates.masses / np.diff(edges)

    centre, error = empirical_logit(rows.successes, rows.trials)
    own = np.clip(centre[:, None] + error[:, None] * _OWN_EDGES, edges[0], edges[-1])
    logits = np.hstack([np.broadcast_to(edges, (len(own), len(edges))), own])
    logits.sort(axis=1, kind="stable")
    middles = (logits[:, 1:] + logits[:, :-1]) / 2
    prior = np.take_along_axis(density, np.searchsorted(edges[1:-1], middles), axis=1)
    lost = np.minimum(deviance(rows.successes, rows.trials, middles), 600)
    masses = prior * np.diff(logits) * np.exp(-lost / 2)
    return logits, masses / masses.sum(axis=1, keepdims=True)


def _quantile(logits: Floats, masses: Floats, tail: float) -> Floats:
    """The point in each row that has the mass `tail` before it."""
    running = np.cumsum(masses, axis=1)
    row, cell = np.arange(len(masses)), np.argmax(running >= tail, axis=1)
    overshoot = (running[row, cell] - tail) / masses[row, cell]
    point: Floats = logits[row, cell + 1] - overshoot * (logits[row, cell + 1] - logits[row, cell])
    return point
