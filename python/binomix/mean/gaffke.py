"""Gaffke's bound for the mean of values in [0, 1], which holds for every distribution."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from binomix import _core
from binomix.arrays import Floats
from binomix.mean.crossing import find_crossing
from binomix.mean.limits import Limits, LowerLimit

MAX_UNITS = 1_000_000


@dataclass(frozen=True, eq=False)
class GaffkeLimit(LowerLimit):
    """For a quantity from `least` to 1."""

    values: Floats
    """A row for each data set, scaled to [0, 1] and in order, with NaN for an absent unit."""
    least: float

    def at(self, score: Floats) -> Floats:
        ends = np.zeros_like(score), np.nanmax(self.values, axis=1)
        scaled = find_crossing(
            lambda null, limit, score: limit._scaled_score(null) - score, *ends, self, score
        )
        return self.least + (1 - self.least) * scaled

    def score(self, null: Floats) -> Floats:
        return self._scaled_score((null - self.least) / (1 - self.least))

    def _scaled_score(self, null: Floats) -> Floats:
        score: Floats = -special.ndtri(_core.mean.gaffke_pvalues(self.values, null))
        return score


def gaffke_limits(values: Floats, estimate: Floats, *, least: float = 0.0) -> Limits:
    if values.shape[1] > MAX_UNITS:
        raise ValueError(
            f"method 'gaffke' takes at most {MAX_UNITS:,} units; got {values.shape[1]:,}"
        )
    scaled = np.ascontiguousarray(np.sort((values - least) / (1 - least), axis=1))
    sides = GaffkeLimit(scaled, least), GaffkeLimit(1 - scaled, least)
    return Limits(*sides, estimate, "proved", least)
