"""Each unit's posterior distribution, given its own counts and all the others."""

import numpy as np
from scipy.special import expit

from binomix.arrays import Floats
from binomix.fit.candidates import Candidates
from binomix.fit.cells import Rows, deviance, empirical_logit

# Small enough that the working arrays stay in cache.
_ROWS_AT_ONCE = 96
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
        running = np.cumsum(masses, axis=1)
        odds_against = np.exp((logits[:, 1:] + logits[:, :-1]) / -2)
        summary[0, part] = np.sum(masses / (1 + odds_against), axis=1) / running[:, -1]
        summary[1:, part] = [expit(_quantile(logits, running, share)) for share in (tail, 1 - tail)]
    np.minimum(summary, 1, out=summary)
    mean, low, high = summary
    # With hardly any successes in all, the prior alone would press a unit that has none against 0.
    # So its interval holds the rates that a third of all the trials could not have ruled out.
    reach = -np.expm1(np.log(tail) / np.maximum(rows.trials, rows.units @ rows.trials / 3))
    none, every = rows.successes == 0, rows.successes == rows.trials
    low[none], high[none] = 0, np.maximum(high, reach)[none]
    low[every], high[every] = np.minimum(low, 1 - reach)[every], 1
    # The mean of a very skewed posterior can lie outside its central interval.
    return np.array([mean, np.minimum(low, mean), np.maximum(high, mean)])


def _posteriors(rows: Rows, edges: Floats, candidates: Candidates) -> tuple[Floats, Floats]:
    """Edges and masses for each row, on the cells cut finer around the row's own likelihood."""
    centre, error = empirical_logit(rows.successes, rows.trials)
    own = np.clip(centre[:, None] + error[:, None] * _OWN_EDGES, edges[0], edges[-1])
    # Merging the two sorted sets by position also tells which pieces make up each cell.
    shared = np.ones((len(own), len(edges) + len(_OWN_EDGES)), bool)
    places = np.searchsorted(edges[1:-1], own) + np.arange(1, len(_OWN_EDGES) + 1)
    np.put_along_axis(shared, places, False, axis=1)
    logits = np.empty(shared.shape)
    logits[shared], logits[~shared] = np.tile(edges, len(own)), own.ravel()
    first_pieces = np.flatnonzero(shared[:, :-1])

    lost = deviance(rows.successes, rows.trials, (logits[:, 1:] + logits[:, :-1]) / 2)
    pieces = np.diff(logits) * np.exp(np.maximum(lost / -2, -200))
    likelihood = np.add.reduceat(pieces.ravel(), first_pieces).reshape(len(own), -1)
    densities = candidates.masses / np.diff(edges)
    # Each candidate gives a posterior of its own, and these are averaged.
    prior = (candidates.weights / (likelihood @ densities.T)) @ densities
    pieces *= np.repeat(prior, np.diff(first_pieces, append=pieces.size)).reshape(pieces.shape)
    return logits, pieces


def _quantile(logits: Floats, running: Floats, share: float) -> Floats:
    """The point in each row where the running sum of the masses reaches this share of them."""
    target = share * running[:, -1]
    row, piece = np.arange(len(running)), np.argmax(running >= target[:, None], axis=1)
    before = np.where(piece > 0, running[row, piece - 1], 0)
    fraction = (target - before) / (running[row, piece] - before)
    point: Floats = logits[row, piece] + fraction * (logits[row, piece + 1] - logits[row, piece])
    return point
