"""Columns that hold a list of numbers in each row, such as embeddings. A `BadLine` counts rows."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dask_mlfs.io._errors import BadLine
from dask_mlfs.io._readers.tables import cells

_WRITTEN_LIST = r"^\[\s*[-+]?\.?\d[-+\d.e]*[\s,][-+\d.e,\s]*\]$"


def vector_widths(columns: dict[str, pa.Array]) -> dict[str, int]:
    """The length of the lists, for each column that holds numbers in lists, or in text like one."""
    return {
        name: pc.max(pc.list_value_length(_as_lists(column))).as_py()
        for name, column in columns.items()
        if _holds_vectors(column)
    }


def vectors(column: pa.Array, name: str, width: int) -> np.ndarray:
    """(rows, width) float64, with NaN for an empty cell."""
    lists = _as_lists(column)
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    if (wrong := (lengths != width) & (lengths != 0)).any():
        raise cells.bad_cell(column, name, wrong, f"but its other rows have {width} numbers")
    filled = np.flatnonzero(lengths)
    found = np.full((len(column), width), np.nan)
    try:
        found[filled] = cells.numbers(lists.flatten(), name, cells.Notation()).reshape(-1, width)
    except BadLine as bad:
        raise BadLine(int(filled[bad.line // width]), bad.cause) from None
    return found


def _holds_vectors(column: pa.Array) -> bool:
    if cells.is_list(column):
        return cells.is_numeric(numbers := column.flatten()) and len(numbers) > 0
    if not pa.types.is_string(column.type) and not pa.types.is_large_string(column.type):
        return False
    first = next(filter(None, (cell.as_py() for cell in column)), "")
    return first.startswith("[") and cells.matching(pa.array([first.lower()]), _WRITTEN_LIST)[0]


def _as_lists(column: pa.Array) -> pa.Array:
    """Text is as JSON or NumPy writes it: [0.1, 0.2] or [0.1 0.2]."""
    if cells.is_list(column):
        return column
    inside = pc.utf8_trim(cells.strings(column, ""), "[] \r\n")
    return pc.split_pattern_regex(pc.if_else(pc.equal(inside, ""), None, inside), r"[\s,]+")
