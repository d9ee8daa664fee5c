"""The delimiter and the header of CSV, as its first rows show them."""

import re
from collections import Counter
from contextlib import suppress
from typing import NamedTuple

from dask_mlfs.io._errors import BadLine
from dask_mlfs.io._readers.common.interface import Options
from dask_mlfs.io._readers.common.lines import plain_lines
from dask_mlfs.io._readers.tables.columns import LABEL_NAMES, TEXT_NAME, Mismatch, fold, show
from dask_mlfs.io._readers.tables.dialect import Dialect, Record
from dask_mlfs.io._readers.tables.roles import given_columns, given_names

_DELIMITERS = "\t,;|"
_DECLARED_DELIMITER = re.compile(rb'"?sep=([\t -~])"?\r?\n')
_N_RECORDS = 50
_WORDS_OF_A_SENTENCE = 4


class Header(NamedTuple):
    delimiter: str
    names: list[str]
    n_lines: int  # Those above the first row of data.


class _Reading(NamedTuple):
    """The first rows, if `delimiter` is right."""

    delimiter: str
    rows: list[Record]
    named: Record | None  # The first with a cell that is a known column name.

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
    text = plain_lines(text)
    if declared := _DECLARED_DELIMITER.match(text):  # Excel's hint.
        options = options._replace(delimiter=options.delimiter or declared[1].decode())
        text = b"\n" + text[declared.end() :]
    known = set(map(fold, given_names(options)))
    usual_names = {TEXT_NAME, *LABEL_NAMES, *(["id"] if options.usual_text else [])}
    reading = _best_reading(text, options, usual, known or usual_names)
    if not reading.rows:
        list(Dialect(reading.delimiter).records(text))  # It may be empty because of a fault.
        return Header(reading.delimiter, [], 0)

    # A title fills few cells.
    most = max(row.n_filled for row in reading.rows)
    first = reading.named or next(row for row in reading.rows if 2 * row.n_filled > most)
    has_header = options.header
    if has_header is None:
        has_header = bool(reading.named or known or not given_columns(options))
        if has_header and not reading.named and _looks_like_data(first):
            raise BadLine(
                first.lines.start,
                "the first row looks like data. Pass header=False (--no-header) if it is, "
                "or header=True (--header) if it names the columns",
            )
    if has_header:
        names = [name.strip() or f"Unnamed: {at}" for at, name in enumerate(first.cells)]
        return Header(reading.delimiter, names, first.lines.stop)
    return Header(reading.delimiter, list(map(str, range(len(first.cells)))), int(bool(declared)))


def _best_reading(text: bytes, options: Options, usual: str, known: set[str]) -> _Reading:
    delimiters = options.delimiter or dict.fromkeys(usual + _DELIMITERS)
    readings = [_read(text, delimiter, options.quoted, known) for delimiter in delimiters]
    best = max(readings, key=lambda reading: reading.merit)
    tied = [reading.delimiter for reading in readings if reading.merit == best.merit]
    if len(tied) > 1 and best.merit[1] and "\t" not in tied:
        raise Mismatch(f"each of {show(tied)} may part the cells; pass delimiter= (--delimiter)")
    return readings[list(delimiters).index("\t")] if best.merit[1] and "\t" in tied else best


def _read(text: bytes, delimiter: str, quoted: bool | None, known: set[str]) -> _Reading:
    rows = _first_rows(text, Dialect(delimiter, quoted is not False))
    if quoted is None and delimiter == "\t":  # Most programs do not quote TSV.
        lines = _first_rows(text, Dialect(delimiter, quoted=False))
        are_whole = len({len(line.cells) for line in lines}) == 1
        rows = lines if len(lines) > len(rows) and (are_whole or not rows) else rows
    widest = max((row.n_filled for row in rows), default=0)
    # Below a full row, a known name is a value. Alone above full rows, it may be a title.
    for row in rows:
        if not known.isdisjoint(map(fold, row.cells)):
            return _Reading(delimiter, rows, row)
        if row.n_filled == widest > 2:
            break
    return _Reading(delimiter, rows, None)


def _first_rows(text: bytes, dialect: Dialect) -> list[Record]:
    rows: list[Record] = []
    with suppress(BadLine):
        for record in dialect.records(text):
            rows += [record] if record.n_filled else []
            if len(rows) == _N_RECORDS:
                break
    return rows


def _looks_like_data(row: Record) -> bool:
    lone_sentence = len(row.cells) == 1 and len(row.cells[0].split()) >= _WORDS_OF_A_SENTENCE
    return lone_sentence or all(map(_is_value, row.cells))


def _is_value(cell: str) -> bool:
    try:
        float(cell.strip().replace(",", ".") or 0)
    except ValueError:
        return fold(cell) in ("true", "false", "?")
    return True
