"""Bringing features to the scale that a linear SVM's cost, and its solver, assume."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from dask_mlfs._core.arrays.csr import Array, Rows, rows_of, wrap_csr
from dask_mlfs._core.jit import kernel

_LEAST_TERMS = 20
_MOST_DENSITY = 0.25
_MOST_SIZE_RATIO = 30
_LARGEST_VALUE = 1e15
"""Its square must fit the solver's float32."""
_KEPT_BITS = 20
"""Sums differ in their last digits with the chunking, and the model must not."""


class WeightedSums(NamedTuple):
    """Over the rows, each counted by its weight."""

    weight: float
    columns: Array
    """(M, 4) over the values that are not zero: 1, x, (x - centre)^2, and whether x < 0."""

    @property
    def present(self) -> Array:
        return self.columns[:, 0]

    @property
    def squared_length(self) -> float:
        """A row's, on average, from the centres."""
        return float(rounded(self.columns[:, 2].sum() / self.weight))

    @property
    def are_terms(self) -> bool:
        """Whether the features are like the terms of text: many, rare, positive and of one size."""
        present, totals, _, negative = self.columns[self.present > 0].T
        if len(present) < _LEAST_TERMS or negative.any():
            return False
        sizes = totals / present
        rare = present.mean() <= _MOST_DENSITY * self.weight
        return bool(rare and sizes.max() <= _MOST_SIZE_RATIO * np.median(sizes))

    @property
    def centres(self) -> Array:
        """The means of the features that most rows have. Centring any other would fill X."""
        return np.where(2 * self.present > self.weight, self.columns[:, 1] / self.weight, 0)

    def spreads(self, centres: Array) -> Array:
        """Each feature's sum of squares about the `centres` that these sums were taken from."""
        spreads = self.columns[:, 2] + np.maximum(self.weight - self.present, 0) * centres**2
        return np.where(spreads > 1e-24 * self.weight * centres**2, spreads, 0)


class Scaling(NamedTuple):
    """The solver sees ``(x - shifts) * factors``, or else rows of length 1."""

    shifts: Array | None = None
    factors: Array | None = None
    unit_rows: bool = False

    def apply(self, X: csr_array) -> csr_array:
        """In float32, with sorted rows, so that every container gives one order of summation."""
        X = X if X.has_sorted_indices else X.sorted_indices()
        if self.shifts is not None and self.shifts.any():
            X = X - _in_every_row(self.shifts, X.shape[0])
        values = unit_rows(X).data if self.unit_rows else X.data
        if self.factors is not None:
            values = values * self.factors[X.indices]
        if np.abs(values, dtype=float).max(initial=0) > _LARGEST_VALUE:
            raise ValueError(
                f"X has values beyond ±{_LARGEST_VALUE:g}, which an SVM cannot take unscaled. "
                'Scale X, or leave C and scale at "auto".'
            )
        return wrap_csr(values.astype(np.float32), X.indices, X.indptr, X.shape[1])

    def times(self, squared: float) -> "Scaling":
        """Also multiply each row's squared length."""
        assert self.factors is not None
        return self._replace(factors=np.sqrt(squared) * self.factors)

    def undo(self, solved: csr_array) -> tuple[csr_array, Array]:
        """A solver's weights, with the biases last, as weights and biases for the raw features."""
        weights, biases = solved[:-1], solved[-1:].toarray()[0].astype(float)
        if self.factors is not None:
            weights = csr_array(weights * self.factors[:, None])
        return weights, biases if self.shifts is None else biases - self.shifts @ weights


def weighted_sums(X: csr_array, weights: Array, centres: Array | None) -> WeightedSums:
    """The `WeightedSums` of a chunk."""
    centres = np.zeros(X.shape[1]) if centres is None else centres
    return WeightedSums(weights.sum(), _sum_columns(rows_of(X), weights, centres))


def standardizing(sums: WeightedSums, centres: Array) -> tuple[Scaling, float]:
    """Variance 1 for each centred feature, and size 1 for the values of each other one.

    Also gives the rows' mean squared length after that.
    """
    spreads, counts = sums.spreads(centres), np.where(centres, sums.weight, sums.present)
    varying = spreads > 0
    factors = np.sqrt(np.divide(counts, spreads, out=np.zeros(len(counts)), where=varying))
    factors = rounded(factors)
    standard_centres = np.round(centres * factors, 4)  # Their last digits depend on the chunking.
    shifts = np.divide(standard_centres, factors, out=np.zeros(len(counts)), where=varying)
    return Scaling(shifts, factors), float(rounded(counts[varying].sum() / sums.weight))


def unit_rows(X: csr_array) -> csr_array:
    """X in float64, with each row that is not empty scaled to length 1."""
    return wrap_csr(_unit_rows(rows_of(X)), X.indices, X.indptr, X.shape[1])


def rounded(values: Array | float) -> Array:
    """Without the digits that depend on the order of a sum."""
    digits, exponents = np.frexp(values)
    return np.ldexp(np.round(digits * 2**_KEPT_BITS), exponents - _KEPT_BITS)


def _in_every_row(row: Array, n_rows: int) -> csr_array:
    return csr_array(row[None])[np.zeros(n_rows, int)]


@kernel
def _sum_columns(X: Rows, weights: Array, centres: Array) -> Array:
    sums = np.zeros((len(centres), 4))
    for row, weight in enumerate(weights):
        for entry in range(X.indptr[row], X.indptr[row + 1]):
            column, value = X.indices[entry], np.float64(X.data[entry])
            sums[column, 0] += weight
            sums[column, 1] += weight * value
            sums[column, 2] += weight * (value - centres[column]) ** 2
            sums[column, 3] += weight * (value < 0)
    return sums


@kernel
def _unit_rows(X: Rows) -> Array:
    values = X.data.astype(np.float64)
    for row in range(len(X.indptr) - 1):
        squares = 0.0
        for entry in range(X.indptr[row], X.indptr[row + 1]):
            squares += values[entry] ** 2
        factor = 1 / np.sqrt(squares) if squares else 0.0
        for entry in range(X.indptr[row], X.indptr[row + 1]):
            values[entry] *= factor
    return values
