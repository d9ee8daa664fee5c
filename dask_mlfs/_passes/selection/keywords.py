"""One read after the survey, for the rows that each label shares with its best terms."""

from functools import partial

import numpy as np
from scipy.sparse import csr_array

from dask_mlfs._blocks.chunks import map_chunks
from dask_mlfs._blocks.graph import call, share
from dask_mlfs._blocks.run import capacity, compute
from dask_mlfs._blocks.tiles import Tile, sum_tiles
from dask_mlfs._core.arrays.csr import slice_rows, wrap_csr
from dask_mlfs._core.selection.keywords import Keywords, best_terms
from dask_mlfs._core.selection.pairs import PairSums, add_pair_sums, merge_pair_sums
from dask_mlfs._passes.selection.marginal import cut_labels
from dask_mlfs._passes.survey import SurveyedData


def find_keywords(data: SurveyedData, count: int) -> Keywords:
    data, resources = data.in_large_chunks(), capacity()
    chunks = map_chunks(_prepare, data.X, data.Y)
    tiles = [
        Tile(chunks, list, partial(_add, labels), nbytes, merge_pair_sums, labels)
        for labels, nbytes in cut_labels(data, data.columns.present, resources)
    ]
    totals = share(data.positives), share(data.columns.present), data.n_rows
    found: list[Keywords] = []
    for sweep in sum_tiles(tiles, data.chunk_bytes, resources):
        best = [
            call(best_terms, tile.subject, *totals, count, own) for tile, own in sweep().items()
        ]
        found += compute(best, "finding keywords")
    return Keywords.joined(found)


def _prepare(X: csr_array, Y: csr_array) -> tuple[csr_array, csr_array]:
    return Y.T.tocsr(), wrap_csr(np.ones(X.nnz), X.indices, X.indptr, X.shape[1])


def _add(labels: range, counts: PairSums, chunk: tuple[csr_array, csr_array]) -> None:
    add_pair_sums(counts, slice_rows(chunk[0], labels.start, labels.stop), chunk[1])
