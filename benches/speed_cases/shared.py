"""Timers, the baseline and the untuned shapes of data that the cases share."""

import runpy
import time
import timeit
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import cache
from io import StringIO
from pathlib import Path

import numpy as np

from binomix.command import main
from public_data import public_counts, usual_rates


def least_time(call: Callable[[], object], repeat: int = 3, number: int = 1) -> float:
    return min(timeit.repeat(call, number=number, repeat=repeat)) / number


def race(*calls: Callable[[], object], repeats: int) -> list[float]:
    """The least time of each call. They take turns, so that all meet the same load."""
    seconds = np.empty((repeats, len(calls)))
    for repeat, index in np.ndindex(seconds.shape):
        start = time.perf_counter()
        calls[index]()
        seconds[repeat, index] = time.perf_counter() - start
    return seconds.min(axis=0).tolist()


@cache
def baseline_time() -> float:
    """B: the scan band's NumPy twin on va_copd or, without it, on as many simulated hospitals."""
    twin = runpy.run_path(str(Path(__file__).parents[2] / "tests" / "twins" / "scan.py"))["band"]
    rng = np.random.default_rng(0)
    trials = rng.integers(25, 460, 126)
    data = public_counts("va_copd") or (rng.binomial(trials, 0.168), trials)
    return least_time(lambda: twin(*data, usual_rates("va_copd")), repeat=2)


def shapes(units):
    rng = np.random.default_rng(0)
    for name, trials, rates in [
        ("rare events", rng.integers(10**4, 10**6, units), rng.gamma(2, 1e-5, units)),
        ("huge n", rng.integers(10**11, 10**12, units), rng.beta(2, 3, units)),
        ("n = 1", np.ones(units, np.int64), rng.beta(2, 3, units)),
        ("unequal n", (10 ** rng.uniform(0, 6, units)).astype(np.int64), rng.beta(8, 30, units)),
    ]:
        yield name, rng.binomial(trials, rates), trials


def run_command(*words: object) -> None:
    with redirect_stdout(StringIO()):
        if status := main(list(map(str, words))):
            raise RuntimeError(f"binomix {words[0]} ended with status {status}")
