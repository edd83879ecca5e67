"""From a row per trial to counts per unit."""

import numpy as np
from numpy.typing import ArrayLike

from binomix.counts.unit_counts import UnitCounts
from binomix.counts.validated import refuse_first, whole_numbers


def count_by_unit(outcomes: ArrayLike, units: ArrayLike) -> UnitCounts:
    """Count the successes and trials of each unit, from a row per trial."""
    hits, labels = whole_numbers("outcomes", outcomes), np.asarray(units)
    refuse_first("outcomes", hits, hits > 1, "must be 0 or 1")
    if hits.ndim != 1 or hits.shape != labels.shape:
        raise ValueError("outcomes and units must have one value per trial")
    refuse_first("units", labels, labels != labels, "must not be missing")
    names, first, codes = np.unique(labels, return_index=True, return_inverse=True)
    order = np.argsort(first)
    successes = np.bincount(codes, hits).astype(np.int64)
    return UnitCounts(names[order], successes[order], np.bincount(codes)[order])
