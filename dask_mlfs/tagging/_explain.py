"""`explain`: the terms that gave each document its tags."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack

from dask_mlfs._blocks.chunks import map_chunks
from dask_mlfs._blocks.estimator import check_count
from dask_mlfs._blocks.graph import call, share
from dask_mlfs._blocks.inputs import aligned, open_features, open_texts
from dask_mlfs._blocks.run import compute
from dask_mlfs._core.arrays.cleaning import ChunkPosition
from dask_mlfs._core.arrays.csr import Array, Matrix, row_ids, to_csr
from dask_mlfs._core.arrays.scaling import unit_rows
from dask_mlfs._core.text.terms import count_terms
from dask_mlfs.tagging._apply import as_dataset, transform
from dask_mlfs.tagging._linear_view import LinearView

if TYPE_CHECKING:
    from dask_mlfs.tagging._explanation import Explanation

_DOCUMENTS_SHOWN = 20


class _Table(NamedTuple):
    row: Array
    label: Array
    term: Array
    contribution: Array
    bias: Array
    margin: Array


def explain(data: Any, model: Any, *, top: int | None = None) -> "Explanation":
    """What each term of a document added to the margin of each tag that it got.

    Parameters
    ----------
    data : str, list of str, frame, or Dataset
        As for `tag`.
    model : a fitted tagger that ends in a `LinearClassifier`
    top : int, optional
        Explain each row's this many best labels, in place of its tags.

    Returns
    -------
    DataFrame
        In memory, with a row for each `row` (and its `id`, if any), `label` and `term`, the best
        tag and the largest `contribution` first. A tag's contributions and its `bias` add up to
        its `margin`, which is the value of `decision_function`. A word's contribution includes
        those of its pieces. A tag that rests on its bias alone has one row, whose term is "". In a
        notebook, it shows the first documents with their words marked.

    Examples
    --------
    >>> import dask_mlfs as mlfs
    >>> tagger = mlfs.train(mlfs.datasets.make_text(100), mlfs.LinearClassifier())
    >>> mlfs.explain("a recipe for the oven", tagger, top=1).columns.tolist()
    ['row', 'label', 'term', 'contribution', 'bias', 'margin']
    """
    from dask_mlfs.tagging._explanation import Explanation

    view, data = LinearView.of(model), as_dataset(data, model)
    if not view.classifier.multilabel_ and len(view.classifier.classes_) == 2:
        raise ValueError("Two classes share one margin. Fit the model on a column of 0 and 1.")
    tagger = view.classifier._tagger(None if top is None else check_count(top, "top"))
    features, texts = open_features(transform(data, model).X).chunks, None
    if data.is_text:
        features, texts = aligned(features, open_texts(data.X).chunks)
    else:
        [features] = aligned(features)
    found = map_chunks(_explain, features, texts, features.positions(), share(view), share(tagger))
    columns = zip(*compute(found.parts, "explaining"), strict=True)
    table = Explanation(_Table._make(map(np.concatenate, columns))._asdict())
    if data.ids is not None:
        table.insert(1, "id", data.ids.compute()[table["row"]])
    if texts:
        [table.attrs["texts"]] = compute([call(_first, texts.parts[0])], "explaining")
        table.attrs["other_columns"] = view.names[view.n_terms :].tolist()
    return table


def _first(texts: Array) -> list[str]:
    return list(texts[:_DOCUMENTS_SHOWN])


def _explain(
    X: Matrix,
    texts: Array | None,
    position: ChunkPosition,
    view: LinearView,
    tagger: Callable[[Matrix], csr_array],
) -> _Table:
    tags, classifier = tagger(X), view.classifier
    rows, labels = row_ids(tags), tags.indices
    values = unit_rows(to_csr(X)) if classifier.unit_rows_ else to_csr(X)
    added, names = values[rows].astype(float), view.names  # A row for each tag.
    if added.nnz:
        added.data *= classifier.weights_[added.indices, labels[row_ids(added)]]
    added.eliminate_zeros()
    biases = classifier.intercept_[labels]
    margins = biases + added.sum(axis=1)
    if texts is not None and view.is_piece.any():
        added, names = _credit_words(view, added, texts, rows, position)

    bare = np.flatnonzero(np.diff(added.indptr) == 0)
    tag = np.r_[row_ids(added), bare]
    terms = np.r_[names[added.indices], np.full(len(bare), "", object)]
    contributions = np.r_[added.data, np.zeros(len(bare))]
    order = np.lexsort((-contributions, tag))
    tag = tag[order]
    assert position.start is not None
    return _Table(
        row=rows[tag].astype(np.int64) + position.start,
        label=classifier.label_names_[labels[tag]],
        term=terms[order],
        contribution=contributions[order],
        bias=biases[tag],
        margin=margins[tag],
    )


def _credit_words(
    view: LinearView, added: csr_array, texts: Array, rows: Array, position: ChunkPosition
) -> tuple[csr_array, Array]:
    """Share what each piece `added` among the words that hold it. Gives the columns' names too."""
    assert view.vectorizer is not None
    analyzer = view.vectorizer._checked_analyzer()._replace(pieces=False, ngram_range=(1, 1))
    words, counts = count_terms(texts, analyzer, position)
    counts, pieces = counts[rows], view.pieces_of(words)
    occurrences = counts @ pieces
    credits = counts.multiply(added.multiply(occurrences.power(-1)) @ pieces.T).tocsr()
    rest = added - added.multiply(occurrences > 0)

    # A word that is a term itself has one column for both. Any other gets a new one.
    own, n_names = view.columns_of(words), len(view.names)
    columns = np.where(own >= 0, own, n_names + np.arange(len(words)))
    total = hstack([rest, csr_array(credits.shape)], "csr")
    total += csr_array((credits.data, columns[credits.indices], credits.indptr), total.shape)
    return total, np.r_[view.names, words.to_numpy(zero_copy_only=False)]
