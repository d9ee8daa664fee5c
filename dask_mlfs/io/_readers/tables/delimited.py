"""CSV and TSV."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from typing import cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from dask_mlfs.io._dataset import Dataset
from dask_mlfs.io._errors import BadLine, ReadError
from dask_mlfs.io._files import File
from dask_mlfs.io._readers.common.interface import Options
from dask_mlfs.io._readers.common.parsing import Part, parse_lines
from dask_mlfs.io._readers.common.splitting import Body
from dask_mlfs.io._readers.tables.dialect import Dialect, Record
from dask_mlfs.io._readers.tables.header import find_header
from dask_mlfs.io._readers.tables.lines import SAMPLE_BYTES, LineParser, read_start, require_utf8
from dask_mlfs.io._readers.tables.roles import Roles
from dask_mlfs.io._readers.tables.source import Table, read_tables

_WORTH_SPLITTING = 2**26
_MANY_COLUMNS, _COLUMN_BYTES = 2000, 400
_MAY_SPAN_LINES = " (each line was taken for a row)"


def recognises(lines: list[bytes]) -> bool:
    """Whether the lines have tabs in equal number, as in a spreadsheet's "Text" export."""
    tabs = {line.count(b"\t") for line in lines}
    return len(lines) > 1 and len(tabs) == 1 and tabs != {0}


def read(files: Sequence[File], options: Options, usual: str = ",") -> Dataset:
    """Lines are tried as records first, where that is likely: a stray quote then joins no rows."""
    if options.delimiter is not None and len(options.delimiter.encode()) != 1:
        raise ValueError(f"delimiter must be one ASCII character, not {options.delimiter!r}")
    open_sheet = partial(_open, usual)
    try:
        return read_tables(files, options, open_sheet, _parse_all)
    except ReadError as error:
        if _MAY_SPAN_LINES not in error.cause:
            raise
        by_lines = error
    try:
        return read_tables(files, options._replace(quoted=True), open_sheet, _parse_all)
    except ReadError as by_quotes:
        # The reading that came further is the likelier one.
        raise max(by_quotes, by_lines, key=lambda error: error.line or 0) from None


def read_tsv(files: Sequence[File], options: Options) -> Dataset:
    return read(files, options, usual="\t")


@dataclass(frozen=True)
class _Loader:
    names: list[str]
    dialect: Dialect
    by_lines: bool  # Whether lines are records, on trial. A cell in quotes then loses them.
    keeps_empty: bool  # Whether a row of empty cells is a record, as it is to predict on.

    def __call__(self, text: bytes) -> tuple[pa.Table, Iterator[int]]:
        """The cells as typed, without filler rows, and the lines of the rows that are left."""
        require_utf8(text)
        try:
            table = self._read(text)
        except BadLine as bad:
            raise BadLine(bad.line, bad.cause + _MAY_SPAN_LINES * self.by_lines) from None
        if self.by_lines and b'"' in text:
            table = pa.table(list(map(_unquoted, table.columns)), self.names)
        lines = (row.lines.start for row in self._rows(text))
        if len(self.names) == 1:
            return table, lines
        filler = _rows_of(table, self.names)
        if not self.keeps_empty:
            filler |= _rows_of(table, [""] * len(self.names))
        return table.filter(~filler) if filler.any() else table, compress(lines, ~filler)

    def _read(self, text: bytes) -> pa.Table:
        schema = pa.schema((name, pa.large_string()) for name in self.names)
        reading = csv.ReadOptions(
            use_threads=False, block_size=len(text) + 1, column_names=self.names
        )
        parsing = csv.ParseOptions(
            delimiter=self.dialect.delimiter,
            quote_char='"' if self.dialect.quoted else False,
            newlines_in_values=True,
            # With one column, an empty line is how a spreadsheet writes an empty cell.
            ignore_empty_lines=len(self.names) > 1,
        )
        converting = csv.ConvertOptions(column_types=schema, check_utf8=False)
        if self.dialect.is_sound(text):
            with suppress(pa.ArrowInvalid):
                return csv.read_csv(pa.BufferReader(text), reading, parsing, converting)
        columns = list(zip(*(row.cells for row in self._rows(text)), strict=True))
        return pa.table(columns, schema=schema) if columns else schema.empty_table()

    def _rows(self, text: bytes) -> Iterator[Record]:
        """What Arrow reads, and empty rows of another width, which it refuses."""
        width = len(self.names)
        for record in self.dialect.records(text):
            found = len(record.cells)
            is_blank = not found or (found == 1 and record.cells[0].isspace())
            if found == width:
                yield record
            elif record.n_filled:
                mark = self.dialect.delimiter
                doubt = "is it cut short" if found < width else f"is a {mark!r} unquoted"
                cause = f"expected {width} cells, but the row has {found}; {doubt}?"
                raise BadLine(record.lines.start, cause)
            elif width == 1 or not is_blank:
                yield record._replace(cells=[""] * width)


def _unquoted(column: pa.ChunkedArray) -> pa.ChunkedArray:
    inside = pc.replace_substring(pc.utf8_slice_codeunits(column, 1, -1), '""', '"')
    return pc.if_else(pc.match_substring_regex(column, r'^"([^"]|"")*"$'), inside, column)


def _rows_of(table: pa.Table, cells: list[str]) -> np.ndarray:
    """Which rows hold just `cells`: none but empty ones, say, or the header again."""
    same = np.ones(len(table), bool)
    # Trimming copies a column, and the smallest one nearly always settles it.
    for column, cell in sorted(zip(table.columns, cells, strict=True), key=lambda c: c[0].nbytes):
        same &= pc.equal(pc.utf8_trim_whitespace(column), cell).to_numpy()
        if not same.any():
            break
    return same


def _open(usual: str, file: File, options: Options) -> Table[Body]:
    mark, text = read_start(file)
    require_utf8(text)
    delimiter, names, n_lines = find_header(text, options, usual)
    rows = b"".join(text.split(b"\n", n_lines)[n_lines:])
    is_plain = b'"' not in rows and file.size > _WORTH_SPLITTING
    by_lines = options.quoted is None and len(names) > 1 and (delimiter == "\t" or is_plain)
    dialect = Dialect(delimiter, options.quoted is not False and not by_lines)
    load = _Loader(names, dialect, by_lines, keeps_empty=not options.needs_labels)
    header_bytes = mark + len(text) - len(rows)
    rest_of_record = dialect.rest_of_record if dialect.quoted else None

    def sample() -> pa.Table:
        with file.open() as stream:
            stream.read(header_bytes)
            start = stream.read(SAMPLE_BYTES) + file.read_line(stream)
            if rest_of_record:
                start += rest_of_record(start, file.lines(stream))
        try:
            return load(start)[0]
        except BadLine as bad:
            raise BadLine(n_lines + bad.line, bad.cause) from None

    def plan(roles: Roles, columns: list[str]) -> Body:
        parse = LineParser(roles, columns, replace(load, keeps_empty=not roles.has_labels))
        return Body(file, parse, header_bytes, n_lines, rest_of_record)

    return Table(file, names, sample, plan)


def _parse_all(bodies: list[Body], options: Options) -> list[Part]:
    # Each column of a block has a fixed cost, which a few rows would not repay.
    if (width := len(cast(LineParser, bodies[0].parse).columns)) > _MANY_COLUMNS:
        least = min(_COLUMN_BYTES * width, _WORTH_SPLITTING // 2)
        options = options._replace(block_size=max(options.block_size, least))
    return parse_lines(bodies, options)
