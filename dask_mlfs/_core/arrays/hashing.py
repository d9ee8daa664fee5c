"""64-bit hashes that are the same on every machine and in every release."""

from typing import Any

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from dask_mlfs._core.arrays.csr import Array, Rows, rows_of
from dask_mlfs._core.arrays.strings import utf8_of
from dask_mlfs._core.jit import kernel

GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)
"""SplitMix64's step. Its n-th number is ``scramble(seed + n * GOLDEN_GAMMA)``."""


def hash_rows(matrix: csr_array, seed: int = 0) -> Array:
    """64 bits for each row that depend on its values alone, not on their type or stored order."""
    return _hash_rows(rows_of(matrix), np.uint64(seed))


def hash_positions(first_row: int, n_rows: int, seed: int) -> Array:
    """64 bits for each of some rows that depend on its position alone."""
    return scramble(np.arange(n_rows, dtype=np.uint64) + np.uint64(first_row + (seed + 1 << 32)))


def hash_strings(strings: pa.Array) -> Array:
    """64 bits for each large string, which no library's version changes."""
    return _hash_bytes(*utf8_of(strings))


@kernel
def scramble(bits: Any) -> Any:
    """SplitMix64's finalizer: every bit of the input changes half the bits of the output."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel
def _hash_bytes(text: Array, bounds: Array) -> Array:
    """FNV-1a."""
    hashes = np.empty(len(bounds) - 1, np.uint64)
    for string in range(len(hashes)):
        bits = np.uint64(0xCBF29CE484222325)
        for byte in text[bounds[string] : bounds[string + 1]]:
            bits = (bits ^ byte) * np.uint64(0x100000001B3)
        hashes[string] = scramble(bits)
    return hashes


@kernel
def _hash_rows(rows: Rows, seed: np.uint64) -> Array:
    hashes = np.empty(len(rows.indptr) - 1, np.uint64)
    for row in range(len(hashes)):
        total = scramble(seed + np.uint64(1))
        for entry in range(rows.indptr[row], rows.indptr[row + 1]):
            value = np.float64(rows.data[entry]).view(np.uint64)
            total += scramble(value + rows.indices[entry] * GOLDEN_GAMMA)
        hashes[row] = scramble(total)
    return hashes
