"""Sparse rows as text, by Arrow's string kernels."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array


def format_numbers(numbers: np.ndarray) -> pa.Array:
    """The shortest text that reads back, in float64, as each number."""
    wide = np.float64 if numbers.dtype.kind in "fb" else numbers.dtype
    return pa.array(numbers.astype(wide, copy=False)).cast(pa.large_string())


def concatenate(*parts: pa.Array | str) -> pa.Array:
    """Join arrays of text element by element. A `str` is repeated."""
    texts = [_scalar(part) if isinstance(part, str) else part for part in parts]
    return pc.binary_join_element_wise(*texts, _scalar(""))


def join_rows(entries: pa.Array, matrix: csr_array, separator: str) -> pa.Array:
    """One text for each row of `matrix`, from one for each of its stored values."""
    rows = pa.LargeListArray.from_arrays(matrix.indptr.astype(np.int64), entries)
    return pc.binary_join(rows, _scalar(separator))


def to_bytes(lines: pa.Array) -> bytes:
    """The lines end to end."""
    whole = pa.LargeListArray.from_arrays([0, len(lines)], lines.cast(pa.large_binary()))
    return pc.binary_join(whole, pa.scalar(b"", pa.large_binary()))[0].as_py()


def _scalar(text: str) -> pa.Scalar:
    return pa.scalar(text, pa.large_string())
