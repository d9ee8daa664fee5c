"""Multi-label LIBSVM."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from dask_mlfs.io._dataset import Dataset
from dask_mlfs.io._files import Location
from dask_mlfs.io._write.lines import write_lines
from dask_mlfs.io._write.strings import concatenate, join_rows, spell


def write_libsvm(data: Dataset, location: Location, *, overwrite: bool = False) -> None:
    """Write multi-label LIBSVM, with features numbered from 1 and labels from 0.

    The format has no names. Comments at the top keep the numbers of features and labels.

    Parameters
    ----------
    data : Dataset
        With numeric features.
    location : str or path
        A file or fsspec URL. A suffix such as `.gz` compresses it.
    overwrite : bool, default=False
        Whether to replace a file that exists.

    Examples
    --------
    >>> import dask.array as da
    >>> import fsspec
    >>> import dask_mlfs as mlfs
    >>> from dask_mlfs.io._write import write_libsvm
    >>> data = mlfs.Dataset(da.eye(2) / 4, da.ones((2, 2)), ["a", "b"], ["x", "y"])
    >>> write_libsvm(data, "memory://rows.svm", overwrite=True)
    >>> print(fsspec.filesystem("memory").read_text("rows.svm"), end="")
    #num_feature=2 num_label=2
    # Column indices are one-based
    0,1 1:0.25
    0,1 2:0.25
    """
    header = (
        f"#num_feature={len(data.feature_names)} num_label={len(data.label_names)}\n"
        "# Column indices are one-based\n"
    )
    write_lines(data, location, header, _format_rows, overwrite)


def _format_rows(X: csr_array, Y: csr_array) -> pa.Array:
    labels = join_rows(spell(Y.indices), Y, ",")
    features = join_rows(concatenate(spell(X.indices + 1), ":", spell(X.data)), X, " ")
    # Other readers skip a blank line, so a row with no feature spells out a zero.
    features = pc.if_else(np.diff(X.indptr) == 0, "1:0", features)
    return concatenate(labels, " ", features, "\n")
