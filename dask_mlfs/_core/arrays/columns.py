"""What one read tells about each feature."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, issparse

from dask_mlfs._core.arrays.csr import Array, Matrix, Rows, for_kernels, rows_of, to_csr
from dask_mlfs._core.jit import kernel


class Columns(NamedTuple):
    """For each feature: the rows in which it is not zero, and its least and greatest value."""

    n_rows: int
    present: Array
    low: Array
    high: Array
    fractional: Array
    """Whether it has values that are not whole numbers."""

    @property
    def varying(self) -> Array:
        return self.low < self.high

    @property
    def offsets(self) -> Array:
        """What to subtract before summing squares, so that values like 1e9 + noise keep digits."""
        nearest_zero = np.clip(0, self.low, self.high)
        return np.where(np.abs(nearest_zero) > self.high - self.low, nearest_zero, 0.0)


def describe_columns(X: Matrix) -> Columns:
    """The `Columns` of one chunk."""
    if issparse(X) or not len(X):
        present, low, high, fractional = _describe(rows_of(to_csr(X)), X.shape[1]).T
    else:
        present, low, high, fractional = np.array(_describe_dense(for_kernels(X)), float)
    has_zero = present < X.shape[0]
    return Columns(
        X.shape[0],
        present.astype(np.int64),
        np.where(has_zero, np.minimum(low, 0), low),
        np.where(has_zero, np.maximum(high, 0), high),
        fractional > 0,
    )


def merge_columns(parts: Sequence[Columns]) -> Columns:
    """The `Columns` of several chunks together."""
    n_rows, present, low, high, fractional = zip(*parts, strict=True)
    return Columns(
        sum(n_rows),
        reduce(np.add, present),
        reduce(np.minimum, low),
        reduce(np.maximum, high),
        reduce(np.logical_or, fractional),
    )


def join_columns(parts: Sequence[Columns]) -> Columns:
    """The `Columns` of neighbouring ranges of features."""
    n_rows, *fields = zip(*parts, strict=True)
    return Columns(n_rows[0], *map(np.concatenate, fields))


def subtract_offsets(X: csr_array, offsets: Array) -> Array:
    """The stored values of X less `Columns.offsets`. A feature with an offset is never zero."""
    return X.data - offsets[X.indices] if offsets.any() else X.data


@kernel
def _describe(rows: Rows, width: int) -> Array:
    """(width, 4): the stored values' count, minimum, maximum and fractions, in one cache line."""
    summary = np.zeros((width, 4))
    summary[:, 1] = np.inf
    summary[:, 2] = -np.inf
    for entry in range(len(rows.indices)):
        column, value = rows.indices[entry], np.float64(rows.data[entry])
        summary[column, 0] += 1
        summary[column, 1] = min(summary[column, 1], value)
        summary[column, 2] = max(summary[column, 2], value)
        if value != np.floor(value):
            summary[column, 3] = 1
    return summary


@kernel
def _describe_dense(X: Array) -> tuple[Array, Array, Array, Array]:
    """`_describe`, with an array for each of the four, which suits vector instructions."""
    present, fractional = np.zeros(X.shape[1], np.uint32), np.zeros(X.shape[1], np.uint32)
    low, high = X[0].copy(), X[0].copy()
    for row in range(len(X)):
        values = X[row]
        for column in range(len(values)):
            value = values[column]
            present[column] += np.uint32(value != 0)
            low[column] = value if value < low[column] else low[column]
            high[column] = value if value > high[column] else high[column]
            fractional[column] |= np.uint32(value != np.floor(value))
    return present, low, high, fractional
