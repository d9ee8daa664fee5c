"""One read that finds the first of each group of equal rows, by their 8-byte hashes."""

from operator import getitem

import numpy as np

from dask_mlfs._blocks.chunks import Chunks, listed, map_chunks
from dask_mlfs._blocks.graph import call
from dask_mlfs._blocks.inputs import aligned
from dask_mlfs._blocks.run import capacity, compute, persist
from dask_mlfs._core.arrays.csr import Array, Matrix, to_csr
from dask_mlfs._core.arrays.hashing import hash_rows
from dask_mlfs._passes.subsets import Subset, mark

_BYTES_PER_ROW = 256
"""Sorting a bucket takes a few copies of each hash, and should leave most of the memory free."""


def find_firsts(X: Chunks, Y: Chunks | None = None) -> Subset:
    """The rows that equal no earlier one in X, or in X and Y together, in the chunks of X.

    Hashes are compared in buckets, so no task and no client holds all of them.
    """
    hashes = _hashes(X, seed=0)
    if Y is not None:
        hashes = map_chunks(np.bitwise_xor, *aligned(hashes, _hashes(Y, seed=1)))
    n_buckets = hashes.bounds[-1] * _BYTES_PER_ROW // capacity().memory + 1
    buckets = [
        call(_firsts, list(map_chunks(_in_bucket, hashes, bucket, n_buckets).parts))
        for bucket in range(n_buckets)
    ]
    verdicts = [[call(getitem, each, i) for each in buckets] for i in range(len(hashes.parts))]
    return mark(map_chunks(_interleave, hashes, Chunks(verdicts)))


def _hashes(data: Chunks, seed: int) -> Chunks:
    hashes = Chunks(persist(map_chunks(_hash, data, seed).parts, "hashing rows"))
    [lengths] = compute([listed(map_chunks(len, hashes))], "hashing rows")
    return hashes._replace(lengths=lengths)


def _hash(chunk: Matrix, seed: int) -> Array:
    return hash_rows(to_csr(chunk), seed)


def _in_bucket(hashes: Array, bucket: int, n_buckets: int) -> Array:
    return hashes[hashes % n_buckets == bucket]


def _firsts(pieces: list[Array]) -> list[Array]:
    """For each chunk's piece of one bucket, which hashes are new."""
    hashes = np.concatenate(pieces)
    first = np.zeros(len(hashes), bool)
    first[np.unique(hashes, return_index=True)[1]] = True
    return np.split(first, np.cumsum([len(piece) for piece in pieces[:-1]], dtype=int))


def _interleave(hashes: Array, by_bucket: list[Array]) -> Array:
    """One chunk's mask, from what each bucket found for it."""
    mask = np.empty(len(hashes), bool)
    mask[np.argsort(hashes % len(by_bucket), kind="stable")] = np.concatenate(by_bucket)
    return mask
