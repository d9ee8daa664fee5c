"""The names of columns, which travel with our arrays as a frame's do.

An array from a `Dataset` or from one of our transformers carries them as an attribute. Anything
else that is made from it has none, so names never outlive their columns.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

_ATTRIBUTE = "_dask_mlfs_names"


class Names(NamedTuple):
    columns: Sequence[str] | np.ndarray | None = None
    read_from: Sequence[str] | None = None
    """The columns of a table that held the text, or that listed the labels."""
    beside_terms: Sequence[str] = ()
    """If the last features are not terms, the column of the table that each was made from."""


def named(array: Any, names: Names) -> Any:
    """`array` with these names, unless it is NumPy's, which takes no attributes."""
    if hasattr(array, "__dict__"):
        setattr(array, _ATTRIBUTE, names)
    return array


def names_of(array: Any) -> Names:
    return getattr(array, "__dict__", {}).get(_ATTRIBUTE, Names())


def as_array(names: Sequence[Any] | np.ndarray) -> np.ndarray:
    """Names as estimators keep them."""
    is_ready = isinstance(names, np.ndarray) and names.dtype == object
    return np.asarray(names) if is_ready else np.array(list(map(str, names)), object)
