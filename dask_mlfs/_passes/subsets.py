"""Some rows of the data, marked where they lie, and the stratified folds that mark them."""

from itertools import compress
from operator import getitem
from typing import Any, NamedTuple

import dask
import numpy as np

from dask_mlfs._blocks.chunks import Chunks, listed, map_chunks, n_rows
from dask_mlfs._blocks.graph import graph_of
from dask_mlfs._blocks.inputs import Source, aligned, deliver_rows, open_rows
from dask_mlfs._blocks.run import compute, persist
from dask_mlfs._blocks.shuffles import frame_partitions
from dask_mlfs._passes.survey import Strata, count_positives, survey_strata


class Subset(NamedTuple):
    """A mask for each chunk, and how many rows each lets through."""

    masks: Chunks
    sizes: list[int]

    def of(self, data: Chunks) -> Chunks:
        """These rows of `data`, in order. Any chunks do, but unknown lengths take a read."""
        masks, data = aligned(self.masks, data)
        return Chunks(map_chunks(getitem, data, masks).parts, self.sizes)

    def take(self, source: Source) -> Any:
        """These rows of a user's input, in memory if it was, and else in Dask."""
        return deliver_rows(self.of(source.chunks), source)

    def others(self) -> "Subset":
        """The rows that it leaves out."""
        sizes = np.diff(self.masks.bounds) - self.sizes
        return Subset(map_chunks(np.logical_not, self.masks), sizes.tolist())


def take(data: Any, rows: Subset) -> Any:
    """Some rows of a user's input, as the kind of thing that it was."""
    is_frame = hasattr(data, "columns") or hasattr(data, "to_frame")
    if not is_frame and not isinstance(data, list | tuple):
        return rows.take(open_rows(data))
    if dask.is_dask_collection(data):
        return _take_from_dask_frame(data, rows)
    mask = np.concatenate(compute(rows.masks.parts, "marking rows"))
    if isinstance(data, list | tuple):
        rows_taken = compress(data, mask)
        return tuple(rows_taken) if isinstance(data, tuple) else list(rows_taken)
    is_pandas = hasattr(data, "isna")
    return data[mask] if is_pandas else data.filter(mask)


def _take_from_dask_frame(frame: Any, rows: Subset) -> Any:
    import dask.dataframe as dd
    from dask.delayed import Delayed

    partitions = frame_partitions(frame)
    _, masks = aligned(partitions, rows.masks)
    taken = map_chunks(getitem, partitions, masks).parts
    graph = graph_of(taken)
    with dask.config.set({"dataframe.convert-string": False}):  # It would turn lists into text.
        return dd.from_delayed([Delayed(each.key, graph) for each in taken], meta=frame._meta)


def mark(masks: Chunks) -> Subset:
    """Compute the masks once. On a cluster they stay with the workers."""
    masks = masks._replace(parts=persist(masks.parts, "marking rows"))
    [sizes] = compute([listed(map_chunks(np.count_nonzero, masks))], "marking rows")
    return Subset(masks, list(map(int, sizes)))


def assign_folds(Y: Chunks, n_folds: int, seed: int, least_rows: int = 0) -> Chunks:
    """The fold of each row, from the indicators Y alone, and the same for any chunking."""
    wanted = [survey_strata(Y, count_positives(Y)), listed(map_chunks(n_rows, Y))]
    strata, lengths = compute(wanted, "finding strata")
    if sum(lengths) < (least_rows or n_folds):
        raise ValueError(f"Cannot make {n_folds} folds of {sum(lengths)} sample(s).")
    return Strata(Y._replace(lengths=lengths), *strata).assign_partitions(n_folds, seed)


def hold_out(folds: Chunks, fold: int) -> tuple[Subset, Subset]:
    """The rows outside one fold, and those in it. Recut `folds` like X first, to leave X uncut."""
    held = mark(map_chunks(np.equal, folds, fold))
    return held.others(), held
