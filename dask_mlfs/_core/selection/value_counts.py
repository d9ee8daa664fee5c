"""Counts by column, value and group: all that ranks need, in a form that merges.

A *column* is one feature in one partition: number ``feature * n_partitions + partition``.
"""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from dask_mlfs._core.arrays.csr import Array, Rows, rows_of
from dask_mlfs._core.jit import kernel

ENTRY_BYTES = 16
_LARGEST_COUNT = 2**32 - 1


class ValueCounts(NamedTuple):
    """Each column's entries, ordered by value and then by group. Zeros are left out."""

    indptr: Array
    values: Array
    groups: Array
    counts: Array


def count_values(
    X: csr_array, groups: Array, partitions: Array, n_partitions: int, features: range
) -> ValueCounts:
    """The `ValueCounts` of some `features` of one chunk, given each row's group and partition."""
    by_group = np.argsort(groups, kind="stable")
    columns = _transpose(
        rows_of(X), by_group, groups, partitions, n_partitions, features.start, features.stop
    )
    return _trimmed(*_count_runs(*columns))


def merge_value_counts(parts: Sequence[ValueCounts]) -> ValueCounts:
    """The `ValueCounts` of several chunks together."""
    return reduce(lambda first, second: _trimmed(*_merge(first, second)), parts)


def slice_columns(table: ValueCounts, start: int, stop: int) -> ValueCounts:
    """A copy of some columns, which lets the rest be freed."""
    indptr = table.indptr[start : stop + 1]
    held = slice(indptr[0], indptr[-1])
    return ValueCounts(indptr - indptr[0], *(field[held].copy() for field in table[1:]))


def _trimmed(indptr: Array, *fields: Array) -> ValueCounts:
    size = indptr[-1]
    return ValueCounts(indptr, *(f if len(f) == size else f[:size].copy() for f in fields))


@kernel
def _transpose(
    X: Rows, order: Array, groups: Array, partitions: Array, stride: int, start: int, stop: int
) -> tuple[Array, Array, Array]:
    """Features `start` to `stop` as values and groups by column, with the rows in `order`."""
    sizes = np.zeros((stop - start) * stride + 1, np.int64)
    for row in range(len(order)):
        for entry in range(X.indptr[row], X.indptr[row + 1]):
            if start <= X.indices[entry] < stop:
                sizes[(X.indices[entry] - start) * stride + partitions[row] + 1] += 1
    indptr = sizes.cumsum()
    free = indptr.copy()
    values, owners = np.empty(indptr[-1]), np.empty(indptr[-1], np.int32)
    for row in order:
        for entry in range(X.indptr[row], X.indptr[row + 1]):
            if start <= X.indices[entry] < stop:
                column = (X.indices[entry] - start) * stride + partitions[row]
                values[free[column]], owners[free[column]] = X.data[entry], groups[row]
                free[column] += 1
    return indptr, values, owners


@kernel
def _count_runs(indptr: Array, values: Array, groups: Array) -> tuple[Array, Array, Array, Array]:
    """Sort each column, and fold its repeats into counts, in place."""
    ends, counts = np.zeros_like(indptr), np.empty(len(values), np.uint32)
    filled = 0
    for column in range(len(indptr) - 1):
        start, stop = indptr[column], indptr[column + 1]
        _sort_by_value(values[start:stop], groups[start:stop])
        for entry in range(start, stop):
            value, group = values[entry], groups[entry]
            if entry > start and value == values[filled - 1] and group == groups[filled - 1]:
                counts[filled - 1] += 1
            else:
                values[filled], groups[filled], counts[filled] = value, group, 1
                filled += 1
        ends[column + 1] = filled
    return ends, values, groups, counts


@kernel
def _sort_by_value(values: Array, groups: Array) -> None:
    """A stable sort. One value needs none, and whole numbers in a narrow range are counted."""
    low, high, whole = np.inf, -np.inf, True
    for value in values:
        low, high, whole = min(low, value), max(high, value), whole & (value == np.floor(value))
    if low >= high:
        return
    if whole and high - low < 4 * len(values):
        order = _counting_order(values, low, int(high - low) + 1)
    else:
        order = np.argsort(values, kind="mergesort")
    sorted_values, sorted_groups = values[order], groups[order]
    for entry in range(len(order)):
        values[entry], groups[entry] = sorted_values[entry], sorted_groups[entry]


@kernel
def _counting_order(values: Array, low: float, span: int) -> Array:
    free = np.zeros(span + 1, np.int64)
    for value in values:
        free[int(value - low) + 1] += 1
    for step in range(span):
        free[step + 1] += free[step]
    order = np.empty(len(values), np.int64)
    for entry, value in enumerate(values):
        order[free[int(value - low)]] = entry
        free[int(value - low)] += 1
    return order


@kernel
def _merge(a: ValueCounts, b: ValueCounts) -> tuple[Array, Array, Array, Array]:
    most = len(a.values) + len(b.values)
    values, groups, counts = np.empty(most), np.empty(most, np.int32), np.empty(most, np.uint32)
    indptr = np.zeros_like(a.indptr)
    i = j = filled = 0
    for column in range(1, len(indptr)):
        a_end, b_end = a.indptr[column], b.indptr[column]
        while i < a_end or j < b_end:
            left = (a.values[i], a.groups[i]) if i < a_end else (np.inf, np.int32(0))
            right = (b.values[j], b.groups[j]) if j < b_end else (np.inf, np.int32(0))
            # A count that would overflow stays as two entries.
            if left == right and a.counts[i] + b.counts[j] <= _LARGEST_COUNT:
                key, count = left, a.counts[i] + b.counts[j]
                i, j = i + 1, j + 1
            elif left < right:
                key, count = left, a.counts[i]
                i += 1
            else:
                key, count = right, b.counts[j]
                j += 1
            values[filled], groups[filled], counts[filled] = key[0], key[1], count
            filled += 1
        indptr[column] = filled
    return indptr, values, groups, counts
