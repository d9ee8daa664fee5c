"""The tokens of an ARFF row. `text` ends with a newline, which stops every loop."""

import numpy as np

from dask_mlfs._core.jit import kernel

NEWLINE, COMMENT, COMMA, OPEN, CLOSE, UNKNOWN = b"\n%,{}?"
ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}

_QUOTE, _DOUBLE_QUOTE, _BACKSLASH = b"'\"\\"
_IS_BLANK = np.array([byte in b" \t\r" for byte in range(256)])
_ENDS_WORD = np.array([byte in b" \t\r\n%,{}" for byte in range(256)])
_UNESCAPED = np.array([ord(ESCAPES.get(chr(byte), chr(byte))) for byte in range(256)], np.uint8)


@kernel
def skip_blanks(text: np.ndarray, at: int) -> int:
    while _IS_BLANK[text[at]]:
        at += 1
    return at


@kernel
def skip_separator(text: np.ndarray, at: int) -> int:
    """Skip blanks and at most one comma."""
    at = skip_blanks(text, at)
    return skip_blanks(text, at + 1) if text[at] == COMMA else at


@kernel
def ends_row(byte: int) -> bool:
    return byte in (NEWLINE, COMMENT)


@kernel
def is_quote(byte: int) -> bool:
    return byte in (_QUOTE, _DOUBLE_QUOTE)


@kernel
def end_of_word(text: np.ndarray, at: int) -> int:
    while not _ENDS_WORD[text[at]]:
        at += 1
    return at


@kernel
def unquote(text: np.ndarray, start: int) -> tuple[int, int]:
    """Write the content of the quoted value at `start` over it.

    Returns where the content ends, and where the value did: -1 if its quote is never closed.
    """
    quote, stop, at = text[start], start, start + 1
    while text[at] != quote:
        if text[at] == NEWLINE:
            return stop, -1
        if text[at] == _BACKSLASH and text[at + 1] != NEWLINE:
            at += 1
            text[stop] = _UNESCAPED[text[at]]
        else:
            text[stop] = text[at]
        stop += 1
        at += 1
    return stop, at + 1


@kernel
def find_word(
    text: np.ndarray, start: int, stop: int, words: np.ndarray, ends: np.ndarray, lo: int, hi: int
) -> int:
    """Which of the words `lo` to `hi` is `text[start:stop]`, or -1.

    Word `i` is `words[ends[i]:ends[i + 1]]`. They are sorted by length, then by bytes.
    """
    while lo < hi:
        middle = (lo + hi) >> 1
        order = (stop - start) - (ends[middle + 1] - ends[middle])
        at = 0
        while order == 0 and at < stop - start:
            order = np.int64(text[start + at]) - np.int64(words[ends[middle] + at])
            at += 1
        if order == 0:
            return middle
        if order < 0:
            hi = middle
        else:
            lo = middle + 1
    return -1
