"""Linear SVMs with squared hinge loss, for a block of labels at once.

For each label, with y = +1 or -1, it minimises over the weights w and the bias b

    |w|^2 / 2 + (b - b0)^2 / (2 B^2) + sum_i C_i max(0, 1 - y_i (w x_i + b))^2

by dual coordinate descent: Algorithm 1 of Hsieh et al. (2008), where alpha_i is a row's dual
variable. C_i is the cost of the row's class times the row's weight. A feature's weights for all the
block's labels lie side by side, so one read of a row serves them all, in vector instructions. The
labels never touch each other, so the result is the same for any width of block.

K groups of rows may descend at once from the same weights, each with K times the step. The mean of
their results is then a safe step for all (CoCoA+, Ma et al. 2015, with sigma' = K).
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from dask_mlfs._core.arrays.csr import Array, Rows, rows_of, wrap_csr
from dask_mlfs._core.classification.shards import Shard
from dask_mlfs._core.jit import kernel

VECTOR = 8
"""Blocks are padded to a multiple of this many labels, which one instruction takes."""
_CACHE_LINE = 16
_FEW_LABELS = 4
"""Up to this many labels are updated one by one, and more by vectors."""


class Objective(NamedTuple):
    """What the solver minimises, for L labels."""

    n_features: int
    costs: Array
    """(2, L) C for the negatives, and for the positives."""
    prior_bias: Array
    """(L,) b0."""
    bias_scale: float
    """B."""
    chained: bool
    """Whether the labels before a label are features for it, after the others."""

    @property
    def n_labels(self) -> int:
        return len(self.prior_bias)

    @property
    def n_inputs(self) -> int:
        return self.n_features + self.chained * self.n_labels

    def only(self, labels: Array) -> "Objective":
        return self._replace(costs=self.costs[:, labels], prior_bias=self.prior_bias[labels])


class Pruning(NamedTuple):
    """A weight goes if it is under `least`, and under `least_share` of its label's largest."""

    least_share: float = 0.0
    least: float = 0.0


class Descent(NamedTuple):
    """Some epochs over some shards."""

    labels: range
    epochs: range
    with_held_out: bool
    tolerance: float
    """A row is left alone while its gradient is smaller."""
    n_groups: int
    fading_shard: int | None = None
    """The shard over whose second half the last epoch's steps shrink to nothing. Without that, the
    last few rows would shift all the margins."""


class Alphas(NamedTuple):
    """A shard's dual variables that are not 0. Row i has those from `starts[i]` to `stops[i]`."""

    starts: Array
    stops: Array
    labels: Array
    values: Array

    @classmethod
    def zeros(cls, n_rows: int) -> "Alphas":
        nowhere = np.zeros(n_rows, np.uint32)
        return cls(nowhere, nowhere, np.empty(0, np.uint8), np.empty(0, np.float32))


class _LabelBlock(NamedTuple):
    """An `Objective` and a `Descent`, as the kernel takes them."""

    first_label: int
    n_labels: int
    first_chained: int
    """The row of the weights that label 0 has as a feature, or -1."""
    costs: Array
    squared_bias_scale: np.float32
    tolerance: np.float32
    sigma: np.float32


def descend(
    shards: Iterable[Shard],
    objective: Objective,
    descent: Descent,
    weights: Array | None,
    alphas: Sequence[Alphas] | None,
) -> tuple[Array, list[Alphas]]:
    """New weights, (inputs + 1, width) with the biases last, and each shard's new `Alphas`.

    None stands for the start. One epoch streams over the shards, and more epochs hold them all.
    """
    labels = descent.labels
    padding = -len(labels) % VECTOR
    W = _aligned_zeros(objective.n_inputs + 1, len(labels) + padding)
    if weights is None:
        W[-1, : len(labels)] = objective.prior_bias[labels]
    else:
        W[:] = weights
    block = _LabelBlock(
        labels.start,
        len(labels),
        objective.n_features if objective.chained else -1,
        np.pad(objective.costs[:, labels], ((0, 0), (0, padding)), "edge").astype(np.float32, "C"),
        *map(np.float32, (objective.bias_scale**2, descent.tolerance, descent.n_groups)),
    )
    own = dict(enumerate(alphas or ()))
    shards = list(shards) if len(descent.epochs) > 1 else shards
    for epoch in descent.epochs:
        n_updates = 0
        for number, shard in enumerate(shards):
            order = _visiting_order(len(shard.keys), epoch)
            if not descent.with_held_out:
                order = order[~shard.held_out[order]]
            before = own.get(number) or Alphas.zeros(len(shard.keys))
            fades = epoch == descent.epochs[-1] and number == descent.fading_shard
            own[number], updated = _visit(shard, order, fades, block, W, before)
            n_updates += updated
        if not n_updates:
            break
    return W, list(own.values())


def sparse_weights(W: Array, n_labels: int, pruning: Pruning) -> csr_array:
    """(inputs + 1, labels) the result of `descend`, without its small weights."""
    data, indices = np.empty(W.size + 1, np.float32), np.empty(W.size + 1, np.int32)
    indptr = _keep_large(np.require(W, requirements="W"), n_labels, *pruning, data, indices)
    return wrap_csr(data[: indptr[-1]].copy(), indices[: indptr[-1]].copy(), indptr, n_labels)


def _aligned_zeros(height: int, width: int) -> Array:
    """A row that straddles cache lines costs a fifth more to fetch."""
    spare = np.zeros(height * width + _CACHE_LINE, np.float32)
    start = -spare.ctypes.data // spare.itemsize % _CACHE_LINE
    return spare[start : start + height * width].reshape(height, width)


def _visiting_order(n_rows: int, epoch: int) -> Array:
    """Rows are shuffled already, so short runs of them may stay together and be read in one go."""
    run = int(np.clip(n_rows // 256, 1, 32))
    starts = run * np.random.default_rng(epoch).permutation(-(-n_rows // run))
    order = (starts[:, None] + np.arange(run)).ravel()
    return order[order < n_rows]


def _visit(
    shard: Shard, order: Array, fades: bool, block: _LabelBlock, W: Array, old: Alphas
) -> tuple[Alphas, int]:
    n_rows, most = len(shard.keys), len(order) * W.shape[1] + 1
    starts, stops = np.zeros((2, n_rows), np.uint32)
    new = Alphas(starts, stops, np.empty(most, np.uint8), np.empty(most, np.float32))
    weights = shard.weights.astype(np.float32)
    old = Alphas(*(np.require(field, requirements="W") for field in old))
    shares = np.linspace(2, 0 if fades else 2, len(order) + 1, dtype=np.float32).clip(max=1)
    n_updates = _epoch(
        rows_of(shard.X), rows_of(shard.Y), weights, order, shares, block, W, old, new
    )
    used = int(stops.max(initial=0))
    return new._replace(labels=new.labels[:used].copy(), values=new.values[:used].copy()), n_updates


@kernel
def _epoch(
    X: Rows,
    Y: Rows,
    weights: Array,
    order: Array,
    shares: Array,
    block: _LabelBlock,
    W: Array,
    old: Alphas,
    new: Alphas,
) -> int:
    """A share of a step for each row in `order` and each label. Gives how many rows moved."""
    width, bias = W.shape[1], W[-1]
    zero, half, one = np.float32(0), np.float32(0.5), np.float32(1)
    margins, squares = np.empty(width, np.float32), np.empty(width, np.float32)
    signs = np.empty(width, np.float32)
    alphas, steps = np.empty(width, np.float32), np.empty(width, np.float32)
    moved = np.empty(width + 1, np.uint32)
    n_updates, filled = 0, np.uint32(0)
    for at, row in enumerate(order):
        share, weight = shares[at], weights[row]
        for label in range(width):
            margins[label], signs[label], alphas[label] = bias[label], -one, zero
        squares[:] = _add_margins(X, row, W, margins) + block.squared_bias_scale
        for entry in range(old.starts[row], old.stops[row]):
            alphas[old.labels[entry]] = old.values[entry]
        for entry in range(Y.indptr[row], Y.indptr[row + 1]):
            own = Y.indices[entry] - block.first_label
            if 0 <= own < width:
                signs[own] = one
            if block.first_chained >= 0:
                for label in range(max(own + 1, 0), width):
                    margins[label] += W[block.first_chained + Y.indices[entry], label]
                    squares[label] += one

        for label in range(width):
            sign, alpha = signs[label], alphas[label]
            negative_cost, positive_cost = block.costs[0, label], block.costs[1, label]
            diagonal = half / (weight * (positive_cost if sign > 0 else negative_cost))
            gradient = sign * margins[label] - one + alpha * diagonal
            best = max(alpha - share * gradient / (block.sigma * squares[label] + diagonal), zero)
            alphas[label] = best if abs(gradient) > block.tolerance else alpha
            steps[label] = block.sigma * sign * (alphas[label] - alpha)

        n_moved, new.starts[row] = np.uint32(0), filled
        for label in range(block.n_labels):
            # Writing always and advancing sometimes avoids branches that cannot be predicted.
            moved[n_moved], new.labels[filled], new.values[filled] = label, label, alphas[label]
            n_moved += np.uint32(steps[label] != 0)
            filled += np.uint32(alphas[label] != 0)
        new.stops[row] = filled
        if n_moved:
            n_updates += 1
            _add_steps(X, Y, row, block, steps, moved[:n_moved], W)
    return n_updates


@kernel
def _add_margins(X: Rows, row: int, W: Array, margins: Array) -> np.float32:
    """``margins += x @ W``, four features at a time. Gives ``x @ x``."""
    first, stop = X.indptr[row], X.indptr[row + 1]
    one, two, three, four = np.uint64(1), np.uint64(2), np.uint64(3), np.uint64(4)
    squares = np.float32(0)
    while first + four <= stop:
        a, b, c, d = X.data[first], X.data[first + one], X.data[first + two], X.data[first + three]
        i, j = X.indices[first], X.indices[first + one]
        k, m = X.indices[first + two], X.indices[first + three]
        for label in range(len(margins)):
            margins[label] += a * W[i, label] + b * W[j, label] + c * W[k, label] + d * W[m, label]
        squares += a * a + b * b + c * c + d * d
        first += four
    for entry in range(first, stop):
        value, feature = X.data[entry], X.indices[entry]
        for label in range(len(margins)):
            margins[label] += value * W[feature, label]
        squares += value * value
    return squares


@kernel
def _add_steps(
    X: Rows, Y: Rows, row: int, block: _LabelBlock, steps: Array, moved: Array, W: Array
) -> None:
    """``W += outer(x, steps)``, where only the labels that `moved` have a step."""
    if len(moved) > _FEW_LABELS:
        for entry in range(X.indptr[row], X.indptr[row + 1]):
            value, feature = X.data[entry], X.indices[entry]
            for label in range(len(steps)):
                W[feature, label] += value * steps[label]
    else:
        for label in moved:
            step = steps[label]
            for entry in range(X.indptr[row], X.indptr[row + 1]):
                W[X.indices[entry], label] += X.data[entry] * step
    for label in moved:
        W[-1, label] += block.squared_bias_scale * steps[label]
        if block.first_chained >= 0:
            for entry in range(Y.indptr[row], Y.indptr[row + 1]):
                if Y.indices[entry] < block.first_label + label:
                    W[block.first_chained + Y.indices[entry], label] += steps[label]


@kernel
def _keep_large(
    W: Array, n_labels: int, least_share: float, least: float, data: Array, indices: Array
) -> Array:
    """Fill the arrays of a CSR matrix, and give its `indptr`."""
    limits = np.zeros(n_labels, np.float32)
    for feature in range(len(W) - 1):
        for label in range(n_labels):
            size = abs(W[feature, label])
            limits[label] = size if size > limits[label] else limits[label]
    for label in range(n_labels):
        limits[label] = min(least_share * limits[label], least)
    indptr, filled = np.zeros(len(W) + 1, np.int64), np.uint64(0)
    for feature in range(len(W)):
        if feature == len(W) - 1:
            limits[:] = 0  # The biases all stay.
        for label in range(n_labels):
            data[filled], indices[filled] = W[feature, label], label
            filled += np.uint64(abs(W[feature, label]) > limits[label])
        indptr[feature + 1] = filled
    return indptr
