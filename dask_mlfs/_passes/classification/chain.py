"""Training a chain's links, all at once: each sees the true earlier labels."""

from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from dask_mlfs._blocks.chunks import map_chunks
from dask_mlfs._blocks.graph import Lazy, call, share
from dask_mlfs._blocks.run import capacity, compute, persist, require_memory
from dask_mlfs._blocks.tiles import Tile, collect_tiles, cut_table
from dask_mlfs._core.arrays.csr import Array, stack_rows, to_csr
from dask_mlfs._core.arrays.levels import Levels
from dask_mlfs._core.arrays.scaling import Scaling
from dask_mlfs._core.classification.bayes import add_inputs, bayes_weights
from dask_mlfs._core.classification.chain import fit_foreign_link, with_labels
from dask_mlfs._core.classification.svm import Objective, Pruning
from dask_mlfs._passes.classification.linear import Profile, shard_rows
from dask_mlfs._passes.classification.svm import train_svms
from dask_mlfs._passes.classification.training import Training
from dask_mlfs._passes.partitions import gather, rows_in, split
from dask_mlfs._passes.survey import SurveyedData

_CERTAIN = 40
"""The margin of a label that never varied."""
_COPIES_OF_ROWS = 4
"""The rows are held as pieces, as one matrix, and again with their labels."""
_NEIGHBOUR_BYTES = 125_000_000
"""What a worker of 1 GB can search. It must not follow the machine, as the model depends on it."""


def sampling_step(data: SurveyedData, max_rows: int | None, neighbours: bool, dense: bool) -> int:
    """One row in how many a base gets, if it needs them all in one worker."""
    if max_rows:
        return -(-data.n_rows // max_rows)
    nbytes = 16 * int(data.columns.present.sum()) + 64 * data.n_rows
    if neighbours:
        return min(-(-nbytes // _NEIGHBOUR_BYTES), data.n_rows)
    if dense:
        nbytes = 8 * data.n_rows * (data.n_features + len(data.positives))
    advice = 'Set max_rows, or use base="svm" or "nb".'
    require_memory(_COPIES_OF_ROWS * nbytes, "The base's rows", advice, on_workers=True)
    return 1


def gather_rows(data: SurveyedData, step: int, seed: int) -> list[Lazy]:
    """X and Y for one of `step` stratified partitions, each as one matrix on a worker."""
    [assigned] = split(data, step, seed)
    return persist(
        [gather(each, rows_in(assigned.partitions, 0)) for each in (assigned.X, assigned.Y)],
        "gathering",
    )


def train_svm(
    training: Training, profile: Profile, scaling: Scaling, squared_length: float, cost: float
) -> Array:
    """`Linear.weights` of SVM links, each with the objective of scikit-learn's `LinearSVC`."""
    n_features, n_labels = len(profile.sums.columns), len(profile.positives)
    constant = training.positives % training.n_rows == 0
    answers = np.where(training.positives > 0, 1.0, -1.0) * constant
    objective = Objective(n_features, np.full((2, n_labels), cost), answers, 1, chained=True)
    shards = shard_rows(training, profile, scaling)
    [solved] = train_svms(shards, objective, squared_length + 1, Pruning(), holds_out=False)
    weights, biases = scaling.undo(solved[np.r_[:n_features, -1]])
    biases = np.where(constant, _CERTAIN * answers, biases)
    return np.vstack([weights.toarray(), biases, solved[n_features:-1].toarray()])


def train_foreign(data: SurveyedData, X: Lazy, Y: Lazy, estimator: Any, dense: bool) -> list[Any]:
    """`Foreign.estimators`."""
    labels = range(len(data.positives))
    return compute(
        [call(fit_foreign_link, X, Y, each, estimator, dense) for each in labels], "training"
    )


def train_bayes(data: SurveyedData) -> tuple[Array, csr_array]:
    """`Linear.weights` and `Linear.label_pairs` of naive Bayes links, from counts over all rows."""
    resources, n_labels, n_inputs = capacity(), len(data.positives), data.levels.n_slots + 1
    chunks = map_chunks(_bayes_rows, data.X, data.Y, share(data.levels))
    width = n_inputs + n_labels
    tiles = {
        Tile.array(chunks, partial(add_inputs, labels), len(labels) + 1, width): labels
        for labels in cut_table(n_labels, 8 * width, resources)
    }
    weights, pairs = np.empty((n_inputs, n_labels)), {}
    for tile, counts in collect_tiles(list(tiles), data.chunk_bytes, resources, "counting"):
        labels = tiles[tile]
        weights[:, labels] = bayes_weights(counts[:-1], counts[-1], labels, data.levels)
        pairs[labels.start] = to_csr(counts[:-1, n_inputs - 1 :])
    every_row = to_csr(counts[-1:, n_inputs - 1 :])
    return weights, stack_rows([every_row, *(pairs[start] for start in sorted(pairs))])


def _bayes_rows(X: csr_array, Y: csr_array, levels: Levels) -> tuple[csr_array, csr_array]:
    return with_labels(levels.indicate(X), Y), Y.T.tocsr()
