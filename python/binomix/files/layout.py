"""Finds the table in a file: its header, its first row, and the columns that matter."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import median_high

from binomix.files import cells
from binomix.files.options import VALUE_ROLES, Column, ReadOptions
from binomix.files.sources import Source

Row = list[str]

_ROLES_WITHOUT_HEADER = {2: ("successes", "trials"), 3: ("unit", "successes", "trials")}


@dataclass(frozen=True)
class Layout:
    start: int
    """The byte at which the first row of data starts."""
    names: list[str]
    """A name for each column, empty where the file gives none."""
    roles: dict[str, int]
    """The index of the column for each of successes, trials, unit and so on that is in use."""
    filters: list[tuple[int, list[str], bool]]

    def title(self, index: int) -> str:
        return f"column {self.names[index]!r}" if self.names[index] else f"column {index + 1}"


def find_layout(source: Source, options: ReadOptions) -> Layout:
    found = [(start, row) for start, row in source.rows() if any(row)]
    if source.separator == " ":
        # Rejoin a comment's mark with its first word, as other separators leave it.
        found = [
            (start, [" ".join(row[:2]), *row[2:]] if row[0] == "#" else row) for start, row in found
        ]
    if not found:
        raise ValueError("it is empty")
    rows = [row for _, row in found]
    header = 0 if source.whole is not None else _find_header(rows, options)
    # Without a header, "a,," may be a unit that lacks its counts, so it cannot pass for a title.
    first = _first_row(rows, len) if header is None else header + 1
    if first == len(rows):
        raise ValueError("it has no rows below its header")
    width = _usual_width(rows[first:])
    names = [""] * width if header is None else _names(rows[header], width, source.separator)
    roles = _roles(names, options)
    filters = [(_index(names, column), values, keep) for column, values, keep in options.filters]
    return Layout(found[first][0], names, roles, filters)


def _find_header(rows: list[Row], options: ReadOptions) -> int | None:
    """The row that has the columns asked for by name, else the one that looks like a header."""
    if options.header is False:
        return None
    given = [*options.columns.values(), *(column for column, _, _ in options.filters)]
    wanted = {_spelling(str(column)) for column in given if not str(column).isdecimal()}
    if options.outcome is None:
        wanted |= {"successes", "trials"} - options.columns.keys()
    width = _usual_width(rows)

    def fit(index: int) -> tuple[int, bool, int]:
        # A title or a comment may mention a column too, but is seldom as wide as the table.
        row = rows[index]
        matches = len(wanted & set(map(_spelling, _uncommented(row))))
        return matches, not _is_comment(row), -abs(_filled(row) - width)

    if fit(0) == (len(wanted), True, 0) and wanted:
        return 0
    header = max(range(len(rows)), key=fit)
    matches, _, misfit = fit(header)
    if matches > 1 or (matches and (misfit >= -1 or len(rows[header]) == len(rows[-1]))):
        return header
    return _first_row(rows) if options.header else _guess_header(rows, options)


def _guess_header(rows: list[Row], options: ReadOptions) -> int | None:
    """The row above the numbers that best fits their width, with words where they have values."""
    first, width = _first_row(rows), _usual_width(rows)
    given = [str(options.columns.get(role, "")) for role in VALUE_ROLES]
    indices = [int(column) - 1 for column in given if column.isdecimal()]
    indices = [index for index in indices if 0 <= index < width] or list(range(width))[-2:]
    if options.outcome is not None:
        return first if _heads_outcomes(rows[first:], indices[-1]) else None
    headers: list[int] = []
    for position, row in enumerate(rows[first:], start=first):
        values = [value for index in indices if (value := _cell(row, index))]
        if len(values) == len(indices) and any(map(cells.is_number, values)):
            return max(headers, key=lambda row: -abs(_filled(rows[row]) - width), default=None)
        # A word that recurs down its column stands for a missing count.
        below = {_cell(later, index) for later in rows[position + 1 :] for index in indices}
        if values and not below >= set(values) and not any(map(cells.is_value, values)):
            headers.append(position)
    return first


def _heads_outcomes(rows: list[Row], index: int) -> bool:
    """Whether the first row is a header, given that a column of outcomes may be named "hit"."""
    word, *below = (cells.fold(_cell(row, index)) for row in rows)
    if cells.is_value(word):
        return False
    if not any(word in pair and set(pair) & set(below) for pair in cells.OUTCOME_PAIRS):
        return cells.outcome(word) == cells.UNREADABLE or bool(below)
    others = [other for other in range(len(rows[0])) if other != index]
    if any(cells.is_number(rows[0][other]) for other in others) or any(
        _cell(row, other) == rows[0][other] for row in rows[1:] for other in others
    ):
        return False
    raise ValueError(
        f"its first row, {rows[0]}, may be a header or a trial; say which with --header or "
        "--no-header"
    )


def _first_row(rows: list[Row], measure: Callable[[Row], int] | None = None) -> int:
    """The first row that is neither a comment nor, by `measure`, a title of one cell."""
    least, measure = min(_usual_width(rows), 2), measure or _filled
    wide = (i for i, row in enumerate(rows) if measure(row) >= least and not _is_comment(row))
    return next(wide, 0)


def _names(header: Row, width: int, separator: str) -> list[str]:
    names = _uncommented(header)
    # R's write.table gives the column of row names no place in the header.
    if separator in " \t" and len(names) == _filled(names) == width - 1:
        return ["", *names]
    return names[: max(_filled(names), width)]


def _roles(names: list[str], options: ReadOptions) -> dict[str, int]:
    given = options.columns
    roles = {role: _index(names, column) for role, column in given.items()}
    if any(names):
        folded = list(map(cells.fold, names))
        defaults = {role: _index(names, role) for role in _open_roles(given, folded)}
    else:
        usual = ("unit", "outcome") if "outcome" in given else _ROLES_WITHOUT_HEADER.get(len(names))
        usual = usual if usual is not None and len(usual) == len(names) else ()
        defaults = {role: usual.index(role) for role in _open_roles(given, usual)}
    roles |= {role: index for role, index in defaults.items() if index not in roles.values()}
    if "outcome" in roles:
        needed = ["unit"]
    else:
        needed = ["trials"] if "percent" in roles else ["successes", "trials"]
    if lacking := [role for role in needed if role not in roles]:
        flags = " and ".join(f"--{role}" for role in lacking)
        other = " (or --outcome and --unit, for a row per trial)" if "trials" in lacking else ""
        raise ValueError(f"say which column is which with {flags}{other}; {_listing(names)}")
    return roles


def _open_roles(given: dict[str, Column], present: Sequence[str]) -> list[str]:
    """The roles that were not given, and that a column of the same name can fill."""
    per_trial = "outcome" in given or not (given.keys() & VALUE_ROLES or "successes" in present)
    if per_trial and "outcome" in [*present, *given]:
        usable = ["unit", "outcome"]
    else:
        usable = ["unit", "trials"] if "percent" in given else ["unit", "successes", "trials"]
    return [role for role in usable if role in present and role not in given]


def _index(names: list[str], column: Column) -> int:
    text = str(column)
    if text.isdecimal() and 1 <= int(text) <= len(names):
        return int(text) - 1
    for spelling in (str, _spelling):
        matches = [i for i, name in enumerate(names) if name and spelling(name) == spelling(text)]
        if len(matches) == 1:
            return matches[0]
        if matches:
            positions = " and ".join(str(index + 1) for index in matches)
            raise ValueError(f"columns {positions} are each named {text!r}; give a position")
    raise ValueError(f"it has no column {column!r}; {_listing(names)}")


def _spelling(name: str) -> str:
    return cells.fold(name.replace("_", " "))


def _listing(names: list[str]) -> str:
    if len(names) == 1:
        return f"it seems to have one column, {names[0][:80]!r}, so try --separator"
    if not any(names):
        return f"it has no header, so give positions from 1 to {len(names)}"
    return f"its columns are {', '.join(repr(name[:80]) for name in names[:200])}"


def _uncommented(row: Row) -> Row:
    """A header without the "# " that numpy.savetxt puts before it."""
    return [row[0].removeprefix("# "), *row[1:]]


def _is_comment(row: Row) -> bool:
    return row[0].startswith(("# ", "##"))


def _usual_width(rows: list[Row]) -> int:
    """The width of most rows, judged by the later ones, which lie below any titles."""
    later = rows[len(rows) // 2 :]
    length = median_high(map(len, later))
    usual = [row for row in later if len(row) == length]
    return length if any(row[-1] for row in usual) else max(map(_filled, usual))


def _filled(row: Row) -> int:
    """The row's width without empty cells at its end."""
    return next((len(row) - index for index, cell in enumerate(reversed(row)) if cell), 0)


def _cell(row: Row, index: int) -> str:
    return row[index] if index < len(row) else ""
