"""A batch's table."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any, Self

from binomix.batch.tasks import Outcome
from binomix.results import Columns, Result, format_table, plural

_KEYS_NAMED = 3


@dataclass(frozen=True, repr=False)
class BatchResult(Result):
    """One table for all the data sets of a batch, in the order in which they were given.

    Attributes
    ----------
    table : dict of lists
        ``key``, the columns of the results, and ``error``. A data set has as many rows as its
        result, and one that failed has one row. Cells that do not apply are None.
    errors : dict
        The message of each data set that failed, by key.
    n_datasets : int
        How many data sets there are, with those that failed.
    seed : int
        Pass it as ``rng`` to get the same table again.
    """

    table: dict[str, list[Any]]
    errors: dict[Hashable, str]
    n_datasets: int
    seed: int

    @classmethod
    def join(cls, outcomes: Iterable[tuple[Hashable, Outcome]], seed: int) -> Self:
        keys: list[Hashable] = []
        table: dict[str, list[Any]] = {}
        errors, n_datasets = {}, 0
        for key, (columns, error) in outcomes:
            for name, cells in columns.items():
                column = table.setdefault(name, [])
                column += [None] * (len(keys) - len(column)) + cells
            keys += [key] * len(next(iter(columns.values()), [None]))
            n_datasets += 1
            if error is not None:
                errors[key] = error
        for column in table.values():
            column += [None] * (len(keys) - len(column))
        return cls(
            {"key": keys, **table, "error": list(map(errors.get, keys))}, errors, n_datasets, seed
        )

    def columns(self) -> Columns:
        return self.table

    def to_dict(self) -> dict[str, Any]:
        rows = zip(*self.table.values(), strict=True)
        return {
            "n_datasets": self.n_datasets,
            "n_failed": len(self.errors),
            "seed": self.seed,
            "rows": [dict(zip(self.table, row, strict=True)) for row in rows],
        }

    def to_text(self, max_rows: int | None = None) -> str:
        """The figures, and below them the settings that all rows share, the notes and errors."""
        figures, settings = {}, []
        for name, cells in self.table.items():
            if name not in ("notes", "error"):
                if name != "key" and (word := _shared_word(cells)) is not None:
                    settings.append(f"{name} {word}")
                else:
                    figures[name] = cells
        failed = f", of which {len(self.errors):,} failed" if self.errors else ""
        lines = [
            f"Results for {plural(self.n_datasets, 'data set')}{failed}",
            format_table(figures, max_rows=max_rows),
            *([f"In every row: {', '.join(settings)}."] if settings else []),
            *self._remarks("notes", "Note on", max_rows),
            *self._remarks("error", "Error in", max_rows),
        ]
        return "\n".join(lines)

    def __repr__(self) -> str:
        return self.to_text(max_rows=10)

    def _remarks(self, column: str, prefix: str, limit: int | None) -> list[str]:
        """A line for each distinct text of the column, with the keys that have it."""
        keys_by_text: dict[str, dict[Hashable, None]] = {}
        for key, text in zip(self.table["key"], self.table.get(column, ()), strict=False):
            if text:
                keys_by_text.setdefault(str(text), {})[key] = None
        lines = []
        for text, keys in keys_by_text.items():
            names = ", ".join(map(str, list(keys)[:_KEYS_NAMED]))
            more = f" and {len(keys) - _KEYS_NAMED:,} more" if len(keys) > _KEYS_NAMED else ""
            lines.append(f"{prefix} {names}{more}: {text.removeprefix(f'{names}: ')}")
        if limit is not None and len(lines) > limit:
            lines[limit:] = [f"... and more in the column {column!r}"]
        return lines


def _shared_word(cells: list[Any]) -> str | None:
    """The text of a column that says the same in every row of a longer table."""
    given = [cell for cell in cells if cell is not None]
    if len(given) > 1 and isinstance(given[0], str) and given.count(given[0]) == len(given):
        return given[0] or None
    return None
