"""What the first rows tell about a column."""

from enum import Enum, auto

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dask_mlfs.io._readers.tables import cells
from dask_mlfs.io._readers.tables.columns import Mismatch

_FLAG_WORDS = (*cells.ONE, *cells.ZERO, *cells.ZERO_BY_DEFAULT, "?")
_NUMBER = r"^([-+]?[.,]?\d[\d.,]*(e[-+]?\d+)?|true|false)$"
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


def content_of(column: pa.Array) -> Content:
    if pa.types.is_nested(column.type) or pa.types.is_temporal(column.type):
        return Content.OTHER
    if pa.types.is_binary(column.type) or pa.types.is_large_binary(column.type):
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


def is_nominal(column: pa.Array) -> bool:
    """Whether the column, as a feature, holds words."""
    content = content_of(column)
    if content is Content.FLAGS:
        return bool(cells.among(cells.words(column, ""), ("yes", "no")).any())
    return content is not Content.NUMBERS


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
