"""Parquet tables."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from dask_mlfs._blocks.graph import call, share
from dask_mlfs.io._dataset import Dataset
from dask_mlfs.io._errors import BadLine, ReadError
from dask_mlfs.io._files import File
from dask_mlfs.io._readers.common.interface import Options
from dask_mlfs.io._readers.common.parsing import Part, parse_pieces
from dask_mlfs.io._readers.common.splitting import FEW_BLOCKS, Piece
from dask_mlfs.io._readers.tables import cells
from dask_mlfs.io._readers.tables.blocks import row_pieces
from dask_mlfs.io._readers.tables.columns import LABEL_NAMES, TEXT_NAME, matches
from dask_mlfs.io._readers.tables.roles import Roles, given_columns, given_names
from dask_mlfs.io._readers.tables.source import Table, read_tables

_SAMPLE_ROWS, _SAMPLE_CELLS = 2000, 2**20
_BUFFER_BYTES = 2**20


def recognises(lines: list[bytes]) -> bool:
    return lines[0].startswith(b"PAR1")


def read(files: Sequence[File], options: Options) -> Dataset:
    return read_tables(files, options, _open, _parse_all)


class _Plan(NamedTuple):
    """Two ways to read a file, of which the size of the whole source picks one."""

    group_bytes: list[int]
    by_workers: Iterator[Piece]
    streamed: Iterator[Piece]


class _Parquet(NamedTuple):
    file: File
    class_names: dict[str, list[str]]

    def batches(self, columns: list[str], n_rows: int) -> Iterator[pa.Table]:
        with _reader(self.file) as reader:
            for batch in reader.iter_batches(n_rows, columns=columns, use_threads=False):
                yield self._finished(pa.table(batch), columns)

    def group(self, columns: list[str], number: int) -> pa.Table:
        with _reader(self.file) as reader:
            return self._finished(reader.read_row_group(number, columns, False), columns)

    def _finished(self, table: pa.Table, columns: list[str]) -> pa.Table:
        table.validate(full=True)  # The reader takes any bytes for UTF-8.
        found = {key: pa.repeat(value, len(table)) for key, value in self.file.partition_keys}
        found |= dict(zip(table.column_names, table.columns, strict=True))
        for name in found.keys() & self.class_names.keys():
            found[name] = _named_classes(cells.plain(found[name]), self.class_names[name])
        return pa.table({name: found[name] for name in columns})


def _named_classes(numbers: pa.Array, names: list[str]) -> pa.Array:
    """A list of names for each row, or that list as JSON. -1 is a class that is not known."""
    if not cells.is_list(numbers):
        return pa.array(["?", *(json.dumps([name]) for name in names)]).take(pc.add(numbers, 1))
    rows = [row or [] for row in numbers.to_pylist()]
    if any(number < 0 for row in rows for number in row):
        raise BadLine(0, "a list of classes holds -1, which stands for one that is not known")
    # A list with a 0 or a 1 for every class marks positions.
    are_flags = [len(row) == len(names) and max(row) <= 1 for row in rows]
    rows = [
        np.flatnonzero(row) if flags else row for row, flags in zip(rows, are_flags, strict=True)
    ]
    return pa.array([[names[number] for number in row] for row in rows], pa.list_(pa.string()))


@contextmanager
def _reader(file: File) -> Iterator[pq.ParquetFile]:
    with replace(file, encoding=None).open() as stream:
        try:
            yield pq.ParquetFile(
                stream, buffer_size=_BUFFER_BYTES, pre_buffer=False, page_checksum_verification=True
            )
        except (pa.ArrowException, OSError, ValueError, LookupError) as error:
            cause = f"the Parquet file is damaged or cut short ({str(error).strip()})"
            raise ReadError(file.name, None, cause) from None


def _open(file: File, options: Options) -> Table[_Plan]:
    with _reader(file) as reader:
        groups = list(map(reader.metadata.row_group, range(reader.num_row_groups)))
        rows, sizes = [each.num_rows for each in groups], [each.total_byte_size for each in groups]
        schema = reader.schema_arrow
        hidden = _index_columns(schema, options)
        stored = _Parquet(file, _class_names(schema, options))
    names = [name for name in schema.names if name not in hidden]
    names += [key for key, _ in file.partition_keys if key not in schema.names]

    def sample() -> pa.Table:
        n_rows = min(_SAMPLE_ROWS, _SAMPLE_CELLS // len(names) + 1)
        return next(stored.batches(names, n_rows), pa.table({}))

    def plan(roles: Roles, columns: list[str]) -> _Plan:
        load = partial(stored.group, columns)
        whole = ((call(load, number), n_rows) for number, n_rows in enumerate(rows))
        # Repeated values take next to no room in the file.
        row_bytes = max(sum(sizes) / max(sum(rows), 1), 8 * len(columns))
        batches = stored.batches(columns, max(int(options.block_size / row_bytes), 1))
        streamed = ((share(batch), len(batch)) for batch in batches)
        return _Plan(sizes, row_pieces(file, roles, whole), row_pieces(file, roles, streamed))

    return Table(file, names, sample, plan)


def _index_columns(schema: pa.Schema, options: Options) -> set[str]:
    """Those that held a pandas index, unless they are asked for."""
    index = (schema.pandas_metadata or {}).get("index_columns", [])
    names = [name for name in index if isinstance(name, str)]
    wanted = [*given_names(options), TEXT_NAME]
    return set(names).difference(*(matches(names, each) for each in wanted))


def _class_names(schema: pa.Schema, options: Options) -> dict[str, list[str]]:
    """The names of Hugging Face's `ClassLabel` columns. Two classes among several are flags."""
    info = json.loads((schema.metadata or {}).get(b"huggingface", "{}")).get("info", {})
    found = {}
    for column, feature in info.get("features", {}).items():
        feature = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
        if isinstance(feature, dict) and feature.get("_type") == "ClassLabel":
            found[column] = feature.get("names") or []
    asked = [each for each in given_columns(options) if each in found] or LABEL_NAMES
    for column, names in list(found.items()):
        is_alone = len(found) == 1 or [each for each in asked if each in found] == [column]
        if len(names) <= 2 and (not is_alone or pa.types.is_nested(schema.field(column).type)):
            found[column] = []
    return {column: names for column, names in found.items() if names}


def _parse_all(plans: list[_Plan], options: Options) -> list[Part]:
    sizes = [size for plan in plans for size in plan.group_bytes]
    # Workers read a large source themselves, unless one row group is too much for a block.
    if max(sizes) <= FEW_BLOCKS * options.block_size < sum(sizes):
        return parse_pieces([piece for plan in plans for piece in plan.by_workers])
    return parse_pieces(piece for plan in plans for piece in plan.streamed)
