"""What one read tells about each feature."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from dask_mlfs._core.arrays.csr import Array, Rows, rows_of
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


def describe_columns(X: csr_array) -> Columns:
    """The `Columns` of one chunk."""
    present, low, high, fractional = _describe(rows_of(X), X.shape[1]).T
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
