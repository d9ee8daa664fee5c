"""Checks of the X and Y that every kind of evaluation takes."""

from typing import Any

import numpy as np

from dask_mlfs._blocks.inputs import open_rows
from dask_mlfs._blocks.names import names_of
from dask_mlfs._core.arrays.csr import Array
from dask_mlfs.io import Dataset


def require_labels_once(X: Any, Y: Any) -> None:
    if isinstance(X, Dataset) == (Y is not None):
        raise ValueError("Give X and Y, or else a Dataset alone and the other arguments by name.")


def column_names(data: Any, given: Any, prefix: str) -> Array:
    """The `given` names, or those that come with `data`, or x0, x1, ..."""
    width = open_rows(data).width or 0
    if given is None:
        given = getattr(data, "columns", names_of(data).columns)
    if given is None:
        given = [f"{prefix}{column}" for column in range(width)]
    if len(given) != width:
        raise ValueError(f"There are {len(given)} names for {width} column(s).")
    return np.array(list(map(str, given)), object)
