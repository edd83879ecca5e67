"""The public reader."""

import csv
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, overload

import numpy as np

from binomix.counts import UnitCounts, count_by_unit

Column = str | int


@overload
def read_counts(path: str | os.PathLike[str], *, by: None = None, **options: Any) -> UnitCounts: ...
@overload
def read_counts(
    path: str | os.PathLike[str], *, by: Column, **options: Any
) -> dict[str, UnitCounts]: ...
def read_counts(  # type: ignore[misc]
    path: str | os.PathLike[str],
    *,
    successes: Column | None = None,
    trials: Column | None = None,
    percent: Column | None = None,
    outcome: Column | None = None,
    unit: Column | None = None,
    where: Mapping[Column, object] | None = None,
    by: Column | None = None,
    drop_missing: bool = False,
) -> UnitCounts | dict[str, UnitCounts]:
    """Read counts from a file. With `by`, return those of each group."""
    with Path(path).open(newline="", encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    for column, value in (where or {}).items():
        rows = [row for row in rows if row[str(column)] == str(value)]

    def counts(rows: list[dict[str, str]]) -> UnitCounts:
        units = [row.get(str(unit or "unit"), str(i + 1)) for i, row in enumerate(rows)]
        if outcome is not None:
            return count_by_unit([int(row[str(outcome)]) for row in rows], units)
        x = np.array([int(row[str(successes or "successes")]) for row in rows])
        n = np.array([int(row[str(trials or "trials")]) for row in rows])
        return UnitCounts(np.array(units, dtype=object), x, n)

    if by is None:
        return counts(rows)
    groups: dict[str, list[dict[str, str]]] = {}
    for row in rows:
        groups.setdefault(row[str(by)], []).append(row)
    return {key: counts(group) for key, group in groups.items()}
