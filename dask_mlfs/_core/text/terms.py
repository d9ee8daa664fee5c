"""From documents to term counts, in native code.

Tokens become integers at once, so whatever depends on a word alone is done once for each distinct
word. There are few steps in Python, because a single document pays for each of them.
"""

import re
from collections.abc import Iterator
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex
from scipy.sparse import csr_array

from dask_mlfs._core.arrays.cleaning import ChunkPosition
from dask_mlfs._core.arrays.csr import Array, Rows, for_kernels, rows_of, wrap_csr
from dask_mlfs._core.arrays.strings import number_distinct, strings_of, utf8_of
from dask_mlfs._core.jit import kernel
from dask_mlfs._core.text.characters import (
    ASCII,
    SYMBOL,
    UNSPACED,
    regex_roles,
    script_roles,
    table_size,
    to_text,
)
from dask_mlfs._core.text.pieces import cut_words, first_roles
from dask_mlfs._core.text.words import match_words, normalize, split_words

_MANY_TOKENS = 2**14
_SPACE = ord(" ")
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
    """Each use of a word, a character or a longer term, in order."""

    names: pa.Array
    ids: Array
    documents: Array
    """Where each document starts in `ids`, and where the last one ends."""
    runs: Array
    """The same for the stretches that an n-gram may not leave."""

    @classmethod
    def of(cls, strings: pa.Array, documents: Array) -> "_Tokens":
        return cls(*number_distinct(strings), documents, documents)


def count_terms(
    documents: Array | pa.Array, analyzer: Analyzer, position: ChunkPosition
) -> TermCounts:
    """Tokenize a chunk of Python's strings, or of Arrow's."""
    texts: Any = documents
    if not (analyzer.by_script and isinstance(documents, pa.Array)):
        texts = _checked(documents.tolist(), position)
    if analyzer.unit in _OF_CHARACTERS:
        kinds = list(_ngrams(_characters(texts, analyzer), analyzer))
    else:
        kinds = list(_word_terms(_words(texts, analyzer), analyzer))
    counted = _count(kinds)
    if analyzer.token_pattern:  # Its words may hold a space or a wildcard, as other terms do.
        counted = _merge_equal(counted)
    if len(kinds[0].ids) > _MANY_TOKENS:
        pa.default_memory_pool().release_unused()
    return counted


def _checked(documents: list[Any], position: ChunkPosition) -> list[str]:
    for row, document in enumerate(documents):
        if not isinstance(document, str):
            raise ValueError(
                f"X has {document!r:.40} at {position.row(row)}, which is not text. "
                'Write a missing document as "".'
            )
    return documents


def _words(documents: list[str] | pa.Array, analyzer: Analyzer) -> _Tokens:
    lowercase = analyzer.lowercase
    if analyzer.by_script:
        roles = partial(script_roles, symbols=analyzer.pieces)
        return _normalized(_Tokens.of(*split_words(documents, roles, lowercase)), lowercase)
    if analyzer.unit == "auto":
        documents = [normalize(each, lowercase) for each in documents]
    elif lowercase:  # Beyond ASCII, case depends on context, so Python decides.
        all_text = bool(analyzer.token_pattern)
        documents = [each.lower() if all_text or not each.isascii() else each for each in documents]
    if analyzer.token_pattern:
        return _Tokens.of(*match_words(documents, analyzer.token_pattern))
    return _Tokens.of(*split_words(documents, regex_roles, lowercase))


def _normalized(tokens: _Tokens, lowercase: bool) -> _Tokens:
    """Each distinct word is normalized once, which is far less work than all the text."""
    text, _ = utf8_of(tokens.names)
    if table_size(text) == ASCII:
        return tokens
    foreign = pc.invert(pc.string_is_ascii(tokens.names))
    joined = "\n".join(tokens.names.filter(foreign).tolist())
    # A few characters, such as Arabic's ligatures of phrases, are normalized to several words.
    normalized = normalize(joined, lowercase).replace(" ", "")
    if normalized == joined:
        return tokens
    replacements = pa.array(normalized.split("\n"), pa.large_string())
    names, ids = number_distinct(pc.replace_with_mask(tokens.names, foreign, replacements))
    return tokens._replace(names=names, ids=ids[tokens.ids])


def _word_terms(tokens: _Tokens, analyzer: Analyzer) -> Iterator[_Tokens]:
    """Words and their n-grams, then the terms within words."""
    roles = first_roles(tokens.names) if analyzer.by_script else np.zeros(len(tokens.names))
    unspaced, symbols = roles == UNSPACED, roles == SYMBOL
    short = pc.utf8_length(tokens.names).to_numpy() < analyzer.min_word_length
    dropped = (short & ~(unspaced | symbols)) | _are_stops(tokens.names, analyzer)
    tokens, unspaced, symbols = _without(tokens, dropped), unspaced[~dropped], symbols[~dropped]

    yield from _ngrams(_without(tokens, unspaced, ends_run=True), analyzer)
    if analyzer.pieces or np.count_nonzero(unspaced):
        terms, within = cut_words(tokens.names, ~symbols if analyzer.pieces else unspaced)
        ids, documents = _replace_each(for_kernels(tokens.ids), tokens.documents, rows_of(within))
        yield _without(_Tokens(terms, ids, documents, documents), _are_stops(terms, analyzer))


def _are_stops(names: pa.Array, analyzer: Analyzer) -> Array:
    if not analyzer.stop_words:
        return np.zeros(len(names), bool)
    stops = pa.array(analyzer.stop_words, pa.large_string())
    return pc.is_in(names, stops).to_numpy(zero_copy_only=False)


def _without(tokens: _Tokens, dropped: Array, ends_run: bool = False) -> _Tokens:
    """The tokens whose names are not `dropped`. N-grams span a gap, unless it ends a run."""
    if not np.count_nonzero(dropped):
        return tokens
    gone = dropped[tokens.ids]
    kept = np.flatnonzero(~gone)
    runs = np.union1d(tokens.runs, np.flatnonzero(gone)) if ends_run else tokens.runs
    ids = (np.cumsum(~dropped, dtype=np.int32) - 1)[tokens.ids[kept]]
    documents = kept.searchsorted(tokens.documents)
    return _Tokens(tokens.names.filter(~dropped), ids, documents, kept.searchsorted(runs))


def _merge_equal(counted: TermCounts) -> TermCounts:
    (terms, ids), counts = number_distinct(counted.terms), counted.counts
    merged = wrap_csr(counts.data, ids[counts.indices], counts.indptr, len(terms))
    merged.sum_duplicates()
    return TermCounts(terms, merged)


def _characters(documents: list[str], analyzer: Analyzer) -> _Tokens:
    texts = [each.lower() for each in documents] if analyzer.lowercase else documents
    if stops := set(analyzer.stop_words):
        texts = [_WORD.sub(lambda word: word[0] * (word[0] not in stops), text) for text in texts]
    if analyzer.unit == "char":
        texts = [_WHITESPACE_RUN.sub(" ", text) for text in texts]
    else:
        texts = [f" {'  '.join(words)} " if (words := text.split()) else "" for text in texts]
    codes = np.frombuffer("".join(texts).encode("utf-32-le", "replace"), "<u4")
    bounds = runs = np.cumsum([0, *map(len, texts)])
    if analyzer.unit == "char_wb":  # Every second space opens a word.
        runs = np.r_[np.flatnonzero(codes == _SPACE)[::2], len(codes)]
    tokens = _Tokens.of(pa.array(codes), bounds)
    names = pa.array(list(to_text(tokens.names.to_numpy())), pa.large_string())
    return tokens._replace(names=names, runs=runs)


def _ngrams(tokens: _Tokens, analyzer: Analyzer) -> Iterator[_Tokens]:
    shortest, longest = analyzer.ngram_range
    if shortest == 1:
        yield tokens
    spaced = analyzer.unit not in _OF_CHARACTERS
    for n in range(max(shortest, 2), longest + 1):
        # A word that is too short for any n-gram of characters counts whole.
        fewest = 1 if analyzer.unit == "char_wb" and n == shortest else n
        (text, starts), ids = utf8_of(tokens.names), for_kernels(tokens.ids)
        letters, ends, by_run = _spell(text, starts, ids, tokens.runs, fewest, n, spaced)
        documents = by_run[tokens.runs.searchsorted(tokens.documents)]
        yield _Tokens.of(strings_of(letters, ends), documents)


def _count(kinds: list[_Tokens]) -> TermCounts:
    """Each kind of term has columns of its own."""
    names, ids, documents, _ = zip(*kinds, strict=True)
    first_ids = np.array([0, *accumulate(map(len, names))])
    counts = _count_ids(for_kernels(np.concatenate(ids)), np.array(documents), first_ids)
    return TermCounts(pa.concat_arrays(names), wrap_csr(*counts, int(first_ids[-1])))


@kernel
def _spell(
    text: Array, starts: Array, ids: Array, runs: Array, fewest: int, n: int, spaced: bool
) -> tuple[Array, Array, Array]:
    """The letters of every n-gram, their ends, and each run's first. A run has `fewest` or none."""
    size = 0
    for token in ids:
        size += starts[token + 1] - starts[token] + spaced
    letters, ends = np.empty(n * size, np.uint8), np.empty(len(ids) + 1, np.int64)
    by_run = np.empty(len(runs), np.int64)
    by_run[0] = ends[0] = count = filled = 0
    for run in range(len(runs) - 1):
        length = max(min(runs[run + 1] - runs[run], n), fewest)
        for first in range(runs[run], runs[run + 1] - length + 1):
            for place in range(first, first + length):
                if spaced and place > first:
                    letters[filled] = _SPACE
                    filled += 1
                for at in range(starts[ids[place]], starts[ids[place] + 1]):
                    letters[np.uint64(filled)] = text[np.uint64(at)]
                    filled += 1
            count += 1
            ends[count] = filled
        by_run[run + 1] = count
    return letters, ends[: count + 1], by_run


@kernel
def _replace_each(ids: Array, bounds: Array, within: Rows) -> tuple[Array, Array]:
    """The ids of the terms `within` each word in its place, and the `bounds` among those."""
    size = 0
    for word in ids:
        size += int(np.int64(within.indptr[word + 1] - within.indptr[word]))
    terms, new_bounds = np.empty(size, np.int32), np.empty(len(bounds), np.int64)
    new_bounds[0] = filled = 0
    for row in range(len(bounds) - 1):
        for word in ids[bounds[row] : bounds[row + 1]]:
            for entry in range(within.indptr[word], within.indptr[word + 1]):
                terms[filled] = within.indices[entry]
                filled += 1
        new_bounds[row + 1] = filled
    return terms, new_bounds


@kernel
def _count_ids(ids: Array, bounds: Array, first_ids: Array) -> tuple[Array, Array, Array]:
    """The data, indices and indptr of the counts. `ids` and `bounds` come kind after kind."""
    data, indices = np.empty(len(ids), np.int32), np.empty(len(ids), np.int32)
    indptr = np.zeros(bounds.shape[1], np.int64)
    entry_of = np.full(first_ids[-1], -1, np.int32)
    filled = 0
    for row in range(bounds.shape[1] - 1):
        before = 0
        for kind in range(len(bounds)):
            for own in ids[before + bounds[kind, row] : before + bounds[kind, row + 1]]:
                term = np.uint64(first_ids[kind] + own)
                if entry_of[term] < indptr[row]:
                    entry_of[term], indices[filled], data[filled] = filled, term, 0
                    filled += 1
                data[np.uint32(entry_of[term])] += 1
            before += bounds[kind, -1]
        indptr[row + 1] = filled
    return data[:filled].copy(), indices[:filled].copy(), indptr
