"""Training a linear SVM for each label on all the rows, in bounded memory.

Blocks of labels are independent, and each streams over the shards. With few labels, groups of
shards also descend side by side, and their results are averaged after each epoch. Epochs and groups
follow from the data alone. Only the blocks' width and the tasks' size follow the machine, and the
model does not depend on those.
"""

import math
from operator import getitem
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack

from dask_mlfs._blocks.chunks import add_fields
from dask_mlfs._blocks.graph import Lazy, call, share, tree
from dask_mlfs._blocks.run import Capacity, capacity, compute
from dask_mlfs._blocks.streams import ChunkInput, stream
from dask_mlfs._blocks.tiles import input_budget
from dask_mlfs._core.arrays.csr import Array
from dask_mlfs._core.classification.svm import (
    VECTOR,
    Descent,
    Objective,
    Pruning,
    descend,
    sparse_weights,
)
from dask_mlfs._passes.classification.shards import Shards

_BLOCK = 64
_WIDEST_BLOCK = 96
_TASKS_AT_ONCE = 16
"""Groups of shards make up for what blocks of labels lack of this."""
_CHEAP_WORK = 2**24
"""Values times blocks that take a fraction of a second. Small data gets as many epochs as that."""
_MOST_EPOCHS, _MOST_COSTLY_EPOCHS = 2000, 100
_COPIES_OF_WEIGHTS = 12


class _Schedule(NamedTuple):
    """How long the solver runs, and how closely it solves."""

    n_epochs: int
    n_groups: int
    tolerance: float


def train_svms(
    shards: Shards, objective: Objective, squared_length: float, pruning: Pruning, holds_out: bool
) -> list[csr_array]:
    """(inputs + 1, L) the weights, with the biases last, for rows of this mean `squared_length`.

    If it `holds_out`, those rows join for the last quarter of the epochs, and the weights from
    before then come first in the list.
    """
    resources, schedule = capacity(), _plan(shards, objective, squared_length)
    joining = schedule.n_epochs * 3 // 4 if holds_out else 0
    stages = [range(joining)] * holds_out + [range(joining, schedule.n_epochs)]
    groups = [
        shards.batches(numbers.tolist(), input_budget(resources))
        for numbers in np.split(np.arange(len(shards.parts)), schedule.n_groups)
    ]
    shared = share(objective)
    n_lanes = math.ceil(resources.threads / schedule.n_groups)
    blocks: list[list[Lazy]] = []
    for labels in _cut_labels(objective, n_lanes, resources):
        # A block waits for an earlier one, or Dask might start more of them than fit in memory.
        weights = call(_start_after, blocks[-n_lanes][-1]) if len(blocks) >= n_lanes else None
        alphas: dict[tuple[int, int], Lazy] = {}
        blocks.append([])
        for epochs in stages:
            descent = Descent(
                labels, epochs, epochs.start == joining, schedule.tolerance, schedule.n_groups
            )
            weights = _descend(groups, shared, descent, weights, alphas)
            blocks[-1].append(call(sparse_weights, weights, len(labels), pruning))
    found = compute([each for block in blocks for each in block], "training")
    return [hstack(found[stage :: len(stages)], "csr") for stage in range(len(stages))]


def _plan(shards: Shards, objective: Objective, squared_length: float) -> _Schedule:
    """The error falls by a constant factor in 1 + 2 C |x|^2 epochs (Shalev-Shwartz, Zhang 2013)."""
    stiffness = objective.costs.min() * shards.mean_weight * squared_length
    n_blocks = math.ceil(objective.n_labels / _BLOCK)
    doublings = int(math.log2(max(min(len(shards.parts) // 2, _TASKS_AT_ONCE // n_blocks), 1)))
    needed = min(round(2 + 4 * stiffness) + doublings, _MOST_COSTLY_EPOCHS)
    affordable = min(_CHEAP_WORK // max(sum(shards.sizes) * n_blocks, 1), _MOST_EPOCHS)
    n_epochs = max(needed, affordable, 3)
    tolerance = float(np.clip(0.04 * (2 + 4 * stiffness) / n_epochs, 3e-4, 0.05))
    return _Schedule(n_epochs, 2**doublings, tolerance)


def _descend(
    groups: list[list[list[ChunkInput]]],
    objective: Lazy,
    descent: Descent,
    weights: Lazy | None,
    alphas: dict[tuple[int, int], Lazy],
) -> Lazy:
    """The weights after `descent`. `alphas` has those of each group and batch, and is updated."""
    in_one_task = len(groups) == len(groups[0]) == 1
    rounds = [descent.epochs] if in_one_task else [range(e, e + 1) for e in descent.epochs]
    for epochs in rounds:
        results: list[Any] = []
        for group, batches in enumerate(groups):
            own = weights
            for batch, chunk_inputs in enumerate(batches):
                ends = epochs == rounds[-1] and batch == len(batches) - 1
                step = descent._replace(
                    epochs=epochs, fading_shard=len(chunk_inputs) - 1 if ends else None
                )
                both = stream(
                    descend, chunk_inputs, objective, step, own, alphas.get((group, batch))
                )
                own, alphas[group, batch] = call(getitem, both, 0), call(getitem, both, 1)
            results.append(own)
        total = tree(add_fields, results, fan_in=2)
        weights = call(np.divide, total, len(groups)) if len(groups) > 1 else total
    assert weights is not None
    return weights


def _cut_labels(objective: Objective, n_lanes: int, resources: Capacity) -> list[range]:
    """Blocks of one width, as many for each lane, whose weights fit a task."""
    fitting = resources.memory // (_COPIES_OF_WEIGHTS * 4 * objective.n_inputs) // VECTOR * VECTOR
    widest = max(min(fitting, _WIDEST_BLOCK), VECTOR)
    n_blocks = math.ceil(objective.n_labels / widest / n_lanes) * n_lanes
    width = math.ceil(objective.n_labels / n_blocks / VECTOR) * VECTOR
    labels = range(objective.n_labels)
    return [labels[start : start + width] for start in labels[::width]]


def _start_after(_: Array) -> None:
    """No weights yet."""
