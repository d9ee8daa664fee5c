"""From a chunk in any container to NumPy or CSR, and back."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import scipy.sparse

from dask_mlfs._core.arrays.csr import Matrix


def to_plain(chunk: Any) -> Matrix:
    """A NumPy array, or a `csr_array` if the chunk is sparse and 2-D."""
    if hasattr(chunk, "fill_value") and hasattr(chunk, "asformat"):  # The `sparse` package.
        chunk = chunk if hasattr(chunk, "to_scipy_sparse") else chunk.asformat("coo")
        chunk = (
            chunk.to_scipy_sparse() if chunk.ndim == 2 and not chunk.fill_value else chunk.todense()
        )
    elif hasattr(chunk, "columns") and hasattr(chunk, "iloc"):
        chunk = _from_frame(chunk)
    elif isinstance(chunk, list | tuple) and chunk and not _is_rectangular(chunk):
        return np.fromiter(chunk, object)
    if not scipy.sparse.issparse(chunk):
        return np.asarray(chunk)
    if chunk.ndim == 1:
        return chunk.toarray()
    if chunk.format == "coo" and chunk.dtype.kind in "iu" and not chunk.has_canonical_format:
        # The conversion adds up repeats, which would wrap a small integer type.
        chunk = scipy.sparse.coo_array((chunk.data.astype(np.int64), chunk.coords), chunk.shape)
    return chunk if type(chunk) is scipy.sparse.csr_array else scipy.sparse.csr_array(chunk)


def join_columns(pieces: Sequence[Any]) -> Matrix:
    """One plain chunk from the pieces of a row of chunks."""
    plain = [to_plain(piece) for piece in pieces]
    if len(plain) == 1:
        return plain[0]
    if any(map(scipy.sparse.issparse, plain)):
        return scipy.sparse.hstack([scipy.sparse.csr_array(piece) for piece in plain], format="csr")
    return np.hstack(plain)


def restore(chunk: Matrix, container: type) -> Any:
    """Give a sparse chunk back in the family of sparse `container` that it came in."""
    if not scipy.sparse.issparse(chunk):
        return chunk
    if hasattr(container, "from_scipy_sparse"):
        return container.from_scipy_sparse(chunk.sorted_indices())
    return scipy.sparse.csr_matrix(chunk) if issubclass(container, scipy.sparse.spmatrix) else chunk


def to_frame(X: scipy.sparse.csr_array, names: np.ndarray, library: str, index: Any) -> Any:
    """A "pandas" frame of sparse columns, or else one of Polars, which has no such columns."""
    if library == "polars":
        import polars as pl

        return pl.DataFrame(X.toarray(), names.tolist(), orient="row")
    import pandas as pd

    frame = pd.DataFrame.sparse.from_spmatrix(X, index, names)
    # pandas takes NaN for the value that a sparse column of floats leaves out.
    return frame.fillna(0).astype(pd.SparseDtype(X.dtype, 0)) if X.dtype.kind == "f" else frame


def in_order(data: Any, names: Iterable[Any]) -> Any:
    """A frame whose columns are `names` in another order, put in that order. Else `data` itself."""
    columns = {str(column): column for column in getattr(data, "columns", ())}
    wanted = list(map(str, names))
    return (
        data[[columns[name] for name in wanted]]
        if columns and sorted(columns) == sorted(wanted)
        else data
    )


def _is_rectangular(rows: Sequence[Any]) -> bool:
    """Whether NumPy takes a list well. It pads strings to the longest, and refuses ragged rows."""
    lengths = {len(row) if isinstance(row, list | tuple) else None for row in rows}
    return len(lengths) == 1 and not isinstance(rows[0], str)


def _from_frame(frame: Any) -> Any:
    if frame.shape[1] and hasattr(frame, "sparse") and all(t.fill_value == 0 for t in frame.dtypes):
        return (
            frame if frame.dtypes.nunique() == 1 else frame.astype("Sparse[float64, 0]")
        ).sparse.to_coo()
    if (
        all(dtype.kind in "biuf" for dtype in frame.dtypes)
        and frame.iloc[:0].to_numpy().dtype == object
    ):
        return frame.to_numpy(np.float64, na_value=np.nan)
    return frame.to_numpy()
