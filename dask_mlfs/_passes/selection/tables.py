"""Counting each partition's feature-label table, in pieces that fit the workers."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from dask_mlfs._blocks.chunks import Chunks, map_chunks
from dask_mlfs._blocks.graph import Lazy
from dask_mlfs._blocks.run import Capacity
from dask_mlfs._blocks.tiles import Tile, cut_table, gather_tiles, input_budget, sum_tiles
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


class TablePiece(NamedTuple):
    """A partition's `Joint` for some labels or, before any of those, its `Totals`."""

    partition: int
    labels: slice | None
    total: Lazy


def count_tables(
    data: SurveyedData,
    split: Partitioned,
    types: JointTypes,
    levels: Lazy,
    resources: Capacity,
    riders: Sequence[Chunks],
) -> Iterator[tuple[list[TablePiece], list[Lazy]]]:
    """The pieces of all the tables, by sweep. Finish one sweep before the next.

    `riders` are small values of each chunk. The first sweep also gives each of them as a list.
    """
    n_labels, n_slots = len(data.positives), data.levels.n_slots
    label_bytes = max(n_slots * types.cell_bytes, 1)
    bytes_per_row = sum(split.chunk_bytes) / data.n_rows / split.n_partitions
    encoded = map_chunks(encode, split.X, split.Y, split.partitions, split.n_partitions, levels)
    listings = list(map(Tile.listing, riders))
    places: dict[Tile, tuple[int, slice | None]] = {}
    groups: dict[Tile, range] = {}
    row_bytes: dict[Tile, int] = {}
    for partition in range(split.n_partitions):
        start: Any = partial(Totals.zeros, n_labels, n_slots)
        places[Tile(encoded, start, partial(add_totals, partition), 24 * n_slots)] = partition, None
        for labels in cut_table(
            n_labels, label_bytes, resources, split.n_partitions, in_cache=True
        ):
            own = range(partition * n_labels + labels.start, partition * n_labels + labels.stop)
            start = partial(types.zeros, len(labels), n_slots)
            tile = Tile(encoded, start, partial(add_joint, own), len(labels) * label_bytes)
            places[tile], groups[tile] = (partition, slice(labels.start, labels.stop)), own
            row_bytes[tile] = int(bytes_per_row * data.positives[labels].sum())

    def narrow(tiles: list[Tile]) -> Chunks:
        own = range(groups[tiles[0]].start, groups[tiles[-1]].stop)
        return map_chunks(keep_members, own, encoded)

    tiles = [*listings, *places]
    sweeps = sum_tiles(tiles, split.chunk_bytes, resources)
    if len(sweeps) > 1 and max(row_bytes.values()) <= 2 * input_budget(resources):
        # The tables are too large to sum at once, and the rows behind them may take fewer reads.
        small = sum_tiles(
            [tile for tile in tiles if tile not in groups], split.chunk_bytes, resources
        )
        sweeps = min(sweeps, small + gather_tiles(row_bytes, narrow, resources), key=len)
    for sweep in sweeps:
        totals = sweep()
        listed = [totals.pop(tile) for tile in listings if tile in totals]
        yield [TablePiece(*places[tile], total) for tile, total in totals.items()], listed


def narrowest_types(data: SurveyedData, counts: bool, sums: bool) -> JointTypes:
    """32 bits wherever no cell can pass them, which for term counts is nearly always."""
    columns = data.columns
    most_rows = np.minimum(columns.present, data.positives.max())
    largest_sum = (np.maximum(-columns.low, columns.high) * most_rows).max()
    sum_type = np.int32 if largest_sum < 2**31 and not columns.fractional.any() else np.float64
    count_type = np.int32 if data.n_rows < 2**31 else np.int64
    return JointTypes(count_type if counts else None, sum_type if sums else None)
