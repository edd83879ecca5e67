"""The one place that checks counts."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from binomix.arrays import Bools, Ints, read_only

MAX_UNITS = 100_000_000
MAX_TRIALS = 10**12


class Tally(NamedTuple):
    """The distinct (successes, trials) pairs, sorted by trials and then by successes."""

    successes: Ints
    trials: Ints
    units: Ints
    """How many units have each pair."""


@dataclass(frozen=True, eq=False)
class Counts:
    """Valid counts of the units that have at least one trial."""

    successes: Ints
    trials: Ints
    kept: Bools
    """Which of the given units these are."""

    @property
    def n_units(self) -> int:
        return len(self.trials)

    @property
    def n_dropped(self) -> int:
        return len(self.kept) - self.n_units

    @cached_property
    def tally(self) -> Tally:
        """Units with equal counts merged, which also removes any effect of the rows' order."""
        base = int(self.trials.max()) + 1
        if base < 2**31:
            keys, units = np.unique(self.trials * base + self.successes, return_counts=True)
            trials, successes = np.divmod(keys, base)
        else:
            # Complex numbers sort by real and then imaginary part, and hold these counts exactly.
            pairs, units = np.unique(self.trials + 1j * self.successes, return_counts=True)
            trials, successes = pairs.real.astype(np.int64), pairs.imag.astype(np.int64)
        return Tally(successes, trials, units.astype(np.int64))


def validate_counts(successes: ArrayLike, trials: ArrayLike) -> Counts:
    """Check one data set, and leave out its units with no trials."""
    x, n = np.atleast_1d(whole_numbers("successes", successes)), whole_numbers("trials", trials)
    for name, array in (("successes", x), ("trials", n)):
        if array.ndim > 1:
            raise ValueError(f"{name} must have one value per unit; got shape {array.shape}")
    if n.ndim == 1 and len(n) != len(x):
        raise ValueError(
            f"successes has {len(x)} values but trials has {len(n)}: "
            f"position {min(len(x), len(n))} has no partner"
        )
    n = np.broadcast_to(n, x.shape)
    refuse_first("successes", x, x > n, "must not exceed trials")
    kept = n > 0
    if not kept.any():
        raise ValueError("trials is 0 for every unit, so there is nothing to analyse")
    return Counts(read_only(x[kept]), read_only(n[kept]), read_only(kept))


def whole_numbers(name: str, values: ArrayLike) -> Ints:
    """`values` as int64, if they are all counts."""
    try:
        array = np.asanyarray(values)
    except ValueError:
        raise ValueError(f"{name} must be numbers in a regular array; got ragged rows") from None
    if array.size == 0:
        raise ValueError(f"{name} is empty")
    if array.size > MAX_UNITS:
        raise ValueError(f"{name} has {array.size:,} values; the limit is {MAX_UNITS:,}")
    if isinstance(array, np.ma.MaskedArray):
        refuse_first(name, array, np.ma.getmaskarray(array), "must not be masked")
    array = np.asarray(array)
    if array.dtype.kind not in "biuf":
        array = _objects_as_floats(name, array)
    if array.dtype.kind == "f":
        array = array.astype(np.float64, copy=False)
        refuse_first(name, array, np.isnan(array), "must not be missing")
        refuse_first(name, array, array != np.floor(array), "must be whole numbers")
    refuse_first(name, array, array < 0, "must not be negative")
    refuse_first(name, array, array > float(MAX_TRIALS), f"must be at most {MAX_TRIALS:,}")
    return array.astype(np.int64, copy=False)


def refuse_first(name: str, values: NDArray[Any], bad: Bools, rule: str) -> None:
    """Raise for the first value that breaks `rule`, if any does."""
    if not bad.any():
        return
    index = np.unravel_index(np.argmax(bad), bad.shape)
    position = f"[{', '.join(map(str, index))}]" if index else ""
    raise ValueError(f"{name} {rule}, but {name}{position} is {values[index]}")


def _objects_as_floats(name: str, array: NDArray[Any]) -> NDArray[np.float64]:
    """Numbers held as Python objects, as nullable columns and decimals are."""
    floats = np.empty(array.shape)
    for index, value in np.ndenumerate(array.astype(object)):
        # pandas' NA is recognised by name, since pandas is optional.
        if value is None or type(value).__name__ == "NAType":
            floats[index] = np.nan
        elif array.dtype.kind == "O" and hasattr(value, "as_integer_ratio"):
            floats[index] = min(value, 10 * MAX_TRIALS) if isinstance(value, int) else value
        elif isinstance(value, np.integer | np.bool_):
            floats[index] = value
        else:
            position = f"[{', '.join(map(str, index))}]" if index else ""
            raise TypeError(f"{name} must be numbers, but {name}{position} is {value!r}")
    return floats
