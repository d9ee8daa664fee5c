"""Splitting documents into words: by Unicode's properties, or into runs of Python's ``\\w``."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from itertools import chain

import numpy as np
import pyarrow as pa

from dask_mlfs._core.arrays.csr import Array
from dask_mlfs._core.arrays.strings import strings_of, utf8_of
from dask_mlfs._core.jit import kernel
from dask_mlfs._core.text.characters import (
    ASCII,
    DOT,
    INVISIBLE,
    LETTER,
    MARK,
    ROLE,
    SEPARATOR,
    SUFFIX,
    SYMBOL,
    read_character,
    table_size,
)

_LONGEST_EXTENSION = 4
"""The letters after a dot that still make one word, as in node.js and index.html."""
_CLOSERS, _SHARP = tuple(b".)]}"), ord("#")
_AS_TYPED = np.arange(ASCII, dtype=np.uint8)
_LOWER_CASE = np.frombuffer(_AS_TYPED.tobytes().lower(), np.uint8)


def split_words(
    documents: Sequence[str] | pa.Array, roles_for: Callable[[int], Array], lowercase: bool
) -> tuple[pa.Array, Array]:
    """Every word, and where each document's words start. Only ASCII is put in lower case."""
    text, offsets = utf8_of(documents if isinstance(documents, pa.Array) else _to_arrow(documents))
    roles = roles_for(table_size(text))
    ascii_letters = np.zeros(256, np.uint8)
    ascii_letters[:ASCII] = (_LOWER_CASE if lowercase else _AS_TYPED) * (roles[:ASCII] == LETTER)
    letters, ends = np.empty(len(text), np.uint8), np.empty(len(text) + 1, np.int64)
    bounds = _split(text, offsets, ascii_letters, roles, letters, ends)
    return strings_of(letters, ends[: bounds[-1] + 1]), bounds


def match_words(documents: Sequence[str], pattern: str) -> tuple[pa.Array, Array]:
    """Like `split_words`, with the matches of a regular expression."""
    found = list(map(re.compile(pattern).findall, documents))
    return _to_arrow(chain.from_iterable(found)), np.cumsum([0, *map(len, found)])


def normalize(text: str, lowercase: bool) -> str:
    """One spelling for all the ways to write the same text: Unicode's NFKC."""
    text = unicodedata.normalize("NFKC", text)
    # The lower case of a dotted capital I keeps the dot as a mark, which nobody types.
    return text.lower().replace("i\u0307", "i") if lowercase else text


def _to_arrow(texts: Iterable[str]) -> pa.Array:
    # Arrow would refuse a lone surrogate, and Python would keep each text's UTF-8 for good.
    safe = [each if each.isascii() else each.encode(errors="replace") for each in texts]
    return pa.array(safe, pa.large_string())


@kernel
def _split(
    text: Array, offsets: Array, ascii_letters: Array, roles: Array, letters: Array, ends: Array
) -> Array:
    """Copy the words of UTF-8 `text` to `letters`. `ascii_letters` is 0 for any other byte."""
    bounds = np.zeros(len(offsets), np.int64)
    ends[0] = n_words = filled = 0
    for document in range(len(offsets) - 1):
        at, start, stop = offsets[document], offsets[document], offsets[document + 1]
        script = SEPARATOR  # The role of the word so far.
        while at <= stop:
            entry, after = read_character(text, at, stop, roles)
            role, joins = entry & ROLE, False
            if role == INVISIBLE:
                at = after
                continue
            if role == MARK:
                role, joins = script, True
            elif role == DOT:
                joins = script == LETTER
                opens = joins or at == start or text[at - 1] not in _CLOSERS
                role = LETTER if opens and _is_extension(text, after, stop, roles) else SEPARATOR
            elif role == SUFFIX:
                size = filled - ends[n_words]
                joins = script != SEPARATOR and (
                    script == SUFFIX
                    or (script == LETTER and _is_suffix(text, at, stop, roles, size))
                )
                role = SUFFIX if joins else SEPARATOR
            else:
                joins = role == script and role != SYMBOL

            if (role == SEPARATOR or not joins) and filled > ends[n_words]:
                n_words += 1
                ends[n_words] = filled
            script = role
            if role != SEPARATOR:
                for place in range(at, after):
                    letters[filled] = ascii_letters[text[place]] or text[place]
                    filled += 1
            at = after
            # Most text is runs of ASCII letters.
            while role == LETTER and at < stop and ascii_letters[text[np.uint64(at)]]:
                letters[np.uint64(filled)] = ascii_letters[text[np.uint64(at)]]
                at, filled = at + 1, filled + 1
        bounds[document + 1] = n_words
    return bounds


@kernel
def _is_extension(text: Array, at: int, stop: int, roles: Array) -> bool:
    """Whether a short word starts at `at`. A long one after a dot opens a sentence or a name."""
    for length in range(_LONGEST_EXTENSION + 1):
        entry, at = read_character(text, at, stop, roles)
        while entry == MARK:
            entry, at = read_character(text, at, stop, roles)
        if entry != LETTER:
            return length > 0
    return False


@kernel
def _is_suffix(text: Array, at: int, stop: int, roles: Array, word_size: int) -> bool:
    """Whether a + or # ends its word, as in c++, c++11, c# and c#4, but not in a+b or page#top."""
    following = read_character(text, read_character(text, at, stop, roles)[1], stop, roles)[0]
    return following != LETTER or (word_size == 1 and text[at] == _SHARP)
