"""Arrow's strings as the bytes that kernels read."""

import numpy as np
import pyarrow as pa

from dask_mlfs._core.arrays.csr import Array
from dask_mlfs._core.jit import kernel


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


def search_sorted(among: pa.Array, strings: pa.Array) -> Array:
    """Where each of `strings` is `among` others that are sorted by their bytes, or -1."""
    return _search(*utf8_of(among), *utf8_of(strings))


@kernel
def _search(sorted_text: Array, sorted_starts: Array, text: Array, starts: Array) -> Array:
    found = np.full(len(starts) - 1, -1)
    for string in range(len(found)):
        wanted = text[starts[string] : starts[string + 1]]
        low, high = 0, len(sorted_starts) - 1
        while low < high and found[string] < 0:
            middle = (low + high) // 2
            order = _compare(sorted_text[sorted_starts[middle] : sorted_starts[middle + 1]], wanted)
            low, high = (middle + 1, high) if order < 0 else (low, middle)
            found[string] = middle if order == 0 else -1
    return found


@kernel
def _compare(first: Array, second: Array) -> int:
    for at in range(min(len(first), len(second))):
        if first[at] != second[at]:
            return -1 if first[at] < second[at] else 1
    return len(first) - len(second)
