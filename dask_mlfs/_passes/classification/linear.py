"""The reads before a linear SVM's descent: its features' scale, and its rows as shards."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from dask_mlfs._blocks.chunks import Chunks, Reduction, add_fields, listed, map_chunks, map_reduce
from dask_mlfs._blocks.graph import Lazy, share
from dask_mlfs._blocks.run import compute
from dask_mlfs._core.arrays.csr import Array, Matrix, to_csr
from dask_mlfs._core.arrays.scaling import Scaling, WeightedSums, standardizing, weighted_sums
from dask_mlfs._core.classification.decisions import empty_rows
from dask_mlfs._core.classification.shards import Shard, make_shard, shard_size
from dask_mlfs._core.classification.svm import Objective, Pruning
from dask_mlfs._passes.classification.sampled_svm import choose_sampled, train_on_samples
from dask_mlfs._passes.classification.shards import Shards, shuffle_into_shards
from dask_mlfs._passes.classification.svm import train_svms
from dask_mlfs._passes.classification.training import Training

_ENOUGH_EMPTY, _NEARLY_ALL = 10, 0.9
_FEW_ROWS = 150
"""Up to this many, equal rows are merged, so that a weight of 2 is exactly the same as a copy. More
rows would merge into heavy ones, which take the solver as many epochs as they weigh."""


class Profile(NamedTuple):
    """The training rows, each counted by its weight."""

    sums: WeightedSums
    positives: Array
    """(L,)"""
    sizes: list[int]
    """Each chunk's `shard_size`."""
    are_terms: bool
    needs_a_term: bool
    """Whether a row of zeros should get no label. In a table, zeros may be what a label means."""


def profile_rows(training: Training) -> Profile:
    """One read of X and Y."""
    training = training._replace(
        features=training.features._replace(chunks=map_chunks(to_csr, training.X))
    )
    positives = map_reduce(Reduction(_weigh_labels, add_fields), training.Y, training.weights)
    sizes = listed(map_chunks(_size, training.X))
    empty = map_reduce(Reduction(_count_empty, add_fields), training.X, training.Y)
    wanted = [_sum_features(training, None), positives, sizes, empty]
    sums, counts, own, (n_empty, labels_of_empty) = compute(wanted, "measuring")
    zeros_tell = n_empty >= _ENOUGH_EMPTY and labels_of_empty.max() >= _NEARLY_ALL * n_empty
    are_terms = training.is_text or sums.are_terms
    return Profile(
        sums, counts, own, are_terms, training.is_text or bool(are_terms and not zeros_tell)
    )


def standardize(training: Training, profile: Profile) -> tuple[Scaling, float]:
    """`standardizing`. Squares about the means take one more read, if any feature is centred."""
    sums, centres = profile.sums, profile.sums.centres
    if centres.any():
        [sums] = compute([_sum_features(training, centres)], "measuring")
    return standardizing(sums, centres)


def shard_rows(training: Training, profile: Profile, scaling: Scaling) -> Shards:
    """The scaled rows, shuffled."""
    held_out = training.held_out and training.held_out.masks
    first_rows = Chunks(training.X.bounds[:-1]) if training.n_rows > _FEW_ROWS else None
    rows = training.X, training.Y, training.weights, held_out, first_rows
    chunks = map_chunks(_shard, *rows, share(scaling))
    return shuffle_into_shards(chunks, profile.sizes)


def train_linear(
    training: Training,
    profile: Profile,
    scaling: Scaling,
    objective: Objective,
    squared_length: float,
    pruning: Pruning,
) -> list[csr_array]:
    """`train_svms`, but among thousands of labels of terms, the rare ones train on samples."""
    shards, holds_out = shard_rows(training, profile, scaling), bool(training.held_out)
    rare = choose_sampled(shards, training.positives) if scaling.unit_rows else np.empty(0, int)
    if not len(rare):
        return train_svms(shards, objective, squared_length, pruning, holds_out)
    present = profile.sums.present * shards.n_rows / profile.sums.weight
    counts = training.positives[rare], present.round()
    parts = [train_on_samples(shards, rare, *counts, objective, pruning, holds_out)]
    if len(common := np.setdiff1d(np.arange(objective.n_labels), rare)):
        own = shards.with_labels(common), objective.only(common)
        parts.append(
            [each.T.tocsr() for each in train_svms(*own, squared_length, pruning, holds_out)]
        )
    in_order = np.r_[rare, common].argsort()
    return [vstack(stage, "csr")[in_order].T.tocsr() for stage in zip(*parts, strict=True)]


def _sum_features(training: Training, centres: Array | None) -> Lazy:
    return map_reduce(Reduction(_sums, add_fields), training.X, training.weights, share(centres))


def _sums(X: Matrix, weights: Array | None, centres: Array | None) -> WeightedSums:
    return weighted_sums(to_csr(X), _or_ones(weights, X), centres)


def _weigh_labels(Y: csr_array, weights: Array | None) -> Array:
    return _or_ones(weights, Y) @ Y


def _count_empty(X: Matrix, Y: csr_array) -> tuple[int, Array]:
    empty = empty_rows(X).astype(int)
    return empty.sum(), empty @ Y


def _size(X: csr_array) -> int:
    return shard_size(X.shape[0], X.nnz)


def _shard(
    X: Matrix,
    Y: csr_array,
    weights: Array | None,
    held_out: Array | None,
    first_row: int | None,
    scaling: Scaling,
) -> Shard:
    held_out = np.zeros(X.shape[0], bool) if held_out is None else held_out
    return make_shard(scaling.apply(to_csr(X)), Y, _or_ones(weights, X), held_out, first_row)


def _or_ones(weights: Array | None, rows: Matrix) -> Array:
    return np.ones(rows.shape[0]) if weights is None else weights
