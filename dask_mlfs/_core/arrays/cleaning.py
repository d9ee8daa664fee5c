"""Checks on each chunk of features or labels. The caller's arrays are never changed."""

from collections import Counter
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array, issparse

from dask_mlfs._core.arrays.csr import Array, Matrix, Rows, rows_of, to_csr, wrap_csr
from dask_mlfs._core.jit import kernel

LARGEST_VALUE = 1e100
"""Sums of squares must stay finite in float64."""
_LARGEST_WEIGHT = 1e15
_COLLECTIONS = (list, tuple, set, frozenset, np.ndarray)
_TAG = (str, int, np.integer)
LISTS = ("lists",)
"""A key that no class or tag can have."""


class ChunkPosition(NamedTuple):
    """Where a chunk lies, for error messages. `start` is None while row counts are unknown."""

    chunk: int
    start: int | None

    def row(self, row: int) -> str:
        if self.start is None:
            return f"row {row} of chunk {self.chunk}"
        return f"row {self.start + row}"


def clean_features(X: Matrix, position: ChunkPosition) -> Matrix:
    """The chunk with finite numbers only and, if sparse, with no stored zeros or repeats."""
    X = _tidy(_numeric(X, "X"), "X")
    values = X.data if issparse(X) else X
    if values.dtype.kind != "f" or not values.size:
        return X
    flat = values.ravel("K")
    with np.errstate(all="ignore"):
        if float(flat @ flat) <= LARGEST_VALUE**2:  # One quick read clears nearly all data.
            return X
    if (wrong := ~(np.abs(values, dtype=np.float64) <= LARGEST_VALUE)).any():
        value, where = _first(X, wrong, position)
        found = "NaN" if np.isnan(value) else "infinity" if np.isinf(value) else value
        raise ValueError(
            f"X contains {found} at {where}. Features must be finite and within "
            f"±{LARGEST_VALUE:g}: fill in or drop such values first."
        )
    return X


def clean_labels(Y: Matrix, position: ChunkPosition) -> csr_array:
    """A chunk of 0/1 or -1/+1 columns as sorted int8 CSR that stores the positives alone."""
    Y = _tidy(to_csr(_numeric(Y, "Y")), "Y")
    positive = Y.data == 1
    if not (are_all_positive := positive.all()):
        if (wrong := ~positive & (Y.data != -1)).any():
            value, where = _first(Y, wrong, position)
            raise ValueError(
                f"Y contains {value} at {where}. Give one column of 0/1 or -1/+1 for each label, "
                "or a 1-D array of classes."
            )
        if Y.nnz < Y.shape[0] * Y.shape[1]:
            raise ValueError(
                f"Y contains -1 at {_first(Y, ~positive, position)[1]}, and zeros too. "
                "Use 0/1 or -1/+1 throughout: unknown labels are not supported."
            )
    labels = wrap_csr(
        positive.view(np.int8), Y.indices.astype(np.int32), Y.indptr.copy(), Y.shape[1]
    )
    if not are_all_positive:
        labels.eliminate_zeros()
    labels.sort_indices()
    return labels


def clean_weights(values: Array, position: ChunkPosition) -> Array:
    """A chunk of sample weights as floats."""
    values = _numeric(values, "sample_weight").astype(float)
    if (wrong := ~((values >= 0) & (values <= _LARGEST_WEIGHT))).any():
        row = int(wrong.argmax())
        raise ValueError(
            f"sample_weight contains {values[row]} at {position.row(row)}. "
            f"It must be from 0 to {_LARGEST_WEIGHT:g}."
        )
    return values


def count_classes_or_tags(y: Array, position: ChunkPosition) -> Counter[Any]:
    """`count_classes`, or the rows that have each tag, with the number of lists at `LISTS`."""
    if y.dtype != object or not any(isinstance(row, _COLLECTIONS) for row in y):
        return count_classes(y, position)
    for at, row in enumerate(y):
        if not (isinstance(row, _COLLECTIONS) and all(isinstance(tag, _TAG) for tag in row)):
            raise ValueError(
                f"y has {row!r:.40} at {position.row(at)}, which is not a list of tags. "
                "A tag is a str or an int. Write [] for none."
            )
    return Counter(tag for row in y for tag in set(row)) + Counter({LISTS: len(y)})


def indicate_tags(y: Array, names: Array) -> csr_array:
    """Rows of tags as int8 indicators. Tags that are not among the `names` are left out."""
    if not all(isinstance(row, _COLLECTIONS) for row in y):  # A whole chunk passed as classes.
        raise ValueError("y mixes lists of tags and single values. Write [tag] for one tag.")
    column_of = {name: column for column, name in enumerate(names)}
    rows = [sorted({column_of[name] for name in map(str, row) if name in column_of}) for row in y]
    indices = np.fromiter(chain.from_iterable(rows), np.int32)
    indptr = np.cumsum([0, *map(len, rows)])
    return wrap_csr(np.ones(len(indices), np.int8), indices, indptr, len(names))


def count_classes(y: Array, position: ChunkPosition) -> Counter[Any]:
    """The rows of each class in a chunk of 1-D y."""
    if y.dtype.kind == "f":
        wrong = ~np.isfinite(y) | (y != np.round(y))
    else:
        kinds = str | int | np.integer | np.bool_
        wrong = np.array([not isinstance(each, kinds) for each in y] if y.dtype == object else [])
    if wrong.any():
        row = int(wrong.argmax())
        raise ValueError(
            f"Unknown label type: y contains {y[row]} at {position.row(row)}. "
            "Classes are whole numbers or text, and not continuous or missing. For several labels "
            "a row, give one 0/1 column for each, as MultiLabelBinarizer does."
        )
    return Counter(y.tolist())


def indicate_classes(y: Array, classes: Array) -> csr_array:
    """One column for each of the sorted `classes`."""
    codes = np.searchsorted(classes, y).clip(max=len(classes) - 1).astype(np.int32)
    Y = wrap_csr((classes[codes] == y).view(np.int8), codes, np.arange(len(y) + 1), len(classes))
    Y.eliminate_zeros()
    return Y


def _numeric(matrix: Matrix, name: str) -> Matrix:
    if matrix.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: {name} has type {matrix.dtype}.")
    if matrix.dtype.isnative and (matrix.dtype.kind in "biu" or matrix.dtype.char in "fd"):
        return matrix
    if issparse(matrix) or matrix.dtype.kind in "iuf":
        return matrix.astype(np.float64)
    numbers = np.empty(matrix.shape)
    for column, values in enumerate(matrix.T):
        try:
            numbers[:, column] = values
        except (TypeError, ValueError) as error:
            raise type(error)(
                f"{name} must hold numbers, but in column {column}: {error}"
            ) from None
    return numbers


def _tidy(matrix: Matrix, name: str) -> Matrix:
    if not issparse(matrix) or not matrix.nnz:
        return matrix
    # Kernels do not check bounds.
    rows = rows_of(matrix)
    if rows.indices.max() >= matrix.shape[1] or (np.diff(matrix.indptr) < 0).any():
        raise ValueError(f"{name} is a damaged sparse matrix: its indices lie outside its shape.")
    if _has_zeros_or_repeats(rows, matrix.shape[1]):
        # Repeats add up, which would wrap a small integer type.
        wide = np.result_type(matrix.dtype, np.int64) if matrix.dtype != bool else bool
        matrix = wrap_csr(
            matrix.data.astype(wide), matrix.indices.copy(), matrix.indptr.copy(), matrix.shape[1]
        )
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
    return matrix


@kernel
def _has_zeros_or_repeats(rows: Rows, width: int) -> bool:
    zeros = 0
    for value in rows.data:
        zeros += value == 0
    if zeros:
        return True
    last_row = np.zeros(width, np.uint32)
    for row in range(len(rows.indptr) - 1):
        columns = rows.indices[rows.indptr[row] : rows.indptr[row + 1]]
        descents = 0
        for entry in range(len(columns) - 1):
            descents += columns[entry] >= columns[entry + 1]
        if descents:
            for column in columns:
                if last_row[column] == row + 1:
                    return True
                last_row[column] = row + 1
    return False


def _first(matrix: Matrix, flagged: Array, position: ChunkPosition) -> tuple[float, str]:
    entry = int(flagged.argmax())
    if issparse(matrix):
        row = int(np.searchsorted(matrix.indptr, entry, side="right")) - 1
        value, column = matrix.data[entry], matrix.indices[entry]
    else:
        row, column = divmod(entry, matrix.shape[1])
        value = matrix[row, column]
    return value, f"{position.row(row)}, column {column}"
