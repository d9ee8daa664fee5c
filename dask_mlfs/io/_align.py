"""Putting the columns of one dataset in the order of another's."""

import reprlib
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import dask.array as da
import numpy as np
from scipy.sparse import csr_array, issparse

from dask_mlfs._blocks.arrays import to_array
from dask_mlfs._blocks.graph import Lazy, call, share
from dask_mlfs.io._dataset import Dataset
from dask_mlfs.io._errors import ReadError
from dask_mlfs.io._files import File
from dask_mlfs.io._format import Space

_DROPPED = -1


def align(data: Dataset, like: Space, source: str, indexed: bool = False) -> Dataset:
    """`data` with the columns of `like`: absent ones are 0, and extra ones are dropped."""
    labels = [str(name) for name in like.label_names]
    targets = _targets(data.label_names, labels, indexed or _unnamed(labels, data.label_names, "y"))
    if extra := [data.label_names[at] for at in np.flatnonzero(targets == _DROPPED)]:
        message = f"{source}: {len(extra)} unknown labels are left out: {reprlib.repr(extra)}"
        warnings.warn(message, stacklevel=3)
    data = replace(data, Y=_move_lazily(data.Y, targets, len(labels)), label_names=labels)
    return align_features(data, like, source, indexed)


def align_features(data: Dataset, like: Space, source: str, indexed: bool = False) -> Dataset:
    """`align`, with the labels left as they are."""
    features = [str(name) for name in like.feature_names]
    if data.is_text:
        if isinstance(like, Dataset) and not like.is_text and not like.vectorizer:
            raise ReadError(source, None, "it holds text, but numeric features are expected")
        return data
    if data.vectorizer and (options := getattr(like, "term_options", None)):
        _require_same_terms(data.vectorizer["parameters"], options, source)
    if features == data.feature_names:
        return data
    indexed = indexed or _unnamed(features, data.feature_names, "x")
    targets = _targets(data.feature_names, features, indexed)
    if (targets == _DROPPED).all():
        found, wanted = reprlib.repr(data.feature_names), reprlib.repr(features)
        cause = f"no feature matches: it has {found}, not {wanted if features else 'text'}"
        raise ReadError(source, None, cause)
    X = _move_lazily(data.X, targets, len(features))
    return replace(data, X=X, feature_names=features, vectorizer=None)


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


def move_columns(
    matrix: csr_array | np.ndarray, targets: np.ndarray, width: int
) -> csr_array | np.ndarray:
    """A matrix of `width` columns, in which column `j` of `matrix` is at `targets[j]`."""
    kept = np.flatnonzero(targets != _DROPPED)
    shape = (matrix.shape[0], width)
    if not issparse(matrix):
        moved = np.zeros(shape, matrix.dtype)
        moved[:, targets[kept]] = matrix[:, kept]
        return moved
    rows = csr_array(matrix)[:, kept]
    columns = targets[kept][rows.indices]
    return csr_array((rows.data, columns, rows.indptr), shape=shape).sorted_indices()


def _require_same_terms(own: dict[str, Any], wanted: dict[str, Any], source: str) -> None:
    """Refuse a prepared corpus that lacks a kind of term of a model's, or has other weights."""
    names = ["analyzer", "token_pattern", "lowercase", "weighting"]
    names += ["sublinear_tf"] * (wanted["weighting"] == "tfidf") + ["pieces"] * wanted["pieces"]
    differing = [name for name in names if own.get(name) != wanted[name]]
    (low, high), (least, most) = own["ngram_range"], wanted["ngram_range"]
    differing += ["ngram_range"] * (low > least or high < most)
    if differing:
        needed = ", ".join(f"{name}={wanted[name]!r}" for name in differing)
        cause = f"it was prepared with other terms than the model's, which has {needed}"
        raise ReadError(source, None, f"{cause}; give the raw text, or prepare it that way")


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


def _move_lazily(array: da.Array, targets: np.ndarray, width: int) -> da.Array:
    if np.array_equal(targets, np.arange(width)):
        return array
    graph, shared = dict(array.dask), share(targets)
    chunks = [Lazy((array.name, at, 0), graph) for at in range(array.numblocks[0])]
    moved = [call(move_columns, chunk, shared, width) for chunk in chunks]
    return to_array(moved, array.chunks[0], array._meta, width)
