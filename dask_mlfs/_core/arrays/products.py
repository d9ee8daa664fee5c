"""Sparse products.

The loops finish one row of the result before they start the next. That row stays in cache, which
a product that walks X once and scatters into the whole table cannot manage.
"""

from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from dask_mlfs._core.arrays.csr import (
    Array,
    Matrix,
    Rows,
    for_kernels,
    row_sizes,
    rows_of,
    slice_rows,
    to_csr,
    wrap_csr,
)
from dask_mlfs._core.jit import kernel
from dask_mlfs._core.prefetch import prefetch

DENSE_SHARE = 0.15
"""With this share of its cells filled, a matrix is multiplied faster as a dense one."""
_SLAB_CELLS = 2**20


def add_product(A: csr_array, B: csr_array, out: Array) -> None:
    """``out += A @ B``."""
    _add_product(rows_of(A), rows_of(B), out)


def add_counts_and_sums(A: csr_array, B: Matrix, counts: Array, sums: Array) -> None:
    """``counts += (A != 0) @ (B != 0)`` and ``sums += (A != 0) @ B``, in one read.

    Either may be empty, and is then skipped.
    """
    if issparse(B) or counts.size:
        wanted = (out if out.size else None for out in (counts, sums))
        _add_counts_and_sums(rows_of(A), rows_of(to_csr(B)), *wanted)
    elif sums.size:
        _add_dense_sums(rows_of(A.T.tocsr()), for_kernels(B), sums)


def sum_rows(A: csr_array, B: csr_array) -> csr_array:
    """``(A != 0) @ B`` in B's type. SciPy reads everything twice, and fetches nothing ahead."""
    before = np.r_[0, row_sizes(B)[A.indices].cumsum()][A.indptr]
    most = np.minimum(np.diff(before), B.shape[1]).sum()
    data, indices = np.empty(most, B.dtype), np.empty(most, np.int32)
    indptr = _sum_rows(rows_of(A), rows_of(B), np.zeros(B.shape[1], B.dtype), data, indices)
    for array in (data, indices):
        array.resize(indptr[-1], refcheck=False)
    return wrap_csr(data, indices, indptr, B.shape[1])


def add_moments(X: Matrix, rows: Array, out: Array) -> None:
    """Add the count, sum and sum of squares of the values in some `rows` to `out`, (columns, 3)."""
    if issparse(X):
        _add_moments(rows_of(X), rows, out)
    else:
        out += _dense_moments(for_kernels(X), rows).T


def add_gram_rows(X: csr_array, start: int, out: Array) -> None:
    """Add rows of the upper triangle of ``X.T @ X``; `out[0, 0]` is entry (`start`, `start`).

    X has sorted rows. What `out` holds below the diagonal afterwards is not defined.
    """
    n_rows, width = X.shape
    if X.nnz < DENSE_SHARE * n_rows * width:
        _add_gram_rows(rows_of(X), start, out)
        return
    step = max(_SLAB_CELLS // width, 256)
    for first in range(0, n_rows, step):
        add_dense_gram_rows(slice_rows(X, first, first + step).toarray(), start, out)


def add_dense_gram_rows(X: Array, start: int, out: Array) -> None:
    """`add_gram_rows` for a dense X."""
    own = X[:, start : start + len(out)]
    out[:, : len(out)] += own.T @ own  # NumPy sees the symmetry, and does half the work.
    out[:, len(out) :] += own.T @ X[:, start + len(out) :]


def mirror_slab(slab: Array, rows: range, gram: Array) -> None:
    """Put what `add_gram_rows` made into both triangles of `gram`."""
    own = slice(rows.start, rows.stop)
    gram[own, rows.start :] = slab
    gram[rows.start :, own] = slab.T
    np.copyto(gram[own, own], slab[:, : len(rows)], where=~np.tri(len(rows), k=-1, dtype=bool))


@kernel
def _add_product(A: Rows, B: Rows, out: Array) -> None:
    for row in range(len(out)):
        totals = out[row]
        for a in range(A.indptr[row], A.indptr[row + 1]):
            inner, weight = A.indices[a], np.float64(A.data[a])
            for b in range(B.indptr[inner], B.indptr[inner + 1]):
                totals[B.indices[b]] += weight * B.data[b]


@kernel
def _add_counts_and_sums(A: Rows, B: Rows, counts: Array | None, sums: Array | None) -> None:
    for row in range(len(A.indptr) - 1):
        for a in range(A.indptr[row], A.indptr[row + 1]):
            _fetch_ahead(A, a, B, sums is not None)
            for b in range(B.indptr[A.indices[a]], B.indptr[A.indices[a] + 1]):
                column = B.indices[b]
                if counts is not None:
                    counts[row, column] += 1
                if sums is not None:
                    sums[row, column] += sums.dtype.type(B.data[b])


@kernel
def _sum_rows(A: Rows, B: Rows, sums: Array, data: Array, indices: Array) -> Array:
    indptr, filled = np.zeros(len(A.indptr), np.int64), 0
    is_held, held = np.zeros(len(sums), np.uint8), np.empty(len(sums) + 1, np.uint32)
    for row in range(len(indptr) - 1):
        n_held = np.uint64(0)
        for a in range(A.indptr[row], A.indptr[row + 1]):
            _fetch_ahead(A, a, B, True)
            for b in range(B.indptr[A.indices[a]], B.indptr[A.indices[a] + 1]):
                column = held[n_held] = B.indices[b]
                n_held += np.uint64(is_held[column] == 0)
                is_held[column] = 1
                sums[column] += B.data[b]
        for column in held[:n_held]:
            indices[filled], data[filled] = column, sums[column]
            is_held[column], sums[column] = 0, 0
            filled += 1
        indptr[row + 1] = filled
    return indptr


@kernel
def _fetch_ahead(A: Rows, at: Any, B: Rows, with_values: bool) -> None:
    """The rows of B come in no order, so the next ones are fetched while this one is added."""
    last: Any = len(A.indices) - 1
    prefetch(B.indptr, A.indices[min(np.int64(at) + 8, last)])
    soon = np.int64(B.indptr[A.indices[min(np.int64(at) + 3, last)]])
    for entry in range(soon, soon + 96, 16):
        prefetch(B.indices, entry)
        if with_values:
            prefetch(B.data, entry)


@kernel
def _add_dense_sums(targets: Rows, B: Array, sums: Array) -> None:
    """Each row of B goes to its `targets`. A dense B is larger than `sums`, so it is read once."""
    for row in range(len(B)):
        values = B[row]
        for at in range(targets.indptr[row], targets.indptr[row + 1]):
            totals = sums[targets.indices[at]]
            for column in range(len(totals)):
                totals[column] += sums.dtype.type(values[column])


@kernel
def _dense_moments(X: Array, rows: Array) -> Array:
    moments = np.zeros((3, X.shape[1]))
    counts, sums, squares = moments[0], moments[1], moments[2]
    for row in rows:
        values = X[row]
        for column in range(len(values)):
            value = np.float64(values[column])
            counts[column] += value != 0
            sums[column] += value
            squares[column] += value * value
    return moments


@kernel
def _add_moments(X: Rows, rows: Array, out: Array) -> None:
    for row in rows:
        for entry in range(X.indptr[row], X.indptr[row + 1]):
            column, value = X.indices[entry], np.float64(X.data[entry])
            out[column, 0] += 1
            out[column, 1] += value
            out[column, 2] += value * value


@kernel
def _add_gram_rows(X: Rows, start: int, out: Array) -> None:
    first, height = np.uint64(start), np.uint64(len(out))
    for row in range(len(X.indptr) - 1):
        end = X.indptr[row + 1]
        for a in range(X.indptr[row], end):
            own, weight = X.indices[a] - first, X.data[a]  # Earlier columns wrap past `height`.
            if own < height:
                for b in range(a, end):
                    out[own, X.indices[b] - first] += weight * X.data[b]
