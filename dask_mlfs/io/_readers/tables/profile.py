"""What the first rows tell about a column."""

from enum import Enum, auto

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dask_mlfs.io._readers.tables import cells
from dask_mlfs.io._readers.tables.columns import Mismatch

_FLAG_WORDS = (*cells.ONE, *cells.ZERO, *cells.ZERO_BY_DEFAULT, "?")
_NUMBER = r"^([-+]?[.,]?\d[\d.,]*(e[-+]?\d+)?|true|false)$"
_PLAIN_NUMBER = r"^[-+]?\d+([.,]\d*)?(e[-+]?\d+)?$"
_DATE = r"^\d{1,4}[-/.]\d\d?[-/.]\d{1,4}\b"
_AMOUNT = r"^[-+(\x{2212}\p{Sc}\s]*\d[\d.,'\s\p{Zs}]*[-)%\p{Sc}\s\p{Zs}]*$"
_PHRASE = r"\S\s+\S|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{4}"
_DECIMAL_COMMA = r"^[-+]?(0?,\d+|\d{4,},\d+|\d+,(\d\d?|\d{4,})|\d+,\d+e.+|[\d.]+\.\d{3},\d+)$"
_FEW_VALUES = 5
_ROWS_TO_TELL_A_COUNTER = 20


class Content(Enum):
    FLAGS = auto()
    TICKS = auto()  # Flags that could as well be names, such as x.
    NUMBERS = auto()
    NOMINAL = auto()
    PROSE = auto()
    OTHER = auto()  # Identifiers, dates and nested values.


def contents_of(columns: dict[str, pa.Array]) -> dict[str, Content]:
    """`content_of` each. Plain numbers and flags are found together, as there may be thousands."""
    names = [name for name, column in columns.items() if not _is_opaque(column)]
    found = {}
    if names:
        words = cells.all_words([columns[name] for name in names])
        is_flag = cells.among(words, (*cells.ONE, *cells.ZERO)).reshape(len(names), -1)
        is_number = cells.matching(words, _PLAIN_NUMBER).reshape(len(names), -1)
        is_other = ~cells.among(words, _FLAG_WORDS).reshape(len(names), -1)
        found = dict.fromkeys(np.compress(is_flag.all(axis=1), names).tolist(), Content.FLAGS)
        are_numbers = is_number.all(axis=1) & is_other.any(axis=1)
        found |= dict.fromkeys(np.compress(are_numbers, names).tolist(), Content.NUMBERS)
    return {name: found.get(name) or content_of(column) for name, column in columns.items()}


def content_of(column: pa.Array) -> Content:
    if _is_opaque(column):
        return Content.OTHER
    words = cells.words(column, "")
    if cells.among(words, _FLAG_WORDS).all() and not cells.among(words, cells.MISSING).all():
        return Content.FLAGS
    filled = words.filter(~cells.among(words, cells.MISSING))
    is_tick = cells.among(filled, cells.TICKS)
    one_kind_of_tick = len(pc.unique(filled.filter(is_tick))) == 1
    if one_kind_of_tick and (is_tick | cells.among(filled, cells.CROSSES)).all():
        return Content.TICKS
    if cells.is_numeric(column) or not len(filled):
        return Content.NUMBERS
    if cells.matching(filled, _DATE).all():
        return Content.OTHER
    # A few bad cells among numbers are faults to report, and do not make the column nominal.
    if cells.matching(filled, f"{_NUMBER}|{_AMOUNT}").mean() >= 0.5:
        return Content.NUMBERS
    distinct = len(pc.unique(filled))
    if distinct < len(filled) and distinct <= max(len(filled) // 2, _FEW_VALUES):
        long = np.mean(pc.utf8_length(filled).to_numpy()) > 40
        return Content.PROSE if long else Content.NOMINAL
    return Content.PROSE if cells.matching(filled, _PHRASE).mean() >= 0.25 else Content.OTHER


def nominal_columns(columns: dict[str, pa.Array]) -> set[str]:
    """Those that, as features, hold words."""
    contents = contents_of(columns)
    nominal = {
        name for name, own in contents.items() if own not in (Content.FLAGS, Content.NUMBERS)
    }
    if flags := [name for name, own in contents.items() if own is Content.FLAGS]:
        in_words = cells.among(cells.all_words([columns[name] for name in flags]), ("yes", "no"))
        nominal.update(np.compress(in_words.reshape(len(flags), -1).any(axis=1), flags).tolist())
    return nominal


def is_counter(column: pa.Array) -> bool:
    """Whether the cells number the rows."""
    words = cells.words(column, "")
    if len(words) < _ROWS_TO_TELL_A_COUNTER or not cells.matching(words, r"^\d{1,18}$").all():
        return False
    return bool((np.diff(words.cast(pa.int64()).to_numpy()) == 1).all())


def writes_zero(columns: list[pa.Array]) -> bool:
    zeros = cells.ZERO + cells.CROSSES
    return any(cells.among(cells.words(column, ""), zeros).any() for column in columns)


def notation_of(columns: dict[str, pa.Array], decimal: str | None) -> cells.Notation:
    if decimal:
        return cells.Notation(decimal, "," if decimal == "." else ".")
    doubt = None
    if not columns or not cells.matching(cells.all_words(list(columns.values())), ",").any():
        return cells.Notation()
    for name, column in columns.items():
        words = cells.words(column, name)
        if cells.matching(words, _DECIMAL_COMMA).any():
            return cells.Notation(",")
        if not doubt and (commas := cells.matching(words, r"^[-+]?\d+,\d{3}$")).any():
            doubt = cells.bad_cell(
                column, name, commas, "whose comma may mark decimals or thousands"
            )
    if doubt:
        raise Mismatch(f"{doubt.cause}; pass decimal=',' or decimal='.' (--decimal)")
    return cells.Notation()


def _is_opaque(column: pa.Array) -> bool:
    kinds = pa.types.is_nested, pa.types.is_temporal, pa.types.is_binary, pa.types.is_large_binary
    return any(is_kind(column.type) for is_kind in kinds)
