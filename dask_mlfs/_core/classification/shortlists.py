"""Each row's few labels that matter, out of very many: its best, and all that pass a floor."""

import numpy as np
from scipy.sparse import csr_array

from dask_mlfs._core.arrays.csr import Array, Rows, for_kernels, rows_of, wrap_csr
from dask_mlfs._core.jit import kernel

_RUN = 64
"""Labels are taken in runs, because vector instructions soon tell that none of a run matters."""


def shortlist_scores(scores: Array, count: int, floors: Array) -> csr_array:
    """The `count` best of each row of `scores`, best first, and then any others above `floors`.

    Ties go to the lower index.
    """
    no_terms = csr_array((len(scores), 1))
    return _as_csr(no_terms, csr_array((1, len(floors))), scores, count, floors)


def shortlist_products(
    X: csr_array, weights: csr_array, biases: Array, count: int, floors: Array
) -> csr_array:
    """`shortlist_scores` of ``X @ weights + biases``, which is never held for more than one row."""
    return _as_csr(X, weights, biases[None], count, floors)


def _as_csr(
    X: csr_array, weights: csr_array, starts: Array, count: int, floors: Array
) -> csr_array:
    starts, floors = (for_kernels(np.asarray(each, float)) for each in (starts, floors))
    parts = _shortlist(rows_of(X), rows_of(weights), starts, min(count, len(floors)), floors)
    return wrap_csr(*parts, len(floors))


@kernel
def _shortlist(
    X: Rows, weights: Rows, starts: Array, count: int, floors: Array
) -> tuple[Array, Array, Array]:
    n_rows, n_labels = len(X.indptr) - 1, len(floors)
    scores, indptr = np.empty(n_labels), np.zeros(n_rows + 1, np.int64)
    data = np.empty(n_rows * count + n_labels)
    indices, passing = np.empty(len(data), np.int32), np.empty(n_labels, np.int32)
    for row in range(n_rows):
        start = starts[min(row, len(starts) - 1)]
        for label in range(n_labels):
            scores[label] = start[label]
        for entry in range(X.indptr[row], X.indptr[row + 1]):
            feature, value = X.indices[entry], np.float64(X.data[entry])
            for weight in range(weights.indptr[feature], weights.indptr[feature + 1]):
                scores[weights.indices[weight]] += value * weights.data[weight]

        filled = indptr[row]
        if filled + n_labels > len(data):
            data, indices = np.concatenate((data, data)), np.concatenate((indices, indices))
        best = indices[filled : filled + count]
        n_passing = _find_best(scores, floors, best, passing)
        filled += count
        for label in passing[:n_passing]:
            last = best[-1]
            if scores[label] < scores[last] or (scores[label] == scores[last] and label > last):
                indices[filled] = label
                filled += 1
        for at in range(indptr[row], filled):
            data[at] = scores[indices[at]]
        indptr[row + 1] = filled
    return data[: indptr[-1]], indices[: indptr[-1]], indptr


@kernel
def _find_best(scores: Array, floors: Array, best: Array, passing: Array) -> int:
    """Fill `best` in order, and `passing` with the labels above their floors, which it counts."""
    n_passing, least = 0, -np.inf
    for first in range(0, len(scores), _RUN):
        own, own_floors = scores[first : first + _RUN], floors[first : first + _RUN]
        matters = first < len(best)
        for at in range(len(own)):
            matters |= (own[at] > least) | (own[at] > own_floors[at])
        for label in range(first, first + len(own) * matters):
            passing[n_passing] = label
            n_passing += scores[label] > floors[label]
            if label < len(best) or scores[label] > least:
                place = min(label, len(best) - 1)
                while place and scores[best[place - 1]] < scores[label]:
                    best[place] = best[place - 1]
                    place -= 1
                best[place] = label
                least = scores[best[min(label, len(best) - 1)]]
    return n_passing
