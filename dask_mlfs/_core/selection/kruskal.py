"""The Kruskal-Wallis statistic, from counts by value and group."""

import numpy as np

from dask_mlfs._core.arrays.csr import Array
from dask_mlfs._core.jit import kernel
from dask_mlfs._core.selection.value_counts import ValueCounts


def kruskal_h(table: ValueCounts, sizes: Array) -> Array:
    """(P, features) the tie-corrected H, given the (P, C) rows of each partition and group.

    H is N - 1 times the share of the ranks' sum of squares that lies between groups. With centred
    ranks both sums have no negative term, so nothing cancels, however many values tie.
    """
    return _kruskal_h(table, sizes.astype(np.float64)).reshape(-1, len(sizes)).T


@kernel
def _kruskal_h(table: ValueCounts, sizes: Array) -> Array:
    statistics = np.zeros(len(table.indptr) - 1)
    rank_sums = np.empty(sizes.shape[1])
    for column in range(len(statistics)):
        held = slice(table.indptr[column], table.indptr[column + 1])
        own = sizes[column % len(sizes)]
        total = _rank(table.values[held], table.groups[held], table.counts[held], own, rank_sums)
        if total > 0:
            between = 0.0
            for group, size in enumerate(own):
                between += rank_sums[group] ** 2 / max(size, 1)
            statistics[column] = (own.sum() - 1) * between / total
    return statistics


@kernel
def _rank(values: Array, groups: Array, counts: Array, sizes: Array, rank_sums: Array) -> float:
    """Fill in each group's sum of centred ranks for one column. Gives the ranks' sum of squares."""
    n_rows = sizes.sum()
    zeros, negatives = n_rows, 0.0
    for entry, value in enumerate(values):
        zeros -= counts[entry]
        negatives += counts[entry] * (value < 0)

    # Every row starts at the rank of zero, and each entry moves its rows from there.
    zero_rank = negatives + (zeros - n_rows) / 2
    for group, size in enumerate(sizes):
        rank_sums[group] = size * zero_rank
    squares, below, start = zeros * zero_rank**2, 0.0, 0
    while start < len(values):
        stop, ties = start, 0.0
        while stop < len(values) and values[stop] == values[start]:
            ties += counts[stop]
            stop += 1
        rank = below + zeros * (values[start] > 0) + (ties - n_rows) / 2
        for entry in range(start, stop):
            rank_sums[groups[entry]] += counts[entry] * (rank - zero_rank)
        squares += ties * rank**2
        below, start = below + ties, stop
    return squares
