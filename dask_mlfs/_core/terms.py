"""From documents to term counts, with scikit-learn's tokens, in native code.

Tokens become integers at once. An n-gram is then a pair of integers, the (n - 1)-gram and one more
token, and only the distinct ones are ever spelled out.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array, hstack

from dask_mlfs._core.cleaning import Place
from dask_mlfs._core.csr import Array, assemble
from dask_mlfs._core.jit import kernel
from dask_mlfs._core.words import spell, split_words

_WHITESPACE_RUN = re.compile(r"\s\s+")


class Analyzer(NamedTuple):
    """What counts as a term. `unit` is "word", "char" or "char_wb"."""

    unit: str
    ngram_range: tuple[int, int]
    lowercase: bool
    stop_words: list[str]
    min_word_length: int


class Counted(NamedTuple):
    """A chunk of documents against its own terms, in no order."""

    terms: pa.Array
    counts: csr_array


class _Tokens(NamedTuple):
    names: pa.Array
    ids: Array
    documents: Array
    """Where each document starts in `ids`, and where the last one ends."""
    runs: Array
    """The same for the stretches that an n-gram may not leave."""


def count_terms(documents: Array, analyzer: Analyzer, place: Place) -> Counted:
    """Tokenize a chunk."""
    for row, document in enumerate(documents):
        if not isinstance(document, str):
            raise ValueError(
                f"X has {document!r:.40} at {place.row(row)}, which is not text. "
                'Write a missing document as "".'
            )
    tokens = (_words if analyzer.unit == "word" else _characters)(documents, analyzer)
    names, counts = zip(*_ngrams(tokens, analyzer), strict=True)
    pa.default_memory_pool().release_unused()
    return Counted(pa.concat_arrays(names), hstack(counts, "csr") if counts[1:] else counts[0])


def _words(documents: Array, analyzer: Analyzer) -> _Tokens:
    words, bounds = split_words(documents, analyzer.lowercase, analyzer.min_word_length)
    encoded = pc.dictionary_encode(words)
    ids = encoded.indices.to_numpy()
    if analyzer.stop_words:
        stops = pc.is_in(encoded.dictionary, pa.array(analyzer.stop_words, pa.large_string()))
        kept = np.flatnonzero(~stops.to_numpy(zero_copy_only=False)[ids])
        ids, bounds = ids[kept], kept.searchsorted(bounds)
    return _Tokens(encoded.dictionary, ids, bounds, bounds)


def _characters(documents: Array, analyzer: Analyzer) -> _Tokens:
    texts = [each.lower() for each in documents] if analyzer.lowercase else documents.tolist()
    if analyzer.unit == "char":
        texts = [_WHITESPACE_RUN.sub(" ", text) for text in texts]
    else:
        texts = [f" {'  '.join(words)} " if (words := text.split()) else "" for text in texts]
    codes = np.frombuffer("".join(texts).encode("utf-32-le"), "<u4")
    bounds = runs = np.cumsum([0, *map(len, texts)])
    if analyzer.unit == "char_wb":  # Every second space opens a word.
        runs = np.r_[np.flatnonzero(codes == ord(" "))[::2], len(codes)]
    distinct, ids = _encode(codes)
    return _Tokens(pa.array(list(spell(distinct)), pa.large_string()), ids, bounds, runs)


def _ngrams(tokens: _Tokens, analyzer: Analyzer) -> Iterator[Counted]:
    shortest, longest = analyzer.ngram_range
    if shortest == 1:
        yield _count(tokens.names, tokens.ids, tokens.documents)
    if longest == 1:
        return
    glue = pa.scalar(" " if analyzer.unit == "word" else "", pa.large_string())
    names, ids, starts = tokens.names, tokens.ids, np.arange(len(tokens.ids))
    run_sizes = np.repeat(np.diff(tokens.runs), np.diff(tokens.runs))
    room = np.repeat(tokens.runs[1:], np.diff(tokens.runs)) - starts
    base = max(len(tokens.names), 1)
    for n in range(2, longest + 1):
        fits = room[starts] >= n
        starts = starts[fits]
        pairs, ids = _encode(ids[fits].astype(np.int64) * base + tokens.ids[starts + n - 1])
        heads, tails = np.divmod(pairs, base)
        names = pc.binary_join_element_wise(names.take(heads), tokens.names.take(tails), glue)
        if n >= shortest:
            yield _count(names, ids, starts.searchsorted(tokens.documents))
        elif analyzer.unit == "char_wb":  # A word too short for any n-gram counts whole.
            whole = run_sizes[starts] == n
            yield _count(names, ids[whole], starts[whole].searchsorted(tokens.documents))


def _encode(values: Array) -> tuple[Array, Array]:
    encoded = pc.dictionary_encode(pa.array(values))
    return encoded.dictionary.to_numpy(), encoded.indices.to_numpy()


def _count(names: pa.Array, ids: Array, bounds: Array) -> Counted:
    counts = _count_ids(ids.astype(np.uint32), bounds.astype(np.int64), len(names))
    return Counted(names, assemble(*counts, len(names)))


@kernel
def _count_ids(ids: Array, bounds: Array, n_ids: int) -> tuple[Array, Array, Array]:
    """The data, indices and indptr of the counts of `ids` between each two `bounds`."""
    data, indices = np.zeros(len(ids), np.int32), np.empty(len(ids), np.int32)
    indptr = np.zeros(len(bounds), np.int64)
    entry_of = np.full(n_ids, -1, np.int32)
    filled = 0
    for row in range(len(bounds) - 1):
        for term in ids[bounds[row] : bounds[row + 1]]:
            if entry_of[term] < indptr[row]:
                entry_of[term], indices[filled] = filled, term
                filled += 1
            data[entry_of[term]] += 1
        indptr[row + 1] = filled
    return data[:filled].copy(), indices[:filled].copy(), indptr
