"""Printing a result as a table, CSV or JSON."""

import csv
import io
import json
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from typing import Any

from binomix.counts import UnitCounts
from binomix.results import Columns, Result, plain

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def add_format_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--format", choices=("table", "csv", "json"), default="table", help="default: table"
    )


def write_result(result: Result, format: str, *sources: UnitCounts) -> None:
    """Print `result`, with what must be said about the counts that it came from.

    The table is `result.to_text()`, CSV is `result.columns()` and JSON is `result.to_dict()`.
    """
    facts = describe_sources(sources)
    notes = facts.get("notes", [])
    if format == "table":
        print(result.to_text(), *notes, sep="\n")
        return
    if format == "json":
        print(json.dumps(plain(result.to_dict() | facts), allow_nan=False))
    else:
        _write_csv(with_facts(result.columns(), facts))
    # Output that a program reads may never be seen by the person who ran the command.
    for note in notes:
        print(f"binomix: note: {note}", file=sys.stderr)


def describe_sources(sources: Sequence[UnitCounts]) -> dict[str, Any]:
    """`n_units`, `n_dropped` and `notes`, over all the data sets behind one result."""
    if not sources:
        return {}
    n_units = sum(counts.n_units for counts in sources)
    n_given = sum(len(counts.units) + counts.n_dropped for counts in sources)
    notes = [
        f"Data set {number}: {note}" if len(sources) > 1 else note
        for number, counts in enumerate(sources, start=1)
        for note in counts.notes
    ]
    return {"n_units": n_units, "n_dropped": n_given - n_units, "notes": notes}


def with_facts(columns: Columns, facts: dict[str, Any]) -> Columns:
    """The table with each fact repeated down a column, so that it stays one rectangle."""
    length = len(next(iter(columns.values())))
    cells = {
        name: " ".join(fact) if name == "notes" else fact
        for name, fact in facts.items()
        if fact != []
    }
    return {**columns, **{name: [cell] * length for name, cell in cells.items()}}


def _write_csv(columns: Columns) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(map(_inert, columns))
    writer.writerows(zip(*(map(_inert, plain(cells)) for cells in columns.values()), strict=True))


def _inert(cell: object) -> object:
    """Spreadsheets run text that starts like a formula, unless an apostrophe comes first."""
    if isinstance(cell, str) and (cell.startswith(_FORMULA_STARTS) or cell.lstrip()[:1] == "="):
        return f"'{cell}"
    return cell
