"""Groups of units by their number of trials, for data whose rates depend on it."""

import numpy as np

from binomix.fit.cells import Rows

_MIN_UNITS = 15
_STANDARD_ERRORS = 3.0


def split_by_trials(rows: Rows, depth: int = 3) -> list[Rows]:
    """Halve rows that are sorted by trials, for as long as the halves differ in mean rate."""
    cuts = np.flatnonzero(np.diff(rows.trials)) + 1
    if depth == 0 or len(cuts) == 0:
        return [rows]
    running = np.cumsum(rows.units)
    cut = cuts[np.argmin(np.abs(running[cuts - 1] - running[-1] / 2))]
    fewer = Rows(*(column[:cut] for column in rows))
    more = Rows(*(column[cut:] for column in rows))
    if min(fewer.units.sum(), more.units.sum()) < _MIN_UNITS or not _means_differ(fewer, more):
        return [rows]
    return split_by_trials(fewer, depth - 1) + split_by_trials(more, depth - 1)


def _means_differ(*halves: Rows) -> bool:
    means = [np.average(half.successes / half.trials, weights=half.units) for half in halves]
    common = np.average(means, weights=[half.units.sum() for half in halves])
    variance = 0.0
    for half, mean in zip(halves, means, strict=True):
        observed = half.units @ (half.successes / half.trials - mean) ** 2
        # With rare events a half can show no spread at all, yet its mean is not known exactly.
        binomial = common * (1 - common) * np.sum(half.units / half.trials)
        variance += max(observed, binomial) / half.units.sum() ** 2
    return bool(abs(means[0] - means[1]) > _STANDARD_ERRORS * np.sqrt(variance) + 1e-15)
