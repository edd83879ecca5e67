"""The table of units."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from binomix.arrays import Floats, Ints, read_only
from binomix.results import Columns, Result, format_table, format_value, plural

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_COLUMNS = ("successes", "trials", "raw", "shrunken", "low", "high", "pvalue", "qvalue", "flag")


@dataclass(frozen=True, eq=False, repr=False)
class UnitTable(Result):
    """A row for each unit that has at least one trial, in the order given.

    Attributes
    ----------
    units : numpy.ndarray
        The units' ids.
    successes, trials, raw : numpy.ndarray
        The counts, and their ratio.
    shrunken, low, high : numpy.ndarray
        The posterior mean of the unit's true rate, and its interval. The intervals hold their
        level on average over the units, approximately, and not for each unit.
    pvalue, qvalue : numpy.ndarray
        The exact two-sided binomial test against `benchmark`, and the least `fdr` that would flag
        the unit.
    flag : numpy.ndarray
        "above", "below" or "".
    benchmark, fdr, confidence_level : float
        The settings used.
    n_dropped : int
        How many units were left out for having no trials.
    """

    units: NDArray[Any]
    successes: Ints
    trials: Ints
    raw: Floats
    shrunken: Floats
    low: Floats
    high: Floats
    pvalue: Floats
    qvalue: Floats
    flag: NDArray[np.str_]
    benchmark: float
    fdr: float
    confidence_level: float
    n_dropped: int

    def __post_init__(self) -> None:
        for name in ("units", *_COLUMNS):
            read_only(getattr(self, name))

    @property
    def n_units(self) -> int:
        return len(self.units)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the units in order, with their intervals: see `binomix.plots.plot_units`."""
        from binomix.plots import plot_units

        return plot_units(self, ax)

    def columns(self) -> Columns:
        return {"unit": self.units, **{name: getattr(self, name) for name in _COLUMNS}}

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "n_units": self.n_units}

    def to_text(self, max_rows: int | None = None) -> str:
        above, below = (np.count_nonzero(self.flag == side) for side in ("above", "below"))
        return (
            f"Shrunken rates of {plural(self.n_units, 'unit')}, "
            f"with {100 * self.confidence_level:g}% intervals\n"
            f"{format_table(self.columns(), max_rows=max_rows)}\n"
            f"Flagged {above:,} above and {below:,} below {format_value(self.benchmark)}, "
            f"at a false discovery rate of {100 * self.fdr:g}%."
        )

    def __repr__(self) -> str:
        return self.to_text(max_rows=20)
