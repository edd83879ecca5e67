"""Counts that know their units' names, and what was left out on the way to them."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from binomix.arrays import Ints, read_only
from binomix.results import Columns, Result, format_table, plural


@dataclass(frozen=True, eq=False, repr=False)
class UnitCounts(Result):
    """Successes and trials for each unit, in the order in which the units first appear.

    Attributes
    ----------
    units : numpy.ndarray
        The units' labels. Those read from a file are strings.
    successes, trials : numpy.ndarray
        One count for each unit.
    n_dropped : int
        How many rows were left out because a value was missing.
    n_ungrouped : int
        For one group of a file: how many of the file's rows were left out for having no group.
    rounded : bool
        Whether the successes were worked out from percentages.
    """

    units: NDArray[Any]
    successes: Ints
    trials: Ints
    n_dropped: int = 0
    n_ungrouped: int = 0
    rounded: bool = False

    def __post_init__(self) -> None:
        for array in (self.units, self.successes, self.trials):
            read_only(array)

    @property
    def n_units(self) -> int:
        """How many units have at least one trial, and so take part in an analysis."""
        return int((self.trials > 0).sum())

    @property
    def notes(self) -> list[str]:
        """What a reader of any result from these counts should be told."""
        notes = []
        for count, lack in ((self.n_dropped, "a missing value"), (self.n_ungrouped, "no group")):
            if count:
                notes.append(
                    f"Left out {plural(count, 'row')} with {lack}. "
                    "The result holds only if such rows are missing at random."
                )
        if idle := len(self.trials) - self.n_units:
            notes.append(f"Left out {plural(idle, 'unit')} with no trials.")
        if self.rounded:
            notes.append("Successes were worked out from percentages and rounded to whole counts.")
        return notes

    def columns(self) -> Columns:
        return {"unit": self.units, "successes": self.successes, "trials": self.trials}

    def to_dict(self) -> dict[str, Any]:
        return dict(vars(self))

    def __repr__(self) -> str:
        title = f"Counts of {plural(len(self.units), 'unit')}"
        return "\n".join([title, format_table(self.columns(), max_rows=10), *self.notes])
