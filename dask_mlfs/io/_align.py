"""Putting the columns of one dataset in the order of another's, or of a model's."""

import reprlib
import unicodedata
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import dask.array as da
import numpy as np
from scipy.sparse import csr_array, issparse

from dask_mlfs._blocks.arrays import to_array
from dask_mlfs._blocks.chunks import map_chunks
from dask_mlfs._blocks.graph import share
from dask_mlfs._blocks.inputs import open_rows
from dask_mlfs._core.arrays.csr import Matrix
from dask_mlfs.io._align_terms import plan_weighting, require_same_terms
from dask_mlfs.io._dataset import Dataset, UnseenLabels
from dask_mlfs.io._errors import ReadError
from dask_mlfs.io._files import File
from dask_mlfs.io._readers.common.interface import Space
from dask_mlfs.io._readers.common.stacking import unknown_labels

_DROPPED = -1
_FILL_ADVICE = "pass fill_absent=True (--fill-absent) if they are 0 in every row"


def align(
    data: Dataset, like: Space, source: str, indexed: bool = False, fill_absent: bool = False
) -> Dataset:
    """`data` with the columns of `like`. `indexed` columns have numbers for names."""
    data = align_labels(data, like.label_names, source, indexed, fill_absent)
    if data.unseen_labels:
        names = data.unseen_labels.names
        warnings.warn(
            f"{source}: {len(names)} unknown labels are not in Y, and count as missed when this "
            f"data is evaluated: {reprlib.repr(names)}. If the model's labels were given names, "
            "give the same label_names (--label-names) here",
            stacklevel=3,
        )
    return align_features(data, like, source, indexed, fill_absent)


def align_labels(
    data: Dataset, wanted: Sequence[str], source: str, indexed: bool = False, fill: bool = False
) -> Dataset:
    """The labels that are not `wanted` become `unseen_labels`."""
    labels = list(map(str, wanted))
    if labels == data.label_names:
        return data
    data = with_unseen_labels(data)
    own, others = ([unicodedata.normalize("NFC", n) for n in e] for e in (data.label_names, labels))
    targets = _targets(own, others, indexed or _unnamed(labels, own, "y"))
    Y = _map_chunks(move_columns, data.Y, len(labels), targets, len(labels))
    absent = [labels[at] for at in np.setdiff1d(np.arange(len(labels)), targets)]
    if absent and data.label_columns == data.label_names and not fill:
        cause = f"it has no column for the labels {reprlib.repr(absent)}; {_FILL_ADVICE}"
        Y = unknown_labels(ReadError(source, None, cause), data.Y.chunks[0], len(labels))
    unseen = None
    if len(extra := np.flatnonzero(targets == _DROPPED)):
        places = np.full(len(targets), _DROPPED, np.int32)
        places[extra] = np.arange(len(extra))
        moved = _map_chunks(move_columns, data.Y, len(extra), places, len(extra))
        unseen = UnseenLabels([data.label_names[at] for at in extra], moved)
    return replace(data, Y=Y, label_names=labels, unseen_labels=unseen)


def with_unseen_labels(data: Dataset) -> Dataset:
    """`data` with its `unseen_labels` back in Y, after the others."""
    if not data.unseen_labels:
        return data
    names, unseen = data.unseen_labels
    Y = da.concatenate([data.Y, unseen], axis=1)
    return replace(data, Y=Y, label_names=data.label_names + names, unseen_labels=None)


def align_features(
    data: Dataset, like: Space, source: str, indexed: bool = False, fill: bool = False
) -> Dataset:
    """`align`, with the labels left as they are."""
    features = list(map(str, like.feature_names))
    if data.is_text:
        if isinstance(like, Dataset) and not like.is_text and not like.vectorizer:
            raise ReadError(source, None, "it holds text, but numeric features are expected")
        return data
    own_text, wanted_text = data.text_columns, like.text_columns
    if own_text and wanted_text and len(own_text) != len(wanted_text):
        cause = f"it was prepared from the columns {own_text}, and the model from {wanted_text}"
        raise ReadError(source, None, f"{cause}; give the raw text, or prepare it that way")
    if features == data.feature_names and (
        data.vectorizer == like.vectorizer or not like.vectorizer
    ):
        return data
    indexed = indexed or _unnamed(features, data.feature_names, "x")
    targets = _targets(data.feature_names, features, indexed)
    if (targets == _DROPPED).all():
        found, wanted = reprlib.repr(data.feature_names), reprlib.repr(features)
        cause = f"no feature matches: it has {found}, not {wanted if features else 'text'}"
        raise ReadError(source, None, cause)
    needed = getattr(like, "needed", np.arange(len(features)))
    absent = [features[at] for at in np.setdiff1d(needed, targets)]
    if not fill and (mismatch := _mismatch(data, like, absent, indexed)):
        raise ReadError(source, None, mismatch)

    X = _map_chunks(move_columns, data.X, len(features), targets, len(features))
    if like.vectorizer:
        if data.vectorizer:
            require_same_terms(data.vectorizer, like.vectorizer, [] if fill else absent, source)
        weigh = plan_weighting(data.vectorizer, like.vectorizer, targets, source)
        X = _map_chunks(_call, X, len(features), weigh)
    return replace(data, X=X, feature_names=features, vectorizer=like.vectorizer)


def same_columns(
    kind: str, names: list[str], file: File, wanted: list[str], first: File
) -> np.ndarray | None:
    """Where each of a file's `names` is in the first file, or None if they are in step already."""
    if names == wanted:
        return None
    if lacking := Counter(wanted) - Counter(names):
        raise ReadError(file.name, None, f"{kind} {min(lacking)!r} of {first.name} is missing")
    if extra := Counter(names) - Counter(wanted):
        raise ReadError(file.name, None, f"{kind} {min(extra)!r} is not in {first.name}")
    return _targets(names, wanted, indexed=False)


def move_columns(matrix: Matrix, targets: np.ndarray, width: int) -> Matrix:
    """A matrix of `width` columns, in which column `j` of `matrix` is at `targets[j]`."""
    if np.array_equal(targets, np.arange(width)):
        return matrix
    kept = np.flatnonzero(targets != _DROPPED)
    shape = (matrix.shape[0], width)
    if not issparse(matrix):
        moved = np.zeros(shape, matrix.dtype)
        moved[:, targets[kept]] = matrix[:, kept]
        return moved
    rows = csr_array(matrix)[:, kept]
    columns = targets[kept][rows.indices]
    return csr_array((rows.data, columns, rows.indptr), shape=shape).sorted_indices()


def _mismatch(data: Dataset, like: Space, absent: list[str], indexed: bool) -> str | None:
    """Why the `absent` features cannot be taken for 0, if they cannot."""
    width, wanted = len(data.feature_names), len(like.feature_names)
    if indexed:
        n_needed = len(getattr(like, "needed", like.feature_names))
        is_reduced = n_needed < wanted and (width == n_needed or 4 * len(absent) >= n_needed)
        if width != wanted and (is_reduced or like.vectorizer):
            return (
                f"its {width:,} features have no names, and the model has {wanted:,}. Give the "
                "data from before transform, or write the reduced data as ARFF, which has names; "
                "or "
                f"{_FILL_ADVICE}"
            )
        return None
    if like.vectorizer or data.vectorizer:  # A term that no document has gets no column.
        return None
    # Nor does a nominal value that no row has.
    nominal = {name.partition("=")[0] for name in data.feature_names if "=" in name}
    absent = [name for name in absent if name.partition("=")[0] not in nominal]
    return f"it lacks the features {reprlib.repr(absent)}; {_FILL_ADVICE}" if absent else None


def _unnamed(wanted: list[str], names: list[str], prefix: str) -> bool:
    """Whether a model that was fitted on bare arrays has as many columns, to take in order."""
    return wanted == [f"{prefix}{at}" for at in range(len(names))] and set(names).isdisjoint(wanted)


def _targets(names: Sequence[str], wanted: Sequence[str], indexed: bool) -> np.ndarray:
    # Some words are numbers too, and must not be taken for indices.
    by_position = indexed and not all(map(str.isdecimal, wanted))
    position = {} if by_position else {name: at for at, name in enumerate(wanted)}
    targets = np.array([position.get(name, _DROPPED) for name in names], np.int32)
    if by_position:
        targets[: len(wanted)] = np.arange(min(len(names), len(wanted)))
    return targets


def _map_chunks(function: Callable[..., Matrix], array: da.Array, width: int, *args: Any) -> Any:
    source = open_rows(array)
    chunks = map_chunks(function, source.chunks, *map(share, args))
    return to_array(chunks.parts, chunks.lengths, function(source.empty, *args), width)


def _call(chunk: Matrix, function: Callable[[Matrix], Matrix]) -> Matrix:
    return function(chunk)
