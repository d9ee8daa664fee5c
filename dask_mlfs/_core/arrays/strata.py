"""Stratified partitions: a row's stratum is its rarest label, and is shared out evenly."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from dask_mlfs._core.arrays.csr import Array, Rows, rows_of, wrap_csr
from dask_mlfs._core.arrays.distinct import distinct_rows
from dask_mlfs._core.arrays.hashing import GOLDEN_GAMMA, scramble
from dask_mlfs._core.jit import kernel


class StrataOrder(NamedTuple):
    """All rows in one line, stratum after stratum, each stratum in the order of the data."""

    rarity: Array
    """(L,) each label's stratum, rarest first. Rows with no label form stratum L."""
    bounds: Array
    """(L + 2,) where each stratum starts, and where the last one ends."""


def rank_labels(label_counts: Array) -> Array:
    """`StrataOrder.rarity`."""
    return label_counts.argsort(kind="stable").argsort()


def pack_label_sets(Y: csr_array) -> list[Array]:
    """The sizes, labels and counts of a chunk's distinct label sets, in the least room."""
    _, sets, counts = distinct_rows(Y)
    parts = np.diff(sets.indptr), sets.indices, counts
    return [part.astype(np.min_scalar_type(part.max(initial=0))) for part in parts]


def count_strata(packed: list[Array], rarity: Array) -> Array:
    """The rows in each stratum, from `pack_label_sets`."""
    sizes, labels, counts = (part.astype(np.int32) for part in packed)
    sets = wrap_csr(np.ones(len(labels), np.int8), labels, np.r_[0, sizes.cumsum()], len(rarity))
    return np.bincount(_strata(rows_of(sets), rarity), counts, len(rarity) + 1).astype(np.int64)


def assign_partitions(
    Y: csr_array, earlier: Array, order: StrataOrder, n_partitions: int, seed: int
) -> Array:
    """The partition of each row of a chunk, given each stratum's rows in `earlier` chunks.

    Partitions differ by at most one row, in each stratum and in all.
    """
    strata = _strata(rows_of(Y), order.rarity)
    return _assign(strata, earlier.copy(), order.bounds, n_partitions, np.uint64(seed))


@kernel
def _strata(Y: Rows, rarity: Array) -> Array:
    strata = np.full(len(Y.indptr) - 1, len(rarity))
    for row in range(len(strata)):
        for entry in range(Y.indptr[row], Y.indptr[row + 1]):
            strata[row] = min(strata[row], rarity[Y.indices[entry]])
    return strata


@kernel
def _assign(
    strata: Array, assigned: Array, bounds: Array, n_partitions: int, seed: np.uint64
) -> Array:
    partitions = np.empty(len(strata), np.int32)
    key = scramble(seed + np.uint64(1))
    for row, stratum in enumerate(strata):
        place = assigned[stratum] % n_partitions
        round_start = bounds[stratum] + assigned[stratum] - place
        assigned[stratum] += 1
        # A stratum's last round may be short. It goes on from where the last short round ended.
        size = min(n_partitions, bounds[stratum + 1] - round_start)
        draw = key + np.uint64(round_start) * GOLDEN_GAMMA
        partitions[row] = (round_start + _shuffled(place, size, draw)) % n_partitions
    return partitions


@kernel
def _shuffled(place: int, size: int, draw: np.uint64) -> int:
    """Where `place` lands in the Fisher-Yates shuffle of `size` places that `draw` stands for."""
    for last in range(size - 1, 0, -1):
        draw = scramble(draw + np.uint64(last))
        other = int(draw % np.uint64(last + 1))
        if place == other:
            return last
        if place == last:
            place = other
    return place
