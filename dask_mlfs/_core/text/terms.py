"""From documents to term counts, in native code.

Tokens become integers at once. An n-gram is then a pair of integers, the (n - 1)-gram and one more
token, and only the distinct ones are ever spelled out.
"""

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex
from scipy.sparse import csr_array, hstack

from dask_mlfs._core.arrays.cleaning import ChunkPosition
from dask_mlfs._core.arrays.csr import Array, wrap_csr
from dask_mlfs._core.jit import kernel
from dask_mlfs._core.text.characters import SYMBOL, UNSPACED, regex_roles, script_roles, to_text
from dask_mlfs._core.text.pieces import cut_words, first_roles
from dask_mlfs._core.text.words import match_words, normalize, split_words

_OF_CHARACTERS = ("char", "char_wb")
_WHITESPACE_RUN = re.compile(r"\s\s+")
_WORD = regex.compile(r"\w+")


class Analyzer(NamedTuple):
    """What counts as a term. `unit` is "auto", "word", "char" or "char_wb"."""

    unit: str
    ngram_range: tuple[int, int]
    lowercase: bool
    stop_words: list[str]
    min_word_length: int
    token_pattern: str | None
    pieces: bool

    @property
    def by_script(self) -> bool:
        """Whether Unicode's properties say what a word is."""
        return self.unit == "auto" and not self.token_pattern


class TermCounts(NamedTuple):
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


def count_terms(documents: Array, analyzer: Analyzer, position: ChunkPosition) -> TermCounts:
    """Tokenize a chunk."""
    for row, document in enumerate(documents):
        if not isinstance(document, str):
            raise ValueError(
                f"X has {document!r:.40} at {position.row(row)}, which is not text. "
                'Write a missing document as "".'
            )
    if analyzer.unit in _OF_CHARACTERS:
        kinds = list(_ngrams(_characters(documents, analyzer), analyzer))
    else:
        kinds = list(_word_terms(_words(documents, analyzer), analyzer))
    names, counts = zip(*kinds, strict=True)
    counted = TermCounts(
        pa.concat_arrays(names), hstack(counts, "csr") if counts[1:] else counts[0]
    )
    if analyzer.token_pattern:  # Its words may hold a space or a wildcard, as other terms do.
        counted = _merge_equal(counted)
    pa.default_memory_pool().release_unused()
    return counted


def _words(documents: Array, analyzer: Analyzer) -> _Tokens:
    words, bounds = _split(documents.tolist(), analyzer)
    encoded = pc.dictionary_encode(words)
    names, ids = encoded.dictionary, encoded.indices.to_numpy()
    if analyzer.by_script:
        names, ids = _normalized(names, ids, analyzer.lowercase)
    return _Tokens(names, ids, bounds, bounds)


def _split(documents: list[str], analyzer: Analyzer) -> tuple[pa.Array, Array]:
    lowercase = analyzer.lowercase
    if analyzer.by_script:
        return split_words(documents, partial(script_roles, symbols=analyzer.pieces), lowercase)
    if analyzer.unit == "auto":
        documents = [normalize(each, lowercase) for each in documents]
    elif lowercase:  # Beyond ASCII, case depends on context, so Python decides.
        all_text = bool(analyzer.token_pattern)
        documents = [each.lower() if all_text or not each.isascii() else each for each in documents]
    if analyzer.token_pattern:
        return match_words(documents, analyzer.token_pattern)
    return split_words(documents, regex_roles, lowercase)


def _normalized(names: pa.Array, ids: Array, lowercase: bool) -> tuple[pa.Array, Array]:
    """Each distinct word is normalized once, which is far less work than all the text."""
    foreign = pc.invert(pc.string_is_ascii(names))
    if not pc.any(foreign).as_py():
        return names, ids
    # A few characters, such as Arabic's ligatures of phrases, are normalized to several words.
    normalized = normalize("\n".join(names.filter(foreign).to_pylist()), lowercase).replace(" ", "")
    replacements = pa.array(normalized.split("\n"), pa.large_string())
    encoded = pc.dictionary_encode(pc.replace_with_mask(names, foreign, replacements))
    return encoded.dictionary, encoded.indices.to_numpy()[ids]


def _word_terms(tokens: _Tokens, analyzer: Analyzer) -> Iterator[TermCounts]:
    """Words and their n-grams, then the terms within words."""
    roles = first_roles(tokens.names) if analyzer.by_script else np.zeros(len(tokens.names))
    unspaced, symbols = roles == UNSPACED, roles == SYMBOL
    short = pc.utf8_length(tokens.names).to_numpy() < analyzer.min_word_length
    dropped = (short & ~unspaced & ~symbols) | _are_stops(tokens.names, analyzer)
    tokens, unspaced, symbols = _without(tokens, dropped), unspaced[~dropped], symbols[~dropped]

    yield from _ngrams(_without(tokens, unspaced, ends_run=True), analyzer)
    if analyzer.pieces or unspaced.any():
        terms, within = cut_words(tokens.names, ~symbols if analyzer.pieces else unspaced)
        counts = _count(tokens.names, tokens.ids, tokens.documents).counts @ within
        yield _only(TermCounts(terms, counts), ~_are_stops(terms, analyzer))


def _are_stops(names: pa.Array, analyzer: Analyzer) -> Array:
    if not analyzer.stop_words:
        return np.zeros(len(names), bool)
    stops = pa.array(analyzer.stop_words, pa.large_string())
    return pc.is_in(names, stops).to_numpy(zero_copy_only=False)


def _without(tokens: _Tokens, dropped: Array, ends_run: bool = False) -> _Tokens:
    """The tokens whose names are not `dropped`. N-grams span a gap, unless it ends a run."""
    if not dropped.any():
        return tokens
    gone = dropped[tokens.ids]
    kept = np.flatnonzero(~gone)
    runs = np.union1d(tokens.runs, np.flatnonzero(gone)) if ends_run else tokens.runs
    ids = (np.cumsum(~dropped, dtype=np.int32) - 1)[tokens.ids[kept]]
    documents = kept.searchsorted(tokens.documents)
    return _Tokens(tokens.names.filter(~dropped), ids, documents, kept.searchsorted(runs))


def _only(counted: TermCounts, kept: Array) -> TermCounts:
    if kept.all():
        return counted
    return TermCounts(counted.terms.filter(kept), counted.counts[:, np.flatnonzero(kept)])


def _merge_equal(counted: TermCounts) -> TermCounts:
    encoded = pc.dictionary_encode(counted.terms)
    terms, counts = encoded.dictionary, counted.counts
    merged = wrap_csr(
        counts.data, encoded.indices.to_numpy()[counts.indices], counts.indptr, len(terms)
    )
    merged.sum_duplicates()
    return TermCounts(terms, merged)


def _characters(documents: Array, analyzer: Analyzer) -> _Tokens:
    texts = [each.lower() for each in documents] if analyzer.lowercase else documents.tolist()
    if stops := set(analyzer.stop_words):
        texts = [_WORD.sub(lambda word: word[0] * (word[0] not in stops), text) for text in texts]
    if analyzer.unit == "char":
        texts = [_WHITESPACE_RUN.sub(" ", text) for text in texts]
    else:
        texts = [f" {'  '.join(words)} " if (words := text.split()) else "" for text in texts]
    codes = np.frombuffer("".join(texts).encode("utf-32-le", "replace"), "<u4")
    bounds = runs = np.cumsum([0, *map(len, texts)])
    if analyzer.unit == "char_wb":  # Every second space opens a word.
        runs = np.r_[np.flatnonzero(codes == ord(" "))[::2], len(codes)]
    distinct, ids = _encode(codes)
    return _Tokens(pa.array(list(to_text(distinct)), pa.large_string()), ids, bounds, runs)


def _ngrams(tokens: _Tokens, analyzer: Analyzer) -> Iterator[TermCounts]:
    shortest, longest = analyzer.ngram_range
    if shortest == 1:
        yield _count(tokens.names, tokens.ids, tokens.documents)
    if longest == 1:
        return
    glue = pa.scalar("" if analyzer.unit in _OF_CHARACTERS else " ", pa.large_string())
    names, ids, starts = tokens.names, tokens.ids, np.arange(len(tokens.ids))
    run_sizes = np.repeat(np.diff(tokens.runs), np.diff(tokens.runs))
    tokens_left = np.repeat(tokens.runs[1:], np.diff(tokens.runs)) - starts
    base = max(len(tokens.names), 1)
    for n in range(2, longest + 1):
        fits = tokens_left[starts] >= n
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


def _count(names: pa.Array, ids: Array, bounds: Array) -> TermCounts:
    counts = _count_ids(ids.astype(np.uint32), bounds.astype(np.int64), len(names))
    return TermCounts(names, wrap_csr(*counts, len(names)))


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
