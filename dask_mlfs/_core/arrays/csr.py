"""The two kinds of chunk, dense and CSR, and the bare form in which kernels take CSR."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse, vstack

from dask_mlfs._core.jit import kernel

Array: TypeAlias = NDArray[Any]
Matrix: TypeAlias = Any
"""A NumPy array or a `csr_array`. A CSR chunk has no zeros or repeats, but may be unsorted."""

_MANY_VALUES = 2**14


class Rows(NamedTuple):
    """A CSR matrix for kernels. Unsigned indices spare every lookup Numba's test for negatives."""

    indptr: Array
    indices: Array
    data: Array


def rows_of(matrix: csr_array) -> Rows:
    """View `matrix` in one set of types, so that kernels compile once for each type of value."""
    indices = matrix.indices.astype(np.int32, copy=False).view(np.uint32)
    return Rows(*map(for_kernels, (matrix.indptr.astype(np.uint64), indices, matrix.data)))


def for_kernels(array: Array) -> Array:
    """A view that is contiguous and read-only, so that kernels compile for that kind alone."""
    array = np.ascontiguousarray(array)
    view = array.view(np.uint8) if array.dtype.kind == "b" else array.view()
    view.setflags(write=False)
    return view


def wrap_csr(data: Array, indices: Array, indptr: Array, width: int) -> csr_array:
    """Wrap arrays as they are. SciPy's constructor would copy any small view of a large array."""
    matrix = csr_array.__new__(csr_array)
    vars(matrix).update(vars(_blank(len(indptr) - 1, width)))
    matrix.data, matrix.indices = data, indices
    matrix.indptr = indptr.astype(indices.dtype, copy=False)
    return matrix


@lru_cache(maxsize=1024)
def _blank(n_rows: int, width: int) -> csr_array:
    """A shape with no arrays. Making one takes longer than most steps on a single document."""
    matrix = csr_array((n_rows, width))
    del matrix.indptr
    return matrix


def slice_rows(matrix: Matrix, start: int, stop: int) -> Matrix:
    """Rows `start` to `stop`, without a copy."""
    if not issparse(matrix):
        return matrix[start:stop]
    indptr = matrix.indptr[start : stop + 1]
    held = slice(indptr[0], indptr[-1])
    return wrap_csr(matrix.data[held], matrix.indices[held], indptr - indptr[0], matrix.shape[1])


def stack_rows(parts: Sequence[Matrix]) -> Matrix:
    """One chunk from several, sparse if any of them is."""
    if len(parts) == 1:
        return parts[0]
    if any(map(issparse, parts)):
        return vstack([csr_array(part) for part in parts], format="csr")
    return np.concatenate(parts)


def to_csr(matrix: Matrix) -> csr_array:
    """The chunk as CSR. SciPy's own conversion goes through COO and is several times slower."""
    if issparse(matrix):
        return matrix
    size = np.count_nonzero(matrix != 0)
    data, indices = np.empty(size + 1, matrix.dtype), np.empty(size + 1, np.int32)
    dense = matrix.view()
    dense.flags.writeable = False
    indptr = _compress(dense, data, indices)
    return wrap_csr(data[:size], indices[:size], indptr, matrix.shape[1])


def to_dense(matrix: Matrix) -> Array:
    """The chunk as a NumPy array."""
    return matrix.toarray() if issparse(matrix) else matrix


def row_sizes(matrix: csr_array) -> Array:
    """How many values each row stores."""
    return matrix.indptr[1:] - matrix.indptr[:-1]


def row_ids(matrix: csr_array) -> Array:
    """The row of each stored value."""
    return np.arange(matrix.shape[0], dtype=np.int32).repeat(row_sizes(matrix))


def take_columns(matrix: csr_array, columns: Array) -> csr_array:
    """``matrix[:, columns]`` in float64, for distinct columns, in one read and with sorted rows."""
    position = np.full(matrix.shape[1], -1, np.int32)
    position[columns] = np.arange(len(columns))
    return renumber_columns(matrix, position, len(columns))


def renumber_columns(matrix: csr_array, position: Array, width: int) -> csr_array:
    """Like `take_columns`, given where each column goes, or -1 to drop it."""
    data, indices = np.empty(matrix.nnz + 1), np.empty(matrix.nnz + 1, np.int32)
    indptr = _take_columns(rows_of(matrix), position, data, indices)
    for array in (data, indices):
        array.resize(indptr[-1], refcheck=False)
    taken = wrap_csr(data, indices, indptr, width)
    if taken.nnz > max(_MANY_VALUES, width) and not taken.has_sorted_indices:
        return taken.tocsc().tocsr()  # Two counting sorts beat a comparison sort of each row.
    taken.sort_indices()
    return taken


@kernel
def _compress(dense: Array, data: Array, indices: Array) -> Array:
    indptr, filled = np.zeros(len(dense) + 1, np.int64), np.uint64(0)
    for row in range(len(dense)):
        for column in range(dense.shape[1]):
            # Writing always and advancing sometimes avoids a branch that cannot be predicted.
            data[filled], indices[filled] = dense[row, column], column
            filled += np.uint64(dense[row, column] != 0)
        indptr[row + 1] = filled
    return indptr


@kernel
def _take_columns(rows: Rows, position: Array, data: Array, indices: Array) -> Array:
    indptr = np.zeros(len(rows.indptr), np.int64)
    filled = np.uint64(0)
    for row in range(len(rows.indptr) - 1):
        for entry in range(rows.indptr[row], rows.indptr[row + 1]):
            column = position[rows.indices[entry]]
            indices[filled] = column
            data[filled] = rows.data[entry]
            filled += np.uint64(column >= 0)
        indptr[row + 1] = filled
    return indptr
