"""Shuffling training rows into shards, so that data sorted by label or date trains as well as any.

Each round gathers as many parts as a task holds, and splits their rows among up to 16 ranges of
keys. A range that is one shard in one part is done, so the rounds grow with the log of the data.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dask_mlfs._blocks.chunks import Chunks
from dask_mlfs._blocks.graph import Lazy, call, share
from dask_mlfs._blocks.keep import keep
from dask_mlfs._blocks.run import capacity, compute
from dask_mlfs._blocks.streams import ChunkInput, detach
from dask_mlfs._blocks.tiles import input_budget, pack
from dask_mlfs._core.arrays.csr import Array
from dask_mlfs._core.arrays.scaling import rounded
from dask_mlfs._core.classification.shards import Shard, merge_shards, shard_size

_SHARD_SIZE = 2**21
"""It must not follow the machine's memory, because the model depends on it."""
_FAN_OUT = 16
_BYTES_TO_MERGE = 16
"""For each unit of a part's size: the part, and the merged rows."""


class Shards(NamedTuple):
    """All the training rows, and the `shard_size` of each part."""

    parts: list[Lazy]
    sizes: list[int]
    n_rows: int
    mean_weight: float

    def batches(self, numbers: Sequence[int], budget: int) -> list[list[ChunkInput]]:
        """Some shards, in runs that a task could hold. That also bounds their dual variables."""
        sizes = [8 * self.sizes[number] for number in numbers]
        return pack(detach([self.parts[number] for number in numbers], sizes), sizes, budget)

    def with_labels(self, labels: Array) -> "Shards":
        shared = share(labels)
        return self._replace(parts=[call(_take_labels, part, shared) for part in self.parts])


class _KeyRange(NamedTuple):
    """Parts that between them hold the rows of some shards."""

    shards: range
    parts: list[Lazy]
    sizes: list[float]


def shuffle_into_shards(chunks: Chunks, sizes: list[int]) -> Shards:
    """`chunks` are each a `Shard` of their own rows. The number of shards is a power of 2."""
    n_shards = 1 << (max(sum(sizes) - 1, 0) // _SHARD_SIZE).bit_length()
    ranges = [_KeyRange(range(n_shards), keep(chunks.parts, "shuffling"), list(sizes))]
    while any(len(each.shards) > 1 or len(each.parts) > 1 for each in ranges):
        ranges = [narrower for each in ranges for narrower in _split(each, n_shards)]
        kept = iter(keep([part for each in ranges for part in each.parts], "shuffling"))
        ranges = [each._replace(parts=[next(kept) for _ in each.parts]) for each in ranges]
    parts = [each.parts[0] for each in ranges]
    measures = np.array(compute([call(_measure, part) for part in parts], "shuffling"))
    _, n_rows, weight = measures.sum(axis=0)
    return Shards(
        parts, measures[:, 0].astype(int).tolist(), int(n_rows), float(rounded(weight / n_rows))
    )


def _split(whole: _KeyRange, n_shards: int) -> list[_KeyRange]:
    resources = max(input_budget(capacity()) / _BYTES_TO_MERGE, 2 * max(whole.sizes))
    groups = pack(range(len(whole.parts)), whole.sizes, resources)
    step = max(len(whole.shards) // _FAN_OUT, 1)
    share = step / len(whole.shards)
    ranges = []
    for first in whole.shards[::step]:
        keys = first / n_shards, (first + step) / n_shards
        parts = [call(merge_shards, [whole.parts[i] for i in own], *keys) for own in groups]
        sizes = [share * np.take(whole.sizes, own).sum() for own in groups]
        ranges.append(_KeyRange(range(first, first + step), parts, sizes))
    return ranges


def _take_labels(shard: Shard, labels: Array) -> Shard:
    return shard._replace(Y=shard.Y[:, labels])


def _measure(shard: Shard) -> tuple[int, int, float]:
    return shard_size(len(shard.keys), shard.X.nnz), len(shard.keys), shard.weights.sum()
