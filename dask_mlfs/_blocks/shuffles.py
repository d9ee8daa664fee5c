"""Dask frames whose rows come in the same order in every computation.

X and Y are read apart, and more than once. Dask's default shuffle on one machine appends to files
as its tasks end, so a merge or a sort would give them their rows in different orders.
"""

from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import dask
from dask.typing import Key
from dask.utils import get_default_shuffle_method


def repeatable_shuffles() -> AbstractContextManager[Any]:
    """For frames that become graphs while it is open."""
    if get_default_shuffle_method() != "disk":
        return nullcontext()
    return dask.config.set({"dataframe.shuffle.method": "tasks"})


def require_repeatable(keys: Iterable[Key], name: str) -> None:
    """Refuse a graph that was made with a shuffle on disk already."""
    if any(str(key[0] if isinstance(key, tuple) else key).startswith("zpartd-") for key in keys):
        raise ValueError(
            f"{name} comes from a Dask shuffle on disk, which gives its rows in another order each "
            "time, so they would not match their labels. Pass the frame's own columns with no "
            'shuffle_method="disk", or persist the frame before you take arrays from it.'
        )
