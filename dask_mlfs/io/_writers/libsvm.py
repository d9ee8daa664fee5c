"""Multi-label LIBSVM."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from dask_mlfs._core.arrays.csr import wrap_csr
from dask_mlfs.io._dataset import Dataset
from dask_mlfs.io._storage import Location
from dask_mlfs.io._writers.lines import write_lines
from dask_mlfs.io._writers.strings import concatenate, format_numbers, join_rows


def write_libsvm(data: Dataset, location: Location, **output: Any) -> None:
    """Write multi-label LIBSVM, with features numbered from 1 and labels from 0.

    The format has no names. The first row writes the last feature, so that their number is
    kept.

    Examples
    --------
    >>> import dask.array as da
    >>> import fsspec
    >>> import dask_mlfs as mlfs
    >>> data = mlfs.Dataset(da.eye(2) / 4, da.ones((2, 2)), ["a", "b"], ["x", "y"])
    >>> mlfs.write(data, "memory://rows.svm", overwrite=True)
    >>> print(fsspec.filesystem("memory").read_text("rows.svm"), end="")
    0,1 1:0.25 2:0
    0,1 2:0.25
    """
    write_lines(data, location, "", _format_rows, output, _format_first_rows)


def _format_first_rows(X: csr_array, Y: csr_array) -> pa.Array:
    end, last = X.indptr[min(X.shape[0], 1)], X.shape[1] - 1
    if X.shape[0] and last not in X.indices[:end]:
        indptr = X.indptr + (np.arange(len(X.indptr)) > 0)
        X = wrap_csr(np.insert(X.data, end, 0), np.insert(X.indices, end, last), indptr, last + 1)
    return _format_rows(X, Y)


def _format_rows(X: csr_array, Y: csr_array) -> pa.Array:
    labels = join_rows(format_numbers(Y.indices), Y, ",")
    features = join_rows(
        concatenate(format_numbers(X.indices + 1), ":", format_numbers(X.data)), X, " "
    )
    # Other readers skip a blank line, so a row with no feature writes a zero.
    features = pc.if_else(np.diff(X.indptr) == 0, "1:0", features)
    return concatenate(labels, " ", features, "\n")
