"""From parsed blocks to X and Y, each of which can be computed without the other."""

from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from typing import Any, Literal, NoReturn

import dask.array as da
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array, issparse

from dask_mlfs._blocks.arrays import to_array
from dask_mlfs._blocks.chunks import Chunks, map_chunks
from dask_mlfs._blocks.graph import call, share
from dask_mlfs._blocks.strings import to_python
from dask_mlfs._blocks.tiles import pack
from dask_mlfs.io._dataset import Dataset
from dask_mlfs.io._errors import ReadError
from dask_mlfs.io._readers.common.interface import Block
from dask_mlfs.io._readers.common.parsing import Part

Kind = Literal["sparse", "dense", "text"] | np.dtype
"""What X holds. A structured type is that of text with other columns."""
Getter = Callable[[Block], Any]

_MANY_FILES, _FEW_CELLS, _DOCUMENT_CELLS = 32, 2**18, 256
"""The chunks of many small files are joined, because each costs every later pass some time."""
_NO_LABELS = csr_array((0, 0), dtype=np.int8)
_NO_STRINGS = np.empty(0, object)


def stack_blocks(
    parts: Sequence[Part],
    kind: Kind,
    feature_names: list[str],
    label_names: list[str],
    features: Getter = attrgetter("X"),
    labels: Getter = attrgetter("Y"),
) -> Dataset:
    """Stack the parts.

    `features` and `labels` take a block's X and Y in the light of the whole source, for example
    with shifted indices. Here, matrices are widened and lists of names are looked up.
    """
    parts = [part for part in parts if part.n_rows] or parts[:1]
    lengths = own_lengths = [part.n_rows for part in parts]
    if len({part.origin.file.path for part in parts}) > _MANY_FILES:
        most_rows = _FEW_CELLS // (len(feature_names) + _DOCUMENT_CELLS)
        lengths = [sum(joined) for joined in pack(own_lengths, own_lengths, most_rows)]

    def stack(convert: Callable[..., Any], get: Getter, *args: Any, meta: Any, width: Any) -> Any:
        shared = [share(each) for each in (get, *args)]
        chunks = Chunks([call(convert, part.block, *shared) for part in parts], own_lengths)
        if convert is _strings:
            chunks = map_chunks(to_python, chunks)
        return to_array(chunks.recut(lengths).parts, lengths, meta, width)

    if isinstance(kind, np.dtype):
        X = stack(_records, features, kind, meta=np.empty(0, kind), width=None)
    elif kind == "text":
        X = stack(_strings, features, meta=_NO_STRINGS, width=None)
    else:
        meta = csr_array((0, 0), dtype=np.float64) if kind == "sparse" else np.empty((0, 0))
        X = stack(
            _features, features, len(feature_names), kind, meta=meta, width=len(feature_names)
        )

    faults = (part.origin.locate(part.unlabelled) for part in parts if part.unlabelled)
    if fault := next(faults, None):
        Y = unknown_labels(fault, lengths, len(label_names))
    else:
        names = pa.array(label_names, pa.large_string())
        Y = stack(_labels, labels, names, meta=_NO_LABELS, width=len(names))

    ids = None
    if all(part.has_ids for part in parts):
        ids = stack(_strings, attrgetter("ids"), meta=_NO_STRINGS, width=None)
    return Dataset(X, Y, feature_names, label_names, ids=ids)


def unknown_labels(error: ReadError, lengths: Sequence[int], width: int) -> da.Array:
    """A Y that raises `error` if it is computed."""
    chunks = [call(_refuse, error.file, error.line, error.cause) for _ in lengths]
    return to_array(chunks, lengths, _NO_LABELS, width)


def names_in(lists: pa.Array) -> list[str]:
    """The distinct names in an Arrow array of lists: a summary for `sorted_names`."""
    return pc.unique(lists.flatten()).to_pylist()


def sorted_names(groups: Iterable[Iterable[str]]) -> list[str]:
    """Each name once, in an order that no block size changes: numbers by value, then words."""

    def order(name: str) -> tuple[bool, int, str]:
        return (False, len(name), name) if name.isdecimal() else (True, 0, name)

    return sorted(set().union(*groups), key=order)


def _strings(block: Block, get: Getter) -> pa.Array:
    return get(block).cast(pa.large_string())


def _records(block: Block, get: Getter, dtype: np.dtype) -> np.ndarray:
    table = get(block)
    rows = np.empty(len(table), dtype)
    for name, column in zip(table.column_names, table.columns, strict=True):
        cells = pc.list_flatten(column) if dtype[name].shape else column
        rows[name] = cells.to_numpy().reshape(rows[name].shape)
    return rows


def _features(block: Block, get: Getter, width: int, kind: Kind) -> csr_array | np.ndarray:
    X = get(block)
    if kind == "dense" and not issparse(X):
        return X
    X = _widen(csr_array(X), width)
    return X if kind == "sparse" else X.toarray()


def _labels(block: Block, get: Getter, names: pa.Array) -> csr_array:
    Y = get(block)
    if not isinstance(Y, pa.Array):
        return _widen(csr_array(Y, dtype=np.int8), len(names))
    rows = np.repeat(np.arange(len(Y), dtype=np.int32), pc.list_value_length(Y).fill_null(0))
    columns = pc.index_in(Y.flatten(), names).to_numpy()
    # As booleans, a label that a row repeats adds up to 1.
    present = csr_array((np.ones(len(rows), bool), (rows, columns)), shape=(len(Y), len(names)))
    return present.astype(np.int8)


def _widen(matrix: csr_array, width: int) -> csr_array:
    return csr_array((matrix.data, matrix.indices, matrix.indptr), shape=(matrix.shape[0], width))


def _refuse(file: str, line: int | None, cause: str) -> NoReturn:
    raise ReadError(file, line, cause)
