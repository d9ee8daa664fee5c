"""What each character does in a word, as a table by code point that kernels can read."""

import re
import sys
from functools import cache
from typing import Any

import numpy as np
import regex

from dask_mlfs._core.arrays.csr import Array
from dask_mlfs._core.jit import kernel

ASCII = 128
SEPARATOR, LETTER, UNSPACED, SYMBOL, MARK, INVISIBLE, DOT, SUFFIX = range(8)
ROLE, WIDE = 7, 8
"""An entry of a table is a role, plus `WIDE` for a character that says as much as two letters."""

_LAST_LETTER = 0x40000
"""Unicode's higher planes hold no script."""
_ROLES = {  # A later pattern overrides an earlier one.
    r"[\p{Other_Symbol}\p{Currency_Symbol}?!\uff1f\uff01\u061f]": SYMBOL,
    r"[\p{Letter}\p{Number}_]": LETTER,
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=Complex_Context}\u30fc\uff70]": UNSPACED,
    r"[\p{Mark}\uff9e\uff9f]": MARK,
    r"(?!\u200b)\p{Default_Ignorable_Code_Point}|\u0640": INVISIBLE,
    r"[.\uff0e]": DOT,
    r"[+#\uff0b\uff03\u266f]": SUFFIX,
}


@cache
def regex_roles(count: int) -> Array:
    """For the first `count` code points: a letter is what Python's ``\\w`` matches."""
    roles = np.zeros(count, np.uint8)
    for match in re.finditer(r"\w+", to_text(np.arange(count))):
        roles[match.start() : match.end()] = LETTER
    return roles


@cache
def script_roles(count: int, symbols: bool) -> Array:
    """For the first `count` code points, by Unicode's properties. `symbols` become words too."""
    roles, characters = np.zeros(count, np.uint8), to_text(np.arange(min(count, _LAST_LETTER)))
    for pattern, role in _ROLES.items():
        if symbols or role != SYMBOL:
            for match in regex.finditer(f"(?:{pattern})+", characters):
                roles[match.start() : match.end()] = role
    for match in regex.finditer(r"\p{East_Asian_Width=Wide}+", characters):
        roles[match.start() : match.end()] |= WIDE
    return roles


def table_size(text: Array) -> int:
    """How many code points a table needs for this UTF-8. A full one takes some time to make."""
    return ASCII if text.max(initial=0) < ASCII else sys.maxunicode + 1


def to_text(codes: Array) -> str:
    """The text with these code points."""
    return codes.astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")


@kernel
def read_character(text: Array, at: int, stop: int, roles: Array) -> tuple[int, int]:
    """The table's entry for the character at `at` in UTF-8 `text`, and where the next one starts.

    The end, at `stop`, is a separator.
    """
    if at >= stop:
        return SEPARATOR, at + 1
    code: Any = np.int64(text[at])
    if code < ASCII:
        return roles[code] + 0, at + 1
    size = 2 + (code >= 0xE0) + (code >= 0xF0)
    code &= 0x7F >> size
    for place in range(1, size):
        code = code << 6 | text[at + place] & 0x3F
    return roles[code] + 0, at + size
