"""From an Arrow table to a block. A `BadLine` here counts rows."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from dask_mlfs._blocks.graph import share
from dask_mlfs.io._errors import BadLine
from dask_mlfs.io._files import File
from dask_mlfs.io._readers.common.interface import Block
from dask_mlfs.io._readers.common.splitting import KnownRows, Piece
from dask_mlfs.io._readers.tables import cells
from dask_mlfs.io._readers.tables.labels.tags import Evidence, gather_evidence, take_tags
from dask_mlfs.io._readers.tables.roles import Roles
from dask_mlfs.io._readers.tables.vectors import vectors

NO_VALUE = -1
_UNKNOWN = "so the rows can be predicted on but not learned from"


class Summary(NamedTuple):
    values: dict[str, list[str]]  # Those of each nominal feature, whose cells in X index them.
    evidence: Evidence | None


def make_block(roles: Roles, table: pa.Table) -> Block:
    """`table` has `roles.columns`, in order."""
    columns = dict(zip(roles.columns, map(cells.plain, table.columns), strict=True))
    X, values = (_documents(roles, columns), {}) if roles.text else _features(roles, columns)
    if roles.text and roles.features:
        X = pa.table({roles.text[0]: X} | {n: _other(roles, n, columns[n]) for n in roles.features})
    ids = None if roles.id is None else cells.strings(columns[roles.id], roles.id)
    if not roles.tags:
        Y, unlabelled = _flags(roles, columns, len(table))
        return Block(X, Y, unlabelled, Summary(values, None), ids)
    tags = take_tags({name: columns[name] for name in roles.tags}, roles.tag_field)
    unlabelled = None
    for name in roles.tags:
        if pa.types.is_nested(columns[name].type):
            continue
        if (unknown := cells.among(cells.words(columns[name], name), ("?",))).any():
            unlabelled = cells.bad_cell(columns[name], name, unknown, _UNKNOWN)
    return Block(X, tags, unlabelled, Summary(values, gather_evidence(tags)), ids)


def row_pieces(file: File, roles: Roles, runs: Iterable[tuple[Any, int]]) -> Iterator[Piece]:
    """Each of `runs` is a table, which may be lazy, and the number of its rows."""
    parse, before = share(partial(make_block, roles)), 0
    for table, n_rows in runs:
        yield Piece(parse, table, KnownRows(file, before))
        before += n_rows


def _documents(roles: Roles, columns: dict[str, pa.Array]) -> pa.Array:
    texts = [cells.strings(cells.field(columns[n], n, roles.text_field), n) for n in roles.text]
    newline = pa.scalar("\n", pa.large_string())
    return pc.binary_join_element_wise(*texts, newline) if texts[1:] else texts[0]


def _other(roles: Roles, name: str, column: pa.Array) -> pa.Array:
    """A column beside text, as strings, numbers or lists of numbers."""
    if name in roles.nominal:
        return _nominal_values(column, name).fill_null("")
    numbers = pa.array(_features(roles._replace(features=[name]), {name: column})[0].ravel())
    return pa.FixedSizeListArray.from_arrays(numbers, roles.width(name))


def _nominal_values(column: pa.Array, name: str) -> pa.Array:
    words = pc.utf8_trim_whitespace(cells.strings(column, name))
    return pc.if_else(cells.among(words, ("", "?")), None, words)


def _features(
    roles: Roles, columns: dict[str, pa.Array]
) -> tuple[np.ndarray, dict[str, list[str]]]:
    bounds = np.cumsum([0, *map(roles.width, roles.features)])
    X = np.empty((len(columns[roles.features[0]]), bounds[-1]))
    values, numeric = {}, {}
    for at, name in zip(bounds, roles.features, strict=False):
        if name in roles.nominal:
            coded = _nominal_values(columns[name], name).dictionary_encode()
            X[:, at], values[name] = coded.indices.fill_null(NO_VALUE), coded.dictionary.to_pylist()
        elif width := roles.vectors.get(name):
            X[:, at : at + width] = vectors(columns[name], name, width)
        else:
            numeric[name] = at
    if numeric:
        own = {name: columns[name] for name in numeric}
        X[:, list(numeric.values())] = cells.number_columns(own, roles.notation)
    X[np.isnan(X)] = roles.missing
    return X, values


def _flags(
    roles: Roles, columns: dict[str, pa.Array], n_rows: int
) -> tuple[csr_array, BadLine | None]:
    Y = np.zeros((n_rows, len(roles.flags)), np.int8, order="F")
    unknowns = []
    for at, name in enumerate(roles.flags):
        words = cells.words(columns[name], name)
        Y[:, at] = ones = cells.among(words, cells.ONE + cells.TICKS)
        if (neither := ~ones & ~cells.among(words, roles.zeros + cells.CROSSES)).any():
            if (wrong := neither & ~cells.among(words, cells.MISSING)).any():
                why = (
                    "but a column for one label holds 0 and 1, or TRUE and FALSE; if the columns "
                    "name labels, pass label_separator='' (--label-separator)"
                )
                raise cells.bad_cell(columns[name], name, wrong, why)
            unknowns.append(cells.bad_cell(columns[name], name, neither, f"not 0 or 1, {_UNKNOWN}"))
    return csr_array(Y), min(unknowns, key=lambda bad: bad.line, default=None)
