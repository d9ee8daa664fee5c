"""`keywords`: the terms that matter for each label."""

from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array, diags_array, eye_array

from dask_mlfs._blocks.chunks import Reduction, add_fields, map_chunks, map_reduce
from dask_mlfs._blocks.estimator import check_count, require_varying_labels
from dask_mlfs._blocks.graph import share
from dask_mlfs._blocks.inputs import Source, open_features, open_labels
from dask_mlfs._blocks.run import compute
from dask_mlfs._core.arrays.csr import Array, to_csr
from dask_mlfs._core.arrays.scaling import unit_rows
from dask_mlfs._core.text.other_columns import NOMINAL, OtherFeatures
from dask_mlfs._core.text.vocabulary import Weighting
from dask_mlfs._passes.selection.keywords import find_keywords
from dask_mlfs._passes.survey import SurveyedData, survey
from dask_mlfs.io import Dataset
from dask_mlfs.tagging._derive import vectorize
from dask_mlfs.tagging._linear_view import LinearView

if TYPE_CHECKING:
    import pandas as pd

_LABELS_AT_ONCE = 256


def keywords(source: Any, n: int = 10) -> "pd.DataFrame":
    """Each label's most telling terms, best first, and whether each speaks for it or against it.

    Parameters
    ----------
    source : Dataset, or a fitted tagger that ends in a `LinearClassifier`
        Text is read as whole words; for other terms, `vectorize` it first. A number beside the
        text counts as present where it is above its mean. So does, in data that is not text, a
        feature that most rows have.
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
    if not isinstance(source, Dataset) and not hasattr(source, "fit"):
        raise ValueError(
            f"keywords takes a Dataset or a tagger, not a {type(source).__name__}. "
            "Get one from mlfs.read or mlfs.load_model."
        )
    find = _of_data if isinstance(source, Dataset) else _of_tagger
    return pd.DataFrame(find(source, count))


def _of_data(dataset: Dataset, count: int) -> dict[str, Any]:
    terms = vectorize(dataset)
    features, labels = open_features(terms.X), open_labels(terms.Y)
    data = survey(features, labels, bin_values=False)
    require_varying_labels(data.positives, data.n_rows)
    amounts = _amounts(terms, data)
    if len(amounts):
        data = survey(_above_their_means(features, data, amounts), labels, bin_values=False)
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


def _amounts(terms: Dataset, data: SurveyedData) -> Array:
    """The features of which it says little that they are not 0."""
    if not terms.vectorizer:
        return np.flatnonzero(2 * data.columns.present > data.n_rows)
    others = OtherFeatures.from_state(terms.vectorizer)
    is_amount = np.zeros(data.n_features, bool)
    is_amount[data.n_features - len(others.names) :] = others.widths != NOMINAL
    return np.flatnonzero(is_amount)


def _above_their_means(features: Source, data: SurveyedData, columns: Array) -> Source:
    [totals] = compute([map_reduce(Reduction(_column_sums, add_fields), data.X)], "averaging")
    means = totals[columns] / data.n_rows
    return features._replace(chunks=map_chunks(_cut_at, data.X, share(columns), share(means)))


def _column_sums(X: csr_array) -> Array:
    return X.sum(axis=0, dtype=float)


def _cut_at(X: csr_array, columns: Array, means: Array) -> csr_array:
    """Whether each feature is present. One of `columns` is, where it is above its mean."""
    present = X != 0
    present.data[np.isin(present.indices, columns)] = False
    above = to_csr(X[:, columns].toarray() > means)
    return present + csr_array((above.data, columns[above.indices], above.indptr), X.shape)


def _of_tagger(model: Any, count: int) -> dict[str, Any]:
    view = LinearView.of(model)
    terms, alone = _each_term_alone(view)
    weights, by_column = view.classifier.weights_.T.tocsr(), alone.T.tocsr()
    best, effects = [], []
    # A piece's weight reaches many words, so all labels' effects may not fit at once.
    for start in range(0, weights.shape[0], _LABELS_AT_ONCE):
        block = weights[start : start + _LABELS_AT_ONCE] @ by_column
        for first, last in pairwise(block.indptr):
            order = first + np.argsort(-np.abs(block.data[first:last]))[:count]
            best.append(block.indices[order])
            effects.append(block.data[order])
    labels = np.repeat(np.arange(len(best)), list(map(len, best)))
    effect = np.concatenate(effects)
    return {
        "label": view.classifier.label_names_[labels],
        "term": terms[np.concatenate(best)],
        "sign": np.sign(effect).astype(int),
        "score": np.abs(effect),
        "label_documents": view.classifier.label_counts_[labels],
    }


def _each_term_alone(view: LinearView) -> tuple[Array, csr_array]:
    """The terms to list, and the row that the classifier gets for each, with its pieces."""
    values, listed = eye_array(len(view.names), format="csr"), np.arange(len(view.names))
    if view.vectorizer and view.is_piece.any():
        is_word = ~view.is_piece & (listed < view.n_terms) & [" " not in n for n in view.names]
        pieces = view.pieces_of(pa.array(np.where(is_word, view.names, ""), pa.large_string()))
        # A selector may keep a piece and none of its words. That piece has to speak for itself.
        listed = np.flatnonzero(pieces.sum(axis=0) == 0)
        values = _weighed(view, (values + pieces)[listed])
    if view.classifier.unit_rows_:
        values = unit_rows(values)
    return view.names[listed], values @ diags_array(_usual_sizes(view))


def _usual_sizes(view: LinearView) -> Array:
    """1 for a term. Another column never comes near that, least of all one number of a vector."""
    sizes = np.ones(len(view.names))
    if view.vectorizer:
        others = view.columns[view.n_terms :] - len(view.vectorizer.terms_)
        sizes[view.n_terms :] = view.vectorizer._others.sizes[others]
    return sizes


def _weighed(view: LinearView, counts: csr_array) -> csr_array:
    vectorizer, idf = view.vectorizer, None
    assert vectorizer is not None
    if vectorizer.weighting == "tfidf":
        idf = np.ones(len(view.names))
        idf[: view.n_terms] = vectorizer.idf_[view.columns[: view.n_terms]]
    return Weighting(vectorizer.weighting, vectorizer.sublinear_tf, idf).apply(counts)
