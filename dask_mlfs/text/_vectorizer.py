"""`TextVectorizer`."""

import re
from collections.abc import Collection, Sequence
from typing import Any, Literal, Self

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array, issparse
from sklearn import get_config
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from dask_mlfs._blocks.chunks import Chunks, map_chunks
from dask_mlfs._blocks.containers import to_frame
from dask_mlfs._blocks.estimator import check_count, check_number, check_option, forget_fit
from dask_mlfs._blocks.inputs import Source, deliver, open_texts
from dask_mlfs._blocks.keep import keep, keep_collection
from dask_mlfs._blocks.names import Names, as_array
from dask_mlfs._blocks.shuffles import require_repeatable
from dask_mlfs._core.arrays.csr import Array
from dask_mlfs._core.text.terms import Analyzer, count_terms
from dask_mlfs._core.text.vocabulary import Weighting
from dask_mlfs._core.text.words import normalize
from dask_mlfs._passes.vocabulary import SLICE_TERMS, find_vocabulary, weigh_chunks

_LONGEST_NGRAM = 32


class TextVectorizer(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Turn documents into a sparse matrix of terms, with a vocabulary from all the chunks.

    With any `analyzer` but the default, the terms and values are those of scikit-learn's
    `CountVectorizer` and `TfidfVectorizer`.

    Parameters
    ----------
    min_df, max_df : int or float
        Keep the terms that are in at least, and at most, this number or share of the documents.
    max_features : int, optional
        Of those, keep only the most used.
    analyzer : {"auto", "word", "char", "char_wb"}
        "auto" finds words in any script. It normalizes them, keeps marks in them, keeps c++, c#,
        .net and node.js whole, and takes characters and short runs of them where a script has no
        spaces. "word" takes runs of letters, digits and underscores. "char" makes n-grams of
        characters, and "char_wb" does so within words.
    ngram_range : (int, int)
        The shortest and the longest n-grams.
    pieces : bool
        Also take each word's pieces of four letters, written as un*, *read* and *ble. With "auto",
        symbols and emoji, ? and ! then count as words too.
    token_pattern : str, optional
        A regular expression whose matches are the words, or those of its one group.
    stop_words : "english" or list of str, optional
        Words to drop before n-grams are made, of words or of characters. `lowercase` applies.
    lowercase : bool
    min_word_length : int, optional
        By default 1, but 2 for "word" with no `token_pattern`.
    weighting : {"count", "binary", "tfidf"}
        Tf-idf is smoothed, and each row has length 1.
    sublinear_tf : bool
        For tf-idf, use 1 + log(count).

    Attributes
    ----------
    terms_ : ndarray of str, of shape (M,)
        Each column's term, sorted.
    idf_ : ndarray of shape (M,)
        For tf-idf only.
    text_columns_ : ndarray of str
        If the documents came from `read`, the columns that held them.
    n_candidates_ : int
        In a tagger that holds only its selected terms, how many there were to select from.

    Examples
    --------
    >>> import dask_mlfs as mlfs
    >>> vectorizer = mlfs.TextVectorizer(min_df=2)
    >>> vectorizer.fit_transform(["Oil, more oil", "oil and wheat", "wheat"]).toarray()
    array([[2, 0],
           [1, 1],
           [0, 1]])
    >>> vectorizer.get_feature_names_out().tolist()
    ['oil', 'wheat']
    """

    terms_: Array
    idf_: Array

    def __init__(
        self,
        *,
        min_df: int | float = 1,
        max_df: int | float = 1.0,
        max_features: int | None = None,
        analyzer: Literal["auto", "word", "char", "char_wb"] = "auto",
        ngram_range: tuple[int, int] = (1, 1),
        pieces: bool = False,
        token_pattern: str | None = None,
        stop_words: str | Collection[str] | None = None,
        lowercase: bool = True,
        min_word_length: int | None = None,
        weighting: Literal["count", "binary", "tfidf"] = "count",
        sublinear_tf: bool = False,
    ) -> None:
        self.min_df = min_df
        self.max_df = max_df
        self.max_features = max_features
        self.analyzer = analyzer
        self.ngram_range = ngram_range
        self.pieces = pieces
        self.token_pattern = token_pattern
        self.stop_words = stop_words
        self.lowercase = lowercase
        self.min_word_length = min_word_length
        self.weighting = weighting
        self.sublinear_tf = sublinear_tf

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the vocabulary of X: a list, array or series of str, in memory or in Dask."""
        texts = open_texts(X)
        self._learn(self._count_once(texts), texts)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """`fit` and `transform`, tokenizing once. Large counts wait in temporary files."""
        texts = open_texts(X)
        require_repeatable(texts.chunks, "X")
        counted = self._count_once(texts)
        terms = self._weigh(counted._replace(lengths=self._learn(counted, texts)), texts)
        terms = keep_collection(terms) if len(self.terms_) > SLICE_TERMS else terms
        return self._as_configured(terms, X)

    def transform(self, X: Any) -> Any:
        """A `csr_array` or, lazily for Dask input, a Dask array of them."""
        check_is_fitted(self)
        texts = open_texts(X)
        return self._as_configured(self._weigh(self._count(texts), texts), X)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Give a "pandas" frame of sparse columns, or a dense "polars" one, for input in memory."""
        check_option(transform, "transform", (None, "default", "pandas", "polars"))
        if transform:
            # scikit-learn's clone copies this attribute.
            self._sklearn_output_config = {"transform": transform}
        return self

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Each column's term."""
        check_is_fitted(self)
        return self.terms_.copy()

    @property
    def vocabulary_(self) -> dict[str, int]:
        """Each term's column."""
        return {term: column for column, term in enumerate(self.terms_)}

    def state(self) -> dict[str, Any]:
        """What `from_state` needs besides the terms, in types that JSON holds."""
        parameters = {
            name: sorted(value) if isinstance(value, set | frozenset) else np.array(value).tolist()
            for name, value in self.get_params().items()
        }
        return {"parameters": parameters, "idf": self.idf_.tolist() if self._is_tfidf else None}

    @classmethod
    def from_state(
        cls, state: dict[str, Any], terms: Sequence[str], text_columns: Sequence[str] | None = None
    ) -> Self:
        """The fitted vectorizer of a prepared corpus, from the fields of its `Dataset`."""
        vectorizer = cls(**state["parameters"])
        if text_columns:
            vectorizer.text_columns_ = as_array(text_columns)
        vectorizer.terms_ = np.array(terms, object)
        if vectorizer._is_tfidf:
            vectorizer.idf_ = np.array(state["idf"])
        return vectorizer

    @property
    def _is_tfidf(self) -> bool:
        return self.weighting == "tfidf"

    def _narrow(self, kept: Array) -> None:
        """Forget all but some terms. Tf-idf rows then have length 1 over those."""
        self.n_candidates_, self.terms_ = len(self.terms_), self.terms_[kept]
        if self._is_tfidf:
            self.idf_ = self.idf_[kept]

    def _count(self, texts: Source) -> Chunks:
        return map_chunks(
            count_terms, texts.chunks, self._checked_analyzer(), texts.chunks.positions()
        )

    def _count_once(self, texts: Source) -> Chunks:
        return Chunks(keep(self._count(texts).parts, "tokenizing"))

    def _learn(self, counted: Chunks, texts: Source) -> list[int]:
        forget_fit(self)
        tally, lengths = find_vocabulary(counted, self.min_df, self.max_df)
        if not len(tally):
            raise ValueError(
                f"No term is left in {sum(lengths)} documents, with min_df={self.min_df} and "
                f"max_df={self.max_df}. Widen those, or see whether the documents hold only stop "
                "words and punctuation."
            )
        if self.max_features and self.max_features < len(tally):
            uses = tally["documents" if self.weighting == "binary" else "uses"].to_numpy()
            # This unstable sort, on this type, breaks ties as scikit-learn's does.
            commonest = (-uses.astype(float if self._is_tfidf else np.int64)).argsort()
            tally = tally.take(np.sort(commonest[: self.max_features]))
        self.terms_ = tally["term"].to_numpy()
        if texts.names.read_from:
            self.text_columns_ = as_array(texts.names.read_from)
        if self._is_tfidf:
            self.idf_ = np.log((1 + sum(lengths)) / (1 + tally["documents"].to_numpy())) + 1
        return lengths

    def _weigh(self, counted: Chunks, texts: Source) -> Any:
        vocabulary = pa.array(self.terms_, pa.large_string())
        weighting = Weighting(
            self.weighting, self.sublinear_tf, self.idf_ if self._is_tfidf else None
        )
        empty = csr_array((0, len(self.terms_)), dtype=float if self._is_tfidf else np.int64)
        chunks = weigh_chunks(counted, vocabulary, weighting)
        return deliver(chunks, texts, empty, Names(self.terms_))

    def _as_configured(self, terms: Any, texts: Any) -> Any:
        config = getattr(self, "_sklearn_output_config", {})
        kind = config.get("transform", get_config()["transform_output"])
        if kind == "default" or not issparse(terms):
            return terms
        return to_frame(terms, self.terms_, kind, texts.index if hasattr(texts, "iloc") else None)

    def _checked_analyzer(self) -> Analyzer:
        check_option(self.analyzer, "analyzer", ("auto", "word", "char", "char_wb"))
        check_option(self.weighting, "weighting", ("count", "binary", "tfidf"))
        for name, value in (("min_df", self.min_df), ("max_df", self.max_df)):
            check_number(value, name, 0, 1 if isinstance(value, float) else np.inf)
        if self.max_features is not None:
            check_count(self.max_features, "max_features")
        if np.shape(self.ngram_range) != (2,):
            raise ValueError(f"ngram_range must be two lengths, not {self.ngram_range!r}.")
        shortest, longest = (check_count(n, "Each end of ngram_range") for n in self.ngram_range)
        check_number(longest, "The end of ngram_range", shortest, _LONGEST_NGRAM)
        if self.analyzer in ("char", "char_wb") and (self.pieces or self.token_pattern):
            raise ValueError(
                f"pieces and token_pattern need words, not analyzer={self.analyzer!r}."
            )
        if self.token_pattern is not None:
            _check_pattern(self.token_pattern)
        length = self.min_word_length
        if length is None:
            length = 2 if self.analyzer == "word" and not self.token_pattern else 1
        return Analyzer(
            unit=self.analyzer,
            ngram_range=(shortest, longest),
            lowercase=self.lowercase,
            stop_words=self._stop_words(),
            min_word_length=check_count(length, "min_word_length"),
            token_pattern=self.token_pattern,
            pieces=bool(self.pieces),
        )

    def _stop_words(self) -> list[str]:
        words = () if self.stop_words is None else self.stop_words
        if isinstance(words, str):
            from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

            check_option(words, "stop_words, unless a list,", ("english",))
            words = ENGLISH_STOP_WORDS
        if self.analyzer == "auto":
            return sorted(normalize(word, self.lowercase) for word in words)
        return sorted(word.lower() if self.lowercase else word for word in words)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags


def _check_pattern(pattern: Any) -> None:
    if not isinstance(pattern, str) or not pattern:
        raise ValueError(f"token_pattern must be a regular expression as a str, not {pattern!r}.")
    try:
        groups = re.compile(pattern).groups
    except re.error as error:
        raise ValueError(f"token_pattern is not a regular expression: {error}.") from None
    if groups > 1:
        raise ValueError(f"token_pattern has {groups} groups, and may have one. Write (?:...).")
