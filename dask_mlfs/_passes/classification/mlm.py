"""ML-MLM's two reads, and its tuning: sample, sum the normal equations, leave one out."""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from dask_mlfs._blocks.chunks import Chunks, Reduction, add_fields, map_chunks, map_reduce
from dask_mlfs._blocks.graph import call, share
from dask_mlfs._blocks.run import capacity, compute
from dask_mlfs._core.arrays.csr import Array, slice_rows
from dask_mlfs._core.arrays.distances import Points, index_points
from dask_mlfs._core.arrays.distinct import Limit, distinct_rows, merge_distinct
from dask_mlfs._core.arrays.products import mirror_slab
from dask_mlfs._core.classification import mlm
from dask_mlfs._core.classification.references import (
    commonest_label_sets,
    spread_points,
    stratified_points,
)
from dask_mlfs._passes.classification.training import Training
from dask_mlfs._passes.partitions import sample_rows

CHOOSERS = {"stratified": stratified_points, "spread": spread_points}
_POOL_PER_REFERENCE = 4
_LABEL_SAMPLE = 200_000
_BLOCK_ROWS = 2**16
_TABLE_SHARE = 12
_TUNING_BLOCK = 1024
_LEAST_CELLS_TO_SHARE = 2**16
_MOST_ROWS_A_REFERENCE = 1.1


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


class Regression(NamedTuple):
    """Of label distances on input distances."""

    coefficients: Array
    left_out: Array
    """(tuning rows, U) the distances that a fit without each row would predict for it."""
    label_set_counts: Array


class Tuned(NamedTuple):
    """The leave-one-out search."""

    losses: Array
    power: float
    threshold: float
    scores: Array
    """(tuning rows, L) at that power."""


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


def regress(X: Chunks, Y: Chunks, sample: Sample, references: Points, alpha: float) -> Regression:
    """From the sample alone if that is all the rows, and they are mostly reference points."""
    targets, n_rows = index_points(sample.label_sets), X.bounds[-1]
    X_left, Y_left = sample.tuning_X, sample.tuning_Y
    fits = 8 * n_rows * (2 * n_rows + 3 * len(targets.squares)) < capacity(here=True).memory
    if fits and n_rows == X_left.shape[0] <= _MOST_ROWS_A_REFERENCE * len(references.squares):
        both = [call(references.distances, X_left), call(targets.distances, Y_left)]
        inputs, outputs = compute(both, "fitting", here=True)
        if solved := mlm.solve_by_rows(inputs, outputs, alpha):
            return Regression(*solved, mlm.count_label_sets(Y_left, sample.label_sets))

    gram, cross, counts = _sum_normal_equations(X, Y, references, sample.label_sets)
    ridge, left_out = mlm.Ridge(gram, cross, alpha), np.empty((X_left.shape[0], len(counts)))
    for start in range(0, len(left_out), _TUNING_BLOCK):
        rows, truth = (slice_rows(each, start, start + _TUNING_BLOCK) for each in (X_left, Y_left))
        left_out[start : start + _TUNING_BLOCK] = ridge.leave_one_out(
            references.distances(rows), targets.distances(truth)
        )
    return Regression(ridge.coefficients, left_out, counts)


def _sum_normal_equations(
    X: Chunks, Y: Chunks, references: Points, label_sets: csr_array
) -> tuple[Array, Array, Array]:
    """The second read: Dx.T @ Dx, Dy.T @ Dx, and the rows that have each label set."""
    resources, n_references = capacity(), len(references.squares)
    row_bytes = 8 * (n_references + label_sets.shape[0])
    # Long blocks repeat more label sets and make fewer partial sums. Each thread gets as many.
    n_rows, longest = X.bounds[-1], min(_BLOCK_ROWS, 8 * max(X.lengths or ()))
    n_blocks = (
        -(-n_rows // (longest * resources.threads)) * resources.threads if n_rows > 1000 else 1
    )
    lengths = [(n_rows + block) // n_blocks for block in range(n_blocks)]
    X, Y = X.recut(lengths), Y.recut(lengths)
    step = int(np.clip(resources.memory // 8 // row_bytes, 16, 4096))
    sums = Reduction(mlm.sum_distances, add_fields)

    gram = np.empty((n_references, n_references))
    cross = np.empty((label_sets.shape[0], n_references))
    width = max(resources.memory // _TABLE_SHARE // row_bytes, 1)
    known = share((references, label_sets))
    for start in range(0, n_references, width):  # Each range of reference points costs a read.
        own = range(start, min(start + width, n_references))
        total = map_reduce(sums, X, Y, known, own, step, fan_in=2)
        [(slab, cross[:, start : own.stop], counts)] = compute([total], "fitting")
        mirror_slab(slab, own, gram)
    return gram, cross, counts


def tune(left_out: Array, truth: csr_array, label_sets: mlm.LabelSets, powers: Array) -> Tuned:
    """Choose the power and the threshold on leave-one-out distances, in this process."""
    step = -(-len(left_out) // (4 * capacity(here=True).threads))
    step = max(step, _LEAST_CELLS_TO_SHARE // left_out.shape[1])
    distances, Y = (Chunks([each], [len(left_out)]).at_most(step) for each in (left_out, truth))
    search = map_reduce(Reduction(mlm.ranking_losses, add_fields), distances, Y, label_sets, powers)
    [losses] = compute([search], "tuning the power", here=True)
    losses /= max(np.count_nonzero(np.diff(truth.indptr)), 1)
    power = float(powers[losses.round(12).argmin()])
    weighed = map_chunks(mlm.weigh_label_sets, distances, label_sets, power)
    scores = np.concatenate(compute(weighed.parts, "tuning the threshold", here=True))
    return Tuned(losses, power, mlm.cardinality_threshold(scores, truth.nnz), scores)
