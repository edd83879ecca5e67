"""What all results have in common."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, NamedTuple

import numpy as np
from numpy.typing import NDArray

from binomix.arrays import Floats
from binomix.extras import import_extra

if TYPE_CHECKING:
    import pandas as pd
    from typing_extensions import TypeVar

    Limit = TypeVar("Limit", float, Floats, default=float)
else:
    from typing import TypeVar

    Limit = TypeVar("Limit")

Columns = Mapping[str, Sequence[Any] | NDArray[Any]]


class ConfidenceInterval(NamedTuple, Generic[Limit]):
    """The limits of a confidence interval: numbers, or arrays for a batch of data sets."""

    low: Limit
    high: Limit


class Result(ABC):
    """A frozen, picklable answer that prints readably and converts to a table."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """The attributes by name, as the command's JSON output has them."""

    def columns(self) -> Columns:
        """The result as a table. By default it is one row of the attributes."""
        return {name: [value] for name, value in self.to_dict().items()}

    def to_text(self) -> str:
        """The result as the command prints it. Override this where `repr` shortens a table."""
        return str(self)

    def to_frame(self) -> "pd.DataFrame":
        """The result as a pandas data frame."""
        frame: pd.DataFrame = import_extra("pandas", extra="frames").DataFrame(self.columns())
        return frame


def plain(value: Any) -> Any:
    """`value` in the types that strict JSON has. A number that is not finite becomes None."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, np.ndarray | np.generic):
        exact = value.dtype.kind in "biuU" or (value.dtype.kind == "f" and np.isfinite(value).all())
        return value.tolist() if exact else plain(value.tolist())
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Result):
        return plain(value.to_dict())
    if isinstance(value, Mapping):
        return {str(name): plain(item) for name, item in value.items()}
    if hasattr(value, "_asdict"):
        return plain(value._asdict())
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return str(value)


def format_table(columns: Columns, *, max_rows: int | None = None) -> str:
    """Aligned text. A table longer than `max_rows` shows its two ends."""
    length = len(next(iter(columns.values())))
    shown: list[int | None] = list(range(length))
    if max_rows is not None and length > max_rows:
        shown = [*shown[: max_rows // 2], None, *shown[length - max_rows // 2 :]]
    cells = [
        [name, *("..." if row is None else format_value(values[row]) for row in shown)]
        for name, values in columns.items()
    ]
    widths = [max(map(len, column)) for column in cells]
    return "\n".join("  ".join(map(str.rjust, row, widths)) for row in zip(*cells, strict=True))


def format_value(value: object) -> str:
    """Text for a cell, with enough digits to tell rates near 0 or 1 from those limits."""
    if not isinstance(value, float):
        return "" if value is None else str(value)
    if 0 < abs(value) < 0.001:
        return f"{value:.3e}"
    if 0 < 1 - value < 0.001:
        return f"{value:.{3 - int(f'{1 - value:e}'.partition('e')[2])}f}"
    return f"{value:.4f}"


def plural(count: int, noun: str) -> str:
    """The count with its noun: "1 row", "1,535 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
