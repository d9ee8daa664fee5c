"""`keywords`: the terms that matter for each label."""

from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.sparse import csr_array

from dask_mlfs._blocks.chunks import Reduction, add_fields, map_chunks, map_reduce
from dask_mlfs._blocks.estimator import check_count, require_varying_labels
from dask_mlfs._blocks.graph import share
from dask_mlfs._blocks.inputs import Source, open_features, open_labels
from dask_mlfs._blocks.run import compute
from dask_mlfs._core.arrays.csr import Array, Matrix, row_ids, to_csr
from dask_mlfs._core.arrays.scaling import unit_rows
from dask_mlfs._passes.selection.keywords import find_keywords
from dask_mlfs._passes.survey import SurveyedData, survey
from dask_mlfs.io import Dataset
from dask_mlfs.tagging._derive import vectorize
from dask_mlfs.tagging._linear_view import LinearView

if TYPE_CHECKING:
    import pandas as pd


def keywords(source: Any, n: int = 10) -> "pd.DataFrame":
    """Each label's most telling terms, best first, and whether each speaks for it or against it.

    Parameters
    ----------
    source : Dataset, or a fitted tagger that ends in a `LinearClassifier`
        Text is read as whole words; for other terms, `vectorize` it first. In numeric data that is
        not terms, a feature that most rows have counts as present where it is above its mean.
    n : int
        The most terms for each label.

    Returns
    -------
    DataFrame
        A row for each `label` and `term`, with a `sign` of +1 or -1 and a `score`. For data, that
        is their mutual information, and there are the `documents` that have both, the
        `label_documents` and `term_documents` that have each, and the `lift`: how many times as
        often as by chance they meet. For a tagger, it is the size of what the term alone adds to
        the label's margin, with a word's pieces, and there are the `label_documents`.

    Examples
    --------
    >>> import pandas as pd
    >>> import dask_mlfs as mlfs
    >>> texts = ["crude oil", "oil price", "wheat price", "wheat crop"]
    >>> frame = pd.DataFrame({"text": texts, "tags": [["fuel"], ["fuel"], [], []]})
    >>> mlfs.keywords(mlfs.read(frame), n=2)[["label", "term", "sign", "documents", "lift"]]
      label   term  sign  documents  lift
    0  fuel    oil     1          2   2.0
    1  fuel  wheat    -1          0   0.0
    """
    import pandas as pd

    count = check_count(n, "n")
    find = _of_data if isinstance(source, Dataset) else _of_tagger
    return pd.DataFrame(find(source, count))


def _of_data(dataset: Dataset, count: int) -> dict[str, Any]:
    terms = vectorize(dataset)
    features, labels = open_features(terms.X), open_labels(terms.Y)
    data = survey(features, labels, bin_values=False)
    require_varying_labels(data.positives, data.n_rows)
    if not terms.vectorizer and (2 * data.columns.present > data.n_rows).any():
        data = survey(_above_their_means(features, data), labels, bin_values=False)
    found = find_keywords(data, min(count, data.n_features))
    with_label, with_term = data.positives[found.labels], data.columns.present[found.features]
    lift = found.together * data.n_rows / with_label / with_term
    return {
        "label": labels.names[found.labels],
        "term": [terms.feature_names[feature] for feature in found.features],
        "sign": np.where(lift > 1, 1, -1),
        "score": found.information,
        "documents": found.together.astype(int),
        "label_documents": with_label,
        "term_documents": with_term,
        "lift": lift,
    }


def _above_their_means(features: Source, data: SurveyedData) -> Source:
    [totals] = compute([map_reduce(Reduction(_column_sums, add_fields), data.X)], "averaging")
    common = np.flatnonzero(2 * data.columns.present > data.n_rows)
    cuts = share((common, totals[common] / data.n_rows))
    return features._replace(chunks=map_chunks(_cut_at, data.X, cuts))


def _column_sums(X: csr_array) -> Array:
    return X.sum(axis=0, dtype=float)


def _cut_at(X: csr_array, cuts: tuple[Array, Array]) -> Matrix:
    common, means = cuts
    rare = np.ones(X.shape[1], bool)
    rare[common] = False
    above = to_csr(X[:, common].toarray() > means)
    moved = csr_array((above.data, common[above.indices], above.indptr), X.shape)
    return to_csr(X.multiply(rare).tocsr() != 0) + moved


def _of_tagger(model: Any, count: int) -> dict[str, Any]:
    view = LinearView.of(model)
    terms, alone = view.whole_terms()
    effects = csr_array((unit_rows(alone) if view.classifier.unit_rows_ else alone) @ view.weights)
    by_label = effects.T.tocsr()
    labels = row_ids(by_label)
    order = np.lexsort((-np.abs(by_label.data), labels))
    best = order[np.arange(len(order)) - by_label.indptr[labels] < count]
    return {
        "label": view.classifier.label_names_[labels[best]],
        "term": terms[by_label.indices[best]],
        "sign": np.sign(by_label.data[best]).astype(int),
        "score": np.abs(by_label.data[best]),
        "label_documents": view.classifier.label_counts_[labels[best]],
    }
