"""Parquet tables."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from dask_mlfs._blocks.graph import call, share
from dask_mlfs.io._dataset import Dataset
from dask_mlfs.io._errors import ReadError
from dask_mlfs.io._files import File
from dask_mlfs.io._format import Options
from dask_mlfs.io._parts import Part, parse_pieces
from dask_mlfs.io._pieces import FEW_BLOCKS, KnownRows, Piece
from dask_mlfs.io._tables.blocks import make_block
from dask_mlfs.io._tables.roles import Roles
from dask_mlfs.io._tables.source import read_tables

_SAMPLE_ROWS = 2000
_BUFFER_BYTES = 2**20


def recognises(lines: list[bytes]) -> bool:
    return lines[0].startswith(b"PAR1")


def read(files: Sequence[File], options: Options) -> Dataset:
    return read_tables(files, options, _open, _parse_all)


class _Group(NamedTuple):
    n_rows: int
    n_bytes: int


class _Parquet(NamedTuple):
    file: File
    names: list[str]
    groups: list[_Group]

    def sample(self) -> pa.Table:
        return next(self.batches(self.names, _SAMPLE_ROWS), pa.table({}))

    def batches(self, columns: list[str], n_rows: int) -> Iterator[pa.Table]:
        with _reader(self.file) as reader:
            for batch in reader.iter_batches(n_rows, columns=columns, use_threads=False):
                yield _checked(pa.table(batch).select(columns))

    def group(self, columns: list[str], number: int) -> pa.Table:
        with _reader(self.file) as reader:
            return _checked(
                reader.read_row_group(number, columns, use_threads=False).select(columns)
            )


def _checked(table: pa.Table) -> pa.Table:
    table.validate(full=True)  # The reader takes any bytes for UTF-8.
    return table


@contextmanager
def _reader(file: File) -> Iterator[pq.ParquetFile]:
    with replace(file, encoding=None).open() as stream:
        try:
            yield pq.ParquetFile(
                stream, buffer_size=_BUFFER_BYTES, pre_buffer=False, page_checksum_verification=True
            )
        except (pa.ArrowException, OSError, UnicodeError, KeyError) as error:
            cause = f"the Parquet file is damaged or cut short ({str(error).strip()})"
            raise ReadError(file.name, None, cause) from None


def _open(file: File, _: Options) -> _Parquet:
    with _reader(file) as reader:
        groups = map(reader.metadata.row_group, range(reader.num_row_groups))
        sizes = [_Group(group.num_rows, group.total_byte_size) for group in groups]
        return _Parquet(file, reader.schema_arrow.names, sizes)


def _parse_all(
    tables: list[tuple[_Parquet, list[str]]], roles: Roles, options: Options
) -> list[Part]:
    sizes = [group.n_bytes for table, _ in tables for group in table.groups]
    # Workers read a large source themselves, unless one row group is too much for a block.
    if max(sizes) <= FEW_BLOCKS * options.block_size < sum(sizes):
        return parse_pieces([piece for each in tables for piece in _groups(*each, roles)])
    return parse_pieces(p for each in tables for p in _stream(*each, roles, options.block_size))


def _groups(table: _Parquet, columns: list[str], roles: Roles) -> Iterator[Piece]:
    parse, load = share(partial(make_block, roles)), partial(table.group, columns)
    before = 0
    for number, group in enumerate(table.groups):
        yield Piece(parse, call(load, number), KnownRows(table.file, before))
        before += group.n_rows


def _stream(table: _Parquet, columns: list[str], roles: Roles, block_size: int) -> Iterator[Piece]:
    parse, before = share(partial(make_block, roles)), 0
    stored = sum(g.n_bytes for g in table.groups) / max(sum(g.n_rows for g in table.groups), 1)
    row_bytes = max(stored, 8 * len(columns))  # Repeated values take next to no room in the file.
    for batch in table.batches(columns, max(int(block_size / row_bytes), 1)):
        yield Piece(parse, share(batch), KnownRows(table.file, before))
        before += len(batch)
