"""What the user said about a file."""

import codecs
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import TypeAlias

from binomix.options import check_choice, check_flag

Column: TypeAlias = str | int
"""A column's name, or its position counted from 1."""

Conditions: TypeAlias = Mapping[str, object] | Mapping[int, object] | Mapping[Column, object]

VALUE_ROLES = ("successes", "trials", "percent", "outcome")
ROLES = (*VALUE_ROLES, "unit", "by")

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


@dataclass(frozen=True)
class ReadOptions:
    """The options of `read_counts`, checked."""

    successes: Column | None = None
    trials: Column | None = None
    percent: Column | None = None
    outcome: Column | None = None
    unit: Column | None = None
    where: Conditions | None = None
    exclude: Conditions | None = None
    by: Column | None = None
    drop_missing: bool = False
    percent_scale: int | None = None
    header: bool | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | int | None = None

    def __post_init__(self) -> None:
        for role, column in self.columns.items():
            _check_column(role, column)
        for name, conditions in (("where", self.where), ("exclude", self.exclude)):
            if not isinstance(conditions, Mapping | None):
                raise TypeError(f'{name} must be a dict like {{"state": "AL"}}; got {conditions!r}')
            for column in conditions or ():
                _check_column(f"a column in {name}", column)
        if self.outcome is not None and self.columns.keys() & {"successes", "trials", "percent"}:
            raise ValueError(
                "outcome is for a row per trial, so successes, trials and percent cannot go with it"
            )
        if self.percent is not None and self.successes is not None:
            raise ValueError("give successes or percent, not both")
        self._check_form()

    def _check_form(self) -> None:
        check_flag("drop_missing", self.drop_missing)
        if self.header is not None:
            check_flag("header", self.header)
        if self.percent_scale not in (None, 1, 100):
            raise ValueError(f"percent_scale must be 100 or 1; got {self.percent_scale!r}")
        if self.decimal is not None:
            check_choice("decimal", self.decimal, (".", ","))
        if (mark := self.separator_mark) is not None and (
            len(mark) != 1 or not mark.isascii() or mark in '"\r\n'
        ):
            raise ValueError(f"separator must be one ASCII character, tab or space; got {mark!r}")
        try:
            codecs.encode("", self.encoding or "utf-8")
        except (LookupError, TypeError):
            raise ValueError(f"encoding {self.encoding!r} is not known") from None

    @property
    def columns(self) -> dict[str, Column]:
        """The columns that were given, by role."""
        return {role: column for role in ROLES if (column := getattr(self, role)) is not None}

    @property
    def separator_mark(self) -> str | None:
        if self.separator is None:
            return None
        return _SEPARATOR_NAMES.get(self.separator, str(self.separator))

    @property
    def filters(self) -> list[tuple[Column, list[str], bool]]:
        """For each condition: its column, its values, and whether rows with them are kept."""
        return [
            (column, _texts(values), keep)
            for conditions, keep in ((self.where, True), (self.exclude, False))
            for column, values in (conditions or {}).items()
        ]


def _check_column(role: str, column: object) -> None:
    if isinstance(column, bool) or not isinstance(column, str | Integral):
        raise TypeError(f"{role} must be a column's name or position; got {column!r}")


def _texts(values: object) -> list[str]:
    if isinstance(values, Iterable) and not isinstance(values, str):
        return sorted(str(value).strip() for value in values)
    return [str(values).strip()]
