"""Summing a table over all chunks when the table may be larger than a worker.

A table is cut into *tiles*. One task counts a *batch* of chunks into fresh arrays, so a batch
should be much larger than the table, or making and merging those arrays is all the work. If one
batch holds all the data, each tile is a task and nothing is merged. Otherwise the tiles are grouped
into *sweeps*, as few as fit in memory, and each sweep reads the data once.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from operator import getitem
from typing import Any

from dask_mlfs._blocks.chunks import Chunks, Reduction, add_fields, map_reduce
from dask_mlfs._blocks.graph import Lazy, call
from dask_mlfs._blocks.run import Capacity, compute

_LARGEST_TILE = 32 * 2**20
_SMALLEST_TILE = 2**20
_LARGEST_BATCH = 2**30
_BATCH_TO_TABLE = 16
_BATCH_SHARE = 6
"""A task's memory holds a batch, the chunks that it is made from, and the next ones arriving."""
_SWEEP_SHARE = 12
"""It also holds the partial tables that wait at each level of the tree."""


@dataclass(frozen=True, eq=False)
class Tile:
    """`count` takes a list of chunks, and gives `nbytes` of arrays that add up over such lists."""

    count: Callable[[list[Any]], Any]
    nbytes: int


def cut_table(
    n_rows: int, row_bytes: int, capacity: Capacity, n_tables: int = 1, per_thread: int = 2
) -> list[range]:
    """Ranges of a table's rows that make good tiles: enough for all threads, and none large."""
    shared_out = max(
        n_tables * n_rows * row_bytes // (per_thread * capacity.threads), _SMALLEST_TILE
    )
    tile_bytes = min(shared_out, _LARGEST_TILE, capacity.memory // _SWEEP_SHARE)
    step = max(-(-tile_bytes // row_bytes), 1)
    return [range(start, min(start + step, n_rows)) for start in range(0, n_rows, step)]


def sum_tiles(
    tiles: Sequence[Tile], chunks: Chunks, chunk_bytes: Sequence[int], capacity: Capacity
) -> list[dict[Tile, Lazy]]:
    """Each tile's total over `chunks`, in order, by sweep. Finish one sweep before the next."""
    table_bytes = sum(tile.nbytes for tile in tiles)
    room = min(_BATCH_TO_TABLE * table_bytes, capacity.memory // _BATCH_SHARE, _LARGEST_BATCH)
    batches = _pack(chunks.parts, chunk_bytes, room)
    if len(batches) == 1:
        return [{tile: call(tile.count, batches[0]) for tile in tiles}]
    sweeps = []
    for sweep in _pack(tiles, [tile.nbytes for tile in tiles], capacity.memory // _SWEEP_SHARE):
        totals = map_reduce(Reduction(partial(_count_tiles, sweep), add_fields), Chunks(batches))
        sweeps.append({tile: call(getitem, totals, place) for place, tile in enumerate(sweep)})
    return sweeps


def collect_tiles(
    tiles: Sequence[Tile],
    chunks: Chunks,
    chunk_bytes: Sequence[int],
    capacity: Capacity,
    title: str,
) -> Iterator[tuple[Tile, Any]]:
    """Compute `sum_tiles`, and hand over each total without holding on to it."""
    for sweep in sum_tiles(tiles, chunks, chunk_bytes, capacity):
        totals = compute(list(sweep.values()), title)
        for tile in reversed(sweep):
            yield tile, totals.pop()


def _count_tiles(tiles: Sequence[Tile], batch: list[Any]) -> list[Any]:
    return [tile.count(batch) for tile in tiles]


def _pack(items: Sequence[Any], sizes: Sequence[int], room: int) -> list[list[Any]]:
    """Runs of items that fit in `room`. An item that does not is a run of its own."""
    runs: list[list[Any]] = []
    used = 0
    for item, size in zip(items, sizes, strict=True):
        if not runs or used + size > room:
            runs.append([])
            used = 0
        runs[-1].append(item)
        used += size
    return runs
