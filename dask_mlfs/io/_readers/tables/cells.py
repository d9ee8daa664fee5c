"""What a column's cells mean, as text, numbers or 0/1 flags. A `BadLine` here counts rows."""

import re
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dask_mlfs.io._errors import BadLine

ONE = ("1", "1.0", "1,0", "1.00", "1,00", "+1", "true", "yes")
ZERO = ("0", "0.0", "0,0", "0.00", "0,00", "false", "no")
TICKS = ("x", "y", "t", "\N{CHECK MARK}", "\N{HEAVY CHECK MARK}", "\N{WHITE HEAVY CHECK MARK}")
CROSSES = ("n", "f")
ZERO_BY_DEFAULT = ("", "-1", "-1.0")  # These mean 0 only in a table that never writes it.
MISSING = ("", "?", "na", "n/a", "#n/a", "nan", "null")


class Notation(NamedTuple):
    """`grouping` parts the thousands. It is honoured only if the user has stated `decimal`."""

    decimal: str = "."
    grouping: str | None = None


def is_list(column: pa.Array) -> bool:
    return isinstance(column, pa.ListArray | pa.LargeListArray | pa.FixedSizeListArray)


def is_numeric(column: pa.Array) -> bool:
    kinds = (pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean, pa.types.is_decimal)
    return any(is_kind(column.type) for is_kind in kinds)


def plain(column: pa.ChunkedArray) -> pa.Array:
    array = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()  # That copies.
    if pa.types.is_string_view(array.type):
        return array.cast(pa.large_string())
    return array.dictionary_decode() if isinstance(array, pa.DictionaryArray) else array


def field(column: pa.Array, name: str, path: str | None) -> pa.Array:
    """The field of each object that a `path` such as a.b names, or with none the column itself."""
    if not len(column):  # A block of blank lines may have no types.
        return pa.nulls(0)
    try:
        return pc.struct_field(column, path.split(".")) if path else column
    except pa.ArrowException:
        raise BadLine(0, f"column {name!r} has no field {path!r}") from None


def strings(column: pa.Array, name: str) -> pa.Array:
    """The cells as typed. A null is empty, and the words of a list are joined."""
    if column.type == pa.large_string() and not column.null_count:
        return column
    try:
        if is_list(column):
            words = column.cast(pa.large_list(pa.large_string()))
            column = pc.binary_join(words, pa.scalar(" ", pa.large_string()))
        return column.cast(pa.large_string()).fill_null("")
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        raise BadLine(0, f"column {name!r} holds {column.type}, which is not text") from None


def words(column: pa.Array, name: str) -> pa.Array:
    """The cells without their letter case and outer spaces."""
    return pc.ascii_lower(pc.utf8_trim_whitespace(strings(column, name)))


def all_words(columns: dict[str, pa.Array]) -> pa.Array:
    """`words` of one column after another."""
    texts = [strings(column, name) for name, column in columns.items()]
    return words(pa.chunked_array(texts, pa.large_string()).combine_chunks(), "")


def among(cells: pa.Array, values: tuple[str, ...]) -> np.ndarray:
    return pc.is_in(cells, pa.array(values, cells.type)).to_numpy(zero_copy_only=False)


def matching(cells: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(cells, pattern).to_numpy(zero_copy_only=False)


def numbers(column: pa.Array, name: str, notation: Notation) -> np.ndarray:
    """float64, with NaN for a missing cell."""
    values = None
    if notation.decimal == "." or is_numeric(column):  # Arrow knows only the decimal point.
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            values = column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    if values is None:
        values = _numbers_in_text(column, name, notation)
    if np.isinf(values).any():
        raise bad_cell(column, name, np.isinf(values), "which is infinite in float64")
    return values


def number_columns(columns: dict[str, pa.Array], notation: Notation) -> np.ndarray:
    """(rows, columns) `numbers`. Many short columns of one type take far less time as one."""
    arrays = list(columns.values())
    if len({each.type for each in arrays}) == 1:
        with suppress(BadLine):
            return numbers(pa.concat_arrays(arrays), "", notation).reshape(len(arrays), -1).T
    return np.column_stack([numbers(column, name, notation) for name, column in columns.items()])


def bad_cell(column: pa.Array, name: str, where: np.ndarray, why: str) -> BadLine:
    """The fault of the first cell that `where` marks."""
    row = int(where.argmax())
    value = column[row].as_py()
    shown = "an empty cell" if value in (None, "") else repr(str(value)[:40])
    return BadLine(row, f"column {name!r} has {shown}, {why}")


def _numbers_in_text(column: pa.Array, name: str, notation: Notation) -> np.ndarray:
    cells = words(column, name)
    mark, whole = re.escape(notation.decimal), r"\d+"
    if notation.grouping:
        whole = rf"(\d+|[1-9]\d?\d?({re.escape(notation.grouping)}\d\d\d)+)"
    valid = matching(cells, rf"^[-+]?({whole}({mark}\d*)?|{mark}\d+)(e[-+]?\d+)?$")
    one, zero = among(cells, ("true",)), among(cells, ("false",))
    if (wrong := ~(valid | one | zero | among(cells, MISSING))).any():
        why = (
            f"which is not a number with {notation.decimal!r} as its decimal mark; "
            "correct it, or pass decimal= (--decimal) or features= (--features)"
        )
        raise bad_cell(column, name, wrong, why)
    digits = cells.filter(valid)
    if notation.grouping:
        digits = pc.replace_substring(digits, notation.grouping, "")
    values = np.select([one, zero], [1.0, 0.0], np.nan)
    values[valid] = pc.replace_substring(digits, notation.decimal, ".").cast(pa.float64())
    return values
