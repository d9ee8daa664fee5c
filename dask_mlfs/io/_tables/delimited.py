"""CSV and TSV."""

import re
from collections.abc import Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from dask_mlfs._core.parsing import BadLine
from dask_mlfs.io._dataset import Dataset
from dask_mlfs.io._files import File
from dask_mlfs.io._format import Block, Options
from dask_mlfs.io._parts import Part, parse_lines
from dask_mlfs.io._pieces import Body
from dask_mlfs.io._tables.blocks import SAMPLE_BYTES, make_located_block, read_start, require_utf8
from dask_mlfs.io._tables.dialect import Dialect
from dask_mlfs.io._tables.header import find_header
from dask_mlfs.io._tables.roles import Roles
from dask_mlfs.io._tables.source import read_tables

_WORTH_SPLITTING = 2**26


def recognises(lines: list[bytes]) -> bool:
    """Whether the lines have tabs in equal number, as in a spreadsheet's "Text" export."""
    tabs = {line.count(b"\t") for line in lines}
    return len(lines) > 1 and len(tabs) == 1 and tabs != {0}


def read(files: Sequence[File], options: Options, usual: str = ",") -> Dataset:
    if options.delimiter is not None and len(options.delimiter.encode()) != 1:
        raise ValueError(f"delimiter must be one ASCII character, not {options.delimiter!r}")
    return read_tables(files, options, partial(_open, usual), _parse_all)


read_tsv = partial(read, usual="\t")


class _Sheet(NamedTuple):
    file: File
    names: list[str]
    dialect: Dialect
    header_bytes: int
    header_lines: int
    splittable: bool  # Whether each line may be taken for a record.
    keeps_empty: bool  # Whether a row of empty cells is a record, as it is to predict on.

    def sample(self) -> pa.Table:
        mark, start = read_start(self.file)
        text = start[self.header_bytes - mark :]
        whole = b"".join(record.text for record in self.dialect.records(text))
        try:
            # A short file's open quote is a fault. A long one's may close beyond the sample.
            return self.load(whole if len(start) >= SAMPLE_BYTES - mark else text)[0]
        except BadLine as bad:
            raise BadLine(self.header_lines + bad.line, bad.cause) from None

    def parse(self, roles: Roles, columns: list[str], text: bytes) -> Block:
        table, kept = self.load(text)
        table = table.select(columns)
        return make_located_block(roles, table, lambda row: self._line_of(text, kept[row]))

    def load(self, text: bytes) -> tuple[pa.Table, np.ndarray]:
        """The cells as typed, without filler rows, and the numbers of the rows that are left."""
        require_utf8(text)
        if bad := self.dialect.bad_quote(text):
            raise bad
        schema = pa.schema((name, pa.large_string()) for name in self.names)
        if self.keeps_empty:
            text = self._with_full_empty_rows(text)
        try:
            table = self._read(text, schema) if text else schema.empty_table()
        except pa.ArrowInvalid as error:
            raise self._ragged_row(text) or BadLine(0, f"not valid CSV ({error})") from None
        if len(self.names) == 1:
            return table, np.arange(len(table))
        filler = _rows_of(table, self.names)
        if not self.keeps_empty:
            filler |= _rows_of(table, [""] * len(self.names))
        kept = np.flatnonzero(~filler)
        return (table if len(kept) == len(table) else table.take(kept)), kept

    def _with_full_empty_rows(self, text: bytes) -> bytes:
        """Arrow can only skip or refuse a row of too few or too many cells, such as `""`."""
        mark = self.dialect.delimiter.encode()
        if not re.search(rb'\n[ "%b]+\r?\n' % re.escape(mark), b"\n%b\n" % text):
            return text
        empty = mark * (len(self.names) - 1) + b"\n"
        return b"".join(
            record if self._has_cells(record) or not record.strip(b" \r\n") else empty
            for _, record in self.dialect.records(text)
        )

    def _read(self, text: bytes, schema: pa.Schema) -> pa.Table:
        return csv.read_csv(
            pa.BufferReader(text),
            csv.ReadOptions(column_names=self.names, use_threads=False, block_size=len(text) + 1),
            csv.ParseOptions(
                delimiter=self.dialect.delimiter,
                quote_char='"' if self.dialect.quoted else False,
                newlines_in_values=True,
                # With one column, an empty line is how a spreadsheet writes an empty cell.
                ignore_empty_lines=len(self.names) > 1,
                invalid_row_handler=lambda row: (
                    "error" if self._has_cells(row.text.encode()) else "skip"
                ),
            ),
            csv.ConvertOptions(column_types=schema, check_utf8=False),
        )

    def _has_cells(self, record: bytes) -> bool:
        return any(self.dialect.cells(record))

    def _ragged_row(self, text: bytes) -> BadLine | None:
        for start, record in self.dialect.records(text):
            cells = self.dialect.cells(record)
            if any(cells) and len(cells) != len(self.names):
                short = len(cells) < len(self.names)
                doubt = "is it cut short" if short else f"is a {self.dialect.delimiter!r} unquoted"
                cause = f"expected {len(self.names)} cells, but the row has {len(cells)}; {doubt}?"
                return BadLine(text.count(b"\n", 0, start), cause)
        return None

    def _line_of(self, text: bytes, row: int) -> int:
        width, cells = len(self.names), self.dialect.cells
        starts = (at for at, record in self.dialect.records(text) if len(cells(record)) == width)
        return text.count(b"\n", 0, next(islice(starts, row, None), 0))


def _rows_of(table: pa.Table, cells: list[str]) -> np.ndarray:
    """Which rows hold just `cells`: none but empty ones, say, or the header again."""
    same = np.ones(len(table), bool)
    for column, cell in zip(table.columns, cells, strict=True):
        same &= pc.equal(pc.utf8_trim_whitespace(column), cell).to_numpy()
        if not same.any():
            break
    return same


def _open(usual: str, file: File, options: Options) -> _Sheet:
    mark, text = read_start(file)
    require_utf8(text)
    dialect, names, end = find_header(text, options, usual)
    unquoted = options.quoted is None and b'"' not in text[end:] and file.size > _WORTH_SPLITTING
    lines = text.count(b"\n", 0, end)
    splittable = unquoted or not dialect.quoted
    return _Sheet(file, names, dialect, mark + end, lines, splittable, not options.needs_labels)


def _parse_all(
    sheets: list[tuple[_Sheet, list[str]]], roles: Roles, options: Options
) -> list[Part]:
    bodies = [
        Body(
            sheet.file,
            partial(sheet._replace(keeps_empty=not roles.has_labels).parse, roles, columns),
            sheet.header_bytes,
            sheet.header_lines,
            None if sheet.splittable else sheet.dialect.rest_of_record,
        )
        for sheet, columns in sheets
    ]
    return parse_lines(bodies, options)
