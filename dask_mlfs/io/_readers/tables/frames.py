"""Frames of pandas, Polars, Arrow and Dask, as tables."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import dask
import fsspec
import numpy as np
import pyarrow as pa

from dask_mlfs._blocks.graph import Lazy, call, share
from dask_mlfs._blocks.run import compute
from dask_mlfs._blocks.shuffles import frame_partitions
from dask_mlfs.io._dataset import Dataset
from dask_mlfs.io._files import File
from dask_mlfs.io._readers.common.interface import Options
from dask_mlfs.io._readers.common.parsing import Part, parse_pieces
from dask_mlfs.io._readers.common.splitting import KnownRows, Piece
from dask_mlfs.io._readers.tables.blocks import make_block
from dask_mlfs.io._readers.tables.jsonl import as_column
from dask_mlfs.io._readers.tables.roles import Roles
from dask_mlfs.io._readers.tables.source import read_tables

NAME = "the frame"
_SAMPLE_ROWS = 2000


def is_frame(source: Any) -> bool:
    return _is_query(source) or hasattr(source, "columns")


def read(frame: Any, options: Options) -> Dataset:
    frame = frame.collect() if _is_query(frame) else frame
    file = File(fsspec.filesystem("memory"), "frame", NAME)
    kind = _DaskFrame if dask.is_dask_collection(frame) else _Frame
    table = kind.of(file, frame)
    return read_tables([file], options, lambda *_: table, _parse_all)


class _Frame(NamedTuple):
    file: File
    names: list[str]
    table: pa.Table

    @classmethod
    def of(cls, file: File, frame: Any) -> Any:
        table = _to_arrow(frame)
        return cls(file, table.column_names, table)

    def sample(self) -> pa.Table:
        return self.table[:_SAMPLE_ROWS]

    def parts(self, columns: list[str], roles: Roles, block_size: int) -> list[Part]:
        table, parse = self.table.select(columns), share(partial(make_block, roles))
        step = max(block_size * len(table) // max(table.nbytes, 1), 1)
        # A slice would take the whole table's buffers along to a worker.
        blocks = (np.arange(at, min(at + step, len(table))) for at in range(0, len(table), step))
        return parse_pieces(
            Piece(parse, share(table.take(rows)), KnownRows(self.file, int(rows[0])))
            for rows in blocks
        )


class _DaskFrame(NamedTuple):
    """Its partitions are read to check them, to find the labels, and whenever X or Y is used."""

    file: File
    names: list[str]
    partitions: list[Lazy]

    @classmethod
    def of(cls, file: File, frame: Any) -> Any:
        return cls(file, list(map(str, frame.columns)), list(frame_partitions(frame).parts))

    def sample(self) -> pa.Table:
        for partition in self.partitions:
            [rows] = compute([call(_first_rows, partition)], "Reading")
            if len(rows):
                break
        return rows

    def parts(self, columns: list[str], roles: Roles, _: int) -> list[Part]:
        parse = share(partial(make_block, roles))
        pieces = []
        for number, partition in enumerate(self.partitions):
            origin = KnownRows(replace(self.file, name=f"partition {number} of {NAME}"))
            pieces.append(Piece(parse, call(_to_arrow, partition, columns), origin))
        return parse_pieces(pieces, lazily=True)


def _is_query(source: Any) -> bool:
    """Whether it is a lazy frame of Polars. The type is asked, since a column may have any name."""
    return hasattr(type(source), "collect")


def _parse_all(tables: list[tuple[Any, list[str]]], roles: Roles, options: Options) -> list[Part]:
    [(table, columns)] = tables
    return table.parts(columns, roles, options.block_size)


def _first_rows(frame: Any) -> pa.Table:
    return _to_arrow(frame.iloc[:_SAMPLE_ROWS])


def _to_arrow(frame: Any, columns: list[str] | None = None) -> pa.Table:
    if not hasattr(frame, "iloc"):
        return frame.to_arrow() if hasattr(frame, "to_arrow") else frame
    own = [(str(name), column) for name, column in frame.items()]
    own = own if columns is None else [(name, dict(own)[name]) for name in columns]
    return pa.table([_column(column) for _, column in own], [name for name, _ in own])


def _column(column: Any) -> pa.Array:
    if hasattr(column, "sparse"):  # Arrow takes no sparse column.
        column = column.sparse.to_dense()
    try:
        return pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError, UnicodeError):  # As for cells of mixed types.
        cells = zip(column, column.isna(), strict=True)
        return as_column([None if is_missing else _plain(cell) for cell, is_missing in cells])


def _plain(cell: Any) -> Any:
    """As a type that JSON holds."""
    if hasattr(cell, "tolist"):
        return cell.tolist()
    if isinstance(cell, set | frozenset | tuple):
        return list(cell)
    return cell if isinstance(cell, str | int | float | list | dict) else str(cell)
