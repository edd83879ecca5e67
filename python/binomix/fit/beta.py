"""The first stage: beta distributions, weighted by their posterior probability."""

import numpy as np
from scipy.special import expit, log_expit

from binomix.arrays import Floats
from binomix.fit.candidates import Candidates, normalise
from binomix.fit.cells import Cells, empirical_logit

_CONCENTRATIONS = 16
_MEAN_STEPS = np.linspace(-3.2, 3.2, 9)


def weigh_betas(cells: Cells) -> Candidates:
    """A grid over mean and concentration, zoomed in on where the posterior lies."""
    low, high = np.log(0.02), np.log(100 * (cells.rows.units @ cells.rows.trials))
    for _ in range(6):
        log_concentrations = np.linspace(low, high, _CONCENTRATIONS)
        masses, log_prior = _beta_grid(cells, np.exp(log_concentrations))
        log_likelihood = np.log(masses @ cells.likelihood.T) @ cells.rows.units
        weights = normalise(log_prior + log_likelihood)
        likely = np.flatnonzero(weights.reshape(_CONCENTRATIONS, -1).sum(axis=1) > 1e-4)
        if likely[-1] - likely[0] >= _CONCENTRATIONS // 2:
            break
        low = log_concentrations[max(likely[0] - 1, 0)]
        high = log_concentrations[min(likely[-1] + 1, _CONCENTRATIONS - 1)]
    kept = weights > 1e-6
    return Candidates(masses[kept], weights[kept] / weights[kept].sum())


def _beta_grid(cells: Cells, concentrations: Floats) -> tuple[Floats, Floats]:
    """Cell masses and log prior weights, for means around the best one at each concentration."""
    successes, trials, units = cells.rows
    concentration = concentrations[:, None]
    # What a trial is worth, in independent trials, once those of a unit are correlated.
    worth = (concentration + 1) / (concentration + trials)
    centre, error = empirical_logit(worth @ (units * successes), worth @ (units * trials))
    mean = centre[:, None] + error[:, None] * _MEAN_STEPS
    a, b = concentration * expit(mean), concentration * expit(-mean)

    # Jeffreys' prior on the mean. That on the logits' spread has a Cauchy tail, and near 0 is flat
    # in the variance: one flat in the spread shrinks too hard for the intervals to cover.
    spread = np.sqrt(1 / a + 1 / b)
    log_prior = (log_expit(mean) + log_expit(-mean)) / 2 + np.log(
        error[:, None] * spread**2 / (1 + spread**2) ** 1.5
    )

    a, b, middles, widths = a.reshape(-1, 1), b.reshape(-1, 1), cells.middles, cells.widths
    log_masses = a * log_expit(middles) + b * log_expit(-middles) + np.log(widths)
    # Where the data allow rates beyond an end cell, it takes the whole of that exponential tail.
    if np.any(successes == 0):
        log_masses[:, :1] += np.log1p(1 / (a * widths[0]))
    if np.any(successes == trials):
        log_masses[:, -1:] += np.log1p(1 / (b * widths[-1]))
    return normalise(log_masses), log_prior.ravel()
