"""Sums over the pairs of a label and a feature that occur together, which in text are few."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array, eye_array, hstack

from dask_mlfs._core.arrays.csr import Array, stack_rows
from dask_mlfs._core.arrays.products import sum_rows

PairSums = list[csr_array]
"""A (labels, features) sum that is kept in pieces, which are joined now and then."""


def add_pair_sums(pieces: PairSums, members: csr_array, X: csr_array) -> None:
    """Add ``members @ X``."""
    pieces.append(sum_rows(members, X))
    if sum(piece.nnz for piece in pieces) > max(3 * pieces[0].nnz, 2**22):
        pieces[:] = [total_of(pieces)]


def merge_pair_sums(parts: Sequence[PairSums]) -> PairSums:
    return [total_of([piece for part in parts for piece in part])]


def total_of(pieces: PairSums) -> csr_array:
    if len(pieces) == 1:
        return pieces[0]
    each = eye_array(pieces[0].shape[0], format="csr")
    return sum_rows(hstack([each] * len(pieces), "csr"), stack_rows(pieces))


def expected_pairs(present: Array, positives: Array, n_rows: float) -> Array:
    """(L,) how many features each label would occur with, if they fell on the rows by chance."""
    sizes, n_features = np.unique(_coarse(present), return_counts=True)
    counts, count_of_label = np.unique(_coarse(positives), return_inverse=True)
    return (-np.expm1(-np.outer(counts, sizes) / n_rows) @ n_features)[count_of_label]


def _coarse(counts: Array) -> Array:
    """Rounded to within a tenth or so, which leaves few distinct ones."""
    return np.expm1(np.round(np.log1p(counts) * 5) / 5)
