"""Min-max scaling that drops constant features and keeps sparse data sparse."""

from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, issparse
from sklearn.base import BaseEstimator, OneToOneFeatureMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from dask_mlfs._blocks.chunks import Reduction, map_chunks, map_reduce
from dask_mlfs._blocks.estimator import check_features, input_names, output_names
from dask_mlfs._blocks.graph import share
from dask_mlfs._blocks.inputs import deliver
from dask_mlfs._blocks.run import compute
from dask_mlfs._blocks.transformer import LazyTransformer
from dask_mlfs._core.arrays.columns import describe_columns, merge_columns
from dask_mlfs._core.arrays.csr import Array, Matrix, take_columns, to_csr, wrap_csr


class RangeScaler(LazyTransformer, OneToOneFeatureMixin, BaseEstimator):
    """Drop the constant features and scale the others to run from 0 to 1.

    If X is sparse in `fit`, a feature that has both zeros and negative values is divided by its
    range but not shifted, so its zeros stay zeros. Distances between rows are the same either way.

    Attributes
    ----------
    kept_ : array of int
        The features that vary.
    shift_, range_ : array of float
        Each of them becomes ``(x - shift_) / range_``. New values are not clipped.

    Examples
    --------
    >>> import dask_mlfs as mlfs
    >>> mlfs.RangeScaler().fit_transform([[2, 7, 0], [4, 7, 5], [6, 7, 1]]).tolist()
    [[0.0, 0.0], [0.5, 1.0], [1.0, 0.2]]
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find each feature's range, in one read of X. `y` is ignored."""
        features = check_features(self, X, reset=True)
        ranges = Reduction(describe_columns, merge_columns)
        [columns] = compute([map_reduce(ranges, map_chunks(to_csr, features.chunks))], "scaling")
        kept = np.flatnonzero(columns.varying)
        if not len(kept):
            raise ValueError(f"No feature of X varies in its {columns.n_rows} sample(s).")
        keeps_zeros = issparse(features.empty) & (columns.present < columns.n_rows)
        self.kept_ = kept
        self.shift_ = np.where(keeps_zeros, 0, columns.low)[kept]
        self.range_ = (columns.high - columns.low)[kept]
        return self

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The names of the features that vary."""
        check_is_fitted(self, "kept_")
        return super().get_feature_names_out(input_names(self, input_features))[self.kept_]

    def _transform_rows(self, X: Any) -> Any:
        check_is_fitted(self, "kept_")
        features = check_features(self, X, reset=False)
        fitted = self.kept_, self.shift_, self.range_
        chunks = map_chunks(_scale, features.chunks, *map(share, fitted))
        empty = features.empty[:, self.kept_].astype(np.float64)
        return deliver(chunks, features, empty, output_names(self, self.kept_))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _scale(X: Matrix, kept: Array, shift: Array, span: Array) -> Matrix:
    if not issparse(X):
        return (X[:, kept] - shift) / span
    scaled = take_columns(X, kept)
    if shift.any():
        scaled = scaled - _in_every_row(shift, X.shape[0])
    scaled.data /= span[scaled.indices]
    return scaled


def _in_every_row(values: Array, n_rows: int) -> csr_array:
    row = to_csr(values[None])
    indptr = np.arange(n_rows + 1) * row.nnz
    return wrap_csr(np.tile(row.data, n_rows), np.tile(row.indices, n_rows), indptr, len(values))
