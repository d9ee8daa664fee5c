"""From JSON and arrays back to a model. The file picks from fixed tables, and never names code."""

import reprlib
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from dask_mlfs._core.arrays.csr import Array
from dask_mlfs.persistence._archive import ArchiveReader
from dask_mlfs.persistence._classes import FIELDS, require_sound
from dask_mlfs.persistence._encode import UnsavedScorer

_CLASSES = {each.__name__: each for each in FIELDS}


def decode(node: Any, archive: ArchiveReader) -> Any:
    """The value that `Encoder.encode` made `node` of."""
    match node:
        case None | bool() | int() | float() | str():
            return node
        case list():
            return [decode(each, archive) for each in node]
        case {"float": str(text)}:
            return float(text)
        case {"tuple": list(items)}:
            return tuple(decode(items, archive))
        case {"set": list(items)}:
            return set(decode(items, archive))
        case {"objects": list(items)}:
            return np.fromiter(decode(items, archive), object)
        case {"scalar": int(number)}:
            return archive.array(number).reshape(())[()]
        case {"array": entry}:
            return _array(entry, archive)
        case {"strings": [text, lengths]}:
            return _strings(_array(text, archive), _array(lengths, archive))
        case {"csr": [data, indices, indptr, int(width)]}:
            data, indices, indptr = (_array(each, archive) for each in (data, indices, indptr))
            return _csr(data, indices, indptr, width)
        case {"random": list(state)}:
            return _random_state(*decode(state, archive))
        case {"scorer": str(name)}:
            return UnsavedScorer(name)
        case {"pipeline": list(steps)}:
            return _pipeline(decode(steps, archive))
        case {"estimator": str(name), "parameters": dict(given), "attributes": dict(learned)}:
            parameters, attributes = (
                {key: decode(value, archive) for key, value in each.items()}
                for each in (given, learned)
            )
            return _estimator(name, parameters, attributes)
    raise ValueError(f"{reprlib.repr(node)} means nothing in a manifest")


def _array(entry: Any, archive: ArchiveReader) -> Array:
    match entry:
        case int(number):
            return archive.array(number)
        case [int(number), str(name)] if np.dtype(name).kind in "fiu":
            return archive.array(number).astype(name, casting="safe")
    raise ValueError(f"{reprlib.repr(entry)} names no array")


def _estimator(name: str, parameters: dict[str, Any], attributes: dict[str, Any]) -> Any:
    if name not in _CLASSES:
        raise ValueError(f"{name!r} is not an estimator that this release knows")
    estimator = _CLASSES[name](**parameters)
    require_sound(estimator, attributes)
    vars(estimator).update(attributes)
    return estimator


def _pipeline(steps: list[Any]) -> Pipeline:
    if not any(isinstance(step, BaseEstimator) for _, step in steps) or not all(
        isinstance(name, str) and (isinstance(step, BaseEstimator) or step in (None, "passthrough"))
        for name, step in steps
    ):
        raise ValueError("a pipeline's steps are not named estimators")
    return Pipeline(list(map(tuple, steps)))


def _strings(utf8: Array, lengths: Array) -> Array:
    text = utf8.tobytes().decode("utf-8", "surrogatepass")
    if lengths.dtype != np.uint32 or lengths.sum() != len(text):
        raise ValueError("the lengths of some strings do not add up")
    bounds = [0, *lengths.cumsum().tolist()]
    return np.array([text[start:stop] for start, stop in pairwise(bounds)], object)


def _csr(data: Array, indices: Array, indptr: Array, width: int) -> csr_array:
    if data.dtype.kind not in "biuf" or not indices.dtype.kind == indptr.dtype.kind == "i":
        raise ValueError("a sparse matrix has arrays of the wrong type")
    # SciPy skips this check on a matrix that claims to be empty.
    if (indptr[1:] < indptr[:-1]).any():
        raise ValueError("the rows of a sparse matrix overlap")
    matrix = csr_array((data, indices, indptr), shape=(len(indptr) - 1, width))
    matrix.check_format(full_check=True)
    return matrix


def _random_state(key: Array, position: int, cached: int, normal: float) -> np.random.RandomState:
    if not 0 <= position <= len(key) == 624:
        raise ValueError("a random state is out of range")
    state = np.random.RandomState()
    state.set_state(("MT19937", key, position, cached, normal))
    return state
