"""`explain`: the terms that gave each document its tags."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.sparse import csr_array
from sklearn.base import clone

from dask_mlfs._blocks.chunks import map_chunks
from dask_mlfs._blocks.estimator import check_count
from dask_mlfs._blocks.graph import share
from dask_mlfs._blocks.inputs import aligned, open_features, open_rows
from dask_mlfs._blocks.run import compute
from dask_mlfs._core.arrays.cleaning import ChunkPosition
from dask_mlfs._core.arrays.csr import Array, Matrix, row_ids, to_csr
from dask_mlfs._core.arrays.scaling import unit_rows
from dask_mlfs._core.text.terms import Analyzer, count_terms
from dask_mlfs.tagging._apply import as_dataset, transform
from dask_mlfs.tagging._linear_view import LinearView

if TYPE_CHECKING:
    from dask_mlfs.tagging._explanation import Explanation

_COLUMNS = ("row", "label", "term", "contribution", "bias", "margin")
_DOCUMENTS_SHOWN = 20


def explain(data: Any, model: Any, *, top: int | None = None) -> "Explanation":
    """What each term of a document added to the margin of each tag that it got.

    Parameters
    ----------
    data : str, list of str, or Dataset
    model : a fitted tagger that ends in a `LinearClassifier`
    top : int, optional
        Explain each row's this many best labels, in place of its tags.

    Returns
    -------
    DataFrame
        A row for each `row`, `label` and `term`, with the best tag and the largest `contribution`
        first. A tag's contributions and its `bias` add up to its `margin`, which is the value of
        `decision_function`. A word's contribution includes those of its pieces. In a notebook, it
        shows the first documents with their words marked.

    Examples
    --------
    >>> import dask_mlfs as mlfs
    >>> tagger = mlfs.train(mlfs.datasets.make_text(500))
    >>> mlfs.explain("a recipe for the oven", tagger, top=1).columns.tolist()
    ['row', 'label', 'term', 'contribution', 'bias', 'margin']
    """
    from dask_mlfs.tagging._explanation import Explanation

    view, data = LinearView.of(model), as_dataset(data)
    if not view.classifier.multilabel_ and len(view.classifier.classes_) == 2:
        raise ValueError("Two classes share one margin. Fit the model on a column of 0 and 1.")
    tagger = view.classifier._tagger(None if top is None else check_count(top, "top"))
    features = open_features(transform(data, model).X).chunks
    features, texts = aligned(features, open_rows(data.X).chunks)
    has_pieces = data.is_text and view.is_piece.any()
    words = _word_analyzer(view) if has_pieces else None
    found = map_chunks(
        _explain,
        features,
        texts if words else None,
        features.positions(),
        share((view, tagger, words)),
    )
    columns = zip(*compute(found.parts, "explaining"), strict=True)
    table = Explanation(dict(zip(_COLUMNS, map(np.concatenate, columns), strict=True)))
    if data.is_text:
        shown = compute(texts.only([0]).parts, "explaining")[0][:_DOCUMENTS_SHOWN]
        table.attrs["texts"] = list(shown)
    return table


def _word_analyzer(view: LinearView) -> Analyzer:
    return clone(view.vectorizer).set_params(pieces=False, ngram_range=(1, 1))._checked_analyzer()


def _explain(
    X: Matrix,
    texts: Array | None,
    position: ChunkPosition,
    known: tuple[LinearView, Callable[[Matrix], csr_array], Analyzer | None],
) -> tuple[Array, ...]:
    view, tagger, analyzer = known
    tags, classifier = tagger(X), view.classifier
    rows, labels = row_ids(tags), tags.indices
    values = unit_rows(to_csr(X)) if classifier.unit_rows_ else to_csr(X)
    added, names = csr_array(values[rows].astype(float)), view.names  # A row for each tag.
    if added.nnz:
        added.data *= view.weights[added.indices, labels[row_ids(added)]]
    if analyzer and texts is not None:
        words, counts = count_terms(texts, analyzer, position)
        added, names = _credit_words(
            view, added, words.to_numpy(zero_copy_only=False), counts[rows]
        )
    added.eliminate_zeros()
    own = row_ids(added)
    order = np.lexsort((-added.data, own))
    biases = classifier.intercept_[labels]
    margins = biases + added.sum(axis=1)
    assert position.start is not None
    by_tag = (
        each[own]
        for each in (
            rows + np.int64(position.start),
            classifier.label_names_[labels],
            biases,
            margins,
        )
    )
    row, label, bias, margin = by_tag
    return row, label, names[added.indices[order]], added.data[order], bias, margin


def _credit_words(
    view: LinearView, added: csr_array, words: Array, counts: csr_array
) -> tuple[csr_array, Array]:
    """`added` over the names of whole terms. A piece is shared among the words that hold it."""
    pieces = view.pieces_of(words)
    per_occurrence = added.multiply(csr_array(counts @ pieces).astype(float).power(-1))
    credits = csr_array(counts.multiply(per_occurrence @ pieces.T))
    is_whole = ~view.is_piece[added.indices]
    names, columns = np.unique(
        np.r_[view.names[added.indices[is_whole]], words[credits.indices]], return_inverse=True
    )
    values, tags = (
        np.r_[added.data[is_whole], credits.data],
        np.r_[row_ids(added)[is_whole], row_ids(credits)],
    )
    return csr_array((values, (tags, columns)), (added.shape[0], len(names))), names
