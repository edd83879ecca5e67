"""Groups of units by their number of trials, for data whose rates depend on it."""

import numpy as np

from binomix.arrays import Floats
from binomix.fit.cells import Rows

_MIN_UNITS = 6
# A needless split costs a little width, and a missed one costs coverage.
_STANDARD_ERRORS = 2.5


def split_by_trials(rows: Rows, depth: int = 3) -> list[Rows]:
    """Halve rows that are sorted by trials, for as long as the halves differ in their rates."""
    cuts = np.flatnonzero(np.diff(rows.trials)) + 1
    if depth == 0 or len(cuts) == 0:
        return [rows]
    running = np.cumsum(rows.units)
    cut = cuts[np.argmin(np.abs(running[cuts - 1] - running[-1] / 2))]
    fewer, more = rows.take(slice(cut)), rows.take(slice(cut, None))
    if min(fewer.units.sum(), more.units.sum()) < _MIN_UNITS or not _halves_differ(fewer, more):
        return [rows]
    return split_by_trials(fewer, depth - 1) + split_by_trials(more, depth - 1)


def _halves_differ(fewer: Rows, more: Rows) -> bool:
    successes = fewer.units @ fewer.successes + more.units @ more.successes
    common = float(successes / (fewer.units @ fewer.trials + more.units @ more.trials))
    for moment in (_mean_rate, _mean_square):
        (first, first_variance), (second, second_variance) = (
            moment(half, common) for half in (fewer, more)
        )
        if abs(first - second) > _STANDARD_ERRORS * np.sqrt(first_variance + second_variance):
            return True
    return False


def _mean_rate(rows: Rows, common: float) -> tuple[float, float]:
    return _average(rows, rows.successes / rows.trials, common * (1 - common) / rows.trials)


def _mean_square(rows: Rows, common: float) -> tuple[float, float]:
    """Of the true rates' distance from `common`. A single trial says nothing of it."""
    rows = rows.take(slice(np.searchsorted(rows.trials, 2), None))
    if rows.units.sum() < _MIN_UNITS:
        return 0.0, np.inf
    rates = rows.successes / rows.trials
    squares = (rates - common) ** 2 - rates * (1 - rates) / (rows.trials - 1)
    return _average(rows, squares, 2 * (common * (1 - common) / rows.trials) ** 2)


def _average(rows: Rows, values: Floats, noise: Floats) -> tuple[float, float]:
    """A mean that leans on the units with more trials, and its variance."""
    count = rows.units.sum()
    weights = rows.trials / (rows.trials + np.average(rows.trials, weights=rows.units))
    weights /= rows.units @ weights
    mean = rows.units @ (weights * values)
    observed = rows.units @ (weights * (values - mean)) ** 2 * count / (count - 1)
    # With rare events a half can show no spread at all, yet binomial `noise` remains.
    binomial = rows.units @ (weights**2 * noise)
    return float(mean), float(max(observed, binomial, (1e-14 * mean) ** 2))
