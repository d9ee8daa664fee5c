"""How predictions and scores compare with the true labels, in counts that add up over chunks."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from dask_mlfs._core.arrays.csr import Array, Rows, row_ids, rows_of
from dask_mlfs._core.classification.decisions import top_labels
from dask_mlfs._core.jit import kernel

_FEW_LABELS = 32
"""Up to here, a vectorized scan of the row for each true label beats sorting the row."""


class SetTally(NamedTuple):
    """Predicted label sets against true ones. Every field adds up over chunks."""

    n_rows: int
    n_both_empty: int
    jaccard: float
    """Summed over the other rows."""
    n_errors: int
    n_decisions: int
    actual: Array
    """(L,) like `predicted` and `hits`."""
    predicted: Array
    hits: Array


class RankTally(NamedTuple):
    """Label scores against true label sets. Every field adds up over chunks."""

    n_rows: int
    n_labelled: int
    ranking_loss: float
    coverage: float
    top_hits: Array
    """For each n of `top`, the true labels among the n best of each row."""


def tally_sets(Y: csr_array, predicted: csr_array) -> SetTally:
    """The `SetTally` of one chunk. Both matrices store their positives alone."""
    n_rows, n_labels = Y.shape
    hits = csr_array(Y.multiply(predicted))
    shared = np.diff(hits.indptr)
    union = np.diff(Y.indptr) + np.diff(predicted.indptr) - shared
    return SetTally(
        n_rows,
        int(np.count_nonzero(union == 0)),
        float((shared / np.maximum(union, 1)).sum()),
        int((union - shared).sum()),
        n_rows * n_labels,
        *(np.bincount(each.indices, minlength=n_labels) for each in (Y, predicted, hits)),
    )


def tally_ranks(
    Y: csr_array, scores: Array, top: Sequence[int] = (), in_order: bool = False
) -> RankTally:
    """The `RankTally` of one chunk."""
    scores = np.ascontiguousarray(scores, np.float64)
    loss, coverage = rank_errors(Y, scores, in_order)
    best = top_labels(max(top, default=1), scores)
    hits_by_place = (best[row_ids(Y)] == Y.indices[:, None]).sum(axis=0)
    top_hits = np.array([hits_by_place[:n].sum() for n in top], np.int64)
    return RankTally(
        len(scores), int(np.count_nonzero(coverage)), loss.sum(), coverage.sum(), top_hits
    )


def rank_errors(Y: csr_array, scores: Array, in_order: bool = False) -> tuple[Array, Array]:
    """Each row's ranking loss and coverage, given (n, L) scores. Both are 0 if it has no label.

    Coverage counts from 1. Ties count against the true label, as in scikit-learn, or rank
    `in_order` of the labels, as for ML-MLM's authors.
    """
    return _rank_errors(rows_of(Y), np.ascontiguousarray(scores, np.float64), in_order)


@kernel
def _rank_errors(Y: Rows, scores: Array, in_order: bool) -> tuple[Array, Array]:
    n_rows, n_labels = scores.shape
    loss, coverage = np.zeros(n_rows), np.zeros(n_rows)
    for row in range(n_rows):
        labels = Y.indices[Y.indptr[row] : Y.indptr[row + 1]]
        true = scores[row][labels]
        if len(true):
            ranks = _ranks(true, scores[row])
            among_true = len(true) * (len(true) + 1) // 2 if in_order else _ranks(true, true).sum()
            for place in range(len(true) if in_order else 0):
                for later in scores[row][labels[place] + 1 :]:
                    ranks[place] -= later == true[place]
            coverage[row] = ranks.max()
            loss[row] = (ranks.sum() - among_true) / max(len(true) * (n_labels - len(true)), 1)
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
