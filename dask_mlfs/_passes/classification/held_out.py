"""Rows that a first model does not see, so that its scores on them are honest."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from dask_mlfs._blocks.chunks import Chunks, Reduction, map_chunks, map_reduce
from dask_mlfs._blocks.graph import share
from dask_mlfs._blocks.run import compute
from dask_mlfs._core.arrays.cleaning import ChunkPosition
from dask_mlfs._core.arrays.csr import Array, Matrix, to_csr
from dask_mlfs._core.arrays.hashing import hash_positions, hash_rows
from dask_mlfs._core.classification.decisions import Ranked, merge_ranked, rank_lists
from dask_mlfs._passes.classification.training import Training
from dask_mlfs._passes.subsets import Subset, mark

MANY_ROWS = 30_000
"""From here on, a twentieth of the rows is enough to hold out."""
_LEAST_HELD_OUT = 30
_MOST_HELD_OUT = 20_000
_LEAST_VALUES_OF_A_COPY = 8
_ROWS_TO_RANK = 2048
_ANSWER_BYTES = 2**25


def choose_held_out(X: Chunks, seed: int, generously: bool) -> Subset | None:
    """A fifth of few rows, a twentieth of many, and at most 20,000. None if there are too few.

    `generously`, it is a quarter of any number. A row's content decides, so that its copies go with
    it. Short rows are equal by chance and not by copying, so there its position decides.
    """
    n_rows = X.bounds[-1]
    count = n_rows / 4 if generously else min(n_rows / 5, max(n_rows, MANY_ROWS) / 20)
    count = min(count, _MOST_HELD_OUT)
    if count < _LEAST_HELD_OUT:
        return None
    held_out = mark(map_chunks(_draw, X, X.positions(), count / n_rows, seed))
    return held_out if _LEAST_HELD_OUT <= sum(held_out.sizes) <= n_rows / 2 else None


def rank_rows(rows: Training, shortlist: Callable[[Matrix], csr_array]) -> Ranked:
    """The best labels of each row, by a function that gives as many for each."""
    X, Y, weights = (
        each and each.at_most(_ROWS_TO_RANK) for each in (rows.X, rows.Y, rows.weights)
    )
    ranking = map_reduce(Reduction(_rank, merge_ranked), X, Y, weights, share(shortlist))
    return compute([ranking], "tuning")[0]


def rows_in_a_chunk(n_labels: int) -> int:
    """How many rows' scores make a chunk of a good size."""
    return max(_ANSWER_BYTES // (8 * n_labels), 1)


def _draw(X: Matrix, position: ChunkPosition, share: float, seed: int) -> Array:
    X = to_csr(X)
    assert position.start is not None
    by_position = hash_positions(position.start, X.shape[0], seed + 1)  # Seed 0 orders the shards.
    long = np.diff(X.indptr) >= _LEAST_VALUES_OF_A_COPY
    return np.where(long, hash_rows(X, seed), by_position) < share * 2.0**64


def _rank(
    X: Matrix, Y: csr_array, weights: Array | None, shortlist: Callable[[Matrix], csr_array]
) -> Ranked:
    return rank_lists(shortlist(X), Y, weights)
