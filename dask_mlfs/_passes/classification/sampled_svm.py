"""Training the SVMs of a long tail of labels, each on its own rows and a sample of the others.

Thousands of labels at a time make three light reads of the shards: for their rows, to draw from the
others, and for the rows that were drawn.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack

from dask_mlfs._blocks.graph import Lazy, call, share
from dask_mlfs._blocks.run import capacity, compute
from dask_mlfs._blocks.streams import stream
from dask_mlfs._blocks.tiles import input_budget, pack
from dask_mlfs._core.arrays.csr import Array
from dask_mlfs._core.classification import negatives
from dask_mlfs._core.classification.sampled_svm import Background, solve_on_samples
from dask_mlfs._core.classification.shards import Shard
from dask_mlfs._core.classification.svm import Objective, Pruning
from dask_mlfs._passes.classification.shards import Shards

_FEW_LABELS = 2048
_EXACT_WORK = 2**32
"""Values times labels that take a few seconds. So many of the commonest labels get every row."""
_COST_OF_A_DRAW = 16
"""A row costs this much more for one label alone than for one label of a block."""
_SAMPLE_VALUES, _LEAST_SAMPLE, _MOST_SAMPLE = 20_000, 64, 400
"""The rows that are drawn for a label with no positive, and as many again for the background."""
_DRAWS_PER_POSITIVE = 20
_BYTES_PER_EXAMPLE = 100
_USUAL_EXAMPLES = 2**20
_MORE_PRUNED = 1.3
"""Rare labels have most of the weights, and lose nothing by it."""


def choose_sampled(shards: Shards, positives: Array) -> Array:
    """The labels that a sample trains much faster, ascending. It follows from the data alone."""
    if len(positives) <= _FEW_LABELS:
        return np.empty(0, int)
    rarer = np.argsort(-positives, kind="stable")[_EXACT_WORK // sum(shards.sizes) :]
    n_examples = _n_draws(shards, positives[rarer]) + _sample_size(shards)
    return np.sort(rarer[_COST_OF_A_DRAW * n_examples < shards.n_rows])


def train_on_samples(
    shards: Shards,
    labels: Array,
    positives: Array,
    present: Array,
    objective: Objective,
    pruning: Pruning,
    holds_out: bool,
) -> list[csr_array]:
    """`train_svms`, transposed. `positives` and `present` count each label's and feature's rows."""
    resources = capacity()
    batches = shards.batches(range(len(shards.parts)), input_budget(resources))

    def read(function: Callable[..., Any], state: Lazy | None, *args: Any) -> Lazy:
        for batch in batches:
            state = stream(function, batch, state, *args)
        assert state is not None
        return state

    n_draws, n_background = _n_draws(shards, positives), _sample_size(shards)
    background = call(_first_rows, shards.parts[0], n_background, shards.n_rows)
    known = share(objective), pruning._replace(least=_MORE_PRUNED * pruning.least), holds_out
    shared_present = share(present.astype(np.float32))
    solved: list[Lazy] = []
    for group in _cut_labels(shards, positives + n_draws, n_background):
        own = labels[group]
        # A group waits for an earlier one, or Dask might start more of them than fit in memory.
        earlier = solved[-resources.threads] if len(solved) >= resources.threads else None
        rows = read(negatives.add_positives, call(_start_after, earlier), own)
        queries = call(negatives.make_queries, rows, shared_present, n_draws[group])
        draws = read(negatives.add_draws, call(_no_draws, n_draws[group], queries), own, queries)
        drawn = read(negatives.add_drawn_rows, None, draws)
        solved.append(call(solve_on_samples, own, rows, draws, drawn, background, queries, *known))
    stages = zip(*compute(solved, "training rare labels"), strict=True)
    return [vstack(stage, "csr") for stage in stages]


def _sample_size(shards: Shards) -> int:
    n_rows = math.ceil(_SAMPLE_VALUES * shards.n_rows / sum(shards.sizes))
    return min(max(n_rows, _LEAST_SAMPLE), _MOST_SAMPLE)


def _n_draws(shards: Shards, positives: Array) -> Array:
    return _sample_size(shards) + _DRAWS_PER_POSITIVE * positives


def _cut_labels(shards: Shards, n_rows: Array, n_background: int) -> list[list[int]]:
    """Groups whose examples fit a task, with the rows behind them."""
    budget, data_bytes = input_budget(capacity()), 8 * sum(shards.sizes)
    # Each group reads all the rows, so more rows must not make more groups.
    most = min(budget / _BYTES_PER_EXAMPLE, max(_USUAL_EXAMPLES, 2 * shards.n_rows))
    if data_bytes > budget:
        most = min(most, budget / (data_bytes / shards.n_rows))
    return pack(range(len(n_rows)), (n_rows + n_background).tolist(), most)


def _first_rows(shard: Shard, count: int, n_rows: int) -> Background:
    count = min(count, len(shard.keys))
    return Background(shard.only(np.arange(count)), n_rows / count)


def _start_after(_: Any) -> None:
    """No rows yet."""


def _no_draws(counts: Array, _after: Any) -> negatives.Draws:
    return negatives.Draws.empty(counts)
