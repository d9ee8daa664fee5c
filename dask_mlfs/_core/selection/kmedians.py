"""City-block k-medians of weighted label sets, and the silhouette of the result.

Between 0/1 vectors the distance is |a| + |b| - 2 a.b, and a median holds the labels that most of
its members hold. So everything here is linear in the stored labels: no two sets are ever compared.
Centres are the columns of an (L, C) table, which puts all that a label needs side by side.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from dask_mlfs._core.arrays.csr import Array, Rows, row_ids, rows_of
from dask_mlfs._core.jit import kernel

_TRIES = 10


class Clustering(NamedTuple):
    """U label sets in C clusters, none of them empty."""

    centers: Array
    """(L, C) of 0 and 1."""
    clusters: Array
    """(U,) each set's nearest centre."""
    distances: Array
    """(U,) how far that is."""


def grow_clusters(sets: csr_array, weights: Array, seed: int) -> Iterator[Clustering]:
    """Clusterings of distinct `sets` into 1, 2, ..., U clusters.

    Each starts from the centres before it and a set drawn in proportion to its weighted distance,
    and is the best of several such tries.
    """
    rng, rows = np.random.default_rng(seed), rows_of(sets)

    def settle_with(centers: Array, newcomer: int) -> Clustering:
        centers = np.column_stack([centers, np.zeros(len(centers), np.uint8)])
        _place(rows, newcomer, centers, centers.shape[1] - 1)
        return Clustering(centers, *_settle(rows, weights, centers))

    best = settle_with(np.empty((sets.shape[1], 0), np.uint8), 0)
    yield best
    while (pull := weights * best.distances).any():
        newcomers = np.unique(rng.choice(len(pull), _TRIES, p=pull / pull.sum()))
        tries = (settle_with(best.centers, newcomer) for newcomer in newcomers.tolist())
        best = min(tries, key=lambda each: weights @ each.distances)
        yield best


def nearest_centers(sets: csr_array, centers: Array) -> Array:
    """The nearest of (L, C) `centers` to each row. Ties go to the first."""
    return _assign(rows_of(sets), centers)[0]


def silhouette(sets: csr_array, weights: Array, clusters: Array) -> float:
    """The mean silhouette of the rows, if each set stands for `weights` of them."""
    sizes = np.bincount(clusters, weights)
    owners = row_ids(sets)
    votes = np.zeros((sets.shape[1], len(sizes)))
    np.add.at(votes, (sets.indices, clusters[owners]), weights[owners])
    # (U, C): the summed distance from a set to all the rows of a cluster.
    totals = np.outer(np.diff(sets.indptr), sizes) + votes.sum(axis=0) - 2 * (sets @ votes)
    own = np.arange(len(clusters)), clusters
    company = sizes[clusters] - 1
    within = totals[own] / np.maximum(company, 1)
    totals[own] = np.inf
    between = (totals / sizes).min(axis=1)
    widths = np.where(company > 0, (between - within) / np.maximum(within, between), 0)
    return float(np.average(widths, weights=weights))


@kernel
def _settle(sets: Rows, weights: Array, centers: Array) -> tuple[Array, Array]:
    """Move `centers` until the total distance stops falling. Gives what `_assign` then gives."""
    votes = np.zeros(centers.shape, np.int64)
    least = np.inf
    while True:
        clusters, distances = _assign(sets, centers)
        sizes = np.zeros(centers.shape[1], np.int64)
        for row in range(len(clusters)):
            sizes[clusters[row]] += weights[row]
        costs = weights * distances
        if sizes.min() == 0:
            _place(sets, int(costs.argmax()), centers, int(sizes.argmin()))
        elif costs.sum() < least:
            least = costs.sum()
            _move_to_medians(sets, weights, clusters, sizes, votes, centers)
        else:
            return clusters, distances


@kernel
def _assign(sets: Rows, centers: Array) -> tuple[Array, Array]:
    """Each row's nearest centre, and its distance."""
    n_labels, n_centers = centers.shape
    lengths = np.zeros(n_centers, np.int32)
    for label in range(n_labels):
        for center in range(n_centers):
            lengths[center] += centers[label, center]
    clusters = np.empty(len(sets.indptr) - 1, np.int32)
    distances = np.empty(len(clusters), np.int64)
    shared = np.zeros(n_centers, np.int32)
    for row in range(len(clusters)):
        for entry in range(sets.indptr[row], sets.indptr[row + 1]):
            label = sets.indices[entry]
            for center in range(n_centers):
                shared[center] += centers[label, center]
        # With the distance in the high bits and the centre in the low, one minimum finds both.
        nearest = 1 << 62
        for center in range(n_centers):
            nearest = min(nearest, (lengths[center] - 2 * shared[center]) << 32 | center)
            shared[center] = 0
        clusters[row] = nearest & 0xFFFFFFFF
        distances[row] = (nearest >> 32) + np.int64(sets.indptr[row + 1] - sets.indptr[row])
    return clusters, distances


@kernel
def _move_to_medians(
    sets: Rows, weights: Array, clusters: Array, sizes: Array, votes: Array, centers: Array
) -> None:
    """`votes` is scratch space, all zeros before and after."""
    centers[:] = 0
    for row, cluster in enumerate(clusters):
        for entry in range(sets.indptr[row], sets.indptr[row + 1]):
            label = sets.indices[entry]
            votes[label, cluster] += weights[row]
            centers[label, cluster] = 2 * votes[label, cluster] > sizes[cluster]
    for row, cluster in enumerate(clusters):
        for entry in range(sets.indptr[row], sets.indptr[row + 1]):
            votes[sets.indices[entry], cluster] = 0


@kernel
def _place(sets: Rows, row: int, centers: Array, center: int) -> None:
    centers[:, center] = 0
    for entry in range(sets.indptr[row], sets.indptr[row + 1]):
        centers[sets.indices[entry], center] = 1
