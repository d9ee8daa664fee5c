"""Reading multi-label data from files."""

from dask_mlfs.io._dataset import Dataset

__all__ = ["Dataset"]
