"""Distinct rows with their counts, and samples of them that do not depend on the chunking."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from dask_mlfs._core.arrays.csr import Array, stack_rows
from dask_mlfs._core.arrays.hashing import hash_rows


class Distinct(NamedTuple):
    """Distinct rows, ordered by hash. The order is as good as random, so any prefix is a sample."""

    hashes: Array
    rows: csr_array
    counts: Array


class Limit(NamedTuple):
    """A sample ends at this many rows, or with the row that reaches this many stored values."""

    rows: int | None = None
    values: float = np.inf


NO_LIMIT = Limit()


def distinct_rows(matrix: csr_array, limit: Limit = NO_LIMIT, seed: int = 0) -> Distinct:
    """The distinct rows of a chunk that have the lowest hashes."""
    return _lowest(hash_rows(matrix, seed), matrix, np.ones(matrix.shape[0]), limit)


def merge_distinct(parts: Sequence[Distinct], limit: Limit = NO_LIMIT) -> Distinct:
    """What `distinct_rows` would give on all the parts' chunks at once, counts included."""
    hashes, rows, counts = zip(*parts, strict=True)
    return _lowest(np.concatenate(hashes), stack_rows(rows), np.concatenate(counts), limit)


def _lowest(hashes: Array, rows: csr_array, counts: Array, limit: Limit) -> Distinct:
    unique, group = np.unique(hashes, return_inverse=True)
    example = np.empty(len(unique), np.intp)
    example[group] = np.arange(len(hashes))
    sizes = np.diff(rows.indptr)[example[: limit.rows]]
    kept = slice(np.count_nonzero(sizes.cumsum() - sizes < limit.values))
    totals = np.bincount(group, counts).astype(np.int64)
    return Distinct(unique[kept].copy(), rows[example[kept]], totals[kept].copy())
