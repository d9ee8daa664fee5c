"""ML-MLM's two reads, and its tuning: sample, sum the normal equations, leave one out."""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from dask_mlfs._blocks.chunks import Chunks, Reduction, add_fields, map_chunks, map_reduce
from dask_mlfs._blocks.graph import call, share
from dask_mlfs._blocks.run import capacity, compute
from dask_mlfs._blocks.tiles import Tile, collect_tiles, cut_table
from dask_mlfs._core import mlm
from dask_mlfs._core.csr import Array, assemble, slice_rows
from dask_mlfs._core.distances import Points, index_points
from dask_mlfs._core.distinct import Limit, distinct_rows, hash_rows, merge_distinct
from dask_mlfs._core.products import add_dense_gram_rows, mirror_slab
from dask_mlfs._core.references import commonest_label_sets, spread_points, stratified_points
from dask_mlfs._passes.training import Training, sample_rows

CHOOSERS = {"stratified": stratified_points, "spread": spread_points}
_POOL_PER_REFERENCE = 4
_LABEL_SAMPLE = 200_000
_BLOCK_BYTES = 2**26
_TUNING_BLOCK = 1024


class Budget(NamedTuple):
    """At most so many of each. All distinct rows are references if there are up to `exact`."""

    exact: int
    references: int
    label_sets: int
    tuning_rows: int


class Sample(NamedTuple):
    """What the first read keeps."""

    references: csr_array
    exact: bool
    """Whether those are all the distinct rows."""
    label_sets: csr_array
    tuning_X: csr_array
    tuning_Y: csr_array


class Tuned(NamedTuple):
    """The leave-one-out search."""

    losses: Array
    power: float
    threshold: float
    scores: Array
    """(tuning rows, L) at that power."""


class _Block(NamedTuple):
    """Rows as distances. They are grouped by label set before any product with the targets."""

    inputs: Array
    """(rows, K)"""
    grouped: Array
    """(own sets, K) the sum of `inputs` over the rows that have each set."""
    targets: Array
    """(own sets, U)"""
    counts: Array
    """(U,) the rows that have each of the model's sets."""


def draw_sample(training: Training, X: Chunks, budget: Budget, chooser: str, seed: int) -> Sample:
    """The first read. X is the training rows, scaled."""
    limit = Limit(rows=budget.exact + 1)
    distinct = Reduction(
        partial(distinct_rows, limit=limit, seed=seed), partial(merge_distinct, limit=limit)
    )
    wanted = [map_reduce(distinct, X), sample_rows(training.Y, _LABEL_SAMPLE, seed)]
    wanted += [sample_rows(each, budget.tuning_rows, seed + 1) for each in (X, training.Y)]
    if chooser in CHOOSERS and training.n_rows > budget.exact:
        wanted += [
            sample_rows(each, _POOL_PER_REFERENCE * budget.references, seed)
            for each in (X, training.Y)
        ]
    lowest, labels, tuning_X, tuning_Y, *pool = compute(wanted, "choosing reference points")

    references = lowest.rows
    if not (exact := references.shape[0] <= budget.exact):
        references = references[: budget.references]
        if pool:
            references = CHOOSERS[chooser](pool[0], pool[1], budget.references, seed)
    n_sets = max(budget.exact, budget.label_sets) if exact else budget.label_sets
    label_sets = commonest_label_sets(labels, training.positives, n_sets)
    return Sample(references, exact, label_sets, tuning_X, tuning_Y)


def find_alpha(references: csr_array, points: Points) -> float:
    """The ridge, from the distances between reference points, in this process."""
    count = references.shape[0]
    slabs = [
        call(mlm.lowest_distances, points, slice_rows(references, start, start + 512), start)
        for start in range(0, count, 512)
    ]
    return mlm.find_alpha(compute(slabs, "finding alpha", here=True), count)


def sum_normal_equations(
    X: Chunks, Y: Chunks, references: Points, label_sets: csr_array
) -> tuple[Array, Array, Array]:
    """The second read: Dx.T @ Dx, Dy.T @ Dx, and the rows that have each label set."""
    room, n_references, n_sets = capacity(), len(references.squares), label_sets.shape[0]
    row_bytes = 8 * (2 * n_references + n_sets)
    block_rows = max(min(room.memory // 12, 4 * _BLOCK_BYTES) // row_bytes, 16)
    X, Y = X.at_most(block_rows), Y.at_most(block_rows)
    known = share((references, index_points(label_sets), hash_rows(label_sets)))
    blocks = map_chunks(_measure, X, Y, known)

    counter = Tile(_count_sets, 8 * n_sets)
    grams = {
        Tile(partial(_gram_rows, rows), 8 * len(rows) * (n_references - rows.start)): rows
        for rows in cut_table(n_references, 8 * n_references, room)
    }
    crosses = {
        Tile(partial(_cross_rows, rows), 8 * len(rows) * n_references): rows
        for rows in cut_table(n_sets, 8 * n_references, room)
    }
    gram, cross = np.empty((n_references, n_references)), np.empty((n_sets, n_references))
    sizes = [length * row_bytes for length in X.lengths or ()]
    for tile, total in collect_tiles([counter, *grams, *crosses], blocks, sizes, room, "fitting"):
        if tile in grams:
            mirror_slab(total, grams[tile], gram)
        elif tile in crosses:
            cross[crosses[tile]] = total
        else:
            counts = total
    return gram, cross, counts


def tune(
    ridge: mlm.Ridge, references: Points, label_sets: mlm.LabelSets, sample: Sample, powers: Array
) -> Tuned:
    """Choose the power and the threshold on leave-one-out distances, in this process."""
    targets, parts, truths = index_points(label_sets.sets), [], []
    for start in range(0, sample.tuning_X.shape[0], _TUNING_BLOCK):
        X, Y = (slice_rows(each, start, start + _TUNING_BLOCK) for each in sample[-2:])
        parts.append(ridge.leave_one_out(references.distances(X), targets.distances(Y)))
        truths.append(Y)
    lengths = [len(part) for part in parts]
    count = 4 * capacity(here=True).threads
    distances, Y = (
        Chunks(each, lengths).at_most(-(-sum(lengths) // count)) for each in (parts, truths)
    )
    search = map_reduce(Reduction(mlm.ranking_losses, add_fields), distances, Y, label_sets, powers)
    [losses] = compute([search], "tuning the power", here=True)
    losses /= max(np.count_nonzero(np.diff(sample.tuning_Y.indptr)), 1)
    power = float(powers[losses.round(12).argmin()])
    weighed = map_chunks(mlm.weigh_label_sets, distances, label_sets, power)
    scores = np.concatenate(compute(weighed.parts, "tuning the threshold", here=True))
    return Tuned(losses, power, mlm.cardinality_threshold(scores, sample.tuning_Y.nnz), scores)


def _measure(X: csr_array, Y: csr_array, known: tuple[Points, Points, Array]) -> _Block:
    references, label_sets, set_hashes = known
    hashes, first, own_set, counts = np.unique(hash_rows(Y), True, True, True)
    membership = assemble(np.ones(len(own_set)), own_set, np.arange(len(own_set) + 1), len(hashes))
    inputs = references.distances(X)
    _, known_at, own_at = np.intersect1d(set_hashes, hashes, True, return_indices=True)
    set_counts = np.bincount(known_at, counts[own_at], len(set_hashes))
    return _Block(inputs, membership.T.tocsr() @ inputs, label_sets.distances(Y[first]), set_counts)


def _count_sets(blocks: list[_Block]) -> Array:
    return add_fields([block.counts for block in blocks])


def _gram_rows(rows: range, blocks: list[_Block]) -> Array:
    slab = np.zeros((len(rows), blocks[0].inputs.shape[1] - rows.start))
    for block in blocks:
        add_dense_gram_rows(block.inputs, rows.start, slab)
    return slab


def _cross_rows(rows: range, blocks: list[_Block]) -> Array:
    slab = np.zeros((len(rows), blocks[0].inputs.shape[1]))
    for block in blocks:
        slab += block.targets[:, rows.start : rows.stop].T @ block.grouped
    return slab
