"""Labels that are named in a row's cells, as against flagged. A `BadLine` here counts rows."""

import unicodedata
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dask_mlfs.io._errors import BadLine
from dask_mlfs.io._readers.tables import cells
from dask_mlfs.io._readers.tables.labels.literals import (
    MAY_BE_LITERAL,
    names_in_value,
    parse_literal,
)
from dask_mlfs.io._readers.tables.labels.separators import SEPARATORS, split_cell

_N_COMMONEST = 2000
_ONE, _ZERO = (*cells.ONE, "t"), (*cells.ZERO, "-1", "f")
_LISTS = pa.large_list(pa.large_string())


class Tags(NamedTuple):
    """A list for each row, of each kind."""

    names: pa.Array
    unsplit: pa.Array
    """Cells that wait for the separator, which only the whole source tells."""


class RowTags(NamedTuple):
    """Label cells repeat, so each distinct one is worked on once."""

    distinct: Tags
    of_row: np.ndarray


class Evidence(NamedTuple):
    """What a block's cells tell about the whole source's."""

    separators: list[str]
    commonest: list[str]
    list_lengths: set[int]
    """Those of the lists, if they hold only 0 and 1."""
    proves_positions: bool
    """Whether a list such as [0, 0] or [1, 0] cannot be of the labels named 0 and 1."""


class Splitter(NamedTuple):
    """With `positions`, a cell such as [0, 1, 1] has the labels 1 and 2."""

    separator: str
    positions: bool = False
    splits_items: bool = False
    """Whether the items of a list may each hold several names."""

    def split(self, tags: Tags) -> pa.Array:
        """A list of names for each row."""
        if self.splits_items:
            tags = Tags(pa.nulls(len(tags.names), _LISTS), _concatenate_rows(tags))
        coded = tags.unsplit.flatten().dictionary_encode()
        distinct = [split_cell(cell, self.separator) for cell in coded.dictionary.to_pylist()]
        split = pa.array(distinct, _LISTS).take(coded.indices)
        split_rows = _rows(tags.unsplit)[_rows(split)]
        names, rows = tags.names.flatten(), _rows(tags.names)
        if self.positions:
            ones = cells.among(pc.ascii_lower(names), _ONE)
            places = np.arange(len(rows)) - rows.searchsorted(rows)
            names, rows = pa.array(places[ones]).cast(pa.large_string()), rows[ones]
        names = _tidy(pa.concat_arrays([names, split.flatten()]))
        return _lists(names, np.r_[rows, split_rows], len(tags.names))


def take_tags(columns: dict[str, pa.Array], field: str | None) -> RowTags:
    """`field` is the one that names the label in an object."""
    (name, first), *others = columns.items()
    of_row = np.arange(len(first))
    if not others and not pa.types.is_nested(first.type):
        coded = cells.strings(first, name).dictionary_encode()
        columns, of_row = {name: coded.dictionary}, coded.indices.to_numpy()
    try:
        by_column = [_take_column(column, name, field) for name, column in columns.items()]
    except BadLine as bad:
        raise BadLine(int((of_row == bad.line).argmax()), bad.cause) from None
    return RowTags(Tags(*map(_concatenate_rows, zip(*by_column, strict=True))), of_row)


def gather_evidence(rows_tags: RowTags) -> Evidence:
    tags, of_row = rows_tags
    coded = tags.unsplit.flatten().dictionary_encode()
    counts = np.bincount(coded.indices.to_numpy(), np.bincount(of_row)[_rows(tags.unsplit)])
    distinct = coded.dictionary
    commonest = distinct.take(np.argsort(-counts, kind="stable")[:_N_COMMONEST])
    outside = pc.replace_substring_regex(distinct, r'"[^"]*"|\([^()]*\)', "")
    separators = [mark for mark in SEPARATORS if pc.any(pc.match_substring(outside, mark)).as_py()]
    names, rows = tags.names.flatten(), _rows(tags.names)
    lengths = np.bincount(rows)
    names = pc.ascii_lower(names)
    if len(distinct) or not cells.among(names, _ONE + _ZERO).all():
        return Evidence(separators, commonest.to_pylist(), {-1}, False)
    ones = cells.among(names, _ONE).astype(int)
    out_of_order = (np.diff(ones) <= 0) & (np.diff(rows) == 0)
    return Evidence([], [], set(lengths[lengths > 0].tolist()), bool(out_of_order.any()))


def _take_column(column: pa.Array, name: str, field: str | None) -> Tags:
    nothing = pa.nulls(len(column), _LISTS)
    if cells.is_list(column) and not pa.types.is_nested(column.type.value_type):
        items = column.flatten()
        items = items.cast(pa.int8()) if pa.types.is_boolean(items.type) else items
        return Tags(_lists(cells.strings(items, name), _rows(column), len(column)), nothing)
    if pa.types.is_nested(column.type):
        values = column.to_pylist()
        values = [dict(pairs or ()) for pairs in values] if pa.types.is_map(column.type) else values
        names = [_names(value, field, name, row) for row, value in enumerate(values)]
        return Tags(pa.array(names, _LISTS), nothing)

    texts = pc.utf8_trim_whitespace(cells.strings(column, name))
    # CSV leaves its quotes in a cell that has a space before them.
    if cells.matching(cells.strings(column, name), '^ +"').any():
        texts = pc.replace_substring_regex(texts, r'^"([^"]*)"$', r"\1")
    literals = pc.unique(texts.filter(cells.matching(texts, MAY_BE_LITERAL))).to_pylist()
    parsed, bare = {}, {}
    for cell in literals:
        try:
            if isinstance(value := parse_literal(cell), str):
                bare[cell] = value
            else:
                parsed[cell] = names_in_value(value, field)
        except ValueError as error:
            raise cells.bad_cell(column, name, cells.among(texts, (cell,)), str(error)) from None
    listed = _look_up(texts, parsed, _LISTS)
    texts = pc.coalesce(_look_up(texts, bare, pa.large_string()), texts)
    unsplit = np.flatnonzero(listed.is_null().to_numpy(zero_copy_only=False))
    return Tags(listed, _lists(texts.take(unsplit), unsplit, len(column)))


def _look_up(keys: pa.Array, values: dict[str, Any], kind: pa.DataType) -> pa.Array:
    """Null for a key that has no value."""
    which = pc.index_in(keys, pa.array(list(values), pa.large_string()))
    return pa.array(list(values.values()), kind).take(which)


def _names(value: object, field: str | None, name: str, row: int) -> list[str]:
    try:
        return names_in_value(value, field)
    except ValueError as error:
        raise BadLine(row, f"column {name!r} has {str(value)[:40]!r}, {error}") from None


def _tidy(names: pa.Array) -> pa.Array:
    coded = names.dictionary_encode()
    tidy = [unicodedata.normalize("NFC", name.strip()) for name in coded.dictionary.to_pylist()]
    return pa.array(tidy, pa.large_string()).take(coded.indices)


def _rows(lists: pa.Array) -> np.ndarray:
    """The row of each item."""
    return np.repeat(np.arange(len(lists)), pc.list_value_length(lists).fill_null(0))


def _lists(items: pa.Array, rows: np.ndarray, n_rows: int) -> pa.Array:
    """The items that are not empty, by row."""
    kept = np.flatnonzero(pc.binary_length(items).to_numpy())
    kept = kept[rows[kept].argsort(kind="stable")]
    offsets = rows[kept].searchsorted(np.arange(n_rows + 1))
    return pa.LargeListArray.from_arrays(offsets, items.take(kept))


def _concatenate_rows(columns: Sequence[pa.Array]) -> pa.Array:
    items = pa.concat_arrays([lists.flatten() for lists in columns])
    return _lists(items, np.concatenate(list(map(_rows, columns))), len(columns[0]))
