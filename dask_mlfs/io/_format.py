"""What a format of one row per line provides, so that `read` can do the rest."""

import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

from scipy.sparse import csr_array

from dask_mlfs._core.parsing import BadLine

Labels = str | os.PathLike[str] | int | Sequence[str] | None


class Options(NamedTuple):
    """The arguments of `read` that say what a file means."""

    labels: Labels
    missing: float


class Block(NamedTuple):
    """Parsed rows. `unlabelled` is the first whose labels are unknown, which spoils only `Y`."""

    X: csr_array
    Y: csr_array
    unlabelled: BadLine | None = None


class Layout(NamedTuple):
    """What a file's header tells.

    `parse` takes any run of whole lines after the header, and raises `BadLine`. It is pickled.
    """

    feature_names: list[str]
    label_names: list[str]
    sparse: bool
    header_bytes: int
    header_lines: int
    parse: Callable[[bytes], Block]
