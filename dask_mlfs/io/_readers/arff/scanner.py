"""The loop over ARFF rows, dense or sparse, that fills the arrays of a CSR matrix."""

from typing import NamedTuple

import numpy as np

from dask_mlfs._core.jit import kernel
from dask_mlfs.io._readers.arff.tokens import (
    CLOSE,
    NEWLINE,
    OPEN,
    UNKNOWN,
    end_of_word,
    ends_row,
    find_word,
    is_quote,
    skip_blanks,
    skip_separator,
    unquote,
)
from dask_mlfs.io._readers.common.numbers import DEFERRED, parse_count, parse_decimal

(
    OK,
    BAD_INDEX,
    REPEATED_INDEX,
    NO_VALUE,
    NOT_A_NUMBER,
    NOT_DECLARED,
    OPEN_QUOTE,
    OPEN_BRACE,
    TOO_FEW,
    TRAILING_TEXT,
) = range(10)


class Schema(NamedTuple):
    """Which column each attribute, and each nominal value, fills."""

    column: np.ndarray  # (attributes,) its first column; -1 to skip it
    word_range: np.ndarray  # (attributes, 2) its nominal values among the words; empty if numeric
    words: np.ndarray  # (bytes,) the nominal values, end to end
    word_ends: np.ndarray  # (words + 1,)
    word_column: np.ndarray  # (words,) the column it sets, from its attribute's first; -1 for none
    defaults: np.ndarray  # (n, 2) an attribute, and the column it sets when a row omits it


class Cells(NamedTuple):
    """Room for the results."""

    indptr: np.ndarray  # (lines + 1,)
    indices: np.ndarray  # (cells,)
    values: np.ndarray  # (cells,) NaN stands for `?`
    row_lines: np.ndarray  # (lines,)
    deferred: np.ndarray  # (cells, 2) where the hard numbers are


@kernel
def scan(text: np.ndarray, schema: Schema, cells: Cells) -> tuple[int, int, int, int, int, int]:
    """Fill `cells` from `text`, which ends with a newline and has its quoted values overwritten.

    Returns the counts of rows and of deferred numbers, then the problem that stopped the scan
    (or `OK`) with its line, offset and attribute.
    """
    column_of, word_range, words, word_ends, word_column, defaults = schema
    indptr, indices, values, row_lines, deferred = cells
    n_attributes = len(column_of)
    last_line_of = np.full(n_attributes, -1)
    at = line = n_rows = n_cells = n_deferred = 0

    while at < len(text):
        at = skip_blanks(text, at)
        if not ends_row(text[at]):
            sparse = text[at] == OPEN
            at = skip_blanks(text, at + sparse)
            attribute = -1
            while text[at] != CLOSE if sparse else attribute + 1 < n_attributes:
                if ends_row(text[at]):
                    return 0, 0, OPEN_BRACE if sparse else TOO_FEW, line, at, attribute
                if sparse:
                    stop = end_of_word(text, at)
                    attribute = parse_count(text, at, stop)
                    if not 0 <= attribute < n_attributes:
                        return 0, 0, BAD_INDEX, line, at, -1
                    if last_line_of[attribute] == line:
                        return 0, 0, REPEATED_INDEX, line, at, attribute
                    at = skip_blanks(text, stop)
                else:
                    attribute += 1
                last_line_of[attribute] = line

                quoted = is_quote(text[at])
                if quoted:
                    stop, after = unquote(text, at)
                else:
                    stop = after = end_of_word(text, at)
                if after <= at:
                    return 0, 0, OPEN_QUOTE if quoted else NO_VALUE, line, at, attribute

                column = column_of[attribute]
                lo, hi = word_range[attribute, 0], word_range[attribute, 1]
                if column < 0:
                    value = 0.0
                elif text[at] == UNKNOWN and stop == at + 1 and not quoted:
                    value = np.nan
                elif lo == hi:
                    value = parse_decimal(text, at, stop)
                    if np.isnan(value):
                        return 0, 0, NOT_A_NUMBER, line, at, attribute
                    if value == DEFERRED:
                        deferred[n_deferred, 0], deferred[n_deferred, 1] = at, stop
                        n_deferred += 1
                else:
                    word = find_word(text, at, stop, words, word_ends, lo, hi)
                    if word < 0:
                        return 0, 0, NOT_DECLARED, line, at, attribute
                    column += word_column[word]
                    value = 1.0 if word_column[word] >= 0 else 0.0
                if value != 0:
                    indices[n_cells], values[n_cells] = column, value
                    n_cells += 1
                at = skip_separator(text, after)

            at = _skip_weight(text, skip_separator(text, at + 1) if sparse else at)
            if not ends_row(text[at]):
                return 0, 0, TRAILING_TEXT, line, at, -1
            for default in range(len(defaults)):
                if last_line_of[defaults[default, 0]] != line:
                    indices[n_cells], values[n_cells] = defaults[default, 1], 1.0
                    n_cells += 1
            row_lines[n_rows] = line
            n_rows += 1
            indptr[n_rows] = n_cells

        while text[at] != NEWLINE:
            at += 1
        at += 1
        line += 1
    return n_rows, n_deferred, OK, line, at, -1


@kernel
def _skip_weight(text: np.ndarray, at: int) -> int:
    """Skip an instance weight such as `{0.5}`, if one is there."""
    if text[at] != OPEN:
        return at
    start = skip_blanks(text, at + 1)
    stop = end_of_word(text, start)
    close = skip_blanks(text, stop)
    if text[close] != CLOSE or np.isnan(parse_decimal(text, start, stop)):
        return at
    return skip_blanks(text, close + 1)
