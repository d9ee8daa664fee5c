"""What all selectors share: they check their input, ask one hook for an order, and transform."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from dask_mlfs._blocks.chunks import map_chunks
from dask_mlfs._blocks.estimator import (
    check_count,
    check_features,
    check_label_names,
    draw_seed,
    input_names,
    keep_label_names,
    output_names,
    require_varying_labels,
)
from dask_mlfs._blocks.graph import share
from dask_mlfs._blocks.inputs import LabelSource, Source, deliver, open_labels
from dask_mlfs._blocks.run import unscheduled
from dask_mlfs._blocks.transformer import LazyTransformer
from dask_mlfs._core.arrays.csr import Array, Matrix
from dask_mlfs._core.selection.ranking import ranking
from dask_mlfs._passes.selection.marginal import count_for_rare
from dask_mlfs._passes.selection.shared import Plan
from dask_mlfs._passes.survey import SurveyedData, survey
from dask_mlfs.selection._constraints import Constraints, find_constraints
from dask_mlfs.selection._served import Served, served_labels

if TYPE_CHECKING:
    import pandas as pd

_SMALL_TABLE = 2**19
_FEWEST_AUTOMATIC = 10
USUAL_MOST = 1000
"""Past this many, only the evidence of rare features makes "auto" go on."""


class Selector(LazyTransformer, SelectorMixin, BaseEstimator):
    """A scikit-learn selector that never computes a whole Dask collection."""

    n_features_to_select: int | float | str
    include: Sequence[str | int] | None = None
    exclude: Sequence[str | int] | None = None
    random_state: Any
    scores_: Array
    ranking_: Array
    label_names_: Array

    def fit(self, X: Any, y: Any) -> Self:
        """Rank the features of X, in a few passes over the data.

        Parameters
        ----------
        X : array, sparse matrix or frame, in memory or in Dask, of shape (N, M)
        y : the same, of shape (N, L) with 0/1 or -1/+1, or (N,) with classes or lists of tags
        """
        features, constraints = self._open(X)
        labels = open_labels(y)
        # Partitions multiply the work, and threads can share them.
        with unscheduled(is_small_table(features, labels) and not self._stratifies()):
            data = survey(features, labels, self._stratifies(), self._needs_bins())
            self._fit_surveyed(data, labels, constraints, draw_seed(self.random_state))
        return self

    def report(
        self,
        feature_names: Sequence[str] | None = None,
        label_names: Sequence[str] | None = None,
        *,
        X: Any = None,
        Y: Any = None,
    ) -> "pd.DataFrame":
        """The selected features, best first, as a table of `rank`, `index`, `name` and `score`.

        `DMMCEFS` adds each feature's global `weight`, the `labels` that it speaks for, and those
        that it speaks `against`: up to three in all, over half as strongly as of its best.

        Parameters
        ----------
        feature_names, label_names : list of str, optional
            By default those that came with the fit's X and Y, or x0, x1, ... and y0, y1, ...
        X, Y : array, sparse matrix or frame, in memory or in Dask, optional
            Find `labels` and `against` on these rows, in two reads, for any selector.
        """
        import pandas as pd

        support = self.get_support()
        names = np.empty(len(support), object)
        names[support] = self.get_feature_names_out(feature_names)
        best = self.ranking_.argsort()[: self.n_features_]
        columns = {"rank": self.ranking_[best], "index": best, "name": names[best]}
        table = pd.DataFrame({**columns, "score": self.scores_[best], **self._details(best)})

        labels = check_label_names(label_names, self.label_names_)
        served = self._served(best)
        if X is not None or Y is not None:
            if X is None or Y is None:
                raise ValueError("Give both X and Y, or neither.")
            by_column = served_labels(self.transform(X), Y, self.label_names_)
            served = [by_column[column] for column in support.cumsum()[best] - 1]
        if served:
            table["labels"] = [[labels[label] for label in own.labels] for own in served]
            table["against"] = [[labels[label] for label in own.against] for own in served]
        return table

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The names of the selected features, in the order of their columns."""
        return super().get_feature_names_out(input_names(self, input_features))

    def _transform_rows(self, X: Any) -> Any:
        kept = self.get_support(indices=True)
        features = check_features(self, X, reset=False)
        if not (features.lazy or issparse(features.empty)):
            return SelectorMixin.transform(self, X)
        if hasattr(X, "columns"):  # Sparse columns stay a frame, since set_output refuses a matrix.
            return X.iloc[:, kept.tolist()]
        chunks = map_chunks(_take_features, features.chunks, share(kept))
        empty = features.empty[:, kept] if features.lazy else None
        with unscheduled(features.is_small):
            return deliver(chunks, features, empty, output_names(self, kept))

    def _narrow(self, kept: Array) -> None:
        """Forget the features that were not selected, so that it takes the `kept` ones alone."""
        self.scores_, self.ranking_ = self.scores_[kept].astype(np.float32), self.ranking_[kept]
        self.n_features_in_ = len(kept)
        if hasattr(self, "feature_names_"):
            self.feature_names_: Array = self.feature_names_[kept]

    def _details(self, best: Array) -> dict[str, Any]:
        """More columns for `report`."""
        return {}

    def _served(self, features: Array) -> list[Served]:
        """For each feature, if the fit has found them."""
        return []

    @abstractmethod
    def _check_parameters(self) -> None:
        """Refuse bad parameters before any data is read."""

    @abstractmethod
    def _rank(self, data: SurveyedData, k: int | None, seed: int) -> tuple[Array, Array, int]:
        """Scores, all features from best to worst, and how many to keep. No `k` means "auto"."""

    def _open(self, X: Any) -> tuple[Source, Constraints]:
        self._check_parameters()
        features = check_features(self, X, reset=True)
        count = _requested_count(self.n_features_to_select, self.n_features_in_)
        names = getattr(self, "feature_names_", getattr(self, "feature_names_in_", None))
        constraints = find_constraints(
            self.include, self.exclude, names, features.names.beside_terms, self.n_features_in_
        )
        included, excluded = constraints
        if count and len(included) > count:
            raise ValueError(
                f"include has {len(included)} features, but only {count} are to be selected."
            )
        if len(excluded) == self.n_features_in_:
            raise ValueError("exclude leaves no feature to select.")
        return features, constraints

    def _fit_surveyed(
        self, data: SurveyedData, labels: LabelSource, constraints: Constraints, seed: int
    ) -> None:
        k = _requested_count(self.n_features_to_select, self.n_features_in_)
        require_varying_labels(data.positives, data.n_rows)
        keep_label_names(self, labels)
        included, excluded = constraints
        data = data.without(excluded)._replace(included=included)
        self.scores_, order, count = self._rank(data, k, seed)
        self.n_features_ = min(max(count, len(included)), data.n_features - len(excluded))
        self.ranking_ = ranking(order, data.columns.varying, included, excluded)

    def _plan(self, data: SurveyedData, seed: int) -> Plan | None:
        """The scores that `_rank` will ask for, if other selectors could share their read."""
        return None

    def _stratifies(self) -> bool:
        return False

    def _needs_bins(self) -> bool:
        return True

    def _get_support_mask(self) -> Array:
        check_is_fitted(self, "ranking_")
        return self.ranking_ <= self.n_features_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.target_tags.required = True
        tags.target_tags.multi_output = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def is_small_table(features: Source, labels: LabelSource) -> bool:
    """Whether one scorer takes a few milliseconds."""
    n_cells = features.empty.shape[1] * len(labels.names)
    return features.is_small and labels.is_small and n_cells <= _SMALL_TABLE


def automatic_count(data: SurveyedData, wanted: int | None = None) -> int:
    """`wanted`, or else a fifth of the features that vary, or more if rare features add to them."""
    varying = int(data.columns.varying.sum())
    fewest = USUAL_MOST if data.for_tagger else _FEWEST_AUTOMATIC
    count = max(min(varying // 5, USUAL_MOST) if wanted is None else wanted, fewest)
    return max(min(varying, max(count, count_for_rare(data, count))), 1)


def _requested_count(wanted: Any, n_features: int) -> int | None:
    if isinstance(wanted, str) and wanted == "auto":
        return None
    if isinstance(wanted, float | np.floating) and 0 < wanted <= 1:
        return max(int(wanted * n_features + 1e-9), 1)
    count = check_count(wanted, 'n_features_to_select, unless a fraction up to 1.0 or "auto",')
    if count > n_features:
        raise ValueError(
            f"n_features_to_select is {count}, but X has only {n_features} feature(s)."
        )
    return count


def _take_features(X: Matrix, kept: Array) -> Matrix:
    return X.copy() if len(kept) == X.shape[1] else X[:, kept]
