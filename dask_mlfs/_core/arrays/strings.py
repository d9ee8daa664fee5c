"""Arrow's strings as the bytes that kernels read."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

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


def number_distinct(values: pa.Array) -> tuple[pa.Array, Array]:
    """The distinct `values`, none null, by their first use, and each one's place among those."""
    encoded = pc.call_function("dictionary_encode", [values])  # Its options take long to make.
    return encoded.dictionary, np.frombuffer(encoded.indices.buffers()[1], np.int32, len(values))


def search_sorted(among: pa.Array, strings: pa.Array) -> Array:
    """Where each of `strings` is `among` others that are sorted by their bytes, or -1."""
    return _search(*utf8_of(among), *utf8_of(strings))


@kernel
def _search(sorted_text: Array, sorted_starts: Array, text: Array, starts: Array) -> Array:
    found = np.full(len(starts) - 1, -1)
    for string in range(len(found)):
        low, high, end = 0, len(sorted_starts) - 1, starts[string + 1]
        while low < high:
            middle = (low + high) // 2
            at, other, other_end = starts[string], sorted_starts[middle], sorted_starts[middle + 1]
            while at < end and other < other_end and text[at] == sorted_text[other]:
                at, other = at + 1, other + 1
            if at == end and other == other_end:
                found[string] = middle
                break
            is_later = at < end and (other == other_end or text[at] > sorted_text[other])
            low, high = (middle + 1, high) if is_later else (low, middle)
    return found
