"""The delimiter and the header of CSV, as its first rows show them."""

from collections import Counter
from itertools import islice
from typing import NamedTuple

from dask_mlfs._core.parsing import BadLine
from dask_mlfs.io._format import Options
from dask_mlfs.io._tables.columns import (
    LABEL_NAMES,
    TEXT_NAME,
    Mismatch,
    fold,
    is_number,
    show,
)
from dask_mlfs.io._tables.dialect import Dialect
from dask_mlfs.io._tables.roles import given_columns

DELIMITERS = "\t,;|"
_RECORDS = 50


class Header(NamedTuple):
    dialect: Dialect
    names: list[str]
    end: int  # Where the rows begin.


class _Row(NamedTuple):
    start: int
    end: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


class _Reading(NamedTuple):
    """The first rows, if `dialect` is right."""

    dialect: Dialect
    rows: list[_Row]
    named: _Row | None  # The first with a cell that is a known column name.

    @property
    def merit(self) -> tuple[bool, int]:
        """Whether it finds a known name, then how many rows agree on several cells."""
        widths = Counter(len(row.cells) for row in self.rows if len(row.cells) > 1)
        if self.named:
            return True, widths[len(self.named.cells)]
        agreeing = max(widths.values(), default=0)
        return False, agreeing if 2 * agreeing > len(self.rows) else 0


def find_header(text: bytes, options: Options, usual: str) -> Header:
    """`usual` is the delimiter that the file's name suggests."""
    if b"\n" not in text and b"\r" in text.strip():
        raise BadLine(0, "lines end in CR alone; save them with LF or CRLF")
    given = given_columns(options)
    known = {fold(str(column)) for column in given if not is_number(column)}
    reading = _best_reading(text, options, usual, known or {TEXT_NAME, *LABEL_NAMES})
    if not reading.rows:
        if bad := reading.dialect.bad_quote(text):
            raise bad
        return Header(reading.dialect, [], 0)

    # A title fills few cells.
    most = max(row.filled for row in reading.rows)
    first = reading.named or next(row for row in reading.rows if 2 * row.filled > most)
    has_header = options.header
    if has_header is None:
        has_header = bool(reading.named or known or not given)
        if has_header and not reading.named and all(map(_is_value, first.cells)):
            raise BadLine(
                text.count(b"\n", 0, first.start),
                "the first row has only numbers. Pass header=False (--no-header) if it is data, "
                "or header=True (--header) if it names the columns",
            )
    if has_header:
        names = [name or f"Unnamed: {at}" for at, name in enumerate(first.cells)]
        return Header(reading.dialect, names, first.end)
    return Header(reading.dialect, [str(at) for at in range(len(first.cells))], 0)


def _best_reading(text: bytes, options: Options, usual: str, known: set[str]) -> _Reading:
    delimiters = options.delimiter or dict.fromkeys(usual + DELIMITERS)
    readings = [_read(text, _dialect(text, each, options.quoted), known) for each in delimiters]
    best = max(readings, key=lambda reading: reading.merit)
    tied = [reading.dialect.delimiter for reading in readings if reading.merit == best.merit]
    if len(tied) > 1 and best.merit[1] and "\t" not in tied:
        raise Mismatch(f"each of {show(tied)} may part the cells; pass delimiter= (--delimiter)")
    return readings[list(delimiters).index("\t")] if best.merit[1] and "\t" in tied else best


def _dialect(text: bytes, delimiter: str, quoted: bool | None) -> Dialect:
    """Spreadsheets quote TSV as they do CSV, and most programs do not quote it at all."""
    dialect = Dialect(delimiter, quoted is not False)
    if quoted is None and delimiter == "\t":
        whole = b"".join(record.text for record in dialect.records(text))
        return Dialect(delimiter, not dialect.bad_quote(whole))
    return dialect


def _read(text: bytes, dialect: Dialect, known: set[str]) -> _Reading:
    rows = (_Row(at, at + len(line), dialect.cells(line)) for at, line in dialect.records(text))
    filled = list(islice((row for row in rows if row.filled), _RECORDS))
    widest = max((row.filled for row in filled), default=0)
    # Below a full row, a known name is a value. Alone above full rows, it may be a title.
    for row in filled:
        if not known.isdisjoint(map(fold, row.cells)):
            return _Reading(dialect, filled, row)
        if row.filled == widest > 2:
            break
    return _Reading(dialect, filled, None)


def _is_value(cell: str) -> bool:
    try:
        float(cell.replace(",", ".") or 0)
    except ValueError:
        return fold(cell) in ("true", "false", "?")
    return True
