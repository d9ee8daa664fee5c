"""The levels at which information scores read a feature.

A feature that is non-zero in at most half of the rows is present or absent. Any other is *binned*:
cut at its quantiles. Counting works on *slots*. Slot j is feature j, and each binned feature has
`width` more slots after the last feature. Its values move there, except those that share a
level with zero, so that level is what the others leave and zeros need never be visited.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from dask_mlfs._core.arrays.columns import Columns, subtract_offsets
from dask_mlfs._core.arrays.csr import Array, Rows, rows_of, take_columns, wrap_csr
from dask_mlfs._core.arrays.distinct import Distinct, Limit
from dask_mlfs._core.jit import kernel

MAX_LEVELS = 8
QUANTILE_SAMPLE = Limit(rows=4096, values=2**21)


class Levels(NamedTuple):
    """How to read M features, of which D are binned."""

    binned: Array
    """(D,) the binned features, ascending."""
    cuts: Array
    """(D, width - 1) the lowest value of each level but the first, padded with infinity."""
    zero_level: Array
    """(D,) the level that holds the feature's zeros, or -1 if it has none."""
    offsets: Array
    """(M,) see `Columns.offsets`."""
    lowest: Array
    """(M,) each feature's least value, or 0 if that is less."""

    @property
    def width(self) -> int:
        return self.cuts.shape[1] + 1

    @property
    def n_slots(self) -> int:
        return len(self.offsets) + len(self.binned) * self.width

    def encode(self, X: csr_array) -> csr_array:
        """X with slots for columns, and with the offsets taken off its values."""
        slots = X.indices
        if len(self.binned):
            index = np.full(X.shape[1], -1, np.int32)
            index[self.binned] = np.arange(len(self.binned))
            slots = np.empty(X.nnz, np.int32)
            _find_slots(rows_of(X), index, self.cuts, self.zero_level, slots)
        return wrap_csr(subtract_offsets(X, self.offsets), slots, X.indptr, self.n_slots)

    def indicate(self, X: csr_array) -> csr_array:
        """A 1 in each slot that a row holds."""
        slots = self.encode(X)
        slots.data = np.ones(slots.nnz, np.int8)
        return slots

    def by_level(self, by_slot: Array) -> Array:
        """(..., slots) to (..., D, width), with nothing for the level of zero."""
        shape = (*by_slot.shape[:-1], len(self.binned), self.width)
        return by_slot[..., len(self.offsets) :].reshape(shape)

    def by_feature(self, by_slot: Array, dtype: type) -> Array:
        """(..., slots) to (..., M), for totals that add up."""
        totals: Array = by_slot[..., : len(self.offsets)].astype(dtype, order="C")
        totals[..., self.binned] += self.by_level(by_slot).sum(axis=-1, dtype=dtype)
        return totals

    def indicator_slots(self, features: Array) -> tuple[Array, Array]:
        """The slots that tell `features` from their zero levels, and each one's place in it."""
        n_levels = np.isfinite(self.cuts).sum(axis=1, keepdims=True) + 1
        level = np.arange(self.width)
        used = (level < n_levels) & (level != self.zero_level[:, None])
        is_binned = np.isin(features, self.binned)
        binned_indices = np.searchsorted(self.binned, features[is_binned])
        which, levels = np.nonzero(used[binned_indices])
        slots = np.r_[
            features[~is_binned], len(self.offsets) + binned_indices[which] * self.width + levels
        ]
        owners = np.r_[np.flatnonzero(~is_binned), np.flatnonzero(is_binned)[which]]
        order = owners.argsort(kind="stable")
        return slots[order], owners[order]


def find_levels(columns: Columns, sample: Distinct, n_levels: int | None = None) -> Levels:
    """Choose the binned features on all rows, and their cuts on a sample."""
    binned = np.flatnonzero((2 * columns.present > columns.n_rows) & columns.varying)
    values = take_columns(sample.rows, binned).toarray(order="F")
    # Each level adds about 1 / 2N of chance information, so small data gets fewer.
    n_quantiles = n_levels or int(np.clip(np.sqrt(columns.n_rows) / 5, 2, MAX_LEVELS))
    # The extremes, with no weight, give a cut to a feature that looks constant in the sample.
    weights = np.r_[sample.counts, 0, 0]
    cuts = np.full((len(binned), max(n_quantiles, MAX_LEVELS) - 1), np.inf)
    targets = weights.sum() * np.arange(1, n_quantiles) / n_quantiles
    for index, feature in enumerate(binned):
        seen = np.append(values[:, index], (columns.low[feature], columns.high[feature]))
        found = _quantile_cuts(seen, weights, targets)
        cuts[index, : len(found)] = found
    cuts = cuts[:, : np.isfinite(cuts).sum(axis=1).max(initial=1)].copy()
    has_zero = columns.present[binned] < columns.n_rows
    zero_level = np.where(has_zero, (cuts <= 0).sum(axis=1), -1)
    return unbinned(columns)._replace(binned=binned, cuts=cuts, zero_level=zero_level)


def unbinned(columns: Columns) -> Levels:
    """Every feature as present or absent."""
    offsets, lowest = map(_compact, (columns.offsets, np.minimum(columns.low, 0)))
    return Levels(np.empty(0, int), np.empty((0, 1)), np.empty(0, int), offsets, lowest)


def _compact(values: Array) -> Array:
    """Every graph carries the levels, and for term counts these arrays are all zeros."""
    return values if values.any() else values.astype(np.int8)


def _quantile_cuts(values: Array, weights: Array, targets: Array) -> Array:
    """The gaps between values that have nearest to `targets` of weight below; all gaps, if few."""
    order = values.argsort()
    values = values[order]
    [gaps] = (values[1:] != values[:-1]).nonzero()
    if len(gaps) >= max(len(targets) + 1, MAX_LEVELS):
        below = weights[order].cumsum()[gaps]
        nearest = (below[:-1] + below[1:]).searchsorted(2 * targets)
        gaps = gaps[sorted(set(nearest.tolist()))]
    return values[gaps + 1]


@kernel
def _find_slots(
    rows: Rows, binned_index: Array, cuts: Array, zero_level: Array, slots: Array
) -> None:
    binned = np.empty(1024, np.uint64)
    for start in range(0, len(slots), len(binned)):
        # Listing the binned entries first avoids a branch that cannot be predicted.
        found = np.uint64(0)
        for entry in range(np.uint64(start), np.uint64(min(start + len(binned), len(slots)))):
            slots[entry] = rows.indices[entry]
            binned[found] = entry
            found += np.uint64(binned_index[rows.indices[entry]] >= 0)
        for entry in binned[:found]:
            index, level = np.uint32(binned_index[rows.indices[entry]]), 0
            for cut in range(cuts.shape[1]):
                level += rows.data[entry] >= cuts[index, cut]
            moved = len(binned_index) + index * (cuts.shape[1] + 1) + level
            slots[entry] += (level != zero_level[index]) * (moved - slots[entry])
