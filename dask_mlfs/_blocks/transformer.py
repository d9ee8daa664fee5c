"""A scikit-learn transformer that stays lazy on Dask input."""

from typing import Any

import dask
from sklearn.base import TransformerMixin


class _WithSetOutput(TransformerMixin):
    """scikit-learn wraps this method for `set_output`, in code that would compute a Dask array."""

    def transform(self: Any, X: Any) -> Any:
        return self._transform_rows(X)


class _AroundSetOutput:
    """No subclass of scikit-learn's, so that it is not wrapped."""

    def transform(self: Any, X: Any) -> Any:
        """The transformed rows: lazily if X is a Dask collection."""
        if dask.is_dask_collection(X):
            return self._transform_rows(X)
        return _WithSetOutput.transform(self, X)

    def fit_transform(self: Any, X: Any, y: Any = None) -> Any:
        """`fit`, then `transform`."""
        return self.fit(X, y).transform(X)


class LazyTransformer(_AroundSetOutput, _WithSetOutput):
    """A subclass has `_transform_rows` and `get_feature_names_out`."""
