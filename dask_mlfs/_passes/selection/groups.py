"""A read of Y alone: the groups that the Kruskal-Wallis test compares."""

from functools import partial
from operator import getitem

import numpy as np

from dask_mlfs._blocks.chunks import Reduction, map_chunks, map_reduce
from dask_mlfs._blocks.graph import share
from dask_mlfs._blocks.run import compute
from dask_mlfs._core.arrays.csr import take_columns
from dask_mlfs._core.arrays.distinct import Limit, distinct_rows, merge_distinct
from dask_mlfs._core.selection.groups import Groups, cluster_label_sets
from dask_mlfs._passes.partitions import draw_rows
from dask_mlfs._passes.survey import SurveyedData

MOST_LABEL_SETS = 10_000


def find_groups(data: SurveyedData, seed: int, n_clusters: int | None = None) -> Groups:
    """Cluster the label sets. If no row has two labels they are classes, which need no read."""
    universal = data.positives == data.n_rows
    labels = np.flatnonzero((data.positives > 0) & ~universal)
    if data.most_labels - universal.sum() <= 1 and not n_clusters:
        unlabelled = bool(data.positives[labels].sum() < data.n_rows)
        return Groups(len(labels) + unlabelled, labels)

    # Constant labels go first, or they would change the hashes that order the sets.
    Y = map_chunks(take_columns, data.Y, share(labels))
    limit = Limit(MOST_LABEL_SETS + 1)
    distinct = Reduction(partial(distinct_rows, limit=limit), partial(merge_distinct, limit=limit))
    wanted = [map_reduce(distinct, Y)]
    # A sample of rows, unlike one of sets, cannot miss a set that many rows have.
    if sample := draw_rows(Y, MOST_LABEL_SETS, seed):
        wanted.append(map_reduce(distinct, map_chunks(getitem, Y, sample)))
    found = compute(wanted, "finding label sets")
    sets = next(each for each in found if len(each.counts) <= MOST_LABEL_SETS)
    return cluster_label_sets(sets, labels, n_clusters, seed)
