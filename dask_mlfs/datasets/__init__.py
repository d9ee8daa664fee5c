"""Generated data in which the terms that matter are known."""

from dask_mlfs.datasets._matrix import make_matrix
from dask_mlfs.datasets._planting import GeneratedDataset
from dask_mlfs.datasets._text import make_text

__all__ = ["GeneratedDataset", "make_matrix", "make_text"]
