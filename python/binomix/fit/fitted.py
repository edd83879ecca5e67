"""The fitted distribution, as users see it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from binomix.arrays import Floats, read_only
from binomix.counts import Counts, validate_counts
from binomix.fit.cells import Rows
from binomix.fit.model import Model, fit_model
from binomix.fit.strata import split_by_trials
from binomix.results import Result


@dataclass(frozen=True, eq=False, repr=False)
class FittedDistribution(Result):
    """A smooth estimate of the distribution of the units' true rates."""

    counts: Counts
    _strata: tuple[tuple[Rows, Model], ...]
    _logits: Floats
    _shares: Floats

    def cdf(self, rate: ArrayLike) -> Any:
        """The estimated share of units whose true rate is at most `rate`."""
        return np.interp(logit(np.asarray(rate, float)), self._logits, self._shares)

    def ppf(self, share: ArrayLike) -> Any:
        """The rate at or below which this share of units is estimated to lie."""
        return expit(np.interp(np.asarray(share, float), self._shares, self._logits))

    def to_dict(self) -> dict[str, Any]:
        return {"n_units": self.counts.n_units, "n_dropped": self.counts.n_dropped}


def fit_distribution(successes: ArrayLike, trials: ArrayLike) -> FittedDistribution:
    """Estimate the distribution of the units' true rates."""
    return fit_counts(validate_counts(successes, trials))


def fit_counts(counts: Counts) -> FittedDistribution:
    """`fit_distribution` for counts that are already validated."""
    rows = Rows(*(column.astype(np.float64) for column in counts.tally))
    strata = tuple((stratum, fit_model(stratum)) for stratum in split_by_trials(rows))
    logits = np.unique(np.concatenate([model.edges for _, model in strata]))
    units = np.zeros(len(logits))
    for stratum, model in strata:
        shares = np.append(0, np.cumsum(model.masses))
        units += stratum.units.sum() * np.interp(logits, model.edges, shares)
    return FittedDistribution(counts, strata, read_only(logits), read_only(units / units[-1]))
