"""The terms that a tagger gets unless it is given a vectorizer."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dask_mlfs._blocks.chunks import Reduction, add_fields, map_reduce
from dask_mlfs._blocks.inputs import open_features, open_texts
from dask_mlfs._blocks.run import compute
from dask_mlfs._blocks.strings import before_python
from dask_mlfs._core.arrays.csr import Array, Matrix, to_csr
from dask_mlfs._core.text.vocabulary import smoothed_idf
from dask_mlfs.classification import LinearClassifier
from dask_mlfs.io import Dataset
from dask_mlfs.io._align import align_features
from dask_mlfs.selection import Selector
from dask_mlfs.tagging._derive import vectorizer_of
from dask_mlfs.text import TextVectorizer

_SHORT_DOCUMENT = 400
_SMALL_CORPUS, _LARGE_CORPUS = 2**23, 2**26
"""In characters. Pairs and pieces add most where text is scarce, and there they cost least."""
_FEW_DOCUMENTS = 1000
"""With fewer, even a term that is in one document is worth keeping."""


def make_vectorizer(X: Any, selector: Any = None, **parameters: Any) -> TextVectorizer:
    """The unfitted vectorizer that `train`, `evaluate` and `compare` use for these documents.

    It weighs terms by sublinear tf-idf. Pairs of words and pieces of words join the words if the
    documents have up to 8 million characters in all, or up to 67 million at 400 or fewer each.

    Parameters
    ----------
    X : list, array or series of str, in memory or in Dask
        It is read once.
    selector : Selector, optional
        The one that will follow. Any but `DMMCEFS` with its conditional rule gets words alone,
        because it would fill its places with the overlapping pieces of a few words.
    **parameters
        Any of `TextVectorizer`, in place of these choices. Another `analyzer` gets no pairs or
        pieces unless you ask for them.

    Examples
    --------
    >>> import dask_mlfs as mlfs
    >>> chosen = mlfs.make_vectorizer(["Wheat exports rose", "Oil fell"], min_df=2)
    >>> chosen.ngram_range, chosen.pieces, chosen.weighting, chosen.min_df
    ((1, 2), True, 'tfidf', 2)
    """
    measuring = map_reduce(Reduction(_measure, add_fields), before_python(open_texts(X).chunks))
    [(n_documents, n_characters)] = compute([measuring], "measuring")
    scarce = n_characters <= np.clip(_SHORT_DOCUMENT * n_documents, _SMALL_CORPUS, _LARGE_CORPUS)
    by_script = parameters.get("analyzer", "auto") == "auto"
    subwords = bool(scarce) and by_script and takes_overlapping_terms(selector)
    return TextVectorizer(
        min_df=1 if n_documents < _FEW_DOCUMENTS else 2,
        ngram_range=(1, 2) if subwords else (1, 1),
        pieces=subwords,
        weighting="tfidf",
        sublinear_tf=True,
    ).set_params(**parameters)


def with_counts_weighted(data: Dataset, steps: Sequence[Any]) -> Dataset:
    """A corpus of counts as sublinear tf-idf, if `steps` take it straight to a linear tagger.

    As counts, the commonest words would drown the rest.
    """
    match steps:
        case [LinearClassifier()] | [Selector(), LinearClassifier()]:
            vectorizer = vectorizer_of(data)
        case _:
            return data
    if vectorizer is None or vectorizer.weighting != "count":
        return data
    counting = map_reduce(Reduction(_count_documents, add_fields), open_features(data.X).chunks)
    [(n_documents, by_feature)] = compute([counting], "counting documents")
    vectorizer.set_params(weighting="tfidf", sublinear_tf=True)
    vectorizer.idf_ = smoothed_idf(n_documents, by_feature[: len(vectorizer.terms_)])
    return align_features(data, replace(data, vectorizer=vectorizer.state()), "the corpus")


def takes_overlapping_terms(selector: Any) -> bool:
    """Whether a selector, or none, does well among terms that say much the same."""
    return selector is None or getattr(selector, "redundancy", None) == "conditional"


def _measure(documents: Array | pa.Array) -> Array:
    """What is not text is left for the vectorizer to refuse."""
    if isinstance(documents, pa.Array):
        return np.array([len(documents), pc.utf8_length(documents).to_numpy().sum()])
    return np.array([len(documents), sum(len(each) for each in documents if isinstance(each, str))])


def _count_documents(X: Matrix) -> tuple[int, Array]:
    return X.shape[0], np.bincount(to_csr(X).indices, minlength=X.shape[1])
