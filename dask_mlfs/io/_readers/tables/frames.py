"""Frames of pandas, Polars, Arrow and Dask, as tables."""

from dataclasses import replace
from functools import partial
from typing import Any

import dask
import fsspec
import numpy as np
import pyarrow as pa

from dask_mlfs._blocks.graph import call, share
from dask_mlfs._blocks.run import compute
from dask_mlfs._blocks.shuffles import frame_partitions
from dask_mlfs.io._dataset import Dataset
from dask_mlfs.io._files import File
from dask_mlfs.io._readers.common.interface import Options
from dask_mlfs.io._readers.common.parsing import Part, parse_pieces
from dask_mlfs.io._readers.common.splitting import KnownRows, Piece
from dask_mlfs.io._readers.tables.blocks import make_block, row_pieces
from dask_mlfs.io._readers.tables.jsonl import as_column
from dask_mlfs.io._readers.tables.roles import Roles
from dask_mlfs.io._readers.tables.source import Table, read_tables

NAME = "the frame"
_SAMPLE_ROWS = 2000


def is_frame(source: Any) -> bool:
    return _is_query(source) or hasattr(source, "columns")


def read(frame: Any, options: Options) -> Dataset:
    frame = frame.collect() if _is_query(frame) else frame
    file = File(fsspec.filesystem("memory"), "frame", NAME)
    open_frame = _open_lazy if dask.is_dask_collection(frame) else _open
    # A frame is the only table of its source, so its plan parses it at once.
    return read_tables([file], options, partial(open_frame, frame), lambda plans, _: plans[0])


def _open(frame: Any, file: File, options: Options) -> Table[list[Part]]:
    whole = _to_arrow(frame)

    def parse(roles: Roles, columns: list[str]) -> list[Part]:
        table = whole.select(columns)
        step = max(options.block_size * len(table) // max(table.nbytes, 1), 1)
        # A slice would take the whole table's buffers along to a worker.
        blocks = (np.arange(at, min(at + step, len(table))) for at in range(0, len(table), step))
        runs = ((share(table.take(rows)), len(rows)) for rows in blocks)
        return parse_pieces(row_pieces(file, roles, runs))

    return Table(file, whole.column_names, lambda: whole[:_SAMPLE_ROWS], parse)


def _open_lazy(frame: Any, file: File, _: Options) -> Table[list[Part]]:
    """Its partitions are read to check them, to find the labels, and whenever X or Y is used."""
    partitions = frame_partitions(frame).parts

    def sample() -> pa.Table:
        for partition in partitions:
            [rows] = compute([call(_first_rows, partition)], "Reading")
            if len(rows):
                break
        return rows

    def parse(roles: Roles, columns: list[str]) -> list[Part]:
        make = share(partial(make_block, roles))
        pieces = []
        for number, partition in enumerate(partitions):
            origin = KnownRows(replace(file, name=f"partition {number} of {NAME}"))
            pieces.append(Piece(make, call(_to_arrow, partition, columns), origin))
        return parse_pieces(pieces, lazily=True)

    return Table(file, list(map(str, frame.columns)), sample, parse)


def _is_query(source: Any) -> bool:
    """Whether it is a lazy frame of Polars. The type is asked, since a column may have any name."""
    return hasattr(type(source), "collect")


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
