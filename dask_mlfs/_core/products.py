"""Sparse products with dense results.

The loops finish one row of the result before they start the next. That row stays in cache, which
a product that walks X once and scatters into the whole table cannot manage.
"""

import numpy as np
from scipy.sparse import csr_array

from dask_mlfs._core.csr import Array, Rows, rows_of, slice_rows
from dask_mlfs._core.jit import kernel

_BLAS_DENSITY = 0.15
_SLAB_CELLS = 2**20


def add_product(A: csr_array, B: csr_array, out: Array) -> None:
    """``out += A @ B``."""
    _add_product(rows_of(A), rows_of(B), out)


def add_pair_counts(A: csr_array, B: csr_array, out: Array) -> None:
    """``out += (A != 0) @ (B != 0)``."""
    _add_pair_counts(rows_of(A), rows_of(B), out)


def add_gram_rows(X: csr_array, start: int, out: Array) -> None:
    """Add rows of the upper triangle of ``X.T @ X``; `out[0, 0]` is entry (`start`, `start`).

    X has sorted rows. What `out` holds below the diagonal afterwards is not defined.
    """
    n_rows, width = X.shape
    if X.nnz < _BLAS_DENSITY * n_rows * width:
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
def _add_pair_counts(A: Rows, B: Rows, out: Array) -> None:
    for row in range(len(out)):
        counts = out[row]
        for a in range(A.indptr[row], A.indptr[row + 1]):
            inner = A.indices[a]
            for b in range(B.indptr[inner], B.indptr[inner + 1]):
                counts[B.indices[b]] += 1


@kernel
def _add_gram_rows(X: Rows, start: int, out: Array) -> None:
    first = np.uint32(start)
    for row in range(len(X.indptr) - 1):
        end = X.indptr[row + 1]
        for a in range(X.indptr[row], end):
            if X.indices[a] >= start + len(out):
                break
            if X.indices[a] >= first:
                totals, weight = out[X.indices[a] - first], X.data[a]
                for b in range(a, end):
                    totals[X.indices[b] - first] += weight * X.data[b]
