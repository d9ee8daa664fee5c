"""The loop over LIBSVM rows that fills the arrays of two CSR matrices."""

from typing import NamedTuple

import numpy as np

from dask_mlfs._core.jit import kernel
from dask_mlfs.io._readers.arff.tokens import skip_blanks
from dask_mlfs.io._readers.common.numbers import DEFERRED, parse_count, parse_decimal

OK, BAD_LABEL, BAD_PAIR, NOT_A_NUMBER, LABEL_TOO_HIGH, INDEX_TOO_HIGH = range(6)

_NEWLINE, _COMMENT, _COMMA, _COLON, _SPACE, _RETURN, _Q, _I, _D = b"\n#,: \rqid"
_ENDS_WORD = np.array([byte in b" \t\r\n#,:" for byte in range(256)])
_NO_LABEL = -1


class Cells(NamedTuple):
    """Room for the results."""

    indptr: np.ndarray  # (lines + 1,)
    indices: np.ndarray  # (cells,)
    values: np.ndarray  # (cells,)
    label_indptr: np.ndarray  # (lines + 1,)
    labels: np.ndarray  # (cells,)
    row_lines: np.ndarray  # (lines,)
    deferred: np.ndarray  # (cells, 2) where the hard numbers are


@kernel
def scan(
    text: np.ndarray, last_index: int, last_label: int, cells: Cells
) -> tuple[int, int, int, int, int]:
    """Fill `cells` from `text`, which ends with a newline.

    Returns the counts of rows and of deferred numbers, then the problem that stopped the scan
    (or `OK`) with its line and offset.
    """
    indptr, indices, values, label_indptr, labels, row_lines, deferred = cells
    at = line = n_rows = n_cells = n_labels = n_deferred = 0

    while at < len(text):
        is_row = _is_lone_space(text, at)
        at = skip_blanks(text, at)
        if is_row or not _ends_row(text[at]):
            more_labels = not is_row and text[_end_of_word(text, at)] != _COLON
            while more_labels:
                stop = _end_of_word(text, at)
                label = parse_decimal(text, at, stop)
                if label != np.floor(label) or label < _NO_LABEL:
                    return 0, 0, BAD_LABEL, line, at
                if label > last_label:
                    return 0, 0, LABEL_TOO_HIGH, line, at
                labels[n_labels] = label
                n_labels += label != _NO_LABEL
                more_labels = text[stop] == _COMMA
                at = skip_blanks(text, stop + more_labels)

            while not _ends_row(text[at]):
                colon = _end_of_word(text, at)
                index = parse_count(text, at, colon)
                if text[colon] != _COLON or (index < 0 and not _is_query(text, at, colon)):
                    return 0, 0, BAD_PAIR, line, at
                if index > last_index:
                    return 0, 0, INDEX_TOO_HIGH, line, at
                stop = _end_of_word(text, colon + 1)
                value = parse_decimal(text, colon + 1, stop)
                if np.isnan(value) or text[stop] == _COMMA or text[stop] == _COLON:
                    return 0, 0, NOT_A_NUMBER, line, at
                if index >= 0:
                    if value == DEFERRED:
                        deferred[n_deferred, 0], deferred[n_deferred, 1] = colon + 1, stop
                        n_deferred += 1
                    indices[n_cells], values[n_cells] = index, value
                    n_cells += 1
                at = skip_blanks(text, stop)

            row_lines[n_rows] = line
            n_rows += 1
            indptr[n_rows], label_indptr[n_rows] = n_cells, n_labels

        while text[at] != _NEWLINE:
            at += 1
        at += 1
        line += 1
    return n_rows, n_deferred, OK, line, at


@kernel
def _end_of_word(text: np.ndarray, at: int) -> int:
    while not _ENDS_WORD[text[at]]:
        at += 1
    return at


@kernel
def _ends_row(byte: int) -> bool:
    return byte in (_NEWLINE, _COMMENT)


@kernel
def _is_lone_space(text: np.ndarray, at: int) -> bool:
    """Writers put one space between labels and features, even in a row that has neither."""
    return text[at] == _SPACE and text[at + 1] in (_NEWLINE, _RETURN)


@kernel
def _is_query(text: np.ndarray, at: int, stop: int) -> bool:
    return stop == at + 3 and text[at] == _Q and text[at + 1] == _I and text[at + 2] == _D
