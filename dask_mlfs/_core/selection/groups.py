"""One group for each row, from its label set: what turns many labels into one."""

from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from dask_mlfs._core.arrays.csr import Array, row_ids, take_columns
from dask_mlfs._core.arrays.distinct import Distinct
from dask_mlfs._core.selection.kmedians import grow_clusters, nearest_centers, silhouette

_MOST_CLUSTERS = 50
_MOST_UNCLUSTERED_SETS = 3


class Groups(NamedTuple):
    """How rows are put into groups."""

    n_groups: int
    labels: Array
    """The columns of Y that tell the groups apart."""
    centers: Array | None = None
    """(labels, n_groups). Without them each label is a group, and rows with none form the last."""
    silhouettes: Array = np.empty(0)
    """Of 2, 3, ... clusters, as far as the search went."""

    def assign(self, Y: csr_array) -> Array:
        """The group of each row."""
        Y = take_columns(Y, self.labels)
        if self.centers is not None:
            return nearest_centers(Y, self.centers)
        groups = np.full(Y.shape[0], len(self.labels), np.int32)
        groups[row_ids(Y)] = Y.indices
        return groups

    def label_sets(self, universal: Array) -> Array:
        """(n_groups, L) the centres as rows of Y, given the mask of labels that all rows have."""
        sets = np.tile(universal.astype(np.int8), (self.n_groups, 1))
        if self.centers is None:
            sets[np.arange(len(self.labels)), self.labels] = 1
        else:
            sets[:, self.labels] = self.centers.T
        return sets


def cluster_label_sets(sets: Distinct, labels: Array, n_clusters: int | None, seed: int) -> Groups:
    """Cluster the sets, whose columns are `labels`. By default the best silhouette decides C."""
    n_sets, held = len(sets.counts), np.unique(sets.rows.indices)
    rows = take_columns(sets.rows, held)
    if n_sets <= (n_clusters or _MOST_UNCLUSTERED_SETS):
        return Groups(n_sets, labels[held], rows.T.astype(np.uint8).toarray(order="C"))

    most = n_clusters or min(_MOST_CLUSTERS, n_sets - 1)
    whole, *tried = islice(grow_clusters(rows, sets.counts, seed), most)
    silhouettes = np.array([silhouette(rows, sets.counts, each.clusters) for each in tried])
    # Splitting off a few large sets has a fine silhouette, and tells nothing about the other rows.
    gains = np.array([sets.counts @ (whole.distances - each.distances) for each in tried])
    merits = np.where(2 * gains >= gains.max(initial=0), silhouettes, -np.inf)
    chosen = [whole, *tried][-1 if n_clusters else merits.argmax() + 1].centers
    used = chosen.any(axis=1)  # Any other label is equally far from all centres.
    return Groups(chosen.shape[1], labels[held[used]], chosen[used], silhouettes)
