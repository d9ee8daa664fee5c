"""Each label's most telling terms, by mutual information, from the pairs that occur."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from dask_mlfs._core.arrays.csr import Array, Rows, rows_of
from dask_mlfs._core.jit import kernel
from dask_mlfs._core.selection.pairs import PairSums, total_of


class Keywords(NamedTuple):
    """One entry for each label and term, by label and then best first."""

    labels: Array
    features: Array
    together: Array
    """The rows that have both."""
    information: Array

    @classmethod
    def of(cls, labels: range, features: Array, together: Array, information: Array) -> "Keywords":
        """From (labels, count) arrays that `offer_term` has filled."""
        rows, places = np.nonzero(information > 0)
        found = (each[rows, places] for each in (features, together, information))
        return cls(rows + labels.start, *found)

    @classmethod
    def joined(cls, parts: Iterable["Keywords"]) -> "Keywords":
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))


def best_terms(
    labels: range, positives: Array, present: Array, n_rows: int, count: int, counts: PairSums
) -> Keywords:
    """`counts` are the rows that have each of `labels` and each feature."""
    features = np.zeros((len(labels), count), np.int64)
    together, information = np.zeros((2, len(labels), count))
    commonest = np.argsort(-present, kind="stable")
    found = features, together, information
    _find(rows_of(total_of(counts)), positives[labels], present, commonest, n_rows, *found)
    return Keywords.of(labels, *found)


@kernel
def _find(
    counts: Rows,
    positives: Array,
    present: Array,
    commonest: Array,
    n_rows: int,
    features: Array,
    together: Array,
    information: Array,
) -> None:
    last_met = np.full(len(present), -1)
    for label, size in enumerate(positives):
        best = features[label], together[label], information[label]
        for entry in range(counts.indptr[label], counts.indptr[label + 1]):
            feature = int(counts.indices[entry])
            last_met[feature] = label
            offer_term(feature, counts.data[entry], present[feature], size, n_rows, *best)
        # Of the terms that never occur with it, the commonest tell most.
        n_offered = 0
        for feature in commonest:
            if n_offered == features.shape[1]:
                break
            if last_met[feature] != label:
                offer_term(feature, 0.0, present[feature], size, n_rows, *best)
                n_offered += 1


@kernel
def offer_term(
    feature: int,
    both: float,
    present: int,
    size: int,
    n_rows: int,
    features: Array,
    together: Array,
    information: Array,
) -> None:
    """Put a term in its place among the best so far. Ties go to the lower index."""
    spreads = float(present) * (n_rows - present) * size * (n_rows - size)
    surplus = both * n_rows - float(present) * size
    # The information is at most the squared correlation, which takes no logarithm.
    if not surplus or surplus**2 < information[-1] * spreads:
        return
    neither = n_rows - present - size + both
    cells = _x_log_x(both) + _x_log_x(present - both) + _x_log_x(size - both) + _x_log_x(neither)
    by_term = _x_log_x(present) + _x_log_x(n_rows - present)
    by_label = _x_log_x(size) + _x_log_x(n_rows - size)
    score = (cells - by_term - by_label + _x_log_x(n_rows)) / n_rows
    place = len(features)
    while place and (score, features[place - 1]) > (information[place - 1], feature):
        place -= 1
    for at in range(len(features) - 1, place, -1):
        features[at] = features[at - 1]
        together[at] = together[at - 1]
        information[at] = information[at - 1]
    if place < len(features):
        features[place], together[place], information[place] = feature, both, score


@kernel
def _x_log_x(count: float) -> float:
    return count * np.log(count) if count > 0 else 0.0
