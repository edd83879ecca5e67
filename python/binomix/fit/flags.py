"""Which units differ from a benchmark rate. Nothing here depends on the fitted distribution."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc, betaincc

from binomix.arrays import Floats
from binomix.fit.cells import Rows
from binomix.options import check_level, check_probability


class Flags(NamedTuple):
    """The verdict on each row of counts."""

    benchmark: float
    fdr: float
    pvalue: Floats
    qvalue: Floats
    flag: NDArray[np.str_]


def flag_rows(rows: Rows, benchmark: float | None, fdr: float) -> Flags:
    """Exact binomial tests, adjusted by Benjamini and Hochberg's rule.

    Posterior probabilities would flag more units, but their error rate is only as right as the
    fit, and is far too high when the units all sit at the benchmark.
    """
    fdr = check_level("fdr", fdr)
    successes, trials, units = rows
    if benchmark is None:
        benchmark = float(units @ successes / (units @ trials))
    benchmark = check_probability("benchmark", benchmark)

    above, below = successes / trials > benchmark, successes / trials < benchmark
    tail = np.ones(len(units))
    tail[above] = at_least(successes[above], trials[above], benchmark)
    tail[below] = at_most(successes[below], trials[below], benchmark)
    pvalue = np.minimum(2 * tail, 1)

    order = np.argsort(pvalue)
    adjusted = pvalue[order] * units.sum() / np.cumsum(units[order])
    qvalue = np.empty(len(units))
    qvalue[order] = np.minimum.accumulate(adjusted[::-1])[::-1]
    flag = np.where(qvalue <= fdr, np.where(above, "above", "below"), "")
    return Flags(benchmark, fdr, pvalue, qvalue, flag)


def at_least(successes: Floats, trials: Floats, rate: float) -> Floats:
    """The binomial's upper tail, continuous in `successes` above 0."""
    return np.asarray(betainc(successes, trials - successes + 1, rate), np.float64)


def at_most(successes: Floats, trials: Floats, rate: float) -> Floats:
    """The binomial's lower tail, continuous in `successes` below `trials`."""
    return np.asarray(betaincc(successes + 1, trials - successes, rate), np.float64)
