"""Training rows in an order that is as good as random, however they were chunked.

A row's *key* is a hash, and rows are sorted by it. Rows with one key become one row of more weight.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from dask_mlfs._core.arrays.csr import Array, Matrix, slice_rows, stack_rows
from dask_mlfs._core.arrays.hashing import hash_positions, hash_rows


class Shard(NamedTuple):
    """Rows that are sorted by key."""

    keys: Array
    X: csr_array
    Y: csr_array
    weights: Array
    held_out: Array

    def only(self, rows: Array) -> "Shard":
        return Shard._make(field[rows] for field in self)


def stack_shards(parts: Sequence[Sequence[Matrix]]) -> Shard:
    return Shard._make(map(stack_rows, zip(*parts, strict=True)))


def shard_size(n_rows: int, n_values: int) -> int:
    """The work that rows take, in stored values. It is also an eighth of their bytes, or more."""
    return n_values + 8 * n_rows


def make_shard(
    X: csr_array, Y: csr_array, weights: Array, held_out: Array, first_row: int | None
) -> Shard:
    """Keys follow from the rows' positions or, with no `first_row`, from their content.

    Rows of no weight are left out.
    """
    if first_row is None:
        keys = hash_rows(X) + hash_rows(Y, seed=1) + held_out
    else:
        keys = hash_positions(first_row, X.shape[0], seed=0)
    return _distinct(Shard((keys >> np.uint64(1)).astype(np.int64), X, Y, weights, held_out))


def merge_shards(shards: Sequence[Shard], start: float, stop: float) -> Shard:
    """The rows whose keys lie between two shares of the keys' range."""
    parts = []
    for shard in shards:
        first, last = (shard.keys / 2.0**63).searchsorted([start, stop if stop < 1 else np.inf])
        parts.append([slice_rows(field, first, last) for field in shard])
    return _distinct(stack_shards(parts))


def _distinct(rows: Shard) -> Shard:
    keys, examples, groups = np.unique(rows.keys, return_index=True, return_inverse=True)
    weights = np.bincount(groups, rows.weights, len(keys))
    kept = examples[weights > 0]
    return rows.only(kept)._replace(weights=weights[weights > 0])
