"""Speed of the fitted distribution, the table of units, the plots and the report."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

import binomix as bx
from binomix.plots import plot_funnel, save_plot
from public_data import public_counts
from speed_cases.shared import baseline_time, least_time, run_command, shapes

UNITS = {"tiny": 10, "usual": 2_000, "large": 20_000}


def targets() -> Iterator[tuple[str, float, str, float]]:
    if data := public_counts("lahman_career_batting"):
        ours = least_time(partial(bx.fit_distribution, *data))
        yield "fit_distribution, lahman_career_batting", ours, "B", baseline_time()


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
