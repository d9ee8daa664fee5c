"""The SVMs of `svm`, one label at a time, each on its own rows and a sample of the others.

The objective and the steps are the same. A label's weights fit in cache, and only the features of
the rows that moved them are looked at afterwards.

A row that stands for n rows is like them in the label's *own* features, which are those of its
positives. In the others they all differ, so those take an n-th of each step. Otherwise the SVM
would be rid of n rows by marking down the rare words of one.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from dask_mlfs._core.arrays.csr import Array, Rows, row_ids, rows_of, wrap_csr
from dask_mlfs._core.arrays.hashing import scramble
from dask_mlfs._core.classification.negatives import LEAST_MATCH, Draws
from dask_mlfs._core.classification.shards import Shard, stack_shards
from dask_mlfs._core.classification.svm import Objective, Pruning
from dask_mlfs._core.jit import kernel, unordered_kernel

_EPOCHS, _EPOCHS_WITH_HELD_OUT = 3, 1
_TOLERANCE = 0.03


class Background(NamedTuple):
    """A few rows at random, which stand for all that do not match a label's query."""

    rows: Shard
    weight: float


class _Examples(NamedTuple):
    """Label l has those from `bounds[l]` to `bounds[l + 1]`."""

    bounds: Array
    rows: Array
    signs: Array
    shares: Array
    """One over the number of rows that each stands for."""
    costs: Array
    held_out: Array


def solve_on_samples(
    labels: Array,
    positives: Shard,
    draws: Draws,
    drawn: Shard,
    background: Background,
    queries: csr_array,
    objective: Objective,
    pruning: Pruning,
    holds_out: bool,
) -> list[csr_array]:
    """(labels, features + 1) the weights, with the biases last.

    If it `holds_out`, the weights from before those rows joined come first in the list.
    """
    parts = positives, drawn, background.rows
    _, X, _, weights, held_out = stack_shards([part._replace(Y=part.Y[:, :0]) for part in parts])
    starts = np.cumsum([0, *(len(part.keys) for part in parts)])
    drawn_labels, keys, drawn_weights = draws.sample()
    is_other = (background.rows.X @ queries).toarray() < LEAST_MATCH
    is_other &= background.rows.Y[:, labels].toarray() == 0
    other_rows, other_labels = is_other.nonzero()

    own = np.r_[positives.Y.indices, drawn_labels, other_labels]
    rows = np.r_[
        row_ids(positives.Y), starts[1] + drawn.keys.searchsorted(keys), starts[2] + other_rows
    ]
    stands_for = np.r_[
        np.ones(positives.Y.nnz), drawn_weights, np.full(len(other_rows), background.weight)
    ]
    is_positive = rows < starts[1]
    costs = stands_for * weights[rows] * objective.costs[is_positive.astype(int), labels[own]]
    order = own.astype(np.min_scalar_type(len(labels))).argsort(kind="stable")
    examples = _Examples(
        own[order].searchsorted(np.arange(len(labels) + 1)),
        rows[order],
        np.where(is_positive[order], np.float32(1), np.float32(-1)),
        (1 / stands_for[order]).astype(np.float32),
        costs[order].astype(np.float32),
        held_out[rows[order]],
    )
    biases, bias_scale = objective.prior_bias[labels], np.float32(objective.bias_scale**2)
    data, indices, indptr = _solve(rows_of(X), X.shape[1], examples, biases, bias_scale, pruning)
    both = wrap_csr(data, indices, indptr, X.shape[1] + 1)
    return [both[::2], both[1::2]] if holds_out else [both[1::2]]


@kernel
def _solve(
    X: Rows,
    width: int,
    examples: _Examples,
    biases: Array,
    squared_bias_scale: np.float32,
    pruning: Pruning,
) -> tuple[Array, Array, Array]:
    """A CSR matrix with two rows for each label: without the held-out rows, and with them."""
    w, is_own = np.zeros(width + 1, np.float32), np.zeros(width + 1, np.float32)
    listed, is_listed = np.empty(width + 1, np.uint32), np.zeros(width + 1, np.bool_)
    data, indices = np.empty(2 * width + 2, np.float32), np.empty(2 * width + 2, np.int32)
    indptr = np.zeros(2 * len(biases) + 1, np.int64)
    for label, bias in enumerate(biases):
        if indptr[2 * label] + 2 * width + 2 > len(data):
            data, indices = np.concatenate((data, data)), np.concatenate((indices, indices))
        first, stop = examples.bounds[label], examples.bounds[label + 1]
        rows, signs, held_out = (
            examples.rows[first:stop],
            examples.signs[first:stop],
            examples.held_out[first:stop],
        )
        shares, costs = examples.shares[first:stop], examples.costs[first:stop]
        order, alphas, squares = np.arange(len(rows)), np.zeros_like(costs), np.zeros_like(costs)
        w[width], n_listed = bias, 0
        for row in rows[signs > 0]:
            n_listed = _list_features(X, row, is_listed, listed, n_listed)
        is_own[listed[:n_listed]] = 1

        for stage in range(2):
            for epoch in range(_EPOCHS_WITH_HELD_OUT if stage else _EPOCHS):
                _shuffle(order, np.uint64(8 * stage + epoch))
                for at in order:
                    if held_out[at] and not stage:
                        continue
                    row, alpha, diagonal = rows[at], alphas[at], np.float32(0.5) / costs[at]
                    gradient = signs[at] * (_dot(X, row, w) + w[width]) - 1 + alpha * diagonal
                    if abs(gradient) < _TOLERANCE or (gradient > 0 and alpha == 0):
                        continue
                    if not squares[at]:
                        squares[at] = _squares(X, row, is_own, shares[at]) + squared_bias_scale
                        n_listed = _list_features(X, row, is_listed, listed, n_listed)
                    alphas[at] = max(alpha - gradient / (squares[at] + diagonal), 0)
                    step = signs[at] * (alphas[at] - alpha)
                    _add_step(X, row, is_own, shares[at], step, w)
                    w[width] += squared_bias_scale * step
            own = indptr[2 * label + stage :]
            own[1] = _append_large(w, listed[:n_listed], pruning, data, indices, own[0])
        for feature in listed[:n_listed]:
            w[feature], is_own[feature], is_listed[feature] = 0, 0, False
    return data[: indptr[-1]], indices[: indptr[-1]], indptr


@unordered_kernel
def _dot(X: Rows, row: int, w: Array) -> np.float32:
    total = np.float32(0)
    for entry in range(X.indptr[row], X.indptr[row + 1]):
        total += X.data[entry] * w[X.indices[entry]]
    return total


@unordered_kernel
def _squares(X: Rows, row: int, is_own: Array, share: np.float32) -> np.float32:
    total = np.float32(0)
    for entry in range(X.indptr[row], X.indptr[row + 1]):
        total += X.data[entry] ** 2 * max(is_own[X.indices[entry]], share)
    return total


@kernel
def _add_step(
    X: Rows, row: int, is_own: Array, share: np.float32, step: np.float32, w: Array
) -> None:
    for entry in range(X.indptr[row], X.indptr[row + 1]):
        feature = X.indices[entry]
        w[feature] += step * X.data[entry] * max(is_own[feature], share)


@kernel
def _shuffle(order: Array, seed: np.uint64) -> None:
    for last in range(len(order) - 1, 0, -1):
        seed = scramble(seed + np.uint64(last))
        other = (seed >> np.uint64(32)) * np.uint64(last + 1) >> np.uint64(32)
        order[last], order[other] = order[other], order[last]


@kernel
def _list_features(X: Rows, row: int, is_listed: Array, listed: Array, n_listed: int) -> int:
    for entry in range(X.indptr[row], X.indptr[row + 1]):
        feature = listed[np.uint64(n_listed)] = X.indices[entry]
        n_listed += not is_listed[feature]
        is_listed[feature] = True
    return n_listed


@kernel
def _append_large(
    w: Array, features: Array, pruning: Pruning, data: Array, indices: Array, filled: int
) -> int:
    """The weights that are not small, and then the bias."""
    largest = np.float32(0)
    for feature in features:
        largest = max(largest, abs(w[feature]))
    limit = min(pruning.least_share * largest, pruning.least)
    for feature in features:
        data[filled], indices[filled] = w[feature], feature
        filled += abs(w[feature]) > limit
    data[filled], indices[filled] = w[-1], len(w) - 1
    return filled + 1
