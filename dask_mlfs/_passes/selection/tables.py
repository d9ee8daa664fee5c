"""Counting each partition's feature-label table, in tiles that fit the workers."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from dask_mlfs._blocks.chunks import Chunks, map_chunks
from dask_mlfs._blocks.graph import Lazy
from dask_mlfs._blocks.run import capacity
from dask_mlfs._blocks.tiles import (
    Sweep,
    Tile,
    cut_table,
    gather_tiles,
    input_budget,
    pack,
    sum_tiles,
    tile_budget,
)
from dask_mlfs._core.arrays.csr import Array
from dask_mlfs._core.selection.pairs import expected_pairs, merge_pair_sums
from dask_mlfs._core.selection.sparse_tables import add_pairs
from dask_mlfs._core.selection.tables import (
    JointTypes,
    Totals,
    add_joint,
    add_totals,
    encode,
    keep_members,
)
from dask_mlfs._passes.partitions import Partitioned
from dask_mlfs._passes.survey import SurveyedData

_COST_OF_A_PAIR, _COST_OF_ZEROS = 28, 4
"""In cells of a dense table. Reading a byte of the data once more costs about one."""
_BYTES_PER_PAIR = 60


class TotalsOf(NamedTuple):
    """The subject of a tile that counts a partition's `Totals`."""

    partition: int


class JointOf(NamedTuple):
    """The subject of a tile that counts a partition's `Joint` for some labels."""

    partition: int
    labels: range

    def members(self, n_labels: int) -> range:
        """Its rows of `Encoded.members`."""
        first = self.partition * n_labels
        return range(first + self.labels.start, first + self.labels.stop)


class PairsOf(NamedTuple):
    """The subject of a tile that sums the pairs that occur, in a partition and for some labels."""

    partition: int
    labels: Array


def plan_tables(
    data: SurveyedData,
    split: Partitioned,
    types: JointTypes,
    levels: Lazy,
    others: list[Tile],
    may_be_sparse: bool,
) -> list[Sweep]:
    """The sweeps that count the tables, dense or sparse. The `others` and `Totals` come first."""
    encoded = map_chunks(encode, split.X, split.Y, split.partitions, split.n_partitions, levels)
    small = [*others, *_totals_tiles(data, encoded, split.n_partitions)]
    dense = _dense_sweeps(data, split, types, encoded, small)
    if not may_be_sparse:
        return dense
    n_labels, n_slots = len(data.positives), data.levels.n_slots
    shares = data.columns.present / split.n_partitions, data.positives / split.n_partitions
    pairs = expected_pairs(*shares, data.n_rows / split.n_partitions)
    # A row of zeros is scored for each number of rows that a label has, and binned slots in full.
    cells = len(np.unique(shares[1].round())) * _COST_OF_ZEROS * n_slots
    cells += (
        n_labels * (n_slots - data.n_features) * _COST_OF_A_PAIR + pairs.sum() * _COST_OF_A_PAIR
    )
    if cells > n_labels * n_slots:
        return dense
    tiles = list(_pair_tiles(data, encoded, split.n_partitions, pairs, bool(types.sums)))
    sparse = sum_tiles(small + tiles, split.chunk_bytes, capacity())
    more_reads = (len(sparse) - len(dense)) * sum(split.chunk_bytes) / split.n_partitions
    return sparse if cells + more_reads < n_labels * n_slots else dense


def _dense_sweeps(
    data: SurveyedData, split: Partitioned, types: JointTypes, encoded: Chunks, small: list[Tile]
) -> list[Sweep]:
    resources, n_labels = capacity(), len(data.positives)
    joints = list(_joint_tiles(data, encoded, split.n_partitions, types))
    sweeps = sum_tiles(small + joints, split.chunk_bytes, resources)

    # Where the tables are too large to sum at once, the rows behind them may take fewer reads.
    bytes_per_row = sum(split.chunk_bytes) / data.n_rows / split.n_partitions
    row_bytes = [bytes_per_row * data.positives[tile.subject.labels].sum() for tile in joints]
    if len(sweeps) == 1 or max(row_bytes) > 2 * input_budget(resources):
        return sweeps

    def rows_of(tiles: list[Tile]) -> Chunks:
        first, last = (tile.subject.members(n_labels) for tile in (tiles[0], tiles[-1]))
        return map_chunks(keep_members, range(first.start, last.stop), encoded)

    gathering = sum_tiles(small, split.chunk_bytes, resources)
    gathering += gather_tiles(joints, row_bytes, rows_of, resources)
    return min(sweeps, gathering, key=len)


def narrowest_types(data: SurveyedData, counts: bool, sums: bool) -> JointTypes:
    """32 bits wherever no cell can pass them, which for term counts is nearly always."""
    columns = data.columns
    most_rows = np.minimum(columns.present, data.positives.max())
    largest_sum = (np.maximum(-columns.low, columns.high) * most_rows).max()
    sum_type = np.int32 if largest_sum < 2**31 and not columns.fractional.any() else np.float64
    count_type = np.int32 if data.n_rows < 2**31 else np.int64
    return JointTypes(count_type if counts else None, sum_type if sums else None)


def _totals_tiles(data: SurveyedData, encoded: Chunks, n_partitions: int) -> Iterator[Tile]:
    n_slots = data.levels.n_slots
    start = partial(Totals.zeros, len(data.positives), n_slots)
    for partition in range(n_partitions):
        add = partial(add_totals, partition)
        yield Tile(encoded, start, add, 24 * n_slots, subject=TotalsOf(partition))


def _joint_tiles(
    data: SurveyedData, encoded: Chunks, n_partitions: int, types: JointTypes
) -> Iterator[Tile]:
    n_labels, n_slots = len(data.positives), data.levels.n_slots
    label_bytes = max(n_slots * types.cell_bytes, 1)
    ranges = cut_table(n_labels, label_bytes, capacity(), n_partitions, in_cache=True)
    for partition in range(n_partitions):
        for labels in ranges:
            subject = JointOf(partition, labels)
            start = partial(types.zeros, len(labels), n_slots)
            add = partial(add_joint, subject.members(n_labels))
            yield Tile(encoded, start, add, len(labels) * label_bytes, subject=subject)


def _pair_tiles(
    data: SurveyedData, encoded: Chunks, n_partitions: int, pairs: Array, with_sums: bool
) -> Iterator[Tile]:
    """Labels go in the order of their counts, so that a tile has few distinct ones."""
    nbytes, by_count = _BYTES_PER_PAIR * pairs + 8, data.positives.argsort(kind="stable")
    budget = tile_budget(n_partitions * nbytes.sum(), capacity())
    runs = list(map(np.array, pack(by_count.tolist(), nbytes[by_count].tolist(), budget)))
    for partition in range(n_partitions):
        for labels in runs:
            add = partial(add_pairs, partition * len(nbytes) + labels, with_sums)
            size, subject = int(nbytes[labels].sum()), PairsOf(partition, labels)
            yield Tile(encoded, list, add, size, merge_pair_sums, subject)
