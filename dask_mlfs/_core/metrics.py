"""How predictions and scores compare with the true labels, in counts that add up over chunks."""

import numpy as np
from scipy.sparse import csr_array

from dask_mlfs._core.csr import Array, Rows, rows_of
from dask_mlfs._core.jit import kernel

_FEW_LABELS = 32
"""Up to here, a vectorized scan of the row for each true label beats sorting the row."""


def rank_errors(Y: csr_array, scores: Array) -> tuple[Array, Array]:
    """Each row's ranking loss and coverage, given (n, L) scores. Both are 0 if it has no label.

    As in scikit-learn, ties count against the true label, and coverage counts from 1.
    """
    return _rank_errors(rows_of(Y), np.ascontiguousarray(scores, np.float64))


@kernel
def _rank_errors(Y: Rows, scores: Array) -> tuple[Array, Array]:
    n_rows, n_labels = scores.shape
    loss, coverage = np.zeros(n_rows), np.zeros(n_rows)
    for row in range(n_rows):
        true = scores[row][Y.indices[Y.indptr[row] : Y.indptr[row + 1]]]
        if len(true):
            ranks = _ranks(true, scores[row])
            coverage[row] = ranks.max()
            pairs = len(true) * (n_labels - len(true))
            loss[row] = (ranks.sum() - _ranks(true, true).sum()) / max(pairs, 1)
    return loss, coverage


@kernel
def _ranks(values: Array, among: Array) -> Array:
    """For each value, how many of `among` are at least as large."""
    if len(values) > _FEW_LABELS:
        return len(among) - np.searchsorted(np.sort(among), values)
    ranks = np.empty(len(values), np.int64)
    for place, value in enumerate(values):
        rank = 0
        for other in range(len(among)):
            rank += among[other] >= value
        ranks[place] = rank
    return ranks
