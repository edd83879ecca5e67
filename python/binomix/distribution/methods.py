"""Chooses the one-sided test that the options and the data call for."""

from typing import Literal, TypeAlias, TypedDict

from numpy.typing import ArrayLike

from binomix.counts import validate_counts
from binomix.distribution.analysis import Analysis
from binomix.distribution.dependence import trials_depend_on_rate
from binomix.distribution.one_sided import CutTest, Joined, OneSidedTest, Resampling
from binomix.options import Guarantee, check_choice, check_flag, check_whole
from binomix.runtime import RandomSource, draw_seed

Method: TypeAlias = Literal["scan", "count", "mmp", "profile"] | None
InformativeTrials: TypeAlias = bool | Literal["auto"]

METHODS = ("scan", "count")
MAX_RESAMPLES = 10_000_000

_WIDENED = (
    "The number of trials depends on the rate in these data, so the result was widened to one "
    "that holds under any such dependence."
)
_ASKED = "As asked, the result holds however the number of trials depends on the rate."


class MethodOptions(TypedDict, total=False):
    """The options that `cdf_band` documents, and that the other functions pass on."""

    method: Method
    simultaneous: bool
    informative_trials: InformativeTrials
    n_resamples: int
    rng: RandomSource
    workers: int | None
    progress: bool | None


def prepare(
    successes: ArrayLike,
    trials: ArrayLike,
    *,
    method: Method = None,
    simultaneous: bool = False,
    informative_trials: InformativeTrials = "auto",
    n_resamples: int = 9999,
    rng: RandomSource = None,
    workers: int | None = None,
    progress: bool | None = None,
) -> Analysis:
    counts = validate_counts(successes, trials)
    simultaneous = check_flag("simultaneous", simultaneous)
    name = check_choice("method", "scan" if method is None else method, METHODS)
    resampling = Resampling(
        check_whole("n_resamples", n_resamples, low=1, high=MAX_RESAMPLES), draw_seed(rng)
    )
    test: OneSidedTest = CutTest(name, resampling)
    guarantee: Guarantee = "proved"
    cautious = CutTest("informative", resampling)
    notes: tuple[str, ...] = ()
    if isinstance(informative_trials, str):
        if informative_trials != "auto":
            raise ValueError(
                f"informative_trials must be 'auto', True or False; got {informative_trials!r}"
            )
        if trials_depend_on_rate(counts.tally):
            test, notes = Joined(test, cautious, needs_both=True), (_WIDENED,)
    elif check_flag("informative_trials", informative_trials):
        test, guarantee, notes = cautious, "proved", (_ASKED,)
    return Analysis(
        counts, test, name, guarantee, simultaneous, bool(notes), notes, workers, progress
    )
