"""Data cut by rows, and the one way to map and reduce over it."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from dask_mlfs._blocks.graph import Lazy, call, tree
from dask_mlfs._core.arrays.cleaning import ChunkPosition
from dask_mlfs._core.arrays.csr import slice_rows, stack_rows


class Chunks(NamedTuple):
    """One value, `Lazy` or plain, for each chunk of rows. `lengths` is None while unknown."""

    parts: Sequence[Any]
    lengths: Sequence[int] | None = None

    @property
    def bounds(self) -> list[int]:
        """Where each chunk starts, and where the last one ends."""
        assert self.lengths is not None
        return np.cumsum([0, *self.lengths]).tolist()

    def positions(self) -> "Chunks":
        """The `ChunkPosition` of each chunk."""
        starts = [None] * len(self.parts) if self.lengths is None else self.bounds[:-1]
        return Chunks([ChunkPosition(*each) for each in enumerate(starts)], self.lengths)

    def only(self, positions: Sequence[int]) -> "Chunks":
        """Some of the chunks."""
        lengths = self.lengths and [self.lengths[position] for position in positions]
        return Chunks([self.parts[position] for position in positions], lengths)

    def at_most(self, n_rows: int) -> "Chunks":
        """With each longer chunk cut into even pieces, if lengths are known."""
        if self.lengths is None or max(self.lengths) <= n_rows:
            return self
        counts = [-(-length // n_rows) for length in self.lengths]
        pieces = zip(self.lengths, counts, strict=True)
        return self.recut([(length + i) // count for length, count in pieces for i in range(count)])

    def recut(self, lengths: Sequence[int]) -> "Chunks":
        """The same rows in chunks of other lengths. A chunk that already fits is passed on."""
        old = np.array(self.bounds)
        parts = []
        for start, stop in pairwise(np.cumsum([0, *lengths]).tolist()):
            first = min(int(old.searchsorted(start, side="right")), len(self.parts)) - 1
            last = max(int(old.searchsorted(stop)), first + 1)
            pieces = [
                self.parts[i]
                if start <= old[i] and old[i + 1] <= stop
                else call(slice_rows, self.parts[i], max(start - old[i], 0), stop - old[i])
                for i in range(first, last)
            ]
            parts.append(call(stack_rows, pieces) if len(pieces) > 1 else pieces[0])
        return Chunks(parts, list(lengths))


class Reduction(NamedTuple):
    """`map` a chunk to a partial result, `merge` a list of those into one, `finalize` the last.

    Partial results are arrays in tuples: Dask cannot size, and so never spills, other objects.
    """

    map: Callable[..., Any]
    merge: Callable[[list[Any]], Any]
    finalize: Callable[[Any], Any] | None = None


def map_chunks(function: Callable[..., Any], *args: Any) -> Chunks:
    """Call `function` once for each chunk. `Chunks` arguments go in step; the rest are repeated."""
    first = next(arg for arg in args if isinstance(arg, Chunks))
    columns = [arg.parts if isinstance(arg, Chunks) else [arg] * len(first.parts) for arg in args]
    return Chunks([call(function, *row) for row in zip(*columns, strict=True)], first.lengths)


def map_reduce(reduction: Reduction, *args: Any, fan_in: int = 4) -> Lazy:
    """Reduce chunks as a tree. Reductions that are computed together share one read of each."""
    total = tree(reduction.merge, map_chunks(reduction.map, *args).parts, fan_in)
    return call(reduction.finalize, total) if reduction.finalize else total


def listed(small: Chunks) -> Lazy:
    """A small value from each chunk, as one list."""
    return call(list, list(small.parts))


def add_fields(parts: Sequence[Any]) -> Any:
    """The `merge` for partial results that are arrays, or tuples of them, and simply add up."""
    first = parts[0]
    if isinstance(first, tuple | list):
        fields = [add_fields(field) for field in zip(*parts, strict=True)]
        return getattr(first, "_make", type(first))(fields)
    total = first + parts[1] if len(parts) > 1 else first
    for part in parts[2:]:
        total += part
    return total


def n_rows(chunk: Any) -> int:
    """`len`, which sparse chunks refuse."""
    return int(chunk.shape[0])
