"""Summing a table over all chunks when the table may be larger than a worker.

A table is cut into *tiles*. One task counts a *batch* of chunks into fresh arrays, so a batch
should be much larger than the table, or making and merging those arrays is all the work. If one
batch holds all the data, each tile is a task and nothing is merged. Otherwise the tiles are grouped
into *sweeps*, as few as fit in memory, and each sweep reads the data once. Where a table is
larger than the rows that it counts, a sweep gathers those rows instead, and again merges nothing.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from operator import getitem
from typing import Any

from dask_mlfs._blocks.chunks import Chunks, add_fields, map_chunks
from dask_mlfs._blocks.graph import Lazy, call, tree
from dask_mlfs._blocks.run import Capacity, compute

_LARGEST_TILE = 32 * 2**20
_SMALLEST_TILE = 2**20
_LARGEST_BATCH = 2**30
_BATCH_TO_TABLE = 16
_BATCH_SHARE = 6
"""A task's memory holds a batch, the chunks that it is made from, and the next ones arriving."""
_SWEEP_SHARE = 6
"""It also holds the batch's tables. Those that wait in the tree are tiles, which spill well."""
_TILE_SHARE = 24


@dataclass(frozen=True, eq=False)
class Tile:
    """`count` takes a list of chunks, and gives `nbytes` of arrays that add up over such lists."""

    count: Callable[[list[Any]], Any]
    nbytes: int


Sweep = Callable[[], dict[Tile, Lazy]]
"""Makes one read's graph when it is called, so plans are cheap to compare."""


def cut_table(
    n_rows: int, row_bytes: int, capacity: Capacity, n_tables: int = 1, per_thread: int = 2
) -> list[range]:
    """Ranges of a table's rows that make good tiles: enough for all threads, and none large."""
    shared_out = max(
        n_tables * n_rows * row_bytes // (per_thread * capacity.threads), _SMALLEST_TILE
    )
    tile_bytes = min(shared_out, _LARGEST_TILE, capacity.memory // _TILE_SHARE)
    step = max(-(-tile_bytes // row_bytes), 1)
    return [range(start, min(start + step, n_rows)) for start in range(0, n_rows, step)]


def sum_tiles(
    tiles: Sequence[Tile], chunks: Chunks, chunk_bytes: Sequence[int], capacity: Capacity
) -> list[Sweep]:
    """Each tile's total over `chunks`, in order, by sweep. Finish one sweep before the next."""
    room = min(_BATCH_TO_TABLE * sum(tile.nbytes for tile in tiles), batch_room(capacity))
    batches = _pack(chunks.parts, chunk_bytes, room)
    if len(batches) == 1:
        return [partial(_count_whole, [(tiles, chunks)])]
    sweeps = _pack(tiles, [tile.nbytes for tile in tiles], capacity.memory // _SWEEP_SHARE)
    return [partial(_count_and_merge, sweep, Chunks(batches)) for sweep in sweeps]


def gather_tiles(
    row_bytes: dict[Tile, int],
    chunks: Chunks,
    narrow: Callable[[list[Tile]], Callable[[Any], Any]],
    capacity: Capacity,
) -> list[Sweep]:
    """Like `sum_tiles`, for tiles that each need few bytes of rows.

    `narrow` gives the function that cuts a chunk down to what some tiles need.
    """
    groups = _pack(list(row_bytes), list(row_bytes.values()), batch_room(capacity))
    gathered = [(group, map_chunks(narrow(group), chunks)) for group in groups]
    starts = range(0, len(groups), capacity.threads)
    return [partial(_count_whole, gathered[start : start + capacity.threads]) for start in starts]


def batch_room(capacity: Capacity) -> int:
    """The most bytes of chunks that one task takes at once."""
    return min(capacity.memory // _BATCH_SHARE, _LARGEST_BATCH)


def collect_tiles(
    tiles: Sequence[Tile],
    chunks: Chunks,
    chunk_bytes: Sequence[int],
    capacity: Capacity,
    title: str,
) -> Iterator[tuple[Tile, Any]]:
    """Compute `sum_tiles`, and hand over each total without holding on to it."""
    for sweep in sum_tiles(tiles, chunks, chunk_bytes, capacity):
        lazy = sweep()
        totals = compute(list(lazy.values()), title)
        for tile in reversed(lazy):
            yield tile, totals.pop()


def _count_whole(groups: Sequence[tuple[Sequence[Tile], Chunks]]) -> dict[Tile, Lazy]:
    return {tile: call(tile.count, list(rows.parts)) for tiles, rows in groups for tile in tiles}


def _count_and_merge(tiles: list[Tile], batches: Chunks) -> dict[Tile, Lazy]:
    counted = map_chunks(_count_tiles, tiles, batches)
    return {
        tile: tree(add_fields, map_chunks(getitem, counted, place).parts, fan_in=2)
        for place, tile in enumerate(tiles)
    }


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
