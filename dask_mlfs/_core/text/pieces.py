"""Runs of characters within words: the pieces of a word, and the terms of text with no spaces.

A *window* is the shortest run that is four letters wide. A wide character, as in Chinese or Korean,
counts as two. A word's windows depend on the word alone, so each distinct word is cut once.
"""

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from dask_mlfs._core.arrays.csr import Array, wrap_csr
from dask_mlfs._core.arrays.strings import number_distinct, strings_of, utf8_of
from dask_mlfs._core.jit import kernel
from dask_mlfs._core.text.characters import (
    MARK,
    ROLE,
    UNSPACED,
    WIDE,
    read_character,
    script_roles,
    table_size,
)

WILDCARD = "*"
"""Stands for the rest of the word: un*, *read*, *ble."""
_WILDCARD = ord(WILDCARD)
_WIDTH = 4


def first_roles(words: pa.Array) -> Array:
    """The role of each word's first character."""
    text, starts = utf8_of(words)
    return _first_roles(text, starts, script_roles(table_size(text), symbols=True))


def cut_words(words: pa.Array, chosen: Array) -> tuple[pa.Array, csr_array]:
    """The distinct terms within the `chosen` words, and (words, terms) how often each holds each.

    Text with no spaces gives its characters and its windows. Any other word gives its pieces:
    its windows, with its start and its end as one letter each.
    """
    text, starts = utf8_of(words)
    roles = script_roles(table_size(text), symbols=True)
    most_terms = 2 * len(text) + len(words)
    letters = np.empty((_WIDTH + 1) * len(text) + 2 * most_terms, np.uint8)
    ends = np.empty(most_terms + 1, np.int64)
    bounds = _cut(text, starts, chosen, roles, letters, ends)
    terms, ids = number_distinct(strings_of(letters, ends[: bounds[-1] + 1]))
    return terms, wrap_csr(np.ones(len(ids), np.int32), ids, bounds, len(terms))


@kernel
def _first_roles(text: Array, starts: Array, roles: Array) -> Array:
    found = np.empty(len(starts) - 1, np.uint8)
    for word in range(len(found)):
        found[word] = read_character(text, starts[word], starts[word + 1], roles)[0] & ROLE
    return found


@kernel
def _cut(
    text: Array, starts: Array, chosen: Array, roles: Array, letters: Array, ends: Array
) -> Array:
    bounds = np.zeros(len(starts), np.int64)
    ends[0] = n_terms = 0
    for word in range(len(chosen)):
        start, stop = starts[word], starts[word + 1]
        unspaced = read_character(text, start, stop, roles)[0] & ROLE == UNSPACED
        if chosen[word] and not unspaced:
            end, missing = _window(text, start, stop, roles, _WIDTH - 1)
            if not missing:
                n_terms = _write(text[start:end], False, True, letters, ends, n_terms)
        at = start
        while chosen[word] and at < stop:
            after = _skip_marks(text, read_character(text, at, stop, roles)[1], stop, roles)
            end, missing = _window(text, at, stop, roles, _WIDTH)
            if unspaced:
                n_terms = _write(text[at:after], False, False, letters, ends, n_terms)
                if not missing and end > after:
                    n_terms = _write(text[at:end], False, False, letters, ends, n_terms)
            elif missing <= 1:
                n_terms = _write(text[at:end], True, not missing, letters, ends, n_terms)
            at = after
        bounds[word + 1] = n_terms
    return bounds


@kernel
def _window(text: Array, at: int, stop: int, roles: Array, width: int) -> tuple[int, int]:
    """Where the run from `at` becomes `width` wide, and how much the word's end cut off."""
    while width > 0 and at < stop:
        entry, at = read_character(text, at, stop, roles)
        width -= 2 if entry & WIDE else 1
    return at, max(width, 0)


@kernel
def _skip_marks(text: Array, at: int, stop: int, roles: Array) -> int:
    entry, after = read_character(text, at, stop, roles)
    while entry & ROLE == MARK:
        at = after
        entry, after = read_character(text, at, stop, roles)
    return at


@kernel
def _write(
    term: Array, open_start: bool, open_end: bool, letters: Array, ends: Array, n_terms: int
) -> int:
    filled = ends[n_terms]
    letters[filled] = _WILDCARD
    filled += open_start
    for byte in term:
        letters[filled] = byte
        filled += 1
    letters[filled] = _WILDCARD
    ends[n_terms + 1] = filled + open_end
    return n_terms + 1
