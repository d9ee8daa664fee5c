"""Partitions are statistical and chunks are physical: a row is told its partition, not moved."""

from typing import Literal, NamedTuple

import numpy as np

from dask_mlfs._blocks.chunks import Chunks, listed, map_chunks, n_rows
from dask_mlfs._blocks.graph import Lazy, call, tree
from dask_mlfs._blocks.inputs import LabelSource, Source, require_same_rows
from dask_mlfs._blocks.run import compute
from dask_mlfs._core.arrays.csr import Array, Matrix, stack_rows, to_csr
from dask_mlfs._passes.survey import Strata, SurveyedData, count_positives, survey_strata


class Partitioned(NamedTuple):
    """Some chunks, whose rows fall in partitions of about equal size."""

    X: Chunks
    Y: Chunks
    partitions: Chunks
    n_partitions: int
    chunk_bytes: list[int]


def split(
    data: SurveyedData, n_partitions: int | Literal["chunks"], seed: int
) -> list[Partitioned]:
    """All the chunks divided into partitions, or each chunk that has rows as a partition alone."""
    if n_partitions == "chunks" and data.lazy:
        X, Y, zeros, *_ = as_one(data)
        return [
            Partitioned(X.only([i]), Y.only([i]), zeros.only([i]), 1, [data.chunk_bytes[i]])
            for i in np.flatnonzero(data.lengths).tolist()
        ]
    if n_partitions == 1 or n_partitions == "chunks":
        return [as_one(data.in_large_chunks())]
    data = data.in_large_chunks()
    assert data.strata is not None
    partitions = data.strata.assign_partitions(n_partitions, seed).recut(data.lengths)
    return [Partitioned(data.values, data.Y, partitions, n_partitions, data.chunk_bytes)]


def as_one(data: SurveyedData) -> Partitioned:
    """All the rows as one partition."""
    zeros = Chunks([call(np.zeros, length, np.int32) for length in data.lengths], data.lengths)
    return Partitioned(data.values, data.Y, zeros, 1, data.chunk_bytes)


def gather(data: Chunks, rows: Chunks | None) -> Lazy:
    """Some `rows` of each chunk, by index or by mask, or else all of them, as one chunk."""
    return tree(stack_rows, map_chunks(_take, data, rows).parts, fan_in=32)


def rows_in(partitions: Chunks, partition: int) -> Chunks:
    """For `gather`."""
    return map_chunks(np.equal, partitions, partition)


def take_rows(split: Partitioned, most: int | None, seed: int) -> list[Chunks]:
    """For each partition, its X and Y in each chunk: all its rows, or a sample of about `most`."""
    sample = draw_rows(split.X, most * split.n_partitions, seed) if most else None
    return [
        map_chunks(_take_both, split.X, split.Y, split.partitions, partition, sample)
        for partition in range(split.n_partitions)
    ]


def sample_rows(data: Chunks, size: int, seed: int) -> Lazy:
    """At most `size` seeded rows as one CSR chunk: the same rows for X as for Y."""
    return call(to_csr, gather(data, draw_rows(data, size, seed)))


def draw_rows(data: Chunks, size: int, seed: int) -> Chunks | None:
    """Some seeded rows of each chunk, the same for any chunking; None if it is all the rows."""
    bounds = data.bounds
    if size >= bounds[-1]:
        return None
    rows = np.sort(np.random.default_rng(seed).choice(bounds[-1], size, replace=False))
    by_chunk = np.split(rows, rows.searchsorted(bounds[1:-1]))
    return Chunks([rows - start for rows, start in zip(by_chunk, bounds, strict=False)])


def shuffle(
    sources: list[Source], labels: LabelSource, n_partitions: int, seed: int
) -> list[Chunks]:
    """Each source with its rows moved, so that its chunks are the partitions."""
    Y = labels.chunks
    measured = [listed(map_chunks(n_rows, chunks)) for chunks in (Y, *(s.chunks for s in sources))]
    strata, label_lengths, *lengths = compute(
        [survey_strata(Y, count_positives(Y)), *measured], "finding strata"
    )
    assigned = Strata(Y._replace(lengths=label_lengths), *strata).assign_partitions(
        n_partitions, seed
    )
    sizes = [len(range(first, sum(label_lengths), n_partitions)) for first in range(n_partitions)]
    shuffled = []
    for source, own_lengths in zip(sources, lengths, strict=True):
        require_same_rows(own_lengths, label_lengths)
        partitions = assigned.recut(own_lengths)
        parts = [gather(source.chunks, rows_in(partitions, each)) for each in range(n_partitions)]
        shuffled.append(Chunks(parts, sizes))
    return shuffled


def _take(chunk: Matrix, rows: Array | None) -> Matrix:
    return chunk if rows is None else chunk[rows]


def _take_both(
    X: Matrix, Y: Matrix, partitions: Array, partition: int, sample: Array | None
) -> tuple[Matrix, Matrix]:
    rows = np.arange(len(partitions)) if sample is None else sample
    own = rows[partitions[rows] == partition]
    return to_csr(X[own]), Y[own]
