"""Summing a table over all chunks when the table may be larger than a worker.

A table is cut into *tiles*. If one task can hold all the chunks, each tile is a task and nothing is
merged. Otherwise the tiles are grouped into *sweeps*, as few as fit in memory, and each sweep reads
the data once. One task then counts a *batch* of chunks into fresh arrays, so a batch should be much
larger than the table, or making and merging those arrays is all the work. Batches follow each other
in *lanes*, each handing its totals to the next, so the memory in use does not grow with the data.
Where a table is larger than the rows that it counts, a sweep gathers those rows instead.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from operator import getitem, itemgetter
from typing import Any, NamedTuple

import numpy as np

from dask_mlfs._blocks.chunks import Chunks, add_fields, map_chunks
from dask_mlfs._blocks.graph import Lazy, call, tree
from dask_mlfs._blocks.run import Capacity, compute
from dask_mlfs._blocks.streams import ChunkInput, detach, stream

_LARGEST_TILE = 32 * 2**20
_CACHED_TILE = 2**22
_LEAST_TILE_ROWS = 8
"""A tile should stay in cache, but each costs as much again as a row or two of it."""
_SMALLEST_TILE = 2**20
_MOST_HELD = 2**30
_BATCH_TO_TABLE = 16
_HELD_SHARE = 6
"""A task's memory holds its inputs, the chunks that they are made from, and the next ones."""
_SWEEP_SHARE = 6
"""It also holds a batch's tables, and those of the batch before."""
_TILE_SHARE = 24


@dataclass(frozen=True, eq=False)
class Tile:
    """`start` gives `nbytes` of zeros, and ``add(total, chunk)`` adds each of `chunks` to them.

    The chunks may come in any order, and so may the totals that `merge` gets.
    """

    chunks: Chunks
    start: Callable[[], Any]
    add: Callable[[Any, Any], None]
    nbytes: int
    merge: Callable[[list[Any]], Any] = add_fields
    subject: Any = None
    """What it counts, for the caller."""

    @classmethod
    def array(cls, chunks: Chunks, add: Callable[[Any, Any], None], *shape: int) -> "Tile":
        """A tile that is one array of floats."""
        return cls(chunks, partial(np.zeros, shape), add, 8 * int(np.prod(shape)))

    @classmethod
    def listing(cls, small: Chunks, subject: Any) -> "Tile":
        """A small value from each chunk by its number, made on the read that other tiles need."""
        numbered = map_chunks(_numbered, Chunks(range(len(small.parts))), small)
        return cls(numbered, dict, dict.update, 0, _join_dicts, subject)


class _Step(NamedTuple):
    """A `Tile` without its graph, for a task."""

    start: Callable[[], Any]
    add: Callable[[Any, Any], None]
    merge: Callable[[list[Any]], Any]
    source: int
    """Which of a batch's aligned chunks it reads."""


Sweep = Callable[[], dict[Tile, Lazy]]
"""Makes one read's graph when it is called, so plans are cheap to compare."""


def cut_table(
    n_rows: int,
    row_bytes: int,
    capacity: Capacity,
    n_tables: int = 1,
    per_thread: int = 2,
    in_cache: bool = False,
) -> list[range]:
    """Ranges of a table's rows that make good tiles: enough for all threads, and none large."""
    cached = max(_CACHED_TILE, _LEAST_TILE_ROWS * row_bytes) if in_cache else _LARGEST_TILE
    tile_bytes = min(tile_budget(n_tables * n_rows * row_bytes, capacity, per_thread), cached)
    step = max(-(-tile_bytes // row_bytes), 1)
    return [range(start, min(start + step, n_rows)) for start in range(0, n_rows, step)]


def tile_budget(table_bytes: float, capacity: Capacity, per_thread: int = 2) -> int:
    """The bytes of a good tile."""
    shared_out = max(int(table_bytes) // (per_thread * capacity.threads), _SMALLEST_TILE)
    return min(shared_out, _LARGEST_TILE, capacity.memory // _TILE_SHARE)


def sum_tiles(tiles: Sequence[Tile], chunk_bytes: Sequence[int], capacity: Capacity) -> list[Sweep]:
    """Each tile's total, in order, by sweep. Finish one sweep before the next."""
    sizes = [tile.nbytes for tile in tiles]
    sweeps = pack(tiles, sizes, capacity.memory // _SWEEP_SHARE)
    # Among processes, each would be sent all the chunks, and a table is less to send.
    data_to_table = 1 if capacity.workers > 1 and len(sweeps) == 1 else _BATCH_TO_TABLE
    at_once = min(data_to_table * sum(sizes), input_budget(capacity))
    if len(chunk_bytes) == 1 or sum(chunk_bytes) <= at_once:
        return [partial(_count_whole, {tile: tile.chunks for tile in tiles})]
    return [partial(_count_in_batches, sweep, chunk_bytes, capacity) for sweep in sweeps]


def gather_tiles(
    tiles: Sequence[Tile],
    row_bytes: Sequence[float],
    narrow: Callable[[list[Tile]], Chunks],
    capacity: Capacity,
) -> list[Sweep]:
    """Like `sum_tiles`, for tiles that each need few bytes of rows.

    `narrow` cuts the chunks down to what some tiles need.
    """

    def sweep(groups: list[list[Tile]]) -> dict[Tile, Lazy]:
        gathered = zip(groups, map(narrow, groups), strict=True)
        return _count_whole({tile: rows for group, rows in gathered for tile in group})

    groups = pack(tiles, row_bytes, input_budget(capacity))
    starts = range(0, len(groups), capacity.threads)
    return [partial(sweep, groups[start : start + capacity.threads]) for start in starts]


def input_budget(capacity: Capacity) -> int:
    """The most bytes of chunks that one task holds at once."""
    return min(capacity.memory // _HELD_SHARE, _MOST_HELD)


def collect_tiles(
    tiles: Sequence[Tile], chunk_bytes: Sequence[int], capacity: Capacity, title: str
) -> Iterator[tuple[Tile, Any]]:
    """Compute `sum_tiles`, and hand over each total without holding on to it."""
    for sweep in sum_tiles(tiles, chunk_bytes, capacity):
        lazy = sweep()
        totals = compute(list(lazy.values()), title)
        for tile in reversed(lazy):
            yield tile, totals.pop()


def _count_whole(chunks: dict[Tile, Chunks]) -> dict[Tile, Lazy]:
    return {
        tile: call(_count_alone, _Step(tile.start, tile.add, tile.merge, 0), list(own.parts))
        for tile, own in chunks.items()
    }


def _count_in_batches(
    tiles: list[Tile], chunk_bytes: Sequence[int], capacity: Capacity
) -> dict[Tile, Lazy]:
    sources = list({id(tile.chunks): tile.chunks for tile in tiles}.values())
    chunk_inputs = detach(map_chunks(_together, *sources).parts, chunk_bytes)
    steps = [_Step(tile.start, tile.add, tile.merge, sources.index(tile.chunks)) for tile in tiles]
    table_bytes = max(sum(tile.nbytes for tile in tiles), 1)
    batches = list(_batches(chunk_inputs, chunk_bytes, table_bytes, capacity))

    tables_per_thread = max(capacity.memory // _SWEEP_SHARE // table_bytes, 1)
    n_lanes = min(capacity.threads * tables_per_thread, len(batches))
    lanes = []
    for lane in np.array_split(np.arange(len(batches)), n_lanes):
        totals = None
        for number in lane:
            totals = stream(partial(_count_tiles, steps), batches[number], totals)
        lanes.append(totals)
    return {
        tile: tree(tile.merge, [call(getitem, totals, place) for totals in lanes], fan_in=2)
        for place, tile in enumerate(tiles)
    }


def _batches(
    chunk_inputs: list[ChunkInput], chunk_bytes: Sequence[int], table_bytes: int, capacity: Capacity
) -> Iterator[list[ChunkInput]]:
    """Runs of about equal size, as many for each thread, cut again where they would not fit.

    Chunks that lie on workers are grouped by worker, so that none has to travel.
    """
    data_bytes, good_batch_bytes = sum(chunk_bytes), _BATCH_TO_TABLE * table_bytes
    batches_per_thread = math.ceil(data_bytes / good_batch_bytes / capacity.threads)
    batch_bytes = data_bytes / (batches_per_thread * capacity.threads)
    by_worker = sorted(zip(chunk_inputs, chunk_bytes, strict=True), key=lambda c: c[0].worker)
    for _, own in groupby(by_worker, lambda each: each[0].worker):
        inputs, sizes = zip(*own, strict=True)
        own_bytes = max(sum(sizes), 1)
        n_batches = max(round(own_bytes / batch_bytes), 1)
        # A chunk goes to the batch in which its middle lies.
        middles = np.cumsum(sizes) - np.divide(sizes, 2)
        numbers = middles * n_batches // own_bytes
        for _, run in groupby(zip(numbers, inputs, strict=True), itemgetter(0)):
            batch = [chunk_input for _, chunk_input in run]
            yield from pack(batch, [each.held for each in batch], input_budget(capacity))


def _count_alone(step: _Step, chunks: list[Any]) -> Any:
    [total] = _count_tiles([step], map(_together, chunks), None)
    return total


def _count_tiles(steps: list[_Step], batch: Iterable[Any], earlier: list[Any] | None) -> list[Any]:
    totals = [step.start() for step in steps]
    for chunks in batch:
        for total, step in zip(totals, steps, strict=True):
            step.add(total, chunks[step.source])
    for place, total in enumerate(earlier or ()):
        totals[place] = steps[place].merge([total, totals[place]])
    return totals


def _together(*chunks: Any) -> tuple[Any, ...]:
    return chunks


def _numbered(number: int, value: Any) -> dict[int, Any]:
    return {number: value}


def _join_dicts(parts: list[dict[int, Any]]) -> dict[int, Any]:
    return {number: value for part in parts for number, value in part.items()}


def pack(items: Sequence[Any], sizes: Sequence[float], budget: float) -> list[list[Any]]:
    """Runs of items that fit in `budget`. An item that does not is a run of its own."""
    runs: list[list[Any]] = []
    used = 0.0
    for item, size in zip(items, sizes, strict=True):
        if not runs or used + size > budget:
            runs.append([])
            used = 0
        runs[-1].append(item)
        used += size
    return runs
