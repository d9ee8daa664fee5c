"""Kruskal-Wallis H from ranks over all of a partition's rows, however many chunks hold them.

Ranking a feature takes all its distinct values in one place. So the features are cut into
*pieces* that one task can merge, and the pieces are grouped into *sweeps* that the workers can
hold together. Each sweep reads the data once.
"""

from itertools import pairwise

import numpy as np

from dask_mlfs._blocks.chunks import Chunks, Reduction, add_fields, map_chunks, map_reduce
from dask_mlfs._blocks.graph import Lazy, call, share, tree
from dask_mlfs._blocks.run import Capacity, capacity, persist
from dask_mlfs._core.arrays.csr import Array, to_csr
from dask_mlfs._core.selection.groups import Groups
from dask_mlfs._core.selection.kruskal import kruskal_h
from dask_mlfs._core.selection.value_counts import (
    ENTRY_BYTES,
    count_values,
    merge_value_counts,
    slice_columns,
)
from dask_mlfs._passes.partitions import Partitioned
from dask_mlfs._passes.survey import SurveyedData

_LARGEST_PIECE = 32 * 2**20
_SMALLEST_PIECE = 4 * 2**20
_PIECE_SHARE = 24
_SWEEP_SHARE = 5
"""Memory also holds the chunks being read, and the inputs and outputs of merges."""
_WAITING_COPIES = 4
"""About how many partial results, each with the same values, wait in the tree."""


def score_ranks(data: SurveyedData, split: Partitioned, groups: Groups) -> list[Lazy]:
    """Each partition's H for all features. All sweeps but the last are run here."""
    assigned = map_chunks(Groups.assign, share(groups), split.Y)
    shape = split.n_partitions, groups.n_groups
    sizes = map_reduce(Reduction(_group_sizes, add_fields), split.partitions, assigned, shape)
    if len(split.X.parts) == 1:  # Its counts are about as large as the chunk, which fits.
        sweeps = [[0, data.n_features]]
    else:
        sweeps = _plan(_feature_bytes(data, *shape), capacity())

    scores: list[Lazy] = []
    for bounds in sweeps:
        pieces = [call(kruskal_h, table, sizes) for table in _sweep(split, assigned, bounds)]
        scores += pieces if bounds is sweeps[-1] else persist(pieces, "ranking")
    return [call(_join, scores, partition) for partition in range(split.n_partitions)]


def _sweep(split: Partitioned, groups: Chunks, bounds: list[int]) -> list[Lazy]:
    """The `ValueCounts` of each piece between `bounds`, from one read."""
    features = range(bounds[0], bounds[-1])
    X = map_chunks(to_csr, split.X)
    whole = map_chunks(count_values, X, groups, split.partitions, split.n_partitions, features)
    columns = [(bound - features.start) * split.n_partitions for bound in bounds]
    pieces = [whole]
    if len(bounds) > 2:
        pieces = [map_chunks(slice_columns, whole, *piece) for piece in pairwise(columns)]
    return [tree(merge_value_counts, piece.parts) for piece in pieces]


def _feature_bytes(data: SurveyedData, n_partitions: int, n_groups: int) -> Array:
    """The most that each feature's counts can take. Whole numbers have only so many values."""
    columns = data.columns
    n_values = np.where(columns.fractional, np.inf, columns.high - columns.low + 1)
    entries = np.minimum(columns.present, _WAITING_COPIES * n_values * n_partitions * n_groups)
    return ENTRY_BYTES * entries + 8 * _WAITING_COPIES * n_partitions


def _plan(feature_bytes: Array, resources: Capacity) -> list[list[int]]:
    """For each sweep, the features at which its pieces start, and where the last one ends."""
    before = np.r_[0, feature_bytes.cumsum()]
    shared_out = max(before[-1] / resources.threads, _SMALLEST_PIECE)
    piece_bytes = min(shared_out, _LARGEST_PIECE, resources.memory / _PIECE_SHARE)
    sweeps = _cut(
        before, 0, len(feature_bytes), resources.threads * resources.memory / _SWEEP_SHARE
    )
    return [_cut(before, start, stop, piece_bytes) for start, stop in pairwise(sweeps)]


def _cut(before: Array, start: int, stop: int, budget: float) -> list[int]:
    """The bounds of runs of features that fit in `budget`. One that does not stands alone."""
    bounds = [start]
    while (first := bounds[-1]) < stop:
        last = before.searchsorted(before[first] + budget, side="right") - 1
        bounds.append(int(np.clip(last, first + 1, stop)))
    return bounds


def _group_sizes(partitions: Array, groups: Array, shape: tuple[int, int]) -> Array:
    cells = np.ravel_multi_index((partitions, groups), shape)
    return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)


def _join(pieces: list[Array], partition: int) -> Array:
    return np.concatenate([piece[partition] for piece in pieces])
