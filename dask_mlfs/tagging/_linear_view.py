"""A linear tagger as weights for named terms, with pieces traced back to their words."""

from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from dask_mlfs._blocks.steps import space_of, steps_of
from dask_mlfs._core.arrays.csr import Array
from dask_mlfs._core.text.pieces import WILDCARD, cut_words
from dask_mlfs.classification import LinearClassifier
from dask_mlfs.selection import Selector
from dask_mlfs.text import TextVectorizer


class LinearView(NamedTuple):
    vectorizer: TextVectorizer | None
    classifier: LinearClassifier
    columns: Array
    """Of the model's input or its vectorizer's output, those that reach the classifier."""
    names: Array
    n_terms: int
    """How many of them, at the front, the vectorizer finds in text."""
    is_piece: Array

    @classmethod
    def of(cls, model: Any) -> Self:
        *front, classifier = steps = steps_of(model)
        vectorizer = front.pop(0) if front and isinstance(front[0], TextVectorizer) else None
        is_linear = isinstance(classifier, LinearClassifier) and hasattr(classifier, "weights_")
        if not is_linear or not all(isinstance(step, Selector) for step in front):
            kinds = ", ".join(type(step).__name__ for step in steps)
            raise ValueError(
                "This needs a fitted LinearClassifier, after at most a vectorizer and selectors, "
                f"as train makes by default. The model has {kinds}."
            )
        space = space_of(model)
        names = np.array(space.feature_names, object)[space.needed]
        n_terms = int(space.needed.searchsorted(len(vectorizer.terms_))) if vectorizer else 0
        is_piece = np.zeros(len(names), bool)
        if vectorizer and vectorizer.pieces:
            is_piece[:n_terms] = [WILDCARD in (term[0], term[-1]) for term in names[:n_terms]]
        return cls(vectorizer, classifier, space.needed, names, n_terms, is_piece)

    def columns_of(self, terms: pa.Array) -> Array:
        """Each term's column, or -1."""
        known = pa.array(self.names[: self.n_terms], pa.large_string())
        return pc.index_in(terms, known).fill_null(-1).to_numpy()

    def pieces_of(self, words: pa.Array) -> csr_array:
        """(words, columns) how often each piece is in each word."""
        pieces, within = cut_words(words, np.ones(len(words), bool))
        columns = self.columns_of(pieces)
        known = np.flatnonzero((columns >= 0) & self.is_piece[columns])
        shape = len(pieces), len(self.names)
        return within @ csr_array((np.ones(len(known)), (known, columns[known])), shape)
