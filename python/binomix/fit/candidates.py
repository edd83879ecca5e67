"""Weighted sets of distributions, which is how the fit holds its own uncertainty."""

from typing import NamedTuple

import numpy as np

from binomix.arrays import Floats


class Candidates(NamedTuple):
    masses: Floats
    """Shape (candidates, cells); each row sums to 1."""
    weights: Floats

    @property
    def mean(self) -> Floats:
        return self.weights @ self.masses


def normalise(log_weights: Floats) -> Floats:
    """Positive weights that sum to 1 along the last axis."""
    weights: Floats = np.exp(
        np.maximum(log_weights - log_weights.max(axis=-1, keepdims=True), -200)
    )
    weights /= weights.sum(axis=-1, keepdims=True)
    return weights
