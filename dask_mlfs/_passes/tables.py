"""Counting each partition's feature-label table, in pieces that fit the workers."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from dask_mlfs._blocks.chunks import map_chunks
from dask_mlfs._blocks.graph import Lazy
from dask_mlfs._blocks.run import Capacity
from dask_mlfs._blocks.tiles import Tile, batch_room, cut_table, gather_tiles, sum_tiles
from dask_mlfs._core.tables import (
    Encoded,
    JointTypes,
    count_joint,
    count_totals,
    encode,
    keep_members,
)
from dask_mlfs._passes.partitions import Partitioned
from dask_mlfs._passes.survey import Corpus


class Counted(NamedTuple):
    """A partition's `Joint` for some labels or, before any of those, its `Totals`."""

    partition: int
    labels: slice | None
    total: Lazy


def count_tables(
    corpus: Corpus, split: Partitioned, counts: bool, sums: bool, levels: Lazy, room: Capacity
) -> Iterator[list[Counted]]:
    """The pieces of all the tables, by sweep. Finish one sweep before the next."""
    n_labels, n_slots = len(corpus.positives), corpus.levels.n_slots
    types = _narrowest_types(corpus, counts, sums)
    label_bytes = max(n_slots * types.cell_bytes, 1)
    bytes_per_row = sum(split.chunk_bytes) / corpus.n_rows / split.n_partitions
    places: dict[Tile, tuple[int, slice | None]] = {}
    groups: dict[Tile, range] = {}
    row_bytes: dict[Tile, int] = {}
    for partition in range(split.n_partitions):
        places[Tile(partial(count_totals, partition, n_labels), 24 * n_slots)] = partition, None
        for labels in cut_table(n_labels, label_bytes, room, split.n_partitions):
            own = range(partition * n_labels + labels.start, partition * n_labels + labels.stop)
            tile = Tile(partial(count_joint, own, types), len(labels) * label_bytes)
            places[tile], groups[tile] = (partition, slice(labels.start, labels.stop)), own
            row_bytes[tile] = int(bytes_per_row * corpus.positives[labels].sum())

    def narrow(tiles: list[Tile]) -> Callable[[Encoded], Encoded]:
        return partial(keep_members, range(groups[tiles[0]].start, groups[tiles[-1]].stop))

    encoded = map_chunks(encode, split.X, split.Y, split.partitions, split.n_partitions, levels)
    sweeps = sum_tiles(list(places), encoded, split.chunk_bytes, room)
    if len(sweeps) > 1 and max(row_bytes.values()) <= 2 * batch_room(room):
        # The tables are too large to sum at once, and the rows behind them may take fewer reads.
        totals = sum_tiles(
            [tile for tile in places if tile not in groups], encoded, split.chunk_bytes, room
        )
        sweeps = min(sweeps, totals + gather_tiles(row_bytes, encoded, narrow, room), key=len)
    for sweep in sweeps:
        yield [Counted(*places[tile], total) for tile, total in sweep().items()]


def _narrowest_types(corpus: Corpus, counts: bool, sums: bool) -> JointTypes:
    """32 bits wherever no cell can pass them, which for term counts is nearly always."""
    columns = corpus.columns
    most_rows = np.minimum(columns.present, corpus.positives.max())
    largest_sum = (np.maximum(-columns.low, columns.high) * most_rows).max()
    sum_type = np.int32 if largest_sum < 2**31 and not columns.fractional.any() else np.float64
    count_type = np.int32 if corpus.n_rows < 2**31 else np.int64
    return JointTypes(count_type if counts else None, sum_type if sums else None)
