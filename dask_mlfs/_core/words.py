"""Splitting documents into runs of Python's ``\\w``, as scikit-learn does."""

import re
import sys
from functools import cache

import numpy as np
import pyarrow as pa

from dask_mlfs._core.csr import Array
from dask_mlfs._core.jit import kernel

_ASCII = 128


def split_words(documents: Array, lowercase: bool, shortest: int) -> tuple[pa.Array, Array]:
    """Every word of at least `shortest` characters, and where each document's words start."""
    texts = [each if each.isascii() else _encoded(each, lowercase) for each in documents]
    _, offsets, content = pa.array(texts, pa.large_string()).buffers()
    text, offsets = np.frombuffer(content, np.uint8), np.frombuffer(offsets, np.int64)
    is_word = _word_characters(_ASCII if text.max(initial=0) < _ASCII else sys.maxunicode + 1)
    plain = bytes(range(_ASCII))
    spelling = np.frombuffer(plain.lower() if lowercase else plain, np.uint8) * is_word[:_ASCII]
    letters = np.empty(len(text), np.uint8)
    ends = np.empty((len(text) + len(texts)) // 2 + 1, np.int64)
    bounds = _split(text, offsets[: len(texts) + 1], spelling, is_word, shortest, letters, ends)
    buffers = pa.py_buffer(ends), pa.py_buffer(letters)
    return pa.LargeStringArray.from_buffers(bounds[-1], *buffers), bounds


def spell(codes: Array) -> str:
    """The text with these code points."""
    return codes.astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")


def _encoded(document: str, lowercase: bool) -> bytes:
    # Beyond ASCII, case depends on context and on the version of Unicode, so Python decides.
    return (document.lower() if lowercase else document).encode(errors="replace")


@cache
def _word_characters(count: int) -> Array:
    is_word = np.zeros(count, bool)
    for match in re.finditer(r"\w+", spell(np.arange(count))):
        is_word[match.start() : match.end()] = True
    return is_word


@kernel
def _split(
    text: Array,
    offsets: Array,
    spelling: Array,
    is_word: Array,
    shortest: int,
    letters: Array,
    ends: Array,
) -> Array:
    """Copy the words of UTF-8 `text` to `letters`. `spelling` gives ASCII's letters, or else 0."""
    one = np.uint64(1)
    bounds = np.zeros(len(offsets), np.int64)
    ends[0] = n_words = length = 0
    filled = np.uint64(0)
    for document in range(len(offsets) - 1):
        at, stop = np.uint64(offsets[document]), np.uint64(offsets[document + 1])
        while at <= stop:
            byte, size = text[at] if at < stop else np.uint8(0), one
            if byte < _ASCII and spelling[byte]:
                letters[filled] = spelling[byte]
                at, filled, length = at + one, filled + one, length + 1
                continue
            if byte >= _ASCII:
                size = np.uint64(2 + (byte >= 0xE0) + (byte >= 0xF0))
                code = np.int64(byte) & (0x7F >> np.int64(size))
                for place in range(size):
                    letters[filled + place] = text[at + place]
                    code = code << 6 | text[at + place] & 0x3F if place else code
                if is_word[code]:
                    at, filled, length = at + size, filled + size, length + 1
                    continue
            if length >= shortest:
                n_words += 1
                ends[n_words] = filled
            at, filled, length = at + size, np.uint64(ends[n_words]), 0
        bounds[document + 1] = n_words
    return bounds
