"""Euclidean distances from many rows to a fixed set of points."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from dask_mlfs._core.arrays.csr import Array, Matrix, row_ids, take_columns, to_csr, wrap_csr
from dask_mlfs._core.arrays.products import add_product
from dask_mlfs._core.jit import kernel

_BLAS_SHARE = 0.2
"""A column that this share of the points hold is quicker to multiply densely."""


class Points(NamedTuple):
    """K points, with their common columns dense and centred, and the rest as an inverted index."""

    common: Array
    centre: Array
    dense: Array
    """(K, common)"""
    rare: csr_array
    """(M, K), empty in the common columns."""
    squares: Array
    """(K,)"""

    def distances(self, rows: Matrix) -> Array:
        """(rows, K)"""
        rows = to_csr(rows)
        dense, rare, squares = _split(rows, self.common, self.centre)
        products = dense @ self.dense.T
        add_product(rare, self.rare, products)
        _to_distances(products, squares, self.squares)
        return products


def index_points(points: csr_array) -> Points:
    """Prepare `points` for `Points.distances`."""
    counts = np.bincount(points.indices, minlength=points.shape[1])
    common = np.flatnonzero(counts > _BLAS_SHARE * points.shape[0])
    # Centring keeps digits where all points lie far from the origin.
    centre = take_columns(points, common).mean(axis=0)
    dense, rare, squares = _split(points, common, centre)
    return Points(common, centre, dense, rare.T.tocsr(), squares)


def scale_columns(rows: Matrix, scales: Array | None) -> csr_array:
    """The rows as CSR, with each column multiplied by its scale."""
    rows = to_csr(rows)
    if scales is None:
        return rows
    scaled = wrap_csr(
        rows.data * scales[rows.indices], rows.indices.copy(), rows.indptr.copy(), len(scales)
    )
    scaled.eliminate_zeros()
    return scaled


def _split(rows: csr_array, common: Array, centre: Array) -> tuple[Array, csr_array, Array]:
    dense = take_columns(rows, common).toarray() - centre
    is_rare = np.ones(rows.shape[1], bool)
    is_rare[common] = False
    values = (rows.data * is_rare[rows.indices]).astype(np.float64)
    rare = wrap_csr(values, rows.indices.copy(), rows.indptr.copy(), rows.shape[1])
    rare.eliminate_zeros()
    squares = np.einsum("ij,ij->i", dense, dense) + np.bincount(
        row_ids(rare), rare.data**2, len(dense)
    )
    return dense, rare, squares


@kernel
def _to_distances(products: Array, row_squares: Array, point_squares: Array) -> None:
    for row in range(len(row_squares)):
        for point in range(len(point_squares)):
            both = row_squares[row] + point_squares[point]
            square = both - 2 * products[row, point]
            # The root would blow rounding up into a distance between equal rows.
            products[row, point] = np.sqrt(square if square > 1e-14 * both else 0.0)
