"""A linear tagger as weights for named terms, with pieces traced back to their words."""

from copy import copy
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array

from dask_mlfs._blocks.steps import space_of, steps_of
from dask_mlfs._core.arrays.csr import Array
from dask_mlfs.classification import LinearClassifier
from dask_mlfs.selection import Selector
from dask_mlfs.text import TextVectorizer


class LinearView(NamedTuple):
    vectorizer: TextVectorizer | None
    columns: Array
    """Of the model's input or its vectorizer's output, those that reach the classifier."""
    names: Array
    classifier: LinearClassifier

    @classmethod
    def of(cls, model: Any) -> Self:
        *front, classifier = steps_of(model)
        vectorizer = front.pop(0) if front and isinstance(front[0], TextVectorizer) else None
        is_linear = isinstance(classifier, LinearClassifier) and hasattr(classifier, "weights_")
        if not is_linear or not all(isinstance(step, Selector) for step in front):
            kinds = ", ".join(type(step).__name__ for step in steps_of(model))
            raise ValueError(
                "This needs a fitted LinearClassifier, after at most a vectorizer and selectors, "
                f"as train makes by default. The model has {kinds}."
            )
        names = np.array(space_of(model).feature_names, object)
        columns = np.arange(len(names))
        for selector in front:
            columns = columns[selector.get_support()]
        return cls(vectorizer, columns, names[columns], classifier)

    @property
    def weights(self) -> csr_array:
        return self.classifier.weights_

    @property
    def is_piece(self) -> Array:
        has_pieces = bool(self.vectorizer and self.vectorizer.pieces)
        return np.array([has_pieces and "*" in (name[0], name[-1]) for name in self.names], bool)

    def pieces_of(self, words: Array) -> csr_array:
        """(words, terms) how often each piece is in each word."""
        assert self.vectorizer is not None
        counter = copy(self.vectorizer).set_params(weighting="count")
        counts = counter.set_output(transform="default").transform(words.tolist())[:, self.columns]
        return csr_array(counts @ diags_array(self.is_piece.astype(float)))

    def whole_terms(self) -> tuple[Array, csr_array]:
        """The terms that are not pieces, and the values that each alone gives the classifier."""
        is_piece = self.is_piece
        whole = np.flatnonzero(~is_piece)
        counts = eye_array(len(is_piece), format="csr")[whole]
        if is_piece.any():  # A pair's pieces count for its words.
            counts += self.pieces_of(
                np.array(["" if " " in name else name for name in self.names[whole]])
            )
        idf = getattr(self.vectorizer, "idf_", None) if is_piece.any() else None
        return self.names[whole], counts if idf is None else counts @ diags_array(idf[self.columns])
