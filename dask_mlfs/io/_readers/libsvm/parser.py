"""LIBSVM rows as two sparse matrices, whose columns are numbered as in the file."""

import re

import numpy as np
from scipy.sparse import csr_array

from dask_mlfs._core.arrays.csr import row_ids
from dask_mlfs.io._errors import BadLine
from dask_mlfs.io._readers.common.numbers import resolve_deferred
from dask_mlfs.io._readers.libsvm import scanner as libsvm_scan
from dask_mlfs.io._readers.libsvm.scanner import Cells

_MAX_BYTES = np.iinfo(np.int32).max
_EXCERPT = re.compile(rb"\S{0,40}")
_CAUSES = {
    libsvm_scan.BAD_LABEL: "expected label numbers such as 0,3 or +1, but found {found!r}",
    libsvm_scan.BAD_PAIR: "expected index:value, but found {found!r}",
    libsvm_scan.NOT_A_NUMBER: "the value in {found!r} is not a number",
    libsvm_scan.LABEL_TOO_HIGH: "a label in {found!r} is above the limit of {last_label:,}",
    libsvm_scan.INDEX_TOO_HIGH: "the index in {found!r} is above the limit of {last_index:,}",
}


def parse_rows(text: bytes, last_index: int, last_label: int) -> tuple[csr_array, csr_array]:
    """X and Y, sorted. X keeps its written zeros, which tell how the file is numbered."""
    if len(text) >= _MAX_BYTES:
        raise BadLine(0, "one block may hold 2 GiB; pass a smaller block_size=")
    scratch = bytearray(text)
    scratch += b"\n"
    cells = _make_room(scratch)
    n_rows, n_deferred, problem, line, at = libsvm_scan.scan(
        np.frombuffer(scratch, np.uint8), last_index, last_label, cells
    )
    if problem != libsvm_scan.OK:
        found = _EXCERPT.findall(text[at : at + 40])[0].decode(errors="replace")
        cause = _CAUSES[problem].format(found=found, last_index=last_index, last_label=last_label)
        raise BadLine(line, cause)

    X = _matrix(cells.values, cells.indices, cells.indptr[: n_rows + 1], last_index)
    resolve_deferred(X.data, scratch, cells.deferred[:n_deferred])
    X.sort_indices()
    _require_sound_values(X, cells.row_lines)

    label_indptr = cells.label_indptr[: n_rows + 1]
    Y = _matrix(np.ones(label_indptr[-1], bool), cells.labels, label_indptr, last_label)
    Y.sum_duplicates()
    return X, Y.astype(np.int8)


def _make_room(text: bytearray) -> Cells:
    # Pages that the scan never touches cost nothing, so the bounds may be loose.
    n_lines, n_cells = text.count(b"\n"), len(text) // 4 + 1
    return Cells(
        indptr=np.zeros(n_lines + 1, np.int32),
        indices=np.empty(n_cells, np.int32),
        values=np.empty(n_cells, np.float64),
        label_indptr=np.zeros(n_lines + 1, np.int32),
        labels=np.empty(len(text) // 2 + 1, np.int32),
        row_lines=np.empty(n_lines, np.int64),
        deferred=np.empty((n_cells, 2), np.uint32),
    )


def _matrix(values: np.ndarray, indices: np.ndarray, indptr: np.ndarray, last: int) -> csr_array:
    used = slice(indptr[-1])
    return csr_array((values[used], indices[used], indptr), shape=(len(indptr) - 1, last + 1))


def _require_sound_values(X: csr_array, lines: np.ndarray) -> None:
    if (infinite := np.isinf(X.data)).any():
        raise BadLine(int(lines[row_ids(X)[infinite][0]]), "a number is too large for float64")
    if not X.has_canonical_format:
        rows = row_ids(X)
        at = ((np.diff(X.indices) == 0) & (np.diff(rows) == 0)).argmax()
        raise BadLine(int(lines[rows[at]]), f"index {X.indices[at]} is given twice")
