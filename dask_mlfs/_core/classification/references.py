"""What ML-MLM keeps of data that it cannot keep whole: reference points and label sets."""

import numpy as np
from scipy.sparse import csr_array, eye_array

from dask_mlfs._core.arrays.csr import Array, row_ids, stack_rows
from dask_mlfs._core.arrays.distances import index_points
from dask_mlfs._core.arrays.distinct import distinct_rows
from dask_mlfs._core.arrays.hashing import hash_rows


def stratified_points(X: csr_array, Y: csr_array, count: int, seed: int) -> csr_array:
    """`count` distinct rows, for which the labels take turns, so that rare ones get theirs."""
    X, Y = _distinct_pairs(X, Y, seed)
    by_label = Y.T.tocsr()
    turn = np.arange(by_label.nnz) - by_label.indptr[row_ids(by_label)]
    first_turn = np.empty(X.shape[0])
    first_turn[np.diff(Y.indptr) == 0] = np.arange(np.count_nonzero(np.diff(Y.indptr) == 0))
    first_turn[by_label.indices] = np.inf
    np.minimum.at(first_turn, by_label.indices, turn)
    return X[first_turn.argsort(kind="stable")[:count]]


def spread_points(X: csr_array, Y: csr_array, count: int, seed: int) -> csr_array:
    """`count` distinct rows, each the furthest from those before it (maximin)."""
    X, _ = _distinct_pairs(X, Y, seed)
    points, nearest = index_points(X), np.full(X.shape[0], np.inf)
    chosen = [0]
    while len(chosen) < min(count, X.shape[0]):
        np.minimum(nearest, points.distances(X[chosen[-1:]])[0], out=nearest)
        nearest[chosen[-1]] = -1
        chosen.append(int(nearest.argmax()))
    return X[chosen]


def commonest_label_sets(Y: csr_array, positives: Array, limit: int) -> csr_array:
    """The `limit` commonest label sets of a sample, and each label they lack as a set alone."""
    sets = distinct_rows(Y)
    kept = sets.rows[np.argsort(-sets.counts, kind="stable")[:limit]]
    lacking = np.flatnonzero((positives > 0) & (kept.sum(axis=0) == 0))
    return stack_rows([kept, eye_array(Y.shape[1], dtype=Y.dtype, format="csr")[lacking]])


def _distinct_pairs(X: csr_array, Y: csr_array, seed: int) -> tuple[csr_array, csr_array]:
    """One row for each distinct row of X, in a seeded order."""
    first = np.unique(hash_rows(X, seed), return_index=True)[1]
    return X[first], Y[first]
