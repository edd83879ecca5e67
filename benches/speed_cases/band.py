"""Speed of the bands, tests and surface."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import binomix as bx
from public_data import NAMES, public_counts, usual_rates
from speed_cases.shared import baseline_time, least_time, race, run_command, shapes

UNITS = {"tiny": 10, "usual": 200, "large": 2_000}
LAHMAN = "lahman_career_batting"


def band(data, rates, **options):
    """The estimate is computed on demand, so ask for it."""
    return bx.cdf_band(*data, rates, rng=1, **options).estimate


def simulated():
    rng = np.random.default_rng(0)
    for name, trials in {
        "1,000,000 units of 20 trials": np.full(10**6, 20),
        "200 units of up to 10^9 trials": (10 ** rng.uniform(0, 9, 200)).astype(np.int64),
        "1,000,000 units of 1 to 1,000 trials": rng.integers(1, 1001, 10**6),
    }.items():
        yield name, (rng.binomial(trials, rng.beta(2, 3, len(trials))), trials)


def targets() -> Iterator[tuple[str, float, str, float]]:
    data = {name: public_counts(name) for name in (*NAMES, LAHMAN)} | dict(simulated())
    published = bx.MMP(np.linspace(0, 1, 6), null="extreme")
    for label, options, names in [
        ("scan", {}, data),
        ("mmp as published, 999 resamples", {"method": published, "n_resamples": 999}, NAMES[:1]),
        ("mmp, 999 resamples", {"method": "mmp", "n_resamples": 999}, NAMES[:3]),
        ("profile", {"method": "profile"}, (*NAMES, LAHMAN)),
        ("simultaneous", {"simultaneous": True}, (*NAMES, LAHMAN)),
    ]:
        for name in filter(data.get, names):
            call = partial(band, data[name], usual_rates(name), **options)
            if (ours := least_time(call, 1)) < 1:
                ours = least_time(call, 5)
            yield f"{label}, {name}", ours, "B", baseline_time()
    for name in filter(data.get, ("surgery_nodes", "lord_cressie")):
        calls = (partial(band, data[name], usual_rates(), workers=count) for count in (2, 1))
        two, one = race(*calls, repeats=7)
        yield f"scan on 2 workers, {name}", two, "1 worker", one


def workloads(size) -> Iterator[tuple[str, Callable[[], object]]]:
    for shape, *data in shapes(UNITS[size]):
        middle = float(np.average(data[0] / data[1]))
        mmp = {"method": "mmp", "n_resamples": 199}
        calls = {
            "cdf_band": partial(band, data, None),
            "cdf_band, count": partial(band, data, None, method="count"),
            "cdf_band, profile": partial(band, data, None, method="profile"),
            "cdf_band, simultaneous": partial(band, data, None, simultaneous=True),
            "cdf_band, mmp at one rate": partial(band, data, [middle], **mmp),
            "cdf_test": partial(bx.cdf_test, *data, middle, 0.4),
            "significance_surface": partial(bx.significance_surface, *data),
            "share_above": partial(bx.share_above, *data, middle),
            "share_below": partial(bx.share_below, *data, middle),
            "share_between": partial(bx.share_between, *data, middle / 2, middle),
            "mmp_statistic": partial(bx.mmp_statistic, *data, middle, 0.4, edges=[0.2, 0.7, 0.9]),
        }
        for name, call in calls.items():
            yield f"{name}, {shape}", call
        with TemporaryDirectory() as folder:
            path = Path(folder, "counts.csv")
            np.savetxt(path, np.transpose(data), "%d", ",", header="successes,trials", comments="")
            yield f"binomix band, {shape}", partial(run_command, "band", path)
