"""The third read: how some features go with the labels and with each other."""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from dask_mlfs._blocks.chunks import map_chunks
from dask_mlfs._blocks.graph import share
from dask_mlfs._blocks.run import capacity
from dask_mlfs._blocks.tiles import Tile, collect_tiles, cut_table
from dask_mlfs._core.arrays.columns import subtract_offsets
from dask_mlfs._core.arrays.csr import Array, take_columns
from dask_mlfs._core.arrays.levels import Levels
from dask_mlfs._core.arrays.products import (
    add_counts_and_sums,
    add_gram_rows,
    add_moments,
    mirror_slab,
)
from dask_mlfs._core.selection.redundancy import Moments
from dask_mlfs._passes.survey import SurveyedData


class _Narrowed(NamedTuple):
    values: csr_array
    paired: csr_array
    """The columns whose Gram matrix is wanted."""
    Y: csr_array


def measure_candidates(
    data: SurveyedData, features: Array, indicators: Array | None = None
) -> tuple[Array, Moments]:
    """The Gram matrix of `features`, or of their 0/1 `indicators`, and the features' `Moments`."""
    resources = capacity()
    width = len(features if indicators is None else indicators)
    chunks = map_chunks(_narrow, data.X, data.Y, share((data.levels, features, indicators)))
    moments = Tile.array(chunks, _add_moments, len(features), 3)
    cross = Tile.array(chunks, _add_cross, len(data.positives), len(features))
    slabs = {
        Tile.array(chunks, partial(_add_slab, rows.start), len(rows), width - rows.start): rows
        for rows in cut_table(width, 8 * width, resources)
    }
    gram, totals = np.empty((width, width)), {}
    tiles = [moments, cross, *slabs]
    for tile, total in collect_tiles(tiles, data.chunk_bytes, resources, "comparing terms"):
        if tile in slabs:
            mirror_slab(total, slabs[tile], gram)
        else:
            totals[tile] = total
    present, (_, total, squares) = data.columns.present[features], totals[moments].T
    return gram, Moments(data.n_rows, data.positives, present, total, squares, totals[cross])


def _narrow(X: csr_array, Y: csr_array, wanted: tuple[Levels, Array, Array | None]) -> _Narrowed:
    levels, features, indicators = wanted
    paired = values = take_columns(X, features)
    values.data = subtract_offsets(values, levels.offsets[features])
    if indicators is not None:
        paired = take_columns(levels.indicate(X), indicators)
    return _Narrowed(values, paired, Y)


def _add_moments(moments: Array, chunk: _Narrowed) -> None:
    add_moments(chunk.values, np.arange(chunk.values.shape[0]), moments)


def _add_cross(cross: Array, chunk: _Narrowed) -> None:
    add_counts_and_sums(chunk.Y.T.tocsr(), chunk.values, np.empty(0), cross)


def _add_slab(start: int, slab: Array, chunk: _Narrowed) -> None:
    add_gram_rows(chunk.paired, start, slab)
