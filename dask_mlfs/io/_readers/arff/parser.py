"""The data section of an ARFF file as one sparse matrix."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from dask_mlfs.io._errors import BadLine
from dask_mlfs.io._readers.arff import scanner as arff_scan
from dask_mlfs.io._readers.arff.scanner import Cells, Schema
from dask_mlfs.io._readers.common.numbers import resolve_deferred

_MAX_CELLS = np.iinfo(np.int32).max
_EXCERPT = re.compile(rb".?[^,}\r\n]{0,39}")
_CAUSES = {
    arff_scan.BAD_INDEX: "{found!r} does not start with an attribute index from 0 to {last}",
    arff_scan.REPEATED_INDEX: "attribute {name!r} is given twice",
    arff_scan.NO_VALUE: "attribute {name!r} has no value; write ? for a missing one",
    arff_scan.NOT_A_NUMBER: "{found!r} is not a number, but attribute {name!r} is numeric",
    arff_scan.NOT_DECLARED: "{found!r} is not a declared value of attribute {name!r}",
    arff_scan.OPEN_QUOTE: "the value of attribute {name!r} has no closing quote",
    arff_scan.OPEN_BRACE: "the row has no closing brace; is the file cut short?",
    arff_scan.TOO_FEW: "the row ends after {seen} of {total} values; is the file cut short?",
    arff_scan.TRAILING_TEXT: "{found!r} follows the end of a row of {total} attributes",
}


class Coding(NamedTuple):
    """A nominal attribute's declared `values`, and those of them that get a 0/1 column."""

    values: tuple[str, ...] = ()
    marked: tuple[str, ...] = ()


NUMERIC = Coding()


def make_schema(codings: Sequence[Coding], first_columns: Sequence[int]) -> Schema:
    """Tables for the scan, from each attribute's coding and first column (-1 to skip it)."""
    words: list[bytes] = []
    word_column: list[int] = []
    entries = {}
    for coding in dict.fromkeys(codings):  # Thousands of attributes share {0,1}.
        offsets = {value: offset for offset, value in enumerate(coding.marked)}
        default = offsets.get(coding.values[0], -1) if coding.values else -1
        entries[coding] = (len(words), len(words) + len(coding.values), default)
        for word in sorted(map(str.encode, coding.values), key=lambda word: (len(word), word)):
            words.append(word)
            word_column.append(offsets.get(word.decode(), -1))

    column = np.array(first_columns, np.int64)
    table = np.array([entries[coding] for coding in codings], np.int64)
    defaulting = np.flatnonzero(table[:, 2] >= 0)
    return Schema(
        column=column,
        word_range=table[:, :2].copy(),
        words=np.array(bytearray().join(words), np.uint8),
        word_ends=np.cumsum([0, *map(len, words)]),
        word_column=np.array(word_column, np.int64),
        defaults=np.column_stack([defaulting, column[defaulting] + table[defaulting, 2]]),
    )


def parse_rows(
    text: bytes, schema: Schema, names: Sequence[str], width: int
) -> tuple[csr_array, np.ndarray]:
    """The rows of `text`, with NaN for `?` and unsorted indices, and the line of each row."""
    scratch = bytearray(text)
    scratch += b"\n"
    cells = _make_room(scratch, n_defaults=len(schema.defaults))
    # Unpickled arrays can be read-only, and Numba would compile the scan again for those.
    schema = Schema(*(np.require(table, requirements=["C", "W"]) for table in schema))
    n_rows, n_deferred, problem, line, at, attribute = arff_scan.scan(
        np.frombuffer(scratch, np.uint8), schema, cells
    )
    if problem != arff_scan.OK:
        found = _EXCERPT.findall(text[at : at + 40])[0].decode(errors="replace").strip()
        counts = {"seen": attribute + 1, "total": len(names), "last": len(names) - 1}
        raise BadLine(line, _CAUSES[problem].format(found=found, name=names[attribute], **counts))

    indptr = cells.indptr[: n_rows + 1]
    values, indices = cells.values[: indptr[-1]], cells.indices[: indptr[-1]]
    resolve_deferred(values, scratch, cells.deferred[:n_deferred])
    return csr_array((values, indices, indptr), shape=(n_rows, width)), cells.row_lines[:n_rows]


def _make_room(text: bytearray, n_defaults: int) -> Cells:
    n_lines = text.count(b"\n")
    # A written cell takes two bytes or more. Pages that the scan never touches cost nothing.
    n_cells = len(text) // 2 + n_lines * n_defaults
    if n_cells > _MAX_CELLS:
        raise BadLine(0, f"one block may hold {_MAX_CELLS:,} cells; pass a smaller block_size=")
    return Cells(
        indptr=np.zeros(n_lines + 1, np.int32),
        indices=np.empty(n_cells, np.int32),
        values=np.empty(n_cells, np.float64),
        row_lines=np.empty(n_lines, np.int64),
        deferred=np.empty((len(text) // 2, 2), np.uint32),
    )
