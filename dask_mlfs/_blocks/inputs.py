"""Whatever users pass as X or Y, as row chunks. Data in memory becomes chunks too."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from itertools import pairwise
from typing import Any, NamedTuple

import dask
import numpy as np
from scipy.sparse import csr_array, issparse

from dask_mlfs._blocks.arrays import to_array
from dask_mlfs._blocks.chunks import Chunks, Reduction, listed, map_chunks, map_reduce, n_rows
from dask_mlfs._blocks.containers import join_columns, restore, to_plain
from dask_mlfs._blocks.graph import Lazy, call, share
from dask_mlfs._blocks.names import Names, as_array, named, names_of
from dask_mlfs._blocks.run import capacity, compute, persist, unscheduled
from dask_mlfs._blocks.shuffles import repeatable_shuffles, require_repeatable
from dask_mlfs._core.arrays.cleaning import (
    LISTS,
    clean_features,
    clean_labels,
    clean_weights,
    count_classes_or_tags,
    indicate_classes,
    indicate_tags,
)
from dask_mlfs._core.arrays.csr import Array, Matrix, slice_rows, stack_rows
from dask_mlfs._core.text.other_columns import documents_of

MAX_FEATURES = 2**30
MAX_LABELS = 2**22
_CHUNK_VALUES = 2**22
_LEAST_CHUNK_VALUES = 2**19
_NO_NAMES = Names()


class Source(NamedTuple):
    """An input as chunks that are NumPy arrays or CSR."""

    chunks: Chunks
    empty: Matrix
    """A chunk of no rows."""
    container: type
    """The type in which the user holds it, or each chunk of it."""
    lazy: bool
    names: Names

    @property
    def width(self) -> int | None:
        """The number of columns, or None if it is 1-D."""
        return self.empty.shape[1] if self.empty.ndim == 2 else None

    @property
    def is_small(self) -> bool:
        """Whether it is in memory, and too little to cut."""
        return not self.lazy and len(self.chunks.parts) == 1


class LabelSource(NamedTuple):
    """Y as int8 CSR chunks."""

    chunks: Chunks
    names: Array
    """What each column stands for: a class, a column's name, or y0, y1, ..."""
    classes: Array | None
    """All the classes, sorted, if Y was 1-D."""
    dtype: np.dtype[Any]
    """A type for predictions that matches Y's."""
    read_from: Sequence[str] | None = None
    is_small: bool = False


def open_rows(data: Any) -> Source:
    """Any supported container, unchecked."""
    if not dask.is_dask_collection(data):
        whole = to_plain(data)
        if whole.ndim not in (1, 2):
            raise ValueError(f"Expected a 1-D or 2-D array, got one of shape {whole.shape}.")
        return Source(_cut(whole), whole[:0], type(data), False, names_of(data))
    if data.ndim > 2:
        raise ValueError(f"Expected a 1-D or 2-D array, got one of shape {data.shape}.")
    # Optimising X and Y apart would fuse a read that they share into each of them.
    is_array = hasattr(data, "chunks")
    with nullcontext() if is_array else repeatable_shuffles():
        delayed = np.array(data.to_delayed(optimize_graph=False), dtype=object)
    graph = dict(delayed.flat[0].dask)
    rows = delayed.reshape(len(delayed), -1)
    parts = [call(join_columns, [Lazy(piece.key, graph) for piece in row]) for row in rows]
    known = is_array and not np.isnan(data.chunks[0]).any()
    width = None if data.ndim == 1 else data.shape[1] if is_array else len(data.columns)
    if width is not None and np.isnan(width):
        raise ValueError("The number of columns is unknown. Call compute_chunk_sizes() first.")
    meta = to_plain(data._meta)
    empty = np.empty((0,) if width is None else (0, width), meta.dtype)
    empty = csr_array(empty) if issparse(meta) else empty
    chunks = Chunks(parts, list(data.chunks[0]) if known else None)
    return Source(chunks, empty, type(data._meta), True, names_of(data))


def open_features(X: Any) -> Source:
    """X as checked chunks of numbers."""
    source = open_rows(X)
    if source.empty.dtype.kind in ("US" if source.width else "OUSV"):
        raise ValueError("X holds strings, not numbers. Turn text into terms with TextVectorizer.")
    if source.width is None:
        raise ValueError(
            "Expected a 2D array for X, got a 1D array. Reshape your data with X.reshape(-1, 1) "
            "if it has one feature, or X.reshape(1, -1) if it has one row."
        )
    if not source.width:
        shape = (sum(source.chunks.lengths or []), 0)
        raise ValueError(f"X has 0 feature(s) (shape={shape}) while a minimum of 1 is required.")
    if source.width > MAX_FEATURES:
        raise ValueError(f"X has {source.width:,} features, and the limit is {MAX_FEATURES:,}.")
    return source._replace(chunks=_checked(clean_features, source))


def open_texts(X: Any) -> Source:
    """X as 1-D chunks of documents, without any other columns that it has."""
    return documents_in(open_documents(X))


def documents_in(source: Source) -> Source:
    if not source.empty.dtype.names:
        return source
    chunks = map_chunks(documents_of, source.chunks)._replace(lengths=source.chunks.lengths)
    return source._replace(chunks=chunks, empty=documents_of(source.empty))


def open_documents(X: Any) -> Source:
    """X as 1-D chunks of documents, which are structured if they have other columns."""
    if isinstance(X, str | bytes):
        raise ValueError("X must be a list of documents, not one string. Write [text].")
    if X is None:
        raise ValueError("X must be a list of documents, not None.")
    source = open_rows(X if hasattr(X, "shape") else list(X))
    if source.width is not None:
        raise ValueError(f"X must be one document a row, but it has {source.width} column(s).")
    return source


def open_labels(Y: Any, known: Array | None = None) -> LabelSource:
    """Y as checked chunks of label indicators. Lists of tags get the `known` columns, if given."""
    if Y is None:
        raise ValueError("Fitting requires y to be passed, but the target y is None.")
    source = open_rows(_as_rows_of_tags(Y))
    require_repeatable(source.chunks, "Y")
    if source.width == 1 and not source.lazy and _holds_classes(column := to_plain(Y)):
        from sklearn.utils import column_or_1d

        source = open_rows(column_or_1d(column, warn=True))
    if source.width is None:
        with unscheduled(source.is_small):
            labels = _open_classes(source.chunks, source.empty.dtype, known)
        return labels._replace(is_small=source.is_small)
    if not 1 <= source.width <= MAX_LABELS:
        raise ValueError(f"Y has {source.width:,} labels, and needs from 1 to {MAX_LABELS:,}.")
    names = getattr(Y, "columns", source.names.columns)
    names = [f"y{label}" for label in range(source.width)] if names is None else names
    dtype = source.empty.dtype if source.empty.dtype.kind in "biuf" else np.dtype(np.int8)
    chunks, read_from = _checked(clean_labels, source), source.names.read_from
    return LabelSource(chunks, as_array(list(names)), None, dtype, read_from, source.is_small)


def as_indicators(Y: Any) -> Any:
    """Lists of tags as a matrix that carries their names, so that any rows have all the columns."""
    source = open_rows(_as_rows_of_tags(Y))
    if source.width is not None or source.empty.dtype != object:
        return Y
    labels = open_labels(Y)
    if labels.classes is not None:
        return Y
    empty = csr_array((0, len(labels.names)), dtype=np.int8)
    return deliver(labels.chunks, source, empty, Names(labels.names))


def open_weights(weights: Any, X: Chunks) -> Chunks:
    """A `sample_weight`, checked, in the chunks of X."""
    source = open_rows(weights)
    if source.width is not None:
        raise ValueError(f"sample_weight must be 1-D, but it has {source.width} column(s).")
    _, chunks = aligned(X, source.chunks, names=("X", "sample_weight"))
    return map_chunks(clean_weights, chunks, chunks.positions())


def aligned(*inputs: Chunks, names: Sequence[str] = ("X", "Y", "ids")) -> list[Chunks]:
    """The inputs in the chunks of the first. Unknown row counts take a read to find."""
    unknown = [listed(map_chunks(n_rows, each)) for each in inputs if each.lengths is None]
    found = iter(compute(unknown, "counting rows") if unknown else [])
    lengths = [next(found) if each.lengths is None else each.lengths for each in inputs]
    for name, own in zip(names[1:], lengths[1:], strict=False):
        require_same_rows(lengths[0], own, (names[0], name))
    return [
        Chunks(each.parts, own).recut(lengths[0]) for each, own in zip(inputs, lengths, strict=True)
    ]


def require_same_rows(
    lengths: Sequence[int], others: Sequence[int], names: tuple[str, str] = ("X", "Y")
) -> None:
    """Refuse two inputs that differ in length, or are empty."""
    if sum(lengths) != sum(others):
        raise ValueError(
            "Found input variables with inconsistent numbers of samples: "
            f"{names[0]} has {sum(lengths)} rows and {names[1]} has {sum(others)}."
        )
    if not sum(lengths):
        raise ValueError(f"{names[0]} has 0 sample(s) while a minimum of 1 is required.")


def deliver(chunks: Chunks, like: Source, empty: Matrix, names: Names = _NO_NAMES) -> Any:
    """Results for each chunk of `like`, as a Dask array if it was lazy, and else computed.

    `empty` is a result of no rows, which only a Dask array needs.
    """
    if like.lazy:
        return deliver_lazily(chunks, like, empty, names)
    whole = restore(stack_rows(compute(chunks.parts, "working")), like.container)
    return named(whole, names)


def deliver_lazily(chunks: Chunks, like: Source, empty: Matrix, names: Names = _NO_NAMES) -> Any:
    """`deliver` as a Dask array, whatever `like` was."""
    parts = map_chunks(restore, chunks, like.container).parts if issparse(empty) else chunks.parts
    width = empty.shape[1] if empty.ndim == 2 else None
    return named(to_array(parts, chunks.lengths, restore(empty, like.container), width), names)


def deliver_rows(chunks: Chunks, source: Source, lazily: bool = False) -> Any:
    """`deliver` for some rows of `source`, which have its columns."""
    return (deliver_lazily if lazily else deliver)(chunks, source, source.empty, source.names)


def _checked(clean: Callable[..., Matrix], source: Source) -> Chunks:
    chunks = map_chunks(clean, source.chunks, source.chunks.positions())
    if source.lazy:
        return chunks
    # What is in memory already is checked, and if large sent to a cluster, once for all passes.
    with unscheduled(source.is_small):
        return chunks._replace(parts=persist(chunks.parts, "checking"))


def _cut(whole: Matrix) -> Chunks:
    """Chunks of about equal size: one for each thread, unless they would be tiny or large."""
    size = whole.nnz if issparse(whole) else whole.size
    if whole.dtype.hasobject:
        size += sum(len(each) for each in documents_of(whole).flat if isinstance(each, str))
    threads = capacity().threads if size > _LEAST_CHUNK_VALUES else 1
    count = min(-(-size // (_CHUNK_VALUES * threads)) * threads, size // _LEAST_CHUNK_VALUES)
    if count <= 1:
        return Chunks([share(whole)], [whole.shape[0]])
    bounds = np.linspace(0, whole.shape[0], count + 1).astype(int).tolist()
    parts = [share(slice_rows(whole, start, stop)) for start, stop in pairwise(bounds)]
    return Chunks(parts, np.diff(bounds).tolist())


def _as_rows_of_tags(Y: Any) -> Any:
    """NumPy would take lists of tags that happen to be of one length for a matrix."""
    rows = Y if isinstance(Y, list | tuple) else ()
    is_listed = len(rows) and isinstance(rows[0], list | tuple | np.ndarray)
    are_names = is_listed and (not len(rows[0]) or isinstance(rows[0][0], str))
    return np.fromiter(Y, object) if are_names else Y


def _holds_classes(column: Matrix) -> bool:
    return not issparse(column) and not set(column.ravel().tolist()) <= {-1, 0, 1}


def _open_classes(y: Chunks, dtype: np.dtype[Any], known: Array | None) -> LabelSource:
    tally = Reduction(count_classes_or_tags, lambda parts: sum(parts, Counter()))
    [counts] = compute([map_reduce(tally, y, y.positions())], "finding classes")
    if counts.pop(LISTS, 0):
        names = (
            as_array(sorted(counts, key=lambda tag: (isinstance(tag, str), tag)))
            if known is None
            else known
        )
        if not len(names):
            raise ValueError("No row of y has a tag.")
        return LabelSource(
            map_chunks(indicate_tags, y, share(names)), names, None, np.dtype(np.int8)
        )
    if any(isinstance(each, str) and each.startswith(("['", '["')) for each in counts):
        raise ValueError(
            "y holds lists that were turned into text, as Dask does to a frame's lists. "
            "Give the frame to mlfs.read, which parses them."
        )
    if len({isinstance(each, str) for each in counts}) > 1:
        raise ValueError("y mixes text and numbers as classes. Use one or the other.")
    columns = classes = np.array(sorted(counts), dtype)
    if len(classes) == 2:
        # Two classes are one label. Names have no order that means anything, so take the rarer.
        named_and_rarer = isinstance(classes[0], str) and counts[classes[0]] < counts[classes[1]]
        columns = classes[:1] if named_and_rarer else classes[1:]
    return LabelSource(map_chunks(indicate_classes, y, share(columns)), columns, classes, dtype)
