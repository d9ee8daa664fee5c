"""Reading multi-label data from files."""

from dask_mlfs.io._dataset import Dataset
from dask_mlfs.io._errors import ReadError
from dask_mlfs.io._read import read

__all__ = ["Dataset", "ReadError", "read"]
