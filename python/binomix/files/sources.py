"""Every kind of file as delimited UTF-8 text, so that one reader serves them all."""

import csv
import io
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import IO

from binomix import _core
from binomix.extras import import_extra
from binomix.files.options import ReadOptions

STANDARD_INPUT = "-"
MAX_BYTES = 4 * 2**30
HEAD_ROWS = 200

_COMPRESSED = {b"\x1f\x8b": "gzip", b"BZh9": "bz2", b"\xfd7zXZ": "lzma"}
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SEPARATORS = ",;\t|"


@dataclass(frozen=True)
class Source:
    """A table as text."""

    text: bytes
    separator: str = ","
    start: int = 0
    sheet: str | None = None
    whole: Callable[[Sequence[int]], bytes] | None = None
    """For Parquet, whose `text` is the first rows only: all the rows, of the columns given."""

    def rows(self, start: int | None = None, limit: int = HEAD_ROWS) -> list[tuple[int, list[str]]]:
        """Rows of cells, each with the byte at which it starts."""
        start = self.start if start is None else start
        return _core.files.head(self.text, start, ord(self.separator), limit)

    def place(self, start: int) -> str:
        """Where the user will find the row that starts at this byte."""
        ends = [self.text.count(end, 0, start) for end in (b"\n", b"\r", b"\r\n")]
        line = 1 + ends[0] + ends[1] - ends[2]
        if self.whole is not None:
            return f"row {line - 1}"
        return f"line {line}" if self.sheet is None else f"row {line}"


def open_sources(path: str, options: ReadOptions) -> list[Source]:
    """The file's one table, or those of a workbook's sheets. Its first bytes tell its kind."""
    data = _read(path)
    if data.startswith(_WORKBOOKS):
        return _sheets(data, options.sheet)
    if options.sheet is not None:
        raise ValueError("--sheet was given, but this is not a workbook")
    if data.startswith(b"PAR1") and b"\0" in data[:4096]:
        return [_parquet(data)]
    return [_delimited(as_utf8(data, options.encoding), options.separator_mark)]


def _read(path: str) -> bytes:
    if path == STANDARD_INPUT:
        data = _read_within_limit(sys.stdin.buffer)
    else:
        _check_size(Path(path).stat().st_size)
        data = Path(path).read_bytes()
    for magic, module in _COMPRESSED.items():
        if data.startswith(magic):
            try:
                return _read_within_limit(import_module(module).open(io.BytesIO(data)))
            except Exception as error:
                raise ValueError(f"cannot decompress it: {error}") from error
    return data


def _read_within_limit(stream: IO[bytes]) -> bytes:
    data = io.BytesIO()
    while block := stream.read(2**20):
        data.write(block)
        _check_size(data.tell())
    return data.getvalue()


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"it is over the limit of {MAX_BYTES / 2**30:g} GiB; split it")


def as_utf8(data: bytes, encoding: str | None) -> bytes:
    if encoding is None and data.isascii() and b"\0" not in data[:4]:
        return data
    import chardet

    encoding = encoding or chardet.detect(data, max_bytes=len(data))["encoding"]
    if encoding is None:
        raise ValueError("it is not text, a workbook or Parquet")
    try:
        return data.decode(encoding).removeprefix("\ufeff").encode()
    except UnicodeError as error:
        raise ValueError(f"{error}; name its encoding with --encoding") from None


def _delimited(text: bytes, separator: str | None) -> Source:
    # Excel reads a first line such as "sep=;" as a hint, and some programs write one for it.
    if hint := re.match(rb'"?sep=([ -~\t])"?(?=[\r\n])', text):
        return Source(text, separator or hint[1].decode(), hint.end())
    separator = separator or _separator(text)
    return Source(text.replace(b"\t", b" ") if separator == " " else text, separator)


def _separator(text: bytes) -> str:
    lines = [
        line.strip(" ") for line in text[: 2**16].decode(errors="ignore").splitlines()[:HEAD_ROWS]
    ]
    lines = [line for line in lines if line.strip() and not line.startswith("# ")]
    sample = "\n".join(lines)
    marks = [mark for mark in _SEPARATORS if mark in sample]
    if not marks:
        return " "
    # Loading CleverCSV takes longer than most analyses, and a plain file leaves it no choice.
    if len(everywhere := [mark for mark in marks if all(mark in line for line in lines)]) == 1:
        return everywhere[0]
    import clevercsv

    dialect = clevercsv.Detector().detect(re.sub(" +", " ", sample), delimiters=[*marks, " "])
    if dialect is None or not dialect.delimiter:
        raise ValueError("its separator is unclear; name it with --separator")
    return dialect.delimiter


def _sheets(data: bytes, wanted: str | int | None) -> list[Source]:
    calamine = import_extra("python_calamine", extra="excel")
    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        sources = []
        for name in _sheet_names(book.sheet_names, wanted):
            text = io.StringIO()
            rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
            csv.writer(text).writerows(map(_cell_text, row) for row in rows)
            sources.append(Source(text.getvalue().encode(), sheet=name))
    except calamine.CalamineError as error:
        raise ValueError(f"cannot read it as a workbook: {error}") from None
    return [source for source in sources if source.text] or sources


def _sheet_names(names: list[str], wanted: str | int | None) -> list[str]:
    if wanted is None:
        return names
    for key in (names, [str(position + 1) for position in range(len(names))]):
        if str(wanted) in key:
            return [names[key.index(str(wanted))]]
    raise ValueError(f"it has no sheet {wanted!r}; its sheets are {', '.join(map(repr, names))}")


def _cell_text(value: object) -> str:
    # A workbook holds every number as a float, ids and years too.
    if isinstance(value, float):
        return f"{value:.0f}" if value.is_integer() else f"{value:.15g}"
    return " ".join(str(value).splitlines())


def _parquet(data: bytes) -> Source:
    polars = import_extra("polars", extra="parquet")

    def as_text(columns: Sequence[int] | None) -> bytes:
        try:
            table = polars.scan_parquet(io.BytesIO(data))
            kept = []
            for index, (name, kind) in enumerate(table.collect_schema().items()):
                printable = not kind.is_nested() and kind not in (polars.Binary, polars.Duration)
                wanted = printable and (columns is None or index in columns)
                kept.append((polars.nth(index) if wanted else polars.lit("-")).alias(name))
            table = table.with_columns(kept)
            text = io.BytesIO()
            (table.head(HEAD_ROWS) if columns is None else table).sink_csv(text)
        except polars.exceptions.PolarsError as error:
            raise ValueError(f"cannot read it as Parquet: {error}") from None
        return text.getvalue()

    return Source(as_text(None), whole=as_text)
