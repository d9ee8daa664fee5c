"""Sparse ARFF, as MEKA writes it."""

from typing import Any

import pyarrow as pa
from scipy.sparse import csr_array, hstack

from dask_mlfs.io._dataset import Dataset
from dask_mlfs.io._readers.arff.tokens import ESCAPES
from dask_mlfs.io._storage import Location
from dask_mlfs.io._writers.lines import write_lines
from dask_mlfs.io._writers.strings import concatenate, format_numbers, join_rows

_ESCAPED = str.maketrans(
    {"\\": "\\\\", "'": "\\'"} | {plain: f"\\{letter}" for letter, plain in ESCAPES.items()}
)


def write_arff(data: Dataset, location: Location, **output: Any) -> None:
    """Write sparse ARFF for MEKA: the labels come first, and `-C n` counts them.

    Weka refuses two attributes of one name. A name that is taken is therefore declared with a
    number after it, and a comment on its line tells `read` the real one.

    Examples
    --------
    >>> import dask.array as da
    >>> import dask_mlfs as mlfs
    >>> data = mlfs.Dataset(da.eye(2), da.ones((2, 1)), ["wheat", "tonnes"], ["wheat"])
    >>> mlfs.write(data, "memory://grain.arff", overwrite=True)
    >>> mlfs.read("memory://grain.arff").feature_names
    ['wheat', 'tonnes']
    """
    write_lines(data, location, _header(data), _format_rows, output)


def _header(data: Dataset) -> str:
    names = [*data.label_names, *data.feature_names]
    kinds = ["{0,1}"] * len(data.label_names) + ["numeric"] * len(data.feature_names)
    lines = [f"@relation 'dask-mlfs: -C {len(data.label_names)}'"]
    for name, unique, kind in zip(names, _make_unique(names), kinds, strict=True):
        remark = "" if unique == name else f" % stands for {_quote(name)}"
        lines.append(f"@attribute {_quote(unique)} {kind}{remark}")
    return "\n".join([*lines, "@data\n"])


def _make_unique(names: list[str]) -> list[str]:
    reserved = set(names)
    unique: dict[str, None] = {}
    for name in names:
        candidate, copy = name, 1
        while candidate in unique or (copy > 1 and candidate in reserved):
            copy += 1
            candidate = f"{name}_{copy}"
        unique[candidate] = None
    return list(unique)


def _quote(name: str) -> str:
    return f"'{name.translate(_ESCAPED)}'"


def _format_rows(X: csr_array, Y: csr_array) -> pa.Array:
    rows = hstack([Y.astype(X.dtype), X], format="csr")
    entries = concatenate(format_numbers(rows.indices), " ", format_numbers(rows.data))
    return concatenate("{", join_rows(entries, rows, ","), "}\n")
