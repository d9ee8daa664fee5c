"""`TextVectorizer`."""

import re
import warnings
from collections.abc import Collection, Sequence
from typing import Any, Literal, Self
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array, issparse
from sklearn import get_config
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from dask_mlfs._blocks.chunks import Chunks, Reduction, map_chunks, map_reduce
from dask_mlfs._blocks.containers import to_frame
from dask_mlfs._blocks.estimator import check_count, check_number, check_option, forget_fit
from dask_mlfs._blocks.graph import evaluate, share
from dask_mlfs._blocks.inputs import Source, deliver, documents_in, open_documents
from dask_mlfs._blocks.keep import keep, keep_collection
from dask_mlfs._blocks.names import Names, as_array, named
from dask_mlfs._blocks.run import compute, unscheduled
from dask_mlfs._blocks.shuffles import require_repeatable
from dask_mlfs._blocks.strings import before_python
from dask_mlfs._core.arrays.cleaning import ChunkPosition
from dask_mlfs._core.arrays.csr import Array
from dask_mlfs._core.text.other_columns import (
    OtherFeatures,
    append_features,
    merge_tallies,
    tally_columns,
)
from dask_mlfs._core.text.terms import Analyzer, count_terms
from dask_mlfs._core.text.vocabulary import VocabularySlice, Weighting, smoothed_idf, weigh_terms
from dask_mlfs._core.text.words import normalize
from dask_mlfs._passes.vocabulary import SLICE_TERMS, find_vocabulary, weigh_chunks

_LONGEST_NGRAM = 32
_in_arrow: WeakKeyDictionary[Any, tuple[Array, pa.Array]] = WeakKeyDictionary()
"""Each vectorizer's `terms_`, and the same as Arrow's strings. It is never saved or sent."""


class TextVectorizer(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Turn documents into a sparse matrix of terms, with a vocabulary from all the chunks.

    With any `analyzer` but the default, the terms and values are those of scikit-learn's
    `CountVectorizer` and `TfidfVectorizer`. If `read` was given `text=` and `features=`, those
    other columns follow the terms, standardized and on the scale of tf-idf.

    Parameters
    ----------
    min_df, max_df : int or float
        Keep the terms that are in at least, and at most, this number or share of the documents.
        `min_df` holds for the values of nominal columns too.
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
    other_names_ : ndarray of str
        The features after the terms, such as year, embedding[0] and site=cooking.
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
    other_features_: tuple[Array, ...]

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
        rows = open_documents(X)
        with unscheduled(rows.is_small):
            self._learn(self._count_once(rows), rows)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """`fit` and `transform`, tokenizing once. Large counts wait in temporary files."""
        rows = open_documents(X)
        require_repeatable(rows.chunks, "X")
        with unscheduled(rows.is_small):
            counted = self._count_once(rows)
            terms = self._weigh(counted._replace(lengths=self._learn(counted, rows)), rows)
        terms = keep_collection(terms) if len(self.terms_) > SLICE_TERMS else terms
        return self._as_configured(terms, X)

    def transform(self, X: Any) -> Any:
        """A `csr_array` or, lazily for Dask input, a Dask array of them."""
        check_is_fitted(self)
        rows = open_documents(X)
        if rows.is_small and self._takes_text_alone and not rows.empty.dtype.names:
            [documents] = evaluate(rows.chunks.parts, {})
            return self._as_configured(named(self._vectorize(documents), Names(self.terms_)), X)
        self._others.require_in(rows.empty.dtype)
        return self._as_configured(self._weigh(self._count(rows), rows), X)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Give a "pandas" frame of sparse columns, or a dense "polars" one, for input in memory."""
        check_option(transform, "transform", (None, "default", "pandas", "polars"))
        if transform:
            # scikit-learn's clone copies this attribute.
            self._sklearn_output_config = {"transform": transform}
        return self

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The terms, and after them any `other_names_`."""
        check_is_fitted(self)
        return np.concatenate([self.terms_, self.other_names_])

    @property
    def other_names_(self) -> Array:
        """The features that it makes of the columns beside the text."""
        return self._others.names

    @property
    def vocabulary_(self) -> dict[str, int]:
        """Each term's column."""
        return {term: column for column, term in enumerate(self.terms_)}

    def state(self) -> dict[str, Any]:
        """What `from_state` needs besides the features' names, in types that JSON holds."""
        parameters = {
            name: sorted(value) if isinstance(value, set | frozenset) else np.array(value).tolist()
            for name, value in self.get_params().items()
        }
        state = {"parameters": parameters, "idf": self.idf_.tolist() if self._is_tfidf else None}
        return state | {"others": self._others.state()} if len(self.other_names_) else state

    @classmethod
    def from_state(
        cls, state: dict[str, Any], names: Sequence[str], text_columns: Sequence[str] | None = None
    ) -> Self:
        """The fitted vectorizer of a prepared corpus, from the fields of its `Dataset`."""
        vectorizer = cls(**state["parameters"])
        if text_columns:
            vectorizer.text_columns_ = as_array(text_columns)
        vectorizer._set_others(OtherFeatures.from_state(state))
        vectorizer.terms_ = np.array(names[: len(names) - len(vectorizer.other_names_)], object)
        if vectorizer._is_tfidf:
            vectorizer.idf_ = np.array(state["idf"])
        return vectorizer

    @property
    def _is_tfidf(self) -> bool:
        return self.weighting == "tfidf"

    @property
    def _takes_text_alone(self) -> bool:
        return not hasattr(self, "other_features_")

    @property
    def _weighting(self) -> Weighting:
        return Weighting(self.weighting, self.sublinear_tf, self.idf_ if self._is_tfidf else None)

    @property
    def _arrow_terms(self) -> pa.Array:
        if self not in _in_arrow or _in_arrow[self][0] is not self.terms_:
            _in_arrow[self] = self.terms_, pa.array(self.terms_, pa.large_string())
        return _in_arrow[self][1]

    @property
    def _others(self) -> OtherFeatures:
        if self._takes_text_alone:
            return OtherFeatures.from_state(None)
        return OtherFeatures(*self.other_features_)

    def _set_others(self, others: OtherFeatures) -> None:
        if len(others.names):
            self.other_features_ = tuple(others)
        elif hasattr(self, "other_features_"):
            del self.other_features_

    def _narrow(self, kept: Array) -> None:
        """Forget all but some features. Tf-idf rows then have length 1 over those terms."""
        n_terms = len(self.terms_)
        self.n_candidates_ = n_terms + len(self.other_names_)
        self._set_others(self._others.take(kept[kept >= n_terms] - n_terms))
        self.terms_ = self.terms_[kept[kept < n_terms]]
        if self._is_tfidf:
            self.idf_ = self.idf_[kept[kept < n_terms]]

    def _vectorize(self, documents: Array) -> csr_array:
        """A few documents, with no graph, which would take longer to make than they do."""
        counted = count_terms(documents, self._checked_analyzer(), ChunkPosition(0, 0))
        weighting = self._weighting
        vocabulary = [VocabularySlice(0, self._arrow_terms, weighting.idf)]
        return weigh_terms(vocabulary, counted, weighting, len(self.terms_))

    def _count(self, rows: Source) -> Chunks:
        texts = before_python(documents_in(rows).chunks)
        return map_chunks(count_terms, texts, self._checked_analyzer(), texts.positions())

    def _count_once(self, rows: Source) -> Chunks:
        return Chunks(keep(self._count(rows).parts, "tokenizing"))

    def _learn(self, counted: Chunks, rows: Source) -> list[int]:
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
        if rows.names.read_from:
            self.text_columns_ = as_array(rows.names.read_from)
        if rows.empty.dtype.names:
            self._learn_others(rows, sum(lengths))
        if self._is_tfidf:
            self.idf_ = smoothed_idf(sum(lengths), tally["documents"].to_numpy())
        return lengths

    def _learn_others(self, rows: Source, n_rows: int) -> None:
        tallying = map_reduce(Reduction(tally_columns, merge_tallies), rows.chunks)
        [found] = compute([tallying], "measuring columns")
        for column in found.seldom_repeating():
            warnings.warn(
                f"Nearly every row has its own value in the column {column!r}, so it says nothing "
                "of new rows. Leave an id out, and give a date as a number, such as its year.",
                stacklevel=2,
            )
        fewest_rows = self.min_df * n_rows if isinstance(self.min_df, float) else self.min_df
        common = found.without_rare_values(fewest_rows)
        self._set_others(OtherFeatures.learn(common, rows.empty.dtype, self.terms_))

    def _weigh(self, counted: Chunks, rows: Source, others: Chunks | None = None) -> Any:
        """The features of the columns beside the text are made from `rows`, unless given."""
        chunks = weigh_chunks(counted, self._arrow_terms, self._weighting)
        names = self.get_feature_names_out()
        dtype = float if self._is_tfidf or len(self.other_names_) else np.int64
        if len(self.other_names_):
            others = others or map_chunks(OtherFeatures.apply, share(self._others), rows.chunks)
            # A selection may have kept no term at all.
            joined = map_chunks(append_features, chunks, others) if len(self.terms_) else others
            chunks = joined._replace(lengths=chunks.lengths)
        empty = csr_array((0, len(names)), dtype=dtype)
        return deliver(chunks, rows, empty, Names(names, None, self._others.columns.tolist()))

    def _as_configured(self, terms: Any, texts: Any) -> Any:
        config = getattr(self, "_sklearn_output_config", {})
        kind = config.get("transform", get_config()["transform_output"])
        if kind == "default" or not issparse(terms):
            return terms
        index = texts.index if hasattr(texts, "iloc") else None
        return to_frame(terms, self.get_feature_names_out(), kind, index)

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
