"""Training a chain's links, all at once: each sees the true earlier labels."""

from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from dask_mlfs._blocks.chunks import map_chunks
from dask_mlfs._blocks.graph import Lazy, call, share
from dask_mlfs._blocks.run import capacity, compute, persist, require_room
from dask_mlfs._blocks.tiles import Tile, collect_tiles, cut_table
from dask_mlfs._core.bayes import add_inputs, bayes_weights
from dask_mlfs._core.chain import fit_foreign_link, fit_svm_links, with_labels
from dask_mlfs._core.csr import Array
from dask_mlfs._core.levels import Levels
from dask_mlfs._passes.partitions import gather, split
from dask_mlfs._passes.survey import Corpus

_SHARE_OF_MEMORY = 8
"""The rows are held as pieces, as one matrix, and again with their labels."""


def sampling_step(corpus: Corpus, max_rows: int | None, dense: bool) -> int:
    """One row in how many a base may have, if it needs them all in one worker."""
    if max_rows:
        return -(-corpus.n_rows // max_rows)
    width = corpus.n_features + len(corpus.positives)
    needed = (
        8 * corpus.n_rows * width
        if dense
        else 16 * int(corpus.columns.present.sum()) + 64 * corpus.n_rows
    )
    return min(max(-(-needed * _SHARE_OF_MEMORY // capacity().memory), 1), corpus.n_rows)


def gather_rows(corpus: Corpus, step: int, seed: int) -> list[Lazy]:
    """X and Y for one of `step` stratified partitions, each as one matrix on a worker."""
    [dealt] = split(corpus, step, seed)
    return persist([gather(each, dealt.partitions, 0) for each in (dealt.X, dealt.Y)], "gathering")


def train_svm(corpus: Corpus, X: Lazy, Y: Lazy, cost: float, scale: float) -> Array:
    """`Linear.weights` of SVM links, trained on X times `scale`."""
    n_labels = len(corpus.positives)
    _require_room(corpus.n_features, n_labels)
    rows, step = call(_svm_rows, X, Y, scale), max(n_labels // (8 * capacity().threads), 1)
    groups = [range(start, min(start + step, n_labels)) for start in range(0, n_labels, step)]
    links = [call(fit_svm_links, rows, Y, each, cost) for each in groups]
    weights = np.hstack(compute(links, "training"))
    weights[: corpus.n_features] *= scale
    return weights


def train_foreign(corpus: Corpus, X: Lazy, Y: Lazy, estimator: Any, dense: bool) -> list[Any]:
    """`Foreign.estimators`."""
    labels = range(len(corpus.positives))
    return compute(
        [call(fit_foreign_link, X, Y, each, estimator, dense) for each in labels], "training"
    )


def train_bayes(corpus: Corpus) -> Array:
    """`Linear.weights` of naive Bayes links, from counts over all rows."""
    room, n_labels = capacity(), len(corpus.positives)
    _require_room(corpus.levels.n_slots, n_labels)
    weights = np.empty((corpus.levels.n_slots + 1 + n_labels, n_labels))
    chunks = map_chunks(_bayes_rows, corpus.X, corpus.Y, share(corpus.levels))
    tiles = {
        Tile.array(chunks, partial(add_inputs, labels), len(labels) + 1, len(weights)): labels
        for labels in cut_table(n_labels, 8 * len(weights), room)
    }
    for tile, counts in collect_tiles(list(tiles), corpus.chunk_bytes, room, "counting"):
        weights[:, tiles[tile]] = bayes_weights(counts[:-1], counts[-1], tiles[tile], corpus.levels)
    return weights


def _require_room(n_inputs: int, n_labels: int) -> None:
    needed = 16 * (n_inputs + n_labels) * n_labels
    require_room(needed, "The chain's weights", "Select fewer features first.", on_workers=True)


def _svm_rows(X: csr_array, Y: csr_array, scale: float) -> csr_array:
    # One order of summation, so that every container gives one model.
    return with_labels(X * np.float64(scale), Y).sorted_indices()


def _bayes_rows(X: csr_array, Y: csr_array, levels: Levels) -> tuple[csr_array, csr_array]:
    return with_labels(levels.indicate(X), Y), Y.T.tocsr()
