"""Feature-label tables: the counts and sums from which every per-label score follows."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from dask_mlfs._core.arrays.csr import Array, Matrix, row_ids, slice_rows, to_csr, wrap_csr
from dask_mlfs._core.arrays.levels import Levels
from dask_mlfs._core.arrays.products import add_counts_and_sums, add_moments
from dask_mlfs._core.selection.information import level_information, presence_information


class Encoded(NamedTuple):
    """A chunk, ready to be counted. Its rows stay in place, whatever their partitions."""

    slots: Matrix
    """(rows, slots)"""
    partitions: Array
    """(rows,)"""
    members: csr_array
    """(P * L, rows) the rows of each partition that have each label."""


class Totals(NamedTuple):
    """Over the rows of one partition."""

    rows: Array
    """(L + 1,) the rows that have each label, and last all rows."""
    moments: Array
    """(slots, 3) the count, sum and sum of squares of the stored values."""

    @classmethod
    def zeros(cls, n_labels: int, n_slots: int) -> "Totals":
        return cls(np.zeros(n_labels + 1, np.int64), np.zeros((n_slots, 3)))


class Joint(NamedTuple):
    """Over the rows of one partition that have each of some labels: (labels, slots), or empty."""

    counts: Array
    sums: Array


class JointTypes(NamedTuple):
    """The type of each part of a `Joint`, or None if no scorer needs it."""

    counts: type | None
    sums: type | None

    @property
    def cell_bytes(self) -> int:
        return sum(np.dtype(own).itemsize for own in self if own)

    def zeros(self, *shape: int) -> Joint:
        return Joint(*(np.zeros(shape if own else 0, own) for own in self))


def encode(
    X: Matrix, Y: csr_array, partitions: Array, n_partitions: int, levels: Levels
) -> Encoded:
    """Prepare a chunk once for all the tables that will read it."""
    groups = Y.indices + Y.shape[1] * partitions[row_ids(Y)]
    membership = wrap_csr(Y.data, groups, Y.indptr, n_partitions * Y.shape[1])
    are_slots = not len(levels.binned) and not levels.offsets.any()
    return Encoded(X if are_slots else levels.encode(to_csr(X)), partitions, membership.T.tocsr())


def add_totals(partition: int, totals: Totals, chunk: Encoded) -> None:
    """Add a chunk to the `Totals` of a partition."""
    rows, n_labels = np.flatnonzero(chunk.partitions == partition), len(totals.rows) - 1
    add_moments(chunk.slots, rows, totals.moments)
    totals.rows[:-1] += np.diff(chunk.members.indptr[partition * n_labels :][: n_labels + 1])
    totals.rows[-1] += len(rows)


def add_joint(groups: range, joint: Joint, chunk: Encoded) -> None:
    """Add a chunk to the `Joint` of some rows of `Encoded.members`."""
    members = slice_rows(chunk.members, groups.start, groups.stop)
    add_counts_and_sums(members, chunk.slots, *joint)


def keep_members(groups: range, chunk: Encoded) -> Encoded:
    """What `add_joint` needs of a chunk for some rows of `Encoded.members`."""
    members = slice_rows(chunk.members, groups.start, groups.stop)
    rows, renumbered = np.unique(members.indices, return_inverse=True)
    indptr = np.pad(members.indptr, (groups.start, 0))
    members = wrap_csr(members.data.copy(), renumbered.astype(np.int32), indptr, len(rows))
    return Encoded(chunk.slots[rows], chunk.partitions[rows], members)


class Margins(NamedTuple):
    """`Totals` by feature, worked out once for all the partition's tables."""

    n_rows: int
    positives: Array
    present: Array
    level_counts: Array
    total: Array
    spread: Array

    @property
    def informative(self) -> Array:
        """Whether each label has both positives and negatives."""
        return (self.positives > 0) & (self.positives < self.n_rows)


def find_margins(totals: Totals, levels: Levels) -> Margins:
    """Fold the slots of `totals` back into features."""
    positives, n_rows = totals.rows[:-1], int(totals.rows[-1])
    present, total, squares = levels.by_feature(totals.moments.T, np.float64)
    spread = squares - total**2 / max(n_rows, 1)
    spread[spread <= 1e-11 * squares] = 0  # Constant in this partition, but for rounding.
    level_counts = levels.by_level(totals.moments[:, 0]).copy()
    return Margins(n_rows, positives, present.astype(int), level_counts, total, spread)


@dataclass(frozen=True)
class LabelTable:
    """What a `LabelScorer` is given: M features against some of the labels, in one partition.

    Attributes
    ----------
    n_rows : int
    positives : ndarray of shape (labels,)
        The rows that have each label.
    present : ndarray of shape (M,)
        The rows in which each feature is not zero.
    joint_present : ndarray of shape (labels, M)
        The same, among the rows that have each label.
    total : ndarray of shape (M,)
        The sum of each feature, measured from ``levels.offsets``. An offset is 0 unless all the
        feature's values lie further from 0 than from each other.
    joint_total : ndarray of shape (labels, M)
        The same, among the rows that have each label.
    spread : ndarray of shape (M,)
        Each feature's sum of squares about its mean.
    information : ndarray of shape (labels, M)
        Mutual information in nats.
    """

    levels: Levels
    margins: Margins
    labels: Array
    joint: Joint

    @property
    def n_rows(self) -> int:
        return self.margins.n_rows

    @property
    def positives(self) -> Array:
        return self.margins.positives[self.labels]

    @property
    def present(self) -> Array:
        return self.margins.present

    @property
    def total(self) -> Array:
        return self.margins.total

    @property
    def spread(self) -> Array:
        return self.margins.spread

    @property
    def counts(self) -> Array:
        """`joint_present` by slot."""
        return _gathered(self.joint.counts, "counts")

    @property
    def sums(self) -> Array:
        """`joint_total` by slot."""
        return _gathered(self.joint.sums, "sums")

    @cached_property
    def joint_present(self) -> Array:
        return self.levels.by_feature(self.counts, np.int64)

    @cached_property
    def joint_total(self) -> Array:
        return self.levels.by_feature(self.sums, np.float64)

    @cached_property
    def information(self) -> Array:
        scores = presence_information(self.counts, self.present, self.positives, self.n_rows)
        scores[:, self.levels.binned] = level_information(*self.by_level())
        return scores

    def by_level(self) -> tuple[Array, Array, Array, int]:
        """For binned features: counts by label and level, counts by level, positives, and rows."""
        joint = self.levels.by_level(self.counts).astype(np.float64)
        return joint, self.margins.level_counts, self.positives, self.n_rows


def _gathered(array: Array, option: str) -> Array:
    if not array.size:
        raise ValueError(f"A LabelScorer with {option}=False reads the table's joint {option}.")
    return array
