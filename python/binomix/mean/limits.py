"""What a method supplies: lower confidence limits, as a function of the level and back.

A level is given as a normal score: the limit at score z misses with chance Φ(−z). An upper limit
is the lower limit of the mirrored data, so each method has one side only. A p-value is the level
at which the limit meets the null, so test and interval cannot disagree.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy import special

from binomix.arrays import Floats
from binomix.mean.chunks import take
from binomix.mean.crossing import find_crossing
from binomix.mean.tails import MAX_STUDENT_SCORE, MIN_SCORE, level_score
from binomix.options import Alternative, Guarantee


class LowerLimit(ABC):
    """The lower limits of a batch of data sets."""

    @abstractmethod
    def at(self, score: Floats) -> Floats:
        """The limits at these scores. They fall as the score rises."""

    def score(self, null: Floats) -> Floats:
        """The scores below which the limits exceed `null`."""
        # Most data sets cross in a narrow range, where limits are quickest to compute.
        above = self.at(np.full_like(null, 1.0)) > null
        beyond = above & (self.at(np.full_like(null, 5.0)) > null)
        low = np.select([beyond, above], [5.0, 1.0], MIN_SCORE)
        high = np.select([beyond, above], [MAX_STUDENT_SCORE, 5.0], 1.0)
        return find_crossing(
            lambda score, limit, null: limit.at(score) - null, low, high, self, null, within=1e-10
        )


@dataclass(frozen=True, eq=False)
class Limits:
    """Both sides, for a quantity that runs from `least` to 1: a rate, or a difference of two."""

    lower: LowerLimit
    mirrored: LowerLimit
    """The lower limit of 1 − rate, or of −difference."""
    estimate: Floats
    guarantee: Guarantee
    least: float = 0.0

    def interval(self, level: float, alternative: Alternative) -> tuple[Floats, Floats]:
        z = level_score(level, alternative)
        score = np.full_like(self.estimate, z)
        low, high = np.full_like(score, self.least), np.ones_like(score)
        if alternative != "less":
            low = np.clip(self.lower.at(score), self.least, 1)
        if alternative != "greater":
            high = np.clip(self._mirror(self.mirrored.at(score)), self.least, 1)
        if z >= 0:
            # Mirroring rounds, which must not move a limit past the estimate.
            low, high = np.minimum(low, self.estimate), np.maximum(high, self.estimate)
        return low, high

    def pvalue(self, null: float, alternative: Alternative) -> Floats:
        nulls = np.full_like(self.estimate, null)
        # Of two sides, only the one whose limit moves towards the null can reject it.
        two_sided = alternative == "two-sided"
        below = self.estimate > null if two_sided else np.full(len(nulls), alternative == "greater")
        score = np.empty_like(nulls)
        for side, chosen, target in (
            (self.lower, below, nulls),
            (self.mirrored, ~below, self._mirror(nulls)),
        ):
            if chosen.any():
                sets = slice(None) if chosen.all() else np.flatnonzero(chosen)
                score[sets] = take(side, sets).score(target[sets])
        pvalue: Floats = np.minimum((1 + two_sided) * special.ndtr(-score), 1)
        return pvalue

    def _mirror(self, values: Floats) -> Floats:
        return (1 + self.least) - values
