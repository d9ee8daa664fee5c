"""Arrow's strings as the bytes that kernels read."""

import numpy as np
import pyarrow as pa

from dask_mlfs._core.arrays.csr import Array


def utf8_of(strings: pa.Array) -> tuple[Array, Array]:
    """The bytes of large strings, and where each starts."""
    _, offsets, content = strings.buffers()
    starts = np.frombuffer(offsets, np.int64)[strings.offset :][: len(strings) + 1]
    text = np.frombuffer(content or b"", np.uint8)[: starts[-1]]
    text.flags.writeable = starts.flags.writeable = False  # Or kernels compile for both kinds.
    return text, starts


def strings_of(text: Array, starts: Array) -> pa.Array:
    """The reverse of `utf8_of`."""
    return pa.LargeStringArray.from_buffers(len(starts) - 1, *map(pa.py_buffer, (starts, text)))
