"""The two likelihood-ratio methods: the pointwise profile, and the confidence set."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from binomix import _core
from binomix.arrays import Floats
from binomix.counts import Tally
from binomix.distribution.one_sided import Answers
from binomix.distribution.sides import Side
from binomix.options import Guarantee


@dataclass(frozen=True)
class ProfileTest:
    """Rejects a share whose profile likelihood is too far below the maximum."""

    def answer(self, runner: _core.Runner, sides: Sequence[Side], alpha: float | None) -> Answers:
        return Answers.from_core(_core.distribution.profile_test(runner, sides, alpha, None))

    def guarantee(self, rates: Floats) -> Guarantee:
        return "simulated"


@dataclass(frozen=True)
class ConfidenceSet:
    """The distributions whose likelihood is at least α times a predictive density."""

    log_predictive: float

    @classmethod
    def of(cls, tally: Tally, seed: int) -> "ConfidenceSet":
        # This needs SciPy, which the other methods' limits do not.
        from binomix.distribution.predictive import log_predictive

        return cls(log_predictive(tally, seed))

    def answer(self, runner: _core.Runner, sides: Sequence[Side], alpha: float | None) -> Answers:
        return Answers.from_core(
            _core.distribution.profile_test(runner, sides, alpha, self.log_predictive)
        )

    def guarantee(self, rates: Floats) -> Guarantee:
        return "proved"
