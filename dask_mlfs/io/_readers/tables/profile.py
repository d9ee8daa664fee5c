"""What the first rows tell about a column."""

from enum import Enum, auto
from itertools import compress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dask_mlfs.io._readers.tables import cells
from dask_mlfs.io._readers.tables.columns import TEXT_NAME, Mismatch, fold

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


NUMERIC = (Content.FLAGS, Content.NUMBERS)


def contents_of(columns: dict[str, pa.Array]) -> dict[str, Content]:
    """The cells of all columns are matched at once, as there may be thousands."""
    contents = dict.fromkeys(columns, Content.OTHER)
    readable = {name: column for name, column in columns.items() if not _is_opaque(column)}
    if not readable:
        return contents
    words = cells.all_words(readable)
    n_rows = len(words) // len(readable)

    def count(marked: np.ndarray) -> np.ndarray:
        return marked.reshape(len(readable), n_rows).sum(axis=1)

    filled = count(~cells.among(words, cells.MISSING))
    flags = count(cells.among(words, _FLAG_WORDS))
    dates = count(cells.matching(words, _DATE))
    numbers = count(cells.matching(words, f"{_NUMBER}|{_AMOUNT}"))
    for at, (name, column) in enumerate(readable.items()):
        if flags[at] == n_rows and filled[at]:
            contents[name] = Content.FLAGS
        elif cells.is_numeric(column) or not filled[at]:
            contents[name] = Content.NUMBERS
        elif dates[at] < filled[at]:
            # A few bad cells among numbers are faults to report, and make no column nominal.
            are_numbers = 2 * numbers[at] >= filled[at]
            contents[name] = Content.NUMBERS if are_numbers else _content_of_words(column)
    return contents


def _content_of_words(column: pa.Array) -> Content:
    words = cells.words(column, "")
    filled = words.filter(~cells.among(words, cells.MISSING))
    distinct = pc.unique(filled)
    is_tick = cells.among(distinct, cells.TICKS)
    if is_tick.sum() == 1 and (is_tick | cells.among(distinct, cells.CROSSES)).all():
        return Content.TICKS
    if len(distinct) < len(filled) and len(distinct) <= max(len(filled) // 2, _FEW_VALUES):
        long = np.mean(pc.utf8_length(filled).to_numpy()) > 40
        return Content.PROSE if long else Content.NOMINAL
    return Content.PROSE if cells.matching(filled, _PHRASE).mean() >= 0.25 else Content.OTHER


def nominal_columns(columns: dict[str, pa.Array], contents: dict[str, Content]) -> set[str]:
    """Those that, as features, hold words."""
    nominal = {name for name in columns if contents[name] not in NUMERIC}
    if flags := {name: own for name, own in columns.items() if contents[name] is Content.FLAGS}:
        in_words = cells.among(cells.all_words(flags), ("yes", "no")).reshape(len(flags), -1)
        nominal.update(compress(flags, np.any(in_words, axis=1).tolist()))
    return nominal


def holds_text(contents: dict[str, Content]) -> bool:
    return Content.PROSE in contents.values() or TEXT_NAME in map(fold, contents)


def is_counter(column: pa.Array) -> bool:
    """Whether the cells number the rows."""
    words = cells.words(column, "")
    if len(words) < _ROWS_TO_TELL_A_COUNTER or not cells.matching(words, r"^\d{1,18}$").all():
        return False
    return bool((np.diff(words.cast(pa.int64()).to_numpy()) == 1).all())


def notation_of(columns: dict[str, pa.Array], decimal: str | None) -> cells.Notation:
    if decimal:
        return cells.Notation(decimal, "," if decimal == "." else ".")
    words = cells.all_words(columns)
    if not cells.matching(words, ",").any():
        return cells.Notation()
    if cells.matching(words, _DECIMAL_COMMA).any():
        return cells.Notation(",")
    if (doubtful := cells.matching(words, r"^[-+]?\d+,\d{3}$")).any():
        name = list(columns)[doubtful.argmax() * len(columns) // len(words)]
        doubt = cells.bad_cell(words, name, doubtful, "whose comma may mark decimals or thousands")
        raise Mismatch(f"{doubt.cause}; pass decimal=',' or decimal='.' (--decimal)")
    return cells.Notation()


def _is_opaque(column: pa.Array) -> bool:
    kinds = pa.types.is_nested, pa.types.is_temporal, pa.types.is_binary, pa.types.is_large_binary
    return any(is_kind(column.type) for is_kind in kinds)
