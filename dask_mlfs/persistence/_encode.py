"""From a model to JSON and a list of arrays. What JSON lacks becomes {kind: content}."""

import math
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
from scipy.sparse import csr_array
from sklearn.pipeline import Pipeline

from dask_mlfs._core.arrays.csr import Array
from dask_mlfs._core.selection.scorers import Scorer, find_scorer
from dask_mlfs.persistence._archive import PLAIN_KINDS
from dask_mlfs.persistence._classes import FIELDS, require_sound

_SMALLER_TYPES = {"f": ("f2", "f4"), "i": ("i1", "i2", "i4"), "u": ("u1", "u2", "u4")}


@dataclass(frozen=True)
class UnsavedScorer:
    """Stands in a loaded model for a user's scorer, which only fitting needs."""

    name: str

    def __call__(self, *_: Any) -> NoReturn:
        raise ValueError(
            f"The scorer {self.name} is code, so it was not saved with this model. "
            "Put it back with set_params before you fit again."
        )


class Encoder:
    """Collects `arrays` as it goes. The JSON refers to them by position.

    Steps that are `named_by_others` are saved without their feature names.
    """

    def __init__(self, named_by_others: list[Any]) -> None:
        self._unnamed = set(map(id, named_by_others))
        self.arrays: list[Array] = []

    def encode(self, value: Any, fitted: bool = False) -> Any:
        """`fitted` says whether the value is part of a fitted estimator."""
        match value:
            case np.generic() if value.dtype.kind in PLAIN_KINDS:
                return {"scalar": self._keep(np.asarray(value))}
            case float() if not math.isfinite(value):
                return {"float": str(value)}
            case None | bool() | int() | float() | str():
                return value
            case list() | range():
                return [self.encode(each, fitted) for each in value]
            case tuple():
                return {"tuple": self.encode(list(value), fitted)}
            case set() | frozenset():
                return {"set": self.encode(sorted(value), fitted)}
            case np.ndarray() if value.dtype.kind in PLAIN_KINDS:
                return {"array": self._keep_small(value)}
            case np.ndarray(ndim=1):
                return self._objects(value.tolist())
            case csr_array():
                parts = map(self._keep_small, (value.data, value.indices, value.indptr))
                return {"csr": [*parts, int(value.shape[1])]}
            case np.random.RandomState():
                return {"random": self.encode(list(value.get_state())[1:])}
            case Pipeline() if type(value) is Pipeline:
                return {
                    "pipeline": [[name, self.encode(step, fitted)] for name, step in value.steps]
                }
            case _ if type(value) in FIELDS:
                return self._estimator(value, fitted)
            case _ if isinstance(value, Scorer) or (callable(value) and not hasattr(value, "fit")):
                return self._scorer(value, fitted)
            case _ if hasattr(value, "to_numpy"):
                return self.encode(value.to_numpy())
        raise ValueError(
            f"Cannot save {type(value).__module__}.{type(value).__qualname__}: a model file holds "
            "only plain data, dask-mlfs's own estimators and pipelines of them."
        )

    def _keep(self, array: Array) -> int:
        self.arrays.append(array)
        return len(self.arrays) - 1

    def _keep_small(self, array: Array) -> int | list[Any]:
        """With its own type beside its number, if a smaller type holds the same values."""
        for smaller in map(np.dtype, _SMALLER_TYPES.get(array.dtype.kind, ())):
            if smaller.itemsize < array.itemsize and _holds(smaller, array):
                return [self._keep(array.astype(smaller)), array.dtype.name]
        return self._keep(array)

    def _objects(self, items: list[Any]) -> Any:
        if not all(isinstance(each, str) for each in items):
            return {"objects": self.encode(items)}
        # NumPy's own strings pad each to the longest, and drop NULs at the end.
        text = np.frombuffer("".join(items).encode("utf-8", "surrogatepass"), np.uint8)
        lengths = np.fromiter(map(len, items), np.uint32)
        return {"strings": [self._keep(text), self._keep_small(lengths)]}

    def _estimator(self, estimator: Any, fitted: bool) -> Any:
        learned = {name: value for name, value in vars(estimator).items() if name.endswith("_")}
        if id(estimator) in self._unnamed:
            learned.pop("feature_names_", None)
        parameters, attributes = (
            {name: self.encode(value, fitted or bool(learned)) for name, value in each.items()}
            for each in (estimator.get_params(deep=False), learned)
        )
        require_sound(estimator, learned)
        name = type(estimator).__name__
        return {"estimator": name, "parameters": parameters, "attributes": attributes}

    def _scorer(self, scorer: Any, fitted: bool) -> Any:
        name = scorer.name if isinstance(scorer, UnsavedScorer) else find_scorer(scorer).name
        if not fitted:
            raise ValueError(
                f"Cannot save the scorer {name}: a model file holds no code. "
                "Fit the model first, and it is saved with the scorer's name alone."
            )
        return {"scorer": name}


def _holds(smaller: np.dtype[Any], array: Array) -> bool:
    """The first values are tried alone, since they nearly always settle it."""
    with np.errstate(over="ignore"):
        return all(np.array_equal(part.astype(smaller), part) for part in (array.flat[:64], array))
