"""From the lines below `@data` to a block of X and Y."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from dask_mlfs.io._errors import BadLine
from dask_mlfs.io._readers.arff.parser import Schema, parse_rows
from dask_mlfs.io._readers.common.interface import Block


class RowParser(NamedTuple):
    """The scan puts the labels' columns after the features'."""

    schema: Schema
    attribute_names: list[str]
    label_names: list[str]
    fills: np.ndarray  # What `?` becomes in each feature.

    def parse(self, text: bytes) -> Block:
        n_features = len(self.fills)
        width = n_features + len(self.label_names)
        rows, lines = parse_rows(text, self.schema, self.attribute_names, width)
        X, Y = rows[:, :n_features], rows[:, n_features:]

        if cell := _first_cell(X, np.isinf(X.data), lines):
            raise BadLine(cell.line, "a number is too large for float64")
        unknown = np.isnan(X.data)
        X.data[unknown] = self.fills[X.indices[unknown]]
        X.eliminate_zeros()

        Y.eliminate_zeros()
        unknown = np.isnan(Y.data)
        if cell := _first_cell(Y, (Y.data != 1) & ~unknown, lines):
            name = self.label_names[cell.column]
            raise BadLine(cell.line, f"target {name!r} is {cell.value:g}, not 0 or 1")
        unlabelled = None
        if cell := _first_cell(Y, unknown, lines):
            name = self.label_names[cell.column]
            cause = f"label {name!r} is '?', so this file can be predicted on but not learned from"
            unlabelled = BadLine(cell.line, cause)
        return Block(X, (Y == 1).astype(np.int8), unlabelled)


class _Cell(NamedTuple):
    line: int
    column: int
    value: float


def _first_cell(matrix: csr_array, where: np.ndarray, lines: np.ndarray) -> _Cell | None:
    if not where.any():
        return None
    at = where.argmax()
    row = np.searchsorted(matrix.indptr, at, side="right") - 1
    return _Cell(int(lines[row]), matrix.indices[at], matrix.data[at])
