"""A read for wide data: each feature's gain alone, from the pairs with labels that occur."""

from collections import defaultdict
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack

from dask_mlfs._blocks.chunks import map_chunks
from dask_mlfs._blocks.graph import Lazy, call, share, tree
from dask_mlfs._blocks.run import Capacity, capacity, compute, persist
from dask_mlfs._blocks.tiles import Tile, pack, sum_tiles, tile_budget
from dask_mlfs._core.arrays.cleaning import ChunkPosition
from dask_mlfs._core.arrays.columns import subtract_offsets
from dask_mlfs._core.arrays.csr import Array, slice_rows, wrap_csr
from dask_mlfs._core.arrays.products import add_moments
from dask_mlfs._core.selection import marginal
from dask_mlfs._core.selection.marginal import FeatureTotals, Gains
from dask_mlfs._core.selection.pairs import add_pair_sums, expected_pairs, merge_pair_sums
from dask_mlfs._passes.feature_ranges import feature_ranges, in_range
from dask_mlfs._passes.partitions import sample_rows
from dask_mlfs._passes.survey import SurveyedData

_RARE_SHARE, _RARE_ROWS = 0.01, 10
"""A feature in fewer rows than either is rare: too rare to be judged alone, but not in bulk."""
_ROWS_FOR_PROOF = 2000
"""With fewer, real terms cannot be told from chance, so a tagger keeps many unproven ones."""
_MOST_SHUFFLED = 2**17
_BYTES_PER_PAIR = 36
"""A sum and an index, and the pieces that wait to be added to them."""


class _Chunk(NamedTuple):
    values: csr_array
    members: csr_array
    """(labels, rows) the real labels, and then any shuffled ones."""


class _Totals(NamedTuple):
    moments: Array
    positives: Array


def marginal_gains(data: SurveyedData, with_chance: bool = False) -> list[Gains]:
    """The `Gains` of the real labels and then, if asked, those of shuffled labels."""
    if len(data.memo.get("gains", ())) < 1 + with_chance:
        data.memo["gains"] = _read_gains(data, 1 + with_chance)
    return data.memo["gains"]


def count_for_rare(data: SurveyedData, above: int = 0) -> int:
    """`count_needed`. With no more rare features than `above`, it is 0 and takes no read."""
    present = data.columns.present
    most_rows = min(max(_RARE_SHARE * data.n_rows, _RARE_ROWS), data.n_rows / 4)
    rare = data.columns.varying & (present <= most_rows)
    if rare.sum() <= above:
        return 0
    real, chance = marginal_gains(data, with_chance=True)
    label_weights = np.sqrt(data.positives * (1 - data.positives / data.n_rows))
    unproven = int(rare.sum() * (1 - data.n_rows / _ROWS_FOR_PROOF)) * data.for_tagger
    return marginal.count_needed(real, chance, rare & (present > 1), label_weights, unproven)


def _read_gains(data: SurveyedData, n_sets: int) -> list[Gains]:
    shuffled = _shuffled_labels(data) if n_sets > 1 else None
    ranges = feature_ranges(data.n_features)
    parts = [_read_range(data.in_large_chunks(), features, shuffled) for features in ranges]
    return list(map(marginal.join_gains, zip(*parts, strict=True)))


def _read_range(data: SurveyedData, features: slice, shuffled: Lazy | None) -> list[Gains]:
    resources, n_labels, n_sets = capacity(), len(data.positives), 2 if shuffled else 1
    X, offsets = in_range(data.X, features, data.n_features), share(data.levels.offsets[features])
    chunks = map_chunks(_prepare, X, data.Y, X.positions(), offsets, shuffled)
    present = data.columns.present[features]
    start = partial(_no_totals, len(present), n_sets * n_labels)
    summing = Tile(chunks, start, _add_totals, 24 * len(present))
    tiles = [summing]
    for labels, nbytes in cut_labels(data, present, resources):
        for which in range(n_sets):
            add = partial(_add_pairs, which * n_labels + labels.start, len(labels))
            tiles.append(Tile(chunks, list, add, nbytes, merge_pair_sums, (which, labels)))

    totals: Lazy | None = None
    scored: dict[int, list[Lazy]] = defaultdict(list)
    for sweep in sum_tiles(tiles, data.chunk_bytes, resources):
        sums = sweep()
        totals = totals or call(_finish_totals, sums.pop(summing), data.n_rows, n_sets)
        for tile, pieces in sums.items():
            which, labels = tile.subject
            scored[which].append(call(_score, totals, which, labels, pieces))
        merged = [tree(marginal.merge_gains, parts, fan_in=2) for parts in scored.values()]
        totals, *merged = persist([totals, *merged], "weighing terms")
        scored.update((which, [gains]) for which, gains in enumerate(merged))
    return compute(merged, "weighing terms")


def _shuffled_labels(data: SurveyedData) -> Lazy:
    """The labels of all rows, or of many, in another order."""
    [Y] = compute([sample_rows(data.Y, _MOST_SHUFFLED, seed=0)], "weighing terms")
    return share(Y[np.random.default_rng(0).permutation(Y.shape[0])])


def cut_labels(data: SurveyedData, present: Array, resources: Capacity) -> list[tuple[range, int]]:
    """Runs of labels, and the bytes of their pairs if features fell on rows by chance."""
    nbytes = _BYTES_PER_PAIR * expected_pairs(present, data.positives, data.n_rows) + 8
    runs = pack(range(len(nbytes)), nbytes.tolist(), tile_budget(nbytes.sum(), resources))
    return [(range(run[0], run[-1] + 1), int(nbytes[run].sum())) for run in runs]


def _prepare(
    X: csr_array, Y: csr_array, position: ChunkPosition, offsets: Array, shuffled: csr_array | None
) -> _Chunk:
    values = subtract_offsets(X, offsets).astype(float, copy=False)
    if shuffled is not None:
        assert position.start is not None
        rows = np.arange(position.start, position.start + Y.shape[0]) % shuffled.shape[0]
        Y = hstack([Y, shuffled[rows]], "csr")
    return _Chunk(wrap_csr(values, X.indices, X.indptr, X.shape[1]), Y.T.tocsr())


def _no_totals(n_features: int, n_labels: int) -> _Totals:
    return _Totals(np.zeros((n_features, 3)), np.zeros(n_labels))


def _add_totals(totals: _Totals, chunk: _Chunk) -> None:
    add_moments(chunk.values, np.arange(chunk.values.shape[0]), totals.moments)
    totals.positives[:] += np.diff(chunk.members.indptr)


def _add_pairs(first: int, count: int, pieces: list[csr_array], chunk: _Chunk) -> None:
    add_pair_sums(pieces, slice_rows(chunk.members, first, first + count), chunk.values)


def _finish_totals(totals: _Totals, n_rows: int, n_sets: int) -> tuple[FeatureTotals, Array]:
    return marginal.feature_totals(n_rows, totals.moments), totals.positives.reshape(n_sets, -1)


def _score(
    totals: tuple[FeatureTotals, Array], which: int, labels: range, pieces: list[csr_array]
) -> Gains:
    features, positives = totals
    return marginal.score_pairs(features, positives[which], labels, pieces)
