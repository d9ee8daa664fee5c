"""What every classifier starts from."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from dask_mlfs._blocks.chunks import Chunks, Reduction, map_reduce
from dask_mlfs._blocks.inputs import LabelSource, Source, aligned
from dask_mlfs._blocks.run import compute
from dask_mlfs._core.arrays.csr import Array
from dask_mlfs._passes.subsets import Subset, assign_folds, hold_out
from dask_mlfs._passes.survey import count_positives


class Training(NamedTuple):
    """X and Y with the same chunks, of known lengths."""

    features: Source
    labels: LabelSource
    positives: Array
    """(L,) the rows that have each label."""
    n_unlabelled: int
    weights: Chunks | None = None
    held_out: Subset | None = None
    pilot: "Training | None" = None
    """The same rows, with features that were selected without the held-out ones."""
    is_text: bool = False
    """Whether the features are known to be terms."""

    @property
    def X(self) -> Chunks:
        return self.features.chunks

    @property
    def Y(self) -> Chunks:
        return self.labels.chunks

    @property
    def n_rows(self) -> int:
        return self.X.bounds[-1]

    @property
    def depth(self) -> int:
        """How many of a row's best labels are enough to set thresholds on."""
        return max(32, 4 * math.ceil(self.positives.sum() / self.n_rows))

    def only(self, rows: Subset) -> "Training":
        """Some of the rows."""
        features = self.features._replace(chunks=rows.of(self.X))
        subset = open_training(features, self.labels._replace(chunks=rows.of(self.Y)))
        return subset._replace(weights=self.weights and rows.of(self.weights), is_text=self.is_text)


def open_training(features: Source, labels: LabelSource) -> Training:
    """Align the chunks, and count the labels in one read of Y."""
    X, Y = aligned(features.chunks, labels.chunks)
    unlabelled = map_reduce(Reduction(_count_unlabelled, sum), Y)
    counts = compute([count_positives(Y), unlabelled], "counting labels")
    return Training(features._replace(chunks=X), labels._replace(chunks=Y), *counts)


def folds(training: Training, n_folds: int, seed: int) -> Iterator[list[Training]]:
    """For each stratified fold, the rows outside it and the rows in it."""
    assigned = assign_folds(training.Y, n_folds, seed)
    for fold in range(n_folds):
        yield list(map(training.only, hold_out(assigned, fold)))


def _count_unlabelled(Y: csr_array) -> int:
    return int(np.count_nonzero(np.diff(Y.indptr) == 0))
