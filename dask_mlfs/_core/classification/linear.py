"""One linear model for each label, with sparse weights."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from dask_mlfs._core.arrays.csr import Array, Matrix, to_csr
from dask_mlfs._core.arrays.products import add_product
from dask_mlfs._core.arrays.scaling import unit_rows
from dask_mlfs._core.classification.calibration import to_decisions, to_probabilities
from dask_mlfs._core.classification.shortlists import shortlist_products

_ROUNDING = 1e-6


class LinearModel(NamedTuple):
    """With no `curve`, its scores are the decision values themselves."""

    weights: csr_array
    """(M, L)"""
    biases: Array
    unit_rows: bool
    curve: Array | None = None

    @property
    def row_bytes(self) -> int:
        return 24 * len(self.biases)

    def scores(self, X: Matrix) -> Array:
        """(rows, L)"""
        X = to_csr(X)
        decisions = np.tile(self.biases, (X.shape[0], 1))
        add_product(unit_rows(X) if self.unit_rows else X, self.weights, decisions)
        return decisions if self.curve is None else to_probabilities(decisions, self.curve)

    def shortlist(self, X: Matrix, count: int, floors: Array) -> csr_array:
        """`shortlist_scores` of `scores`. It may hold a few labels that are just below `floors`."""
        X = unit_rows(to_csr(X)) if self.unit_rows else to_csr(X)
        if self.curve is not None:
            floors = to_decisions(floors, self.curve) - _ROUNDING
        lists = shortlist_products(X, self.weights, self.biases, count, floors)
        if self.curve is not None:
            lists.data = to_probabilities(lists.data, self.curve)
        return lists
