"""Speed of the fitted distribution, the table of units, the plots and the report."""

import contextlib
import io
import runpy
import tempfile
import time
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

import binomix as bx
from binomix.command import main
from binomix.plots import plot_funnel, save_plot

PUBLIC = Path(__file__).resolve().parents[3] / "shared"
UNITS = {"tiny": 10, "usual": 2_000, "large": 20_000}


def seconds(call, repeat=3):
    return min(timeit.repeat(call, timer=time.process_time, number=1, repeat=repeat))


def public_counts(name):
    counts = bx.read_counts(PUBLIC / "data" / f"{name}.csv")
    return counts.successes, counts.trials


def targets() -> Iterator[tuple[str, float, str, float]]:
    if not PUBLIC.exists():
        return
    scan_band = runpy.run_path(str(PUBLIC / "reference" / "scan_band.py"))["scan_band"]
    rates = np.linspace(0.10, 0.22, 13)
    baseline = seconds(partial(scan_band, *public_counts("va_copd"), rates, seed=0), repeat=1)
    ours = seconds(partial(bx.fit_distribution, *public_counts("lahman_career_batting")))
    yield (
        "fit_distribution on lahman_career_batting (target: a fifth)",
        ours,
        "NumPy scan band on va_copd",
        baseline,
    )


def shapes(units):
    rng = np.random.default_rng(0)
    for name, trials, rates in [
        ("rare events", rng.integers(10**4, 10**6, units), rng.gamma(2, 1e-5, units)),
        ("huge n", rng.integers(10**11, 10**12, units), rng.beta(2, 3, units)),
        ("n = 1", np.ones(units, np.int64), rng.beta(2, 3, units)),
        ("unequal n", (10 ** rng.uniform(0, 6, units)).astype(np.int64), rng.beta(8, 30, units)),
    ]:
        yield name, rng.binomial(trials, rates), trials


def run_command(*words):
    with contextlib.redirect_stdout(io.StringIO()):
        assert main(list(map(str, words))) == 0


def workloads(size) -> Iterator[tuple[str, Callable[[], object]]]:
    folder = tempfile.TemporaryDirectory()

    # The calls hold the folder, so it lasts as long as they do.
    def save(draw):
        save_plot(draw, Path(folder.name, "plot.png"))

    def command(name, shape, *options):
        run_command(name, Path(folder.name, f"{shape}.csv"), *options)

    for shape, successes, trials in shapes(UNITS[size]):
        fit = bx.fit_distribution(successes, trials)
        rows = np.column_stack([successes, trials])
        path = Path(folder.name, f"{shape}.csv")
        np.savetxt(path, rows, "%d", ",", header="successes,trials", comments="")
        page = path.with_suffix(".html")
        calls = {
            "fit_distribution": partial(bx.fit_distribution, successes, trials),
            "units": fit.units,
            "plot_fit": partial(save, fit.plot),
            "plot_units": partial(save, fit.units().plot),
            "plot_funnel": partial(save, partial(plot_funnel, successes, trials)),
            "binomix units": partial(command, "units", shape),
            "binomix report": partial(command, "report", shape, "-o", page, "--seed", 1),
        }
        for name, call in calls.items():
            yield f"{name}, {shape}", call


if __name__ == "__main__":
    for case, ours, peer, theirs in targets():
        print(f"{case}: {ours:.3f} s; {peer}: {theirs:.3f} s; ratio {ours / theirs:.3f}")
    for size in UNITS:
        for name, call in workloads(size):
            print(f"{size:6} {name:32} {seconds(call, repeat=1):8.3f} s", flush=True)
