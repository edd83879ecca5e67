"""How often each side of each band misses the true CDF, on simulated data.

    python benches/band_coverage.py [STUDY ...] [--scale 2] [--verbose]

A study fails if any count of misses is too high for Monte Carlo error, judged at 1% over all its
counts. The exit status is 1 if a sound method fails, or one that is known to fail passes.
"""

import argparse
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from scipy import stats
from threadpoolctl import threadpool_limits

import band_cells as bc
import binomix as bx
from markdown_table import print_header, print_row


def limits(successes, trials, rates, level, rng, **options):
    options = {"n_resamples": 399, "informative_trials": False, "workers": 1, **options}
    band = bx.cdf_band(successes, trials, rates, confidence_level=level, rng=rng, **options)
    return band.rates, band.low, band.high


def noiseless_limits(successes, trials, rates, level, rng):
    """Broken on purpose: Clopper and Pearson's limits, as if raw rates were true ones."""
    below, units = (successes / trials <= rates[:, None]).sum(axis=1), len(trials)
    low = stats.beta.ppf((1 - level) / 2, below, units - below + 1)
    high = stats.beta.isf((1 - level) / 2, below + 1, units - below)
    return rates, np.nan_to_num(low, nan=0), np.nan_to_num(high, nan=1)


def by_side(level, below, above):
    """Each side at each rate."""
    return np.concatenate([below, above]), (1 - level) / 2


def by_rate(level, below, above):
    """Either side at each rate, with the allowance for data that only hint at a dependence."""
    return below | above, 0.07


def anywhere(level, below, above):
    return np.array([(below | above).any()]), 1 - level


def by_place(level, below, above):
    """Each side at eleven places along a grid that moves with the data."""
    places = np.linspace(0, len(below) - 1, 11).round().astype(int)
    return by_side(level, below[places], above[places])


@dataclass(frozen=True)
class Study:
    cells: list
    sets: int
    options: dict = field(default_factory=dict)
    levels: tuple = (0.95,)
    misses: Callable = by_side
    limits: Callable = limits
    is_broken: bool = False


SIZES = (5, 50, 500, 5000)
LEVELS = (0.8, 0.95, 0.99)
HARD = (bc.POINT.at_boundary(), bc.LIGHT.at_boundary())
SKEWED = bc.Trials(1, 10_000, decay=0.8)
DEPENDENT = bc.trends((0.03, 0.06, 0.12, 0.25, 0.5, -0.1, -1))
# Here the units with many trials hide the others, which breaks a band that ignores the dependence.
SPLIT = bc.two_kinds((100, 400, 2000), (1, 5), [(0.1, 0.5), (0.6, 0.2)])
SPLIT += bc.two_kinds((400, 2000), (1, 5), [(0.2, 0.4)])
# And here the others are too few to show that their rate differs.
HIDDEN = bc.two_kinds([30], [1], [(0.1, 0.5), (0.2, 0.4)])
PUBLISHED = bx.MMP([0, 0.3, 0.6, 1], null="extreme")
FIVE = np.linspace(0, 1, 6)
BOUNDARY = [atoms.at_boundary() for atoms in (bc.POINT, bc.EXTREME, bc.NEAR, bc.SCATTERED)]

STUDIES = {
    "scan": Study(bc.cells(SIZES), 800),
    "scan-large": Study(
        bc.cells([40_000], [bc.Trials(1, 10**6, most_sizes=300)], (bc.POINT, bc.EXTREME)), 400
    ),
    "count": Study(bc.cells(SIZES[:3]), 300, {"method": "count"}),
    "default-grid": Study(
        bc.cells((5, 100), (bc.UNEQUAL, bc.Trials(10**6, 10**6))), 300, misses=by_place
    ),
    "profile": Study(bc.cells(SIZES), 200, {"method": "profile"}, LEVELS),
    "profile-large": Study(
        bc.cells([100_000], (bc.EQUAL, bc.Trials(10_000, 10_000), SKEWED), HARD)
        + bc.cells([5000], [SKEWED], HARD),
        200,
        {"method": "profile"},
        LEVELS,
    ),
    "simultaneous": Study(bc.cells((5, 50, 500)), 25, {"simultaneous": True}, (0.8,), anywhere),
    "mmp": Study(
        bc.cells((5, 129), populations=BOUNDARY) + bc.cells((500, 5000), [bc.EQUAL], BOUNDARY),
        300,
        {"method": "mmp", "n_resamples": 199},
    ),
    "mmp-smooth": Study(
        bc.cells([50], [bc.UNEQUAL], (bc.BETA, bc.U_SHAPED, bc.BIMODAL)),
        100,
        {"method": "mmp", "n_resamples": 199},
    ),
    "mmp-five": Study(
        bc.cells([129], [bc.EQUAL, bc.Trials(5, 5)], BOUNDARY),
        400,
        {"method": bx.MMP(FIVE), "n_resamples": 199},
    ),
    "mmp-two": Study(
        bc.cells([50], populations=BOUNDARY), 500, {"method": bx.MMP([0, 1]), "n_resamples": 199}
    ),
    "informative": Study(bc.trends((0.5, -1)), 300, {"informative_trials": True}),
    "informative-simultaneous": Study(
        bc.trends((0.5, -1)),
        300,
        {"informative_trials": True, "simultaneous": True},
        misses=anywhere,
    ),
    "auto-scan": Study(DEPENDENT, 150, {"informative_trials": "auto"}, misses=by_rate),
    "auto-profile": Study(
        DEPENDENT, 150, {"informative_trials": "auto", "method": "profile"}, misses=by_rate
    ),
    "split-scan": Study(SPLIT, 300, {"informative_trials": "auto"}, misses=by_rate),
    "split-profile": Study(
        SPLIT, 300, {"informative_trials": "auto", "method": "profile"}, misses=by_rate
    ),
    "hidden-informative": Study(HIDDEN + SPLIT, 300, {"informative_trials": True}),
    "hidden-auto": Study(
        HIDDEN, 300, {"informative_trials": "auto"}, misses=by_rate, is_broken=True
    ),
    "broken-noiseless": Study(bc.cells([50]), 200, limits=noiseless_limits, is_broken=True),
    "broken-uninformative": Study(SPLIT, 50, misses=by_rate, is_broken=True),
    "broken-published": Study(
        bc.cells([129], [bc.EQUAL], [bc.NEAR.at_boundary()]),
        300,
        {"method": PUBLISHED, "n_resamples": 199},
        (0.9,),
        is_broken=True,
    ),
}


def count_misses(study, sets, cell):
    """For each level, the misses of each kind and the rate that is allowed."""
    rng = np.random.default_rng(list(str(cell).encode()))
    rates = None if study.misses is by_place else np.array(cell.population.rates)
    counts, allowed = [0] * len(study.levels), [0] * len(study.levels)
    for _ in range(sets):
        successes, trials = cell.draw(rng)
        for index, level in enumerate(study.levels):
            grid, low, high = study.limits(successes, trials, rates, level, rng, **study.options)
            truth = cell.population.cdf(grid)
            missed, allowed[index] = study.misses(level, truth < low, truth > high)
            counts[index] += missed.astype(int)
    return counts, allowed


def holds(counts, sets, allowed):
    return stats.binom.sf(counts.max() - 1, sets, allowed) * counts.size > 0.01


def report(name, study, sets, results, verbose=False):
    """Print a row for each level, and return whether the study came out as it should."""
    verdicts = []
    for index, level in enumerate(study.levels):
        by_cell, allowed = [counts[index] for counts, _ in results], results[0][1][index]
        if verbose:
            for cell, counts in zip(study.cells, by_cell, strict=True):
                print(f"  {cell}: {(counts / sets).round(3).tolist()}")
        worst = int(np.argmax([counts.max() for counts in by_cell]))
        verdicts.append(holds(np.concatenate(by_cell), sets, allowed))
        design, missed = f"{len(by_cell)} × {sets:,}", f"{by_cell[worst].max() / sets:.1%}"
        verdict = "holds" if verdicts[-1] else "FAILS"
        print_row(
            name, f"{level:.0%}", design, f"{allowed:.1%}", missed, study.cells[worst], verdict
        )
    return all(verdicts) != study.is_broken


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=list(STUDIES), help=", ".join(STUDIES))
    parser.add_argument("--scale", type=float, default=1, help="multiplies the data sets per cell")
    parser.add_argument("--verbose", action="store_true", help="print every cell's miss rates")
    arguments = parser.parse_args()
    print_header("Study", "Level", "Cells × sets", "Allowed", "Worst", "Worst cell", "Verdict")
    outcomes = []
    with ProcessPoolExecutor(initializer=threadpool_limits, initargs=(1,)) as pool:
        for name in arguments.studies:
            study = STUDIES[name]
            sets = round(study.sets * arguments.scale)
            results = list(pool.map(partial(count_misses, study, sets), study.cells))
            outcomes.append(report(name, study, sets, results, arguments.verbose))
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    raise SystemExit(main())
