"""Groups of units by their number of trials, for data whose rates depend on it."""

import numpy as np

from binomix.fit.cells import Rows

_MIN_UNITS = 6
# A needless split costs a little width, and a missed one costs coverage.
_STANDARD_ERRORS = 2.5


def split_by_trials(rows: Rows, depth: int = 3) -> list[Rows]:
    """Halve rows that are sorted by trials, for as long as the halves differ in mean rate."""
    cuts = np.flatnonzero(np.diff(rows.trials)) + 1
    if depth == 0 or len(cuts) == 0:
        return [rows]
    running = np.cumsum(rows.units)
    cut = cuts[np.argmin(np.abs(running[cuts - 1] - running[-1] / 2))]
    fewer, more = rows.take(slice(cut)), rows.take(slice(cut, None))
    if min(fewer.units.sum(), more.units.sum()) < _MIN_UNITS or not _means_differ(fewer, more):
        return [rows]
    return split_by_trials(fewer, depth - 1) + split_by_trials(more, depth - 1)


def _means_differ(fewer: Rows, more: Rows) -> bool:
    successes = fewer.units @ fewer.successes + more.units @ more.successes
    common = float(successes / (fewer.units @ fewer.trials + more.units @ more.trials))
    (first, first_variance), (second, second_variance) = (
        _mean_rate(half, common) for half in (fewer, more)
    )
    return bool(abs(first - second) > _STANDARD_ERRORS * np.sqrt(first_variance + second_variance))


def _mean_rate(rows: Rows, common: float) -> tuple[float, float]:
    """A mean that leans on the units with more trials, and its variance."""
    count, rates = rows.units.sum(), rows.successes / rows.trials
    weights = rows.trials / (rows.trials + np.average(rows.trials, weights=rows.units))
    weights /= rows.units @ weights
    mean = rows.units @ (weights * rates)
    observed = rows.units @ (weights * (rates - mean)) ** 2 * count / (count - 1)
    # With rare events a half can show no spread at all, yet its mean is not known exactly.
    binomial = common * (1 - common) * (rows.units @ (weights**2 / rows.trials))
    return float(mean), max(float(observed), float(binomial), 1e-28)
